/* Many threads at once. They collect errors and leave the assertions to the test's thread. */
#include <pthread.h>

#include "tests/api/work.h"

enum {
    THREADS = 8,
    ROUNDS = 60,
    WORDS = 20 * 1024,
    SIZE = WORDS * WORD
};

struct job {
    pthread_t thread;
    cl_uint index;
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem buffer;
    cl_event event;
    char *model, *result;
    cl_int errors; /* every code, or-ed */
    int mismatches;
};

static struct job jobs[THREADS];

static void prepare_jobs(cl_command_queue shared_queue)
{
    for (cl_uint i = 0; i < THREADS; i++)
        jobs[i] = (struct job){
            .index = i,
            .queue = shared_queue ? shared_queue : new_queue(fx.devices[i % fx.device_count], 0),
            .kernel = advance_kernel(NULL, WORDS, i),
            .model = host_random(SIZE),
            .result = host_zeros(SIZE),
        };
}

static void run_jobs(void *(*work)(void *))
{
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&jobs[i].thread, NULL, work, &jobs[i]), 0);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(jobs[i].thread, NULL), 0);
    for (size_t i = 0; i < THREADS; i++) {
        OK(jobs[i].errors);
        assert_int_equal(jobs[i].mismatches, 0);
    }
}

static void enqueue_step(struct job *job, cl_event after, cl_event *done)
{
    job->errors |= clSetKernelArg(job->kernel, 0, sizeof(cl_mem), &job->buffer);
    job->errors |=
        clEnqueueNDRangeKernel(job->queue, job->kernel, 1, NULL, XYZ(WORDS, 1, 1),
                               XYZ(GROUP_SIZE, 1, 1), after ? 1 : 0, after ? &after : NULL, done);
}

static void compare(struct job *job)
{
    job->errors |=
        clEnqueueReadBuffer(job->queue, job->buffer, CL_TRUE, 0, SIZE, job->result, 0, NULL, NULL);
    job->mismatches += memcmp(job->result, job->model, SIZE) != 0;
}

static void *churn(void *data)
{
    struct job *job = data;
    for (int round = 0; round < ROUNDS && !job->errors; round++) {
        cl_int error;
        cl_event done = NULL;
        job->buffer = clCreateBuffer(fx.context, CL_MEM_COPY_HOST_PTR, SIZE, job->model, &error);
        job->errors |= error;
        enqueue_step(job, NULL, &done);
        advance_model(job->model, WORDS, job->index);
        if (round % 3 == 1)
            job->errors |= clWaitForEvents(1, &done);
        if (round % 3 == 2)
            job->errors |= clFinish(job->queue);
        job->errors |= clReleaseEvent(done);
        compare(job);
        job->errors |= clReleaseMemObject(job->buffer);
    }
    return NULL;
}

static void threads_with_their_own_queues_get_their_own_results(void)
{
    prepare_jobs(NULL);
    run_jobs(churn);
}

static void threads_on_one_queue_get_their_own_results(void)
{
    prepare_jobs(fx.other);
    run_jobs(churn);
}

static void *step_often(void *job)
{
    for (int round = 0; round < ROUNDS; round++)
        enqueue_step(job, NULL, NULL);
    return NULL;
}

static void no_launch_is_lost_when_threads_share_a_buffer(void)
{
    prepare_jobs(fx.other);
    cl_mem buffer = buffer_from(jobs[0].model, SIZE);
    for (size_t i = 0; i < THREADS; i++) {
        jobs[i].buffer = buffer;
        jobs[i].kernel = advance_kernel(buffer, WORDS, 1);
    }
    run_jobs(step_often);
    for (int i = 0; i < THREADS * ROUNDS; i++)
        advance_model(jobs[0].model, WORDS, 1);
    ASSERT_BUFFER(fx.other, buffer, jobs[0].model, SIZE);
}

/* Each blocks until the thread before it opens its gate. */
static void *take_turn(void *data)
{
    struct job *job = data;
    enqueue_step(job, job->event, NULL);
    compare(job);
    if (job->index + 1 < THREADS)
        job->errors |= clSetUserEventStatus(job[1].event, CL_COMPLETE);
    return NULL;
}

static void blocked_threads_do_not_stop_the_one_that_frees_them(void)
{
    prepare_jobs(NULL);
    char *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    for (cl_uint i = 0; i < THREADS; i++) {
        advance_model(model, WORDS, i);
        jobs[i].model = host_copy(model, SIZE);
        jobs[i].buffer = buffer;
        jobs[i].event = i ? new_gate() : NULL;
    }
    run_jobs(take_turn);
}

static void *build_and_count(void *data)
{
    struct job *job = data;
    cl_int error;
    cl_program program = clCreateProgramWithSource(
        fx.context, 1, &(const char *){STORE_SOURCE("value ^ 1")}, NULL, &error);
    job->errors |= error | clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    job->kernel = clCreateKernel(program, "store", &error);
    job->errors |= error | clReleaseProgram(program);
    for (int round = 0; round < 2000; round++) {
        job->errors |= clRetainMemObject(jobs[0].buffer);
        job->errors |= clReleaseMemObject(jobs[0].buffer);
    }
    return NULL;
}

static void threads_build_programs_and_count_references_together(void)
{
    prepare_jobs(NULL);
    jobs[0].buffer = empty_buffer(SIZE);
    run_jobs(build_and_count);
    assert_int_equal(INFO(cl_uint, clGetMemObjectInfo, jobs[0].buffer, CL_MEM_REFERENCE_COUNT), 1);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(stored_by(jobs[i].queue, KEEP(jobs[i].kernel), i), i ^ 1);
}

enum {
    MOST_FED = 400
};
static atomic_bool has_waited;

/* Keeps the queue from running dry until the test's wait is over; counts its launches. */
static void *feed(void *argument)
{
    struct job *job = argument;
    cl_event events[4] = {0};
    for (job->index = 0; !has_waited && job->index < MOST_FED; job->index++) {
        cl_event *event = &events[job->index % COUNT_OF(events)];
        if (*event)
            job->errors |= clWaitForEvents(1, event) | clReleaseEvent(*event);
        job->errors |= clEnqueueTask(job->queue, job->kernel, 0, NULL, event);
    }
    for (size_t i = 0; i < COUNT_OF(events); i++)
        job->errors |= events[i] ? clReleaseEvent(events[i]) : CL_SUCCESS;
    return NULL;
}

static void wait_for_an_event_leaves_out_later_commands(void)
{
    cl_mem buffer = buffer_from(host_zeros(WORD), WORD);
    cl_kernel slow = stripe_kernel(buffer, WORD, 0, 1, 1 << 26);
    struct job job = {.queue = fx.queue, .kernel = stripe_kernel(buffer, WORD, 0, 1, 1 << 22)};
    cl_event first;
    OK(clEnqueueTask(fx.queue, slow, 0, NULL, &first));
    assert_int_equal(pthread_create(&job.thread, NULL, feed, &job), 0);
    cl_int waited = clWaitForEvents(1, &first);
    has_waited = true;
    assert_int_equal(pthread_join(job.thread, NULL), 0);
    KEEP(first);
    OK(waited | job.errors);
    assert_true(job.index < MOST_FED);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(threads_with_their_own_queues_get_their_own_results),
        TEST(threads_on_one_queue_get_their_own_results),
        TEST(no_launch_is_lost_when_threads_share_a_buffer),
        TEST(blocked_threads_do_not_stop_the_one_that_frees_them),
        TEST(wait_for_an_event_leaves_out_later_commands),
        TEST(threads_build_programs_and_count_references_together),
    };
    return RUN_TESTS(tests, argc, argv);
}
