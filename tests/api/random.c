/* Random legal programs against a model on the host.
 *
 * Round n has the seed API_SEED + n, for API_ROUNDS rounds; a single round prints its program.
 * API_LARGEST caps the bytes of a buffer, for slow devices. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/api/random_plan.h"

static char seed_line[128];

/* A crash or a timeout names the seed too. */
static void print_seed_and_die(int number)
{
    ssize_t written = write(STDERR_FILENO, current_case, strlen(current_case));
    written |= write(STDERR_FILENO, seed_line, strlen(seed_line));
    _exit(written < 0 ? 1 : 128 + number);
}

static int print_seed_if_failed(void **state)
{
    print_error("%s", seed_line);
    return finish_test(state);
}

/* After a kernel's largest grid, PoCL keeps one entry for the kernel in its cache of code. */
static void launch_largest_grids(size_t items)
{
    struct picture picture = SHAPE(IMAGE2D, 1, 1, 1, RGBA8);
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    cl_mem word = empty_buffer(WORD);
    cl_kernel kernels[] = {
        advance_kernel(word, 0, 0),
        accumulate_kernel("accumulate", word, word, 0),
        accumulate_kernel("accumulate_plain", word, word, 0),
        picture_kernel("load_2d", &picture, word),
        picture_kernel("store_2d", &picture, word),
    };
    for (cl_uint device = 0; device < fx.device_count; device++) {
        for (size_t i = 0; i < COUNT_OF(kernels); i++)
            launch(fx.queues[device], kernels[i], items);
        OK(clFinish(fx.queues[device]));
    }
    release_kept();
}

static void random_programs_match_the_model(void)
{
    need_images();
    unsigned long first = number_from_environment("API_SEED", 1);
    unsigned long rounds = number_from_environment("API_ROUNDS", 150);
    size_t largest = MAX(number_from_environment("API_LARGEST", 5 * MIB), KIB);
    static const int endings[] = {SIGTERM, SIGABRT, SIGSEGV};
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        assert_true(signal(endings[i], print_seed_and_die) != SIG_ERR);
    if (departs(POCL_TO_5, EVERYWHERE, "may abort when a running kernel gets a larger grid too"))
        launch_largest_grids(MAX(largest / WORD, KIB));
    size_t overtaken = 0;
    for (unsigned long seed = first; seed - first < rounds; seed++) {
        (void)snprintf(seed_line, sizeof seed_line, "\nto repeat: API_SEED=%lu API_ROUNDS=1\n",
                       seed);
        struct plan *plan = plan_create(seed, largest);
        if (rounds == 1)
            plan_print(plan);
        plan_play(plan);
        for (size_t i = 0; i < plan->step_count; i++)
            overtaken += plan->steps[i].overtaken != 0;
        release_kept();
    }
    seed_line[0] = '\0';
    print_message("%lu programs; %zu commands ran after a later one that shares their data\n",
                  rounds, overtaken);
}

int main(int argc, char **argv)
{
    static struct CMUnitTest tests[] = {TEST(random_programs_match_the_model)};
    tests[0].teardown_func = print_seed_if_failed;
    return RUN_TESTS(tests, argc, argv);
}
