/* Keeps the workers at one activity, checks every result that is reported as a success, and
 * checks what a loss leaves. */
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/faults/rig.h"

#define BULK (12 * MIB) /* more than the rings and MPI hold */
#define SMALL (256 * KIB)
#define LEAST_ROUNDS 2

/* A round makes a pattern and brings it, or a device's verdict on it, to the host. */
static const struct activity {
    const char *name;
    size_t size;
    cl_ulong spins;
    bool uploads, is_judged, changes_device, builds, crashes;
} activities[] =
    {
        {"kernel", VERDICT_SIZE, .spins = 200000},
        {"upload", BULK, .uploads = true, .is_judged = true},
        {"download", BULK, .spins = 0},
        {"peer", BULK, .is_judged = true, .changes_device = true},
        {"build", VERDICT_SIZE, .builds = true},
        {"endless", VERDICT_SIZE, .spins = FOREVER},
        {"crash", VERDICT_SIZE, .crashes = true},
},
  *activity;

/* Two are under way at a time, so that a fault finds commands pending. */
static struct round {
    cl_mem data, verdict;
    cl_uint *host;
    cl_uint term; /* of the last command to `data` that was accepted */
    bool is_made; /* that command is known to have succeeded */
    cl_command_queue reader;
    cl_uint *mapped;
    bool is_read; /* its last command was accepted */
    cl_event events[3];
    size_t event_count;
} rounds[2];

static atomic_int callbacks, failed_callbacks;
static int events, failed_events;

static void CL_CALLBACK count_callback(cl_event event, cl_int status, void *user)
{
    (void)event, (void)user;
    failed_callbacks += status < CL_COMPLETE;
    callbacks++;
}

static void watch(cl_event event)
{
    OK(clSetEventCallback(event, CL_COMPLETE, count_callback, NULL));
    events++;
}

/* Waits for a watched event. */
static bool succeeds(cl_event event)
{
    bool is_done = clWaitForEvents(1, &event) == CL_SUCCESS;

    assert_true(is_done ? status_of(event) == CL_COMPLETE : status_of(event) < CL_COMPLETE);
    failed_events += !is_done;
    return is_done;
}

static bool accept(struct round *round, cl_int status)
{
    if (status == CL_SUCCESS)
        watch(round->events[round->event_count++]);
    return status == CL_SUCCESS;
}

/* Builds what no driver has in its cache. NULL on failure. */
static cl_kernel build_afresh(void)
{
    const char *source = rig_source;
    cl_program program = CREATE(clCreateProgramWithSource, fx.context, 1, &source, NULL);
    cl_kernel kernel = NULL;
    char options[64];

    (void)snprintf(options, sizeof(options), "-DSALT=%" PRIu64, clock_now());
    if (clBuildProgram(program, 0, NULL, options, NULL, NULL) == CL_SUCCESS)
        kernel = NEW(clCreateKernel, program, "make");
    OK(clReleaseProgram(program));
    return kernel;
}

static cl_int make(struct round *round, cl_command_queue queue, cl_uint term)
{
    if (activity->uploads) {
        pattern_write(round->host, activity->size, term);
        return clEnqueueWriteBuffer(queue, round->data, false, 0, activity->size, round->host, 0,
                                    NULL, round->events);
    }
    cl_kernel kernel = activity->builds ? build_afresh() : rig.make;
    if (!kernel)
        return CL_BUILD_PROGRAM_FAILURE;
    maker(kernel, activity->crashes ? NULL : round->data, activity->size, term, activity->spins);
    return enqueue_group(queue, kernel, NULL, round->events);
}

static size_t result_size(void)
{
    return activity->is_judged ? VERDICT_SIZE : activity->size;
}

static cl_mem result_of(const struct round *round)
{
    return activity->is_judged ? round->verdict : round->data;
}

static cl_int fetch(struct round *round)
{
    cl_event *event = &round->events[round->event_count];
    bool blocks = random_below(4) == 0;
    cl_int status;

    if (random_below(2))
        round->mapped = clEnqueueMapBuffer(round->reader, result_of(round), blocks, CL_MAP_READ, 0,
                                           result_size(), 1, event - 1, event, &status);
    else
        status = clEnqueueReadBuffer(round->reader, result_of(round), blocks, 0, result_size(),
                                     round->host, 1, event - 1, event);
    if (blocks && status == CL_SUCCESS)
        assert_true(pattern_is(round->mapped ?: round->host, result_size(), round->term));
    return status;
}

