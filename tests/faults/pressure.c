/* Programs that ask for more than a node can take. */
#include <pthread.h>
#include <unistd.h>

#include "tests/faults/rig.h"

#define WRITE_SIZE (16 * KIB)
#define TEMPORARY_SIZE (1 * MIB)
#define STANDSTILL_US 300000
#define HOG_SIZE (32 * MIB)
#define HOGS 64

static cl_command_queue stalled, idle;
static cl_kernel count;
static cl_mem sums, ones, flag;
static cl_uint *host_ones;
static atomic_size_t steps;
static atomic_int has_releaser, is_released;

static void open_counting(void)
{
    host_ones = host_zeros(TEMPORARY_SIZE);
    for (size_t i = 0; i < TEMPORARY_SIZE / WORD; i++)
        host_ones[i] = 1;
    sums = buffer_from(host_zeros(VERDICT_SIZE), VERDICT_SIZE);
    ones = buffer_from(host_ones, WRITE_SIZE);
    count = WITH_ARGS(kernel_of(rig.program, "count"), MEM(sums), MEM(ones));
}

static void assert_counted(cl_command_queue queue, size_t launches)
{
    const cl_uint *seen = read_buffer(queue, sums, VERDICT_SIZE);

    for (size_t i = 0; i < GROUP_SIZE; i++)
        assert_int_equal(seen[i], launches);
}

static void add_launch(void)
{
    OK(enqueue_group(stalled, count, NULL, NULL));
}

static void add_write(void)
{
    OK(clEnqueueWriteBuffer(stalled, ones, false, 0, WRITE_SIZE, host_ones, 0, NULL, NULL));
}

/* It completes at once, but the worker has to keep it until the kernel lets go of the buffer. */
static void add_blocking_write(void)
{
    OK(clEnqueueWriteBuffer(idle, flag, true, WRITE_SIZE, WRITE_SIZE, host_ones, 0, NULL, NULL));
}

static void count_temporary(cl_command_queue queue)
{
    cl_mem temporary =
        CREATE(clCreateBuffer, fx.context, CL_MEM_COPY_HOST_PTR, TEMPORARY_SIZE, host_ones);

    OK(enqueue_group(queue, WITH_ARGS(count, MEM(sums), MEM(temporary)), NULL, NULL));
    OK(clReleaseMemObject(temporary));
}

static void add_temporary(void)
{
    count_temporary(stalled);
}

/* Nothing holds these back, so they must go although another queue has a backlog. */
static void add_temporary_elsewhere(void)
{
    for (int i = 0; !steps && i < 2000; i++)
        OK(clEnqueueFillBuffer(stalled, ones, host_ones, WORD, 0, WORD, 0, NULL, NULL));
    count_temporary(idle);
    OK(clFinish(idle));
}

static const struct flood {
    const char *name;
    void (*add)(void);
    size_t most; /* enough to take far more memory than the test allows */
    bool counts;
} floods[] = {
    {"launches", add_launch, 2000000, true},
    {"writes", add_write, 50000, false},
    {"blocking-writes", add_blocking_write, 50000, false},
    {"temporaries", add_temporary, 800, true},
    {"temporaries-elsewhere", add_temporary_elsewhere, 800, true},
};

/* Once the flood stands still, lets the test measure and then ends the stalling kernel. */
static void *release_at_standstill(void *unused)
{
    cl_command_queue queue = clCreateCommandQueue(fx.context, device_of(stalled), 0, NULL);

    has_releaser = true;
    for (size_t seen = 0; !seen || seen != steps; usleep(STANDSTILL_US))
        seen = steps;
    say("steps %zu\n", steps);
    hold("stalled");
    is_released = true;
    OK(clEnqueueWriteBuffer(queue, flag, false, 0, WORD, host_ones, 0, NULL, NULL));
    OK(clFinish(queue));
    OK(clReleaseCommandQueue(queue));
    return unused;
}

/* flood KIND: enqueues behind a kernel that runs until it is told. Only a CPU device sees a write
 * while a kernel runs. */
