#include "intercept/core/cluster.h"

#include <stdio.h>
#include <string.h>
#include <sys/single_threaded.h>

#include "base/clock.h"
#include "base/log.h"
#include "intercept/core/runtime.h"

device_array cluster_devices;

/* After a failed revival, so that asking about each device in turn does not try once for each. */
#define REVIVAL_PAUSE (1 * SECONDS)

static bool is_started, is_busy;
static uint64_t next_revival;
static cl_int start_status;
static _Thread_local bool is_starting_here;

/* The numbers of the workers that a job is to have, in rank order. */
typedef ARRAY(unsigned) roster;

bool cluster_is_starting_here(void)
{
    return is_starting_here;
}

static bool is_free(const void *unused)
{
    (void)unused;
    return !is_busy;
}

static bool roster_init(roster *numbers)
{
    size_t count = runtime.settings.hosts.count + runtime.settings.workers;

    *numbers = (roster){0};
    if (!ARRAY_RESERVE(numbers, count))
        return false;
    while (numbers->count < count) {
        numbers->items[numbers->count] = numbers->count + 1;
        numbers->count++;
    }
    return true;
}

static void launch(const roster *numbers)
{
    const string_array *hosts = &runtime.settings.hosts;
    const char **names = calloc(numbers->count, sizeof(*names));
    struct job_fault fault = {0, "out of memory"};
    bool is_ready = names;

    for (size_t i = 0; is_ready && i < numbers->count; i++) {
        names[i] = hosts->count ? hosts->items[numbers->items[i] - 1] : NULL;
        is_ready = node_create(numbers->items[i], i + 1);
    }
    if (is_ready)
        cluster.job =
            job_start(&runtime.settings, hosts->count ? names : NULL, numbers->count, &fault);
    free(names);
    if (!cluster.job) {
        nodes_lose(&fault);
        return;
    }
    runtime_use_bell(job_bell(cluster.job));
    if (runtime.pollers)
        job_poll_begin(cluster.job);
}

/* The rank of a worker that has yet to say hello, or 0. */
static unsigned find_silent(void)
{
    for (size_t rank = 1; rank < cluster.by_rank.count; rank++)
        if (!cluster.by_rank.items[rank]->hello.size)
            return rank;
    return 0;
}

static bool is_greeted(const void *deadline)
{
    return !find_silent() || clock_now() > *(const uint64_t *)deadline;
}

static void blame(unsigned rank, const char *cause)
{
    struct job_fault fault = {.rank = rank};

    (void)snprintf(fault.text, sizeof(fault.text), "%s: %s", node_name(cluster.by_rank.items[rank]),
                   cause);
    nodes_lose(&fault);
}

/* On failure the job is gone, and `cluster.fault` says why. */
static bool await_workers(void)
{
    /* The job's own deadline comes first, and knows more. This one is for a driver that hangs. */
    uint64_t deadline = clock_now() + runtime.settings.start_timeout + 3 * SECONDS;
    union any_message hello;

    runtime_wait(is_greeted, &deadline);
    if (find_silent())
        blame(find_silent(), "its OpenCL drivers did not start in time (CLSPAN_START_TIMEOUT)");
    for (size_t rank = 1; rank < cluster.by_rank.count; rank++)
        if (node_hello(cluster.by_rank.items[rank], &hello) && !hello.hello.devices.count)
            blame(rank, hello.hello.problem);
    cluster.is_running = cluster.job;
    return cluster.is_running;
}

static bool add_devices(struct node *node, device_array *devices)
{
    union any_message hello, entry;

    if (!node || !node_hello(node, &hello))
        return true;
    struct reader reader = READER_OF(hello.hello.devices);
    while (message_read_as(&reader, MESSAGE_device, &entry)) {
        cl_device_id device = device_create(node, &entry.device, NULL);

        if (!device || !handle_publish(&device->handle) || !ARRAY_PUSH(devices, device))
            return false;
    }
    return true;
}

static bool show(cl_device_id device)
{
    return devices_contain(&cluster_devices, device) || ARRAY_PUSH(&cluster_devices, device);
}

static bool show_type(const device_array *devices, cl_device_type type)
{
    ARRAY_EACH (device, devices)
        if ((*device)->type & type && !show(*device))
            return false;
    return true;
}