static bool begin_round(struct round *round, cl_uint term)
{
    cl_command_queue queue = rig.remote[term % rig.remote_count];

    if (!accept(round, make(round, queue, term)))
        return false;
    round->term = term;
    for (cl_command_queue first = queue; activity->changes_device && queue == first;)
        queue = fx.queues[random_below(fx.device_count)];
    if (activity->is_judged &&
        !accept(round,
                enqueue_group(queue, judge(round->verdict, round->data, activity->size, term),
                              round->events[0], &round->events[1])))
        return false;
    round->reader = rig.local && random_below(2) ? rig.local : queue;
    round->is_read = accept(round, fetch(round));
    return round->is_read;
}

static bool end_round(struct round *round)
{
    bool is_right = true;

    for (size_t i = 0; i < round->event_count; i++) {
        bool is_done = succeeds(round->events[i]);

        assert_true(is_right || !is_done); /* each depends on the one before */
        is_right = is_done;
        if (i == 0)
            round->is_made = is_done;
        OK(clReleaseEvent(round->events[i]));
    }
    if (is_right && round->is_read)
        assert_true(pattern_is(round->mapped ?: round->host, result_size(), round->term));
    if (round->mapped) {
        cl_event unmapped;

        is_right &= clEnqueueUnmapMemObject(round->reader, result_of(round), round->mapped, 0, NULL,
                                            &unmapped) == CL_SUCCESS &&
                    clWaitForEvents(1, &unmapped) == CL_SUCCESS &&
                    clReleaseEvent(unmapped) == CL_SUCCESS;
    }
    round->event_count = 0;
    round->mapped = NULL;
    round->is_read = false;
    return is_right;
}

/* Until the first error, when it returns false, or until the test has had enough. */
static bool work(const char *name)
{
    bool is_sound = true;

    for (activity = activities; strcmp(activity->name, name) != 0;)
        assert_true(++activity < activities + COUNT_OF(activities));
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        rounds[i] = (struct round){.data = empty_buffer(activity->size),
                                   .verdict = empty_buffer(VERDICT_SIZE),
                                   .host = host_zeros(activity->size)};
    say("working\n");
    for (cl_uint term = 1; is_sound && (term <= LEAST_ROUNDS || !is_told_to_stop()); term++)
        is_sound = end_round(&rounds[term % 2]) && begin_round(&rounds[term % 2], term);
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        is_sound &= end_round(&rounds[i]);
    return is_sound;
}

void scenario_work(char **words)
{
    assert_true(work(words[0]));
}

static void assert_callbacks_agree(void)
{
    await_count(&callbacks, events);
    assert_int_equal(failed_callbacks, failed_events);
    for (int waited_ms = 0; failed_events && !rig.notices; waited_ms++) {
        assert_true(waited_ms < 30000);
        usleep(1000);
    }
}

static void assert_workers_refuse(cl_mem data)
{
    for (size_t i = 0; i < rig.remote_count; i++) {
        cl_command_queue queue = rig.remote[i];
        cl_uint word = 0;

        GIVES(CL_OUT_OF_RESOURCES,
              enqueue_group(queue, maker(rig.make, data, SMALL, 0, 0), NULL, NULL));
        GIVES(CL_OUT_OF_RESOURCES,
              clEnqueueReadBuffer(queue, data, true, 0, WORD, &word, 0, NULL, NULL));
        GIVES(CL_OUT_OF_RESOURCES,
              clEnqueueWriteBuffer(queue, data, true, 0, WORD, &word, 0, NULL, NULL));
        GIVES(CL_OUT_OF_RESOURCES, clFinish(queue));
        REFUSES(CL_OUT_OF_RESOURCES, clCreateCommandQueue, fx.context, device_of(queue), 0);
    }
    cl_program program = program_from(rig_source);
    cl_device_id device = device_of(rig.remote[0]);
    GIVES(CL_OUT_OF_RESOURCES, clBuildProgram(program, 1, &device, NULL, NULL, NULL));
}

enum {
    WAYS = 4
};

/* By how many of the ways the data can be had in this process. Each must give the pattern. */
static int count_ways_to(cl_mem data, size_t size, cl_uint term)
{
    cl_uint *host = host_zeros(size);
    cl_mem copy = empty_buffer(size);
    bool is_read = !clEnqueueReadBuffer(rig.local, data, true, 0, size, host, 0, NULL, NULL);
    cl_uint *mapped =
        clEnqueueMapBuffer(rig.local, data, true, CL_MAP_READ, 0, size, 0, NULL, NULL, NULL);

    assert_true(!is_read || pattern_is(host, size, term));
    assert_true(!mapped || pattern_is(mapped, size, term));
    if (mapped)
        OK(clEnqueueUnmapMemObject(rig.local, data, mapped, 0, NULL, NULL));
    return is_read + (mapped != NULL) + !try_judging(rig.local, data, size, term) +
           (!clEnqueueCopyBuffer(rig.local, data, copy, 0, 0, size, 0, NULL, NULL) &&
            !try_judging(rig.local, copy, size, term));
}