void scenario_flood(char **words)
{
    const struct flood *flood = floods;
    pthread_t releaser;

    while (strcmp(flood->name, words[0]) != 0)
        assert_true(++flood < floods + COUNT_OF(floods));
    open_counting();
    stalled = rig.remote[0];
    idle = new_queue(device_of(stalled), 0);
    flag = buffer_from(host_ones, 2 * WRITE_SIZE);
    cl_kernel stall = WITH_ARGS(kernel_of(rig.program, "stall"), MEM(flag));
    /* The driver compiles both kernels before anything is measured. */
    OK(enqueue_group(stalled, stall, NULL, NULL));
    add_launch();
    OK(clEnqueueFillBuffer(stalled, flag, &(cl_uint){0}, WORD, 0, WORD, 0, NULL, NULL));
    OK(clFinish(stalled));
    hold("ready");

    launch_after(stalled, stall, GROUP_SIZE, NULL);
    assert_int_equal(pthread_create(&releaser, NULL, release_at_standstill, NULL), 0);
    await_count(&has_releaser, true);
    for (; steps < flood->most && !is_released; steps++)
        flood->add();
    assert_int_equal(pthread_join(releaser, NULL), 0);
    assert_counted(stalled, 1 + (flood->counts ? steps : 0));
}

/* held COUNT: that many commands, which change device now and then, wait for one user event. */
void scenario_held(char **words)
{
    size_t total = strtoul(words[0], NULL, 10);
    cl_event gate = new_gate(), last = gate;
    cl_uint *copies = host_zeros(total * WORD);
    cl_command_queue queue = NULL;

    open_counting();
    OK(clRetainEvent(gate));
    for (size_t i = 0; i < total; i += 2) {
        queue = fx.queues[i / 1000 % fx.device_count];
        OK(enqueue_group(queue, count, last, NULL));
        OK(clReleaseEvent(last));
        OK(clEnqueueReadBuffer(queue, sums, false, 0, WORD, &copies[i], 0, NULL, &last));
    }
    /* Other queues are not held up. */
    cl_command_queue other = new_queue(device_of(rig.remote[0]), 0);
    OK(try_judging(other, made_on(other, VERDICT_SIZE, 1), VERDICT_SIZE, 1));
    assert_int_equal(copies[0], 0);

    open_gate(gate);
    wait_for(KEEP(last));
    for (size_t i = 0; i < total; i += 2)
        assert_int_equal(copies[i], i / 2 + 1);
}

static cl_int hog_device(void)
{
    cl_int status = CL_SUCCESS;

    for (cl_uint i = 0; status == CL_SUCCESS && i < HOGS; i++) {
        cl_mem data = clCreateBuffer(fx.context, 0, HOG_SIZE, NULL, &status);

        if (data)
            status = enqueue_group(rig.remote[0], maker(rig.make, KEEP(data), HOG_SIZE, i, 0), NULL,
                                   NULL)
                         ?: try_judging(rig.remote[0], data, HOG_SIZE, i);
    }
    return status;
}

static cl_int hog_host_by_maps(void)
{
    cl_int status = CL_SUCCESS;

    for (cl_uint i = 0; status == CL_SUCCESS && i < HOGS; i++) {
        cl_uint *mapped =
            clEnqueueMapBuffer(rig.remote[0], made_on(rig.remote[0], HOG_SIZE, i), true,
                               CL_MAP_READ, 0, HOG_SIZE, 0, NULL, NULL, &status);

        assert_true(status != CL_SUCCESS || pattern_is(mapped, HOG_SIZE, i));
    }
    return status;
}

/* When they are let go there is no memory to submit them with, so each may fail. */
static cl_int hog_host_by_commands(void)
{
    static cl_uint seen[GROUP_SIZE];
    cl_event gate = new_gate();
    cl_int status;
    size_t accepted = 0;

    open_counting();
    while ((status = enqueue_group(rig.remote[0], count, gate, NULL)) == CL_SUCCESS)
        assert_true(++accepted < HOGS * HOG_SIZE / 256);
    open_gate(gate);
    if (clFinish(rig.remote[0]) == CL_SUCCESS &&
        !clEnqueueReadBuffer(rig.remote[0], sums, true, 0, VERDICT_SIZE, seen, 0, NULL, NULL))
        assert_int_equal(seen[0], accepted);
    return status;
}

/* exhaust device|maps|commands: while the program holds, the test limits memory or lifts that. */
void scenario_exhaust(char **words)
{
    cl_int (*hog)(void) = strcmp(words[0], "device") == 0 ? hog_device
                          : strcmp(words[0], "maps") == 0 ? hog_host_by_maps
                                                          : hog_host_by_commands;

    OK(try_judging(rig.remote[0], made_on(rig.remote[0], HOG_SIZE, 1), HOG_SIZE, 1));
    hold("ready");
    cl_int status = hog();
    release_kept();
    say("status %d\n", status);
    hold("refused");
    rig_open();
    OK(try_judging(rig.remote[0], made_on(rig.remote[0], HOG_SIZE, 2), HOG_SIZE, 2));
}
