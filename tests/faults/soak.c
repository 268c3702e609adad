/* Long runs, which hold now and then for the test to measure the processes, and huge transfers. */
#include <pthread.h>

#include "tests/faults/rig.h"

#define THREADS 8
#define PHASES 5
#define BATCH 32 /* launches between checks */
#define BATCH_COMMANDS (BATCH + 5)

struct soaker {
    pthread_t thread;
    size_t batches;
    cl_kernel count;
    cl_mem sums;
    cl_command_queue queues[MAX_DEVICES];
    cl_uint sum;
};

static pthread_barrier_t phase_end;

static void CL_CALLBACK release_event(cl_event event, cl_int status, void *user)
{
    (void)user;
    OK(status);
    OK(clReleaseEvent(event));
}

/* The sums move to another device with each batch, and its terms are in a temporary buffer. */
static void run_batch(struct soaker *soaker, cl_command_queue queue, cl_uint term)
{
    cl_uint terms[GROUP_SIZE], seen[GROUP_SIZE];
    cl_int status;
    cl_event event;
    cl_mem temporary = clCreateBuffer(fx.context, 0, sizeof(terms), NULL, &status);

    OK(status);
    for (size_t i = 0; i < GROUP_SIZE; i++)
        terms[i] = term;
    OK(clEnqueueWriteBuffer(queue, temporary, false, 0, sizeof(terms), terms, 0, NULL, &event));
    WITH_ARGS(soaker->count, MEM(soaker->sums), MEM(temporary));
    for (int i = 0; i < BATCH; i++)
        OK(enqueue_group(queue, soaker->count, i ? NULL : event, NULL));
    OK(clSetEventCallback(event, CL_COMPLETE, release_event, NULL));
    soaker->sum += BATCH * term;

    OK(clEnqueueCopyBuffer(queue, soaker->sums, temporary, 0, 0, sizeof(seen), 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, temporary, false, 0, sizeof(seen), seen, 0, NULL, NULL));
    cl_uint *mapped = clEnqueueMapBuffer(queue, temporary, true, CL_MAP_READ, 0, sizeof(seen), 0,
                                         NULL, NULL, &status);
    OK(status);
    assert_int_equal(seen[term % GROUP_SIZE], soaker->sum);
    assert_int_equal(mapped[term % GROUP_SIZE], soaker->sum);
    OK(clEnqueueUnmapMemObject(queue, temporary, mapped, 0, NULL, NULL));
    OK(clReleaseMemObject(temporary));
}

static void *soak(void *argument)
{
    struct soaker *soaker = argument;

    for (int phase = 0; phase < PHASES; phase++) {
        for (size_t i = 0; i < soaker->batches; i++)
            run_batch(soaker, soaker->queues[i % fx.device_count], i + 1);
        pthread_barrier_wait(&phase_end);
        pthread_barrier_wait(&phase_end);
    }
    return NULL;
}

/* soak COMMANDS */
void scenario_soak(char **words)
{
    struct soaker soakers[THREADS];
    size_t batches = strtoul(words[0], NULL, 10) / THREADS / PHASES / BATCH_COMMANDS + 1;

    assert_int_equal(pthread_barrier_init(&phase_end, NULL, THREADS + 1), 0);
    for (struct soaker *soaker = soakers; soaker < soakers + THREADS; soaker++) {
        *soaker = (struct soaker){.batches = batches,
                                  .count = kernel_of(rig.program, "count"),
                                  .sums = buffer_from(host_zeros(VERDICT_SIZE), VERDICT_SIZE)};
        for (cl_uint i = 0; i < fx.device_count; i++)
            soaker->queues[i] = new_queue(fx.devices[i], 0);
        assert_int_equal(pthread_create(&soaker->thread, NULL, soak, soaker), 0);
    }
    for (int phase = 0; phase < PHASES; phase++) {
        pthread_barrier_wait(&phase_end);
        hold("measure");
        pthread_barrier_wait(&phase_end);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(soakers[i].thread, NULL), 0);
}

/* churn ROUNDS: each has a context of its own, with queues, buffers, a program and kernels. */
void scenario_churn(char **words)
{
    size_t rounds = strtoul(words[0], NULL, 10) / PHASES;

    for (int phase = 0; phase < PHASES; phase++) {
        for (size_t round = 0; round < rounds; round++) {
            release_kept();
            rig_open();
            for (cl_uint i = 0; i < fx.device_count; i++)
                OK(try_judging(fx.queues[(i + 1) % fx.device_count],
                               made_on(fx.queues[i], MIB, round), MIB, round));
        }
        hold("measure");
    }
}

/* One write, one move between workers and one read, each past 4 GiB. */
void scenario_huge(char **words)
{
    size_t size = 4096 * MIB + 3 * MIB + 5 * VERDICT_SIZE;
    cl_uint *host = host_zeros(size);
    cl_mem data = empty_buffer(size);

    (void)words;
    pattern_write(host, size, 1);
    OK(clEnqueueWriteBuffer(rig.remote[0], data, true, 0, size, host, 0, NULL, NULL));
    OK(try_judging(rig.remote[0], data, size, 1));
    OK(try_judging(rig.remote[1], data, size, 1));
    assert_true(counters_of(device_of(rig.remote[1])).bytes_from_workers >= size);
    OK(enqueue_group(rig.remote[1], maker(rig.make, data, size, 2, 0), NULL, NULL));
    OK(clEnqueueReadBuffer(rig.remote[1], data, true, 0, size, host, 0, NULL, NULL));
    assert_true(pattern_is(host, size, 2));
}