static cl_int choose_devices(void)
{
    device_array found = {0}, ordered = {0};
    cl_int status = CL_OUT_OF_HOST_MEMORY;

    ARRAY_EACH (node, &cluster.by_rank)
        if (!add_devices(*node, &found))
            goto out;
    /* A program that takes the first device gets a GPU if the cluster has one. */
    if (!show_type(&found, CL_DEVICE_TYPE_GPU) || !show_type(&found, CL_DEVICE_TYPE_ACCELERATOR) ||
        !show_type(&found, CL_DEVICE_TYPE_ALL))
        goto out;
    if (runtime.settings.devices.count) {
        ordered = cluster_devices;
        cluster_devices = (device_array){0};
    }
    ARRAY_EACH (choice, &runtime.settings.devices) {
        if (!choice->type && choice->index >= ordered.count) {
            log_message(
                "CLSPAN_DEVICES: there is no device %u; the nodes have %zu, numbered from 0",
                choice->index, ordered.count);
            status = CL_INVALID_VALUE;
            goto out;
        }
        if (choice->type ? !show_type(&ordered, choice->type) : !show(ordered.items[choice->index]))
            goto out;
    }
    status = CL_SUCCESS;
    union any_message hello;
    if (!cluster_devices.count && found.count)
        log_message("CLSPAN_DEVICES: no device is of a type that it names");
    else if (!found.count && cluster.executor && node_hello(cluster.by_rank.items[0], &hello))
        log_message("%s: %s", hello.hello.host, hello.hello.problem);
out:
    ARRAY_FINI(&found);
    ARRAY_FINI(&ordered);
    return status;
}

static cl_int start(void)
{
    struct bytes error = {0};
    roster numbers;

    /* Asked before any driver has started threads of its own. */
    runtime.is_threaded |= !__libc_single_threaded;
    if (!settings_load(&runtime.settings, &error)) {
        log_message("%s", bytes_text(&error));
        bytes_fini(&error);
        return CL_INVALID_VALUE;
    }
    if (!roster_init(&numbers))
        return CL_OUT_OF_HOST_MEMORY;
    /* The job comes up while this process loads its own drivers. */
    bool has_workers = numbers.count;
    if (has_workers)
        launch(&numbers);
    ARRAY_FINI(&numbers);
    bool is_open = !runtime.settings.local || node_open_executor();
    /* After the drivers' exit handlers, so as to run before them. */
    runtime_init();
    if (!is_open) {
        log_message("cannot list this machine's OpenCL devices");
        return CL_OUT_OF_HOST_MEMORY;
    }
    runtime_poll();
    if (has_workers && !await_workers()) {
        log_message("%s", cluster.fault.text);
        return STATUS_LOST;
    }
    return choose_devices();
}

static void end_turn(void)
{
    is_busy = false;
    runtime.has_news = true;
}

cl_int cluster_start(void)
{
    runtime_wait(is_free, NULL);
    if (is_started)
        return start_status;
    is_started = is_busy = is_starting_here = true;
    start_status = start();
    if (start_status != CL_SUCCESS && cluster.job) {
        cluster.is_running = false;
        nodes_lose(&cluster.fault);
    }
    is_starting_here = false;
    end_turn();
    return start_status;
}

/* Gives a device of a lost worker to the new worker on its host, if that still has it. */
static void rebind(cl_device_id device, struct node *node)
{
    union any_message hello, entry;

    if (node->number != device->node->number || !node_hello(node, &hello))
        return;
    struct reader reader = READER_OF(hello.hello.devices);
    while (message_read_as(&reader, MESSAGE_device, &entry))
        if (device_matches(device, &entry.device))
            device->node = node;
}

void cluster_revive(bool insists)
{
    roster numbers;

    nodes_check();
    runtime_wait(is_free, NULL);
    if (cluster.job || (!insists && clock_now() < next_revival) || !roster_init(&numbers) ||
        !numbers.count)
        return;
    is_busy = true;
    while (numbers.count && (launch(&numbers), !await_workers())) {
        unsigned rank = cluster.fault.rank;

        log_message("%s; its devices are unavailable", cluster.fault.text);
        if (!rank || rank > numbers.count || !runtime.settings.hosts.count)
            break;
        memmove(&numbers.items[rank - 1], &numbers.items[rank],
                (numbers.count-- - rank) * sizeof(*numbers.items));
    }
    ARRAY_FINI(&numbers);
    next_revival = cluster.job ? 0 : clock_now() + REVIVAL_PAUSE;
    for (size_t rank = 1; rank < cluster.by_rank.count; rank++)
        ARRAY_EACH (device, &cluster_devices)
            rebind(*device, cluster.by_rank.items[rank]);
    end_turn();
}