/* Buffers whose whereabouts are known when the fault comes. Their terms are their indexes. */
enum {
    ONLY_REMOTE,
    LENT,    /* made in this process, and read by a worker */
    FETCHED, /* the other way round */
    WITNESSES
};

static void assert_local_data_survives(cl_mem *witnesses)
{
    (void)clFinish(rig.local); /* It may have a failure left to report. */
    assert_int_equal(count_ways_to(witnesses[ONLY_REMOTE], SMALL, ONLY_REMOTE), 0);
    assert_int_equal(count_ways_to(witnesses[LENT], SMALL, LENT), WAYS);
    assert_int_equal(count_ways_to(witnesses[FETCHED], SMALL, FETCHED), WAYS);

    /* What was on its way is whole or is refused. */
    for (size_t i = 0; i < COUNT_OF(rounds); i++)
        if (rounds[i].is_made)
            assert_int_equal(count_ways_to(rounds[i].data, activity->size, rounds[i].term) % WAYS,
                             0);

    cl_uint *fresh = host_zeros(SMALL);
    pattern_write(fresh, SMALL, WITNESSES);
    OK(clEnqueueWriteBuffer(rig.local, witnesses[ONLY_REMOTE], true, 0, SMALL, fresh, 0, NULL,
                            NULL));
    assert_int_equal(count_ways_to(witnesses[ONLY_REMOTE], SMALL, WITNESSES), WAYS);
}

/* A new context, while the old one's objects are still there. */
static void recover(const struct fixture *old, cl_mem old_data)
{
    rig_open();
    for (cl_uint i = 0; i < old->device_count; i++) {
        if (INFO(cl_bool, clGetDeviceInfo, old->devices[i], CL_DEVICE_AVAILABLE))
            say("available %u\n", node_of(old->devices[i]));
        GIVES(node_of(old->devices[i]) ? CL_OUT_OF_RESOURCES : CL_SUCCESS,
              clEnqueueReadBuffer(old->queues[i], old_data, true, 0, WORD, &(cl_uint){0}, 0, NULL,
                                  NULL));
    }
    say("recovered %u\n", fx.device_count);
    for (cl_uint i = 0; i < fx.device_count; i++)
        OK(try_judging(fx.queues[(i + 1) % fx.device_count], made_on(fx.queues[i], SMALL, i), SMALL,
                       i));
}

static struct bystander {
    pthread_t thread;
    cl_command_queue queue;
    cl_kernel make;
    cl_mem data;
} bystander;

/* Another thread, which sits in blocking calls until one fails. */
static void *stand_by(void *unused)
{
    cl_uint seen[GROUP_SIZE];

    for (cl_uint term = 0;; term++) {
        maker(bystander.make, bystander.data, VERDICT_SIZE, term, 100000);
        if (enqueue_group(bystander.queue, bystander.make, NULL, NULL) ||
            clEnqueueReadBuffer(bystander.queue, bystander.data, true, 0, VERDICT_SIZE, seen, 0,
                                NULL, NULL))
            return unused;
        assert_true(pattern_is(seen, VERDICT_SIZE, term));
    }
}

void scenario_loss(char **words)
{
    cl_mem witnesses[WITNESSES] = {made_on(rig.remote[0], SMALL, ONLY_REMOTE)};
    cl_event gate = new_gate(), held;

    if (rig.local) {
        witnesses[LENT] = made_on(rig.local, SMALL, LENT);
        witnesses[FETCHED] = made_on(rig.remote[0], SMALL, FETCHED);
        OK(try_judging(rig.remote[0], witnesses[LENT], SMALL, LENT));
        OK(try_judging(rig.local, witnesses[FETCHED], SMALL, FETCHED));
    }
    OK(enqueue_group(new_queue(device_of(rig.remote[0]), 0),
                     maker(rig.make, empty_buffer(SMALL), SMALL, 0, 0), gate, &held));

    if (random_below(2)) {
        bystander = (struct bystander){.queue = new_queue(device_of(rig.remote[0]), 0),
                                       .make = kernel_of(rig.program, "make"),
                                       .data = empty_buffer(VERDICT_SIZE)};
        assert_int_equal(pthread_create(&bystander.thread, NULL, stand_by, NULL), 0);
    }

    assert_false(work(words[0]));
    if (bystander.queue)
        assert_int_equal(pthread_join(bystander.thread, NULL), 0);
    say("noticed %" PRIu64 "\n", clock_now());
    assert_callbacks_agree();
    watch(KEEP(held));
    open_gate(gate);
    assert_false(succeeds(held));
    assert_callbacks_agree();
    assert_workers_refuse(witnesses[ONLY_REMOTE]);
    if (rig.local)
        assert_local_data_survives(witnesses);
    for (struct fixture old = fx; hold("lost");)
        recover(&old, witnesses[ONLY_REMOTE]);
    release_kept();
}
