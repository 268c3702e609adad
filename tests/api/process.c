/* The program as a process: its children, its exit and its destructors. */
#include <errno.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/api/child.h"
#include "tests/api/work.h"

enum {
    WORDS = 256,
    SIZE = WORDS * WORD
};

static void wait_finds_no_child_that_the_program_did_not_make(void)
{
    assert_queue_works(fx.queue);
    assert_int_equal(waitpid(-1, NULL, WNOHANG | __WALL), -1);
    assert_int_equal(errno, ECHILD);
}

static void forked_childs_exit_leaves_the_parents_work_alone(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = device_buffer(fx.queue, model, SIZE);
    cl_event gate = new_gate();
    launch_after(fx.other, advance_kernel(buffer, WORDS, 1), WORDS, gate);
    advance_model(model, WORDS, 1);
    assert_int_equal(fflush(NULL), 0);
    pid_t child = fork();
    if (child == 0)
        exit(0); /* not _exit: the library's exit handlers must run */
    assert_exits_cleanly(child);
    linger();
    open_gate(gate);
    ASSERT_BUFFER(fx.other, buffer, model, SIZE);
}

static void assert_child_says(const char *role, const char *expected)
{
    size_t size;
    assert_string_equal(child_output(role, NULL, false, &size), expected);
    assert_queue_works(fx.queue);
}

static cl_mem late_buffer;

static void release_late(const char *who)
{
    cl_int error = clFinish(fx.queue);
    error |= clReleaseMemObject(late_buffer);
    error |= clReleaseCommandQueue(fx.queue);
    error |= clReleaseContext(fx.context);
    printf("%s: %d\n", who, error);
}

static void release_in_handler(void)
{
    release_late("handler");
}

__attribute__((destructor)) static void release_in_destructor(void)
{
    if (late_buffer)
        release_late("destructor");
}

/* The handler is registered first, so it runs after any of the library's. */
static int release_while_exiting(void)
{
    assert_int_equal(atexit(release_in_handler), 0);
    open_fixture();
    late_buffer = device_buffer(fx.queue, host_zeros(SIZE), SIZE);
    OK(clRetainMemObject(late_buffer));
    OK(clRetainCommandQueue(fx.queue));
    OK(clRetainContext(fx.context));
    return 0;
}

static void calls_from_exit_handlers_and_destructors_are_harmless(void)
{
    assert_child_says("--release-while-exiting", "handler: 0\ndestructor: 0\n");
}

static int exit_with_work_queued(void)
{
    open_fixture();
    cl_mem buffer = device_buffer(fx.queue, host_zeros(SIZE), SIZE);
    launch_after(fx.queue, advance_kernel(buffer, WORDS, 1), WORDS, new_gate());
    return puts("leaving") < 0;
}

static void exit_does_not_wait_for_held_commands(void)
{
    assert_child_says("--exit-with-work-queued", "leaving\n");
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--release-while-exiting") == 0)
        return release_while_exiting();
    if (argc == 2 && strcmp(argv[1], "--exit-with-work-queued") == 0)
        return exit_with_work_queued();
    static const struct CMUnitTest tests[] = {
        TEST(wait_finds_no_child_that_the_program_did_not_make),
        TEST(forked_childs_exit_leaves_the_parents_work_alone),
        TEST(calls_from_exit_handlers_and_destructors_are_harmless),
        TEST(exit_does_not_wait_for_held_commands),
    };
    return RUN_TESTS(tests, argc, argv);
}
