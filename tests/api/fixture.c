#include "tests/api/fixture.h"

#include <fnmatch.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

struct fixture fx;

static struct {
    enum kind kind;
    void *object;
} kept[16384];
static size_t kept_count, kept_by_fixture;
static uint64_t random_state;

void *keep(enum kind kind, void *object)
{
    assert_non_null(object);
    assert_true(kept_count < COUNT_OF(kept));
    kept[kept_count].kind = kind;
    kept[kept_count++].object = object;
    return object;
}

static cl_int release(enum kind kind, void *object)
{
    switch (kind) {
    case KIND_CONTEXT:
        return clReleaseContext(object);
    case KIND_DEVICE:
        return clReleaseDevice(object);
    case KIND_EVENT:
        return clReleaseEvent(object);
    case KIND_KERNEL:
        return clReleaseKernel(object);
    case KIND_MEMORY:
        return clReleaseMemObject(object);
    case KIND_PROGRAM:
        return clReleaseProgram(object);
    case KIND_QUEUE:
        return clReleaseCommandQueue(object);
    case KIND_SAMPLER:
        return clReleaseSampler(object);
    case KIND_HOST:
        free(object);
    }
    return CL_SUCCESS;
}

static void release_entry(size_t index)
{
    void *object = kept[index].object;
    kept[index].object = NULL;
    if (object)
        OK(release(kept[index].kind, object));
}

void release_now(void *object)
{
    size_t index = 0;
    while (index < kept_count && kept[index].object != object)
        index++;
    assert_true(index < kept_count);
    release_entry(index);
}

static bool is_closed_gate(cl_event event)
{
    return INFO(cl_command_type, clGetEventInfo, event, CL_EVENT_COMMAND_TYPE) == CL_COMMAND_USER &&
           status_of(event) > CL_COMPLETE;
}

void release_kept(void)
{
    for (size_t i = 0; i < kept_count; i++)
        if (kept[i].kind == KIND_EVENT && kept[i].object && is_closed_gate(kept[i].object))
            open_gate(kept[i].object);
    /* A queue that has held a failed command may say so here. */
    for (size_t i = 0; i < kept_count; i++)
        if (kept[i].kind == KIND_QUEUE && kept[i].object)
            (void)clFinish(kept[i].object);
    while (kept_count > kept_by_fixture)
        release_entry(--kept_count);
}

void *host_zeros(size_t size)
{
    size = align_up(size + 1, 4 * KIB);
    return memset(keep(KIND_HOST, aligned_alloc(4 * KIB, size)), 0, size);
}

void *host_random(size_t size)
{
    void *data = host_zeros(size);
    random_fill(data, size);
    return data;
}

void *host_copy(const void *data, size_t size)
{
    return memcpy(host_zeros(size), data, size);
}

void random_seed(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64: the same sequence from a seed on every libc, and fast enough for megabytes. */
static uint64_t random_next(void)
{
    uint64_t value = random_state += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

size_t random_below(size_t limit)
{
    return random_next() % limit;
}

void random_fill(void *data, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t value = random_next();
        memcpy((char *)data + at, &value, MIN(sizeof value, size - at));
    }
}

cl_command_queue new_queue(cl_device_id device, cl_command_queue_properties properties)
{
    return NEW(clCreateCommandQueue, fx.context, device, properties);
}

cl_event new_gate(void)
{
    return NEW(clCreateUserEvent, fx.context);
}

void open_gate(cl_event gate)
{
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
}

cl_int status_of(cl_event event)
{
    return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

cl_ulong time_of(cl_event event, cl_profiling_info name)
{
    return INFO(cl_ulong, clGetEventProfilingInfo, event, name);
}

void wait_for(cl_event event)
{
    OK(clWaitForEvents(1, &event));
}

void finish_all(void)
{
    for (cl_uint i = 0; i < fx.device_count; i++)
        OK(clFinish(fx.queues[i]));
    OK(clFinish(fx.other));
}

void await_count(atomic_int *counter, int value)
{
    for (int waited_ms = 0; waited_ms < 30000 && atomic_load(counter) < value; waited_ms++)
        usleep(1000);
    assert_int_equal(atomic_load(counter), value);
}

void linger(void)
{
    usleep(30000);
}

cl_uint node_of(cl_device_id device)
{
    return INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_NODE_INDEX_CLSPAN);
}

cl_node_counters_clspan counters_of(cl_device_id device)
{
    return INFO(cl_node_counters_clspan, clGetDeviceInfo, device, CL_DEVICE_NODE_COUNTERS_CLSPAN);
}

size_t need_workers(size_t least, cl_command_queue queues[MAX_DEVICES])
{
    need_clspan();
    size_t count = 0;
    for (cl_uint i = 0; i < fx.device_count; i++)
        if (node_of(fx.devices[i]) == count + 1)
            queues[count++] = fx.queues[i];
    need(count >= least, least > 1 ? "several workers" : "a worker");
    return count;
}

cl_device_id device_of(cl_command_queue queue)
{
    return INFO(cl_device_id, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE);
}

bool has_extension(cl_device_id device, const char *name)
{
    char *names = (char *)INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
    for (const char *word; (word = strsep(&names, " "));)
        if (strcmp(word, name) == 0)
            return true;
    return false;
}

unsigned long number_from_environment(const char *name, unsigned long fallback)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return fallback;
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (*end)
        fail_msg("%s is not a number: %s", name, text);
    return number;
}

void need(bool condition, const char *what)
{
    if (condition)
        return;
    print_message("skipped: needs %s\n", what);
    skip();
}

void need_clspan(void)
{
    need(fx.clspan, "clspan");
}

void need_images(void)
{
    for (cl_uint i = 0; i < fx.device_count; i++)
        need(INFO(cl_bool, clGetDeviceInfo, fx.devices[i], CL_DEVICE_IMAGE_SUPPORT), "images");
}

static const struct {
    const char *name;
    const char *device_version, *driver_version; /* patterns */
} drivers[] = {
    [POCL] = {"PoCL", "*PoCL*", "*"},
    [POCL_TO_5] = {"PoCL up to 5", "*PoCL*", "[1-5].*"},
    [NVIDIA] = {"NVIDIA's driver", "*CUDA*", "*"},
};

static bool matches(cl_device_id device, cl_device_info name, const char *pattern)
{
    char text[512];
    OK(clGetDeviceInfo(device, name, sizeof text, text, NULL));
    return fnmatch(pattern, text, 0) == 0;
}

bool runs_on(enum driver driver)
{
    for (cl_uint i = 0; i < fx.device_count; i++)
        if (matches(fx.devices[i], CL_DEVICE_VERSION, drivers[driver].device_version) &&
            matches(fx.devices[i], CL_DRIVER_VERSION, drivers[driver].driver_version))
            return true;
    return false;
}

static bool shows(enum reach reach)
{
    for (cl_uint i = 0; fx.clspan && reach != EVERYWHERE && i < fx.device_count; i++)
        if (reach == NATIVELY || node_of(fx.devices[i]) != 0)
            return false;
    return true;
}

bool departs(enum driver driver, enum reach reach, const char *departure)
{
    static const char *said[2]; /* the last two, which a loop would repeat */
    if (!shows(reach) || getenv("API_STRICT") || !runs_on(driver))
        return false;
    if (departure != said[0] && departure != said[1]) {
        print_message("skipped: %s %s\n", drivers[driver].name, departure);
        said[1] = said[0];
        said[0] = departure;
    }
    return true;
}

void skip_if_departs(enum driver driver, enum reach reach, const char *departure)
{
    if (departs(driver, reach, departure))
        skip();
}

static void open_queues(void)
{
    for (cl_uint i = 0; i < fx.device_count; i++)
        fx.queues[i] = new_queue(fx.devices[i], 0);
    fx.queue = fx.queues[0];
    fx.other = new_queue(fx.devices[fx.device_count - 1], 0);
    kept_by_fixture = kept_count;
}

void start_test(void **state)
{
    /* CMocka would jump out of a crashed driver, which then hangs on its own locks. */
    assert_true(signal(SIGSEGV, SIG_DFL) != SIG_ERR);
    wrong_codes = 0;
    in_case("%s", "");
    random_seed(1);
    open_queues();
    ((void (*)(void))(*state))();
    assert_int_equal(wrong_codes, 0);
}

int finish_test(void **state)
{
    (void)state;
    kept_by_fixture = 0;
    release_kept();
    return 0;
}

static void choose_platform(void)
{
    const char *wanted = getenv("API_PLATFORM");
    cl_platform_id platforms[16];
    cl_uint count = 0;
    OK(clGetPlatformIDs(COUNT_OF(platforms), platforms, &count));
    for (cl_uint i = 0; i < MIN(count, COUNT_OF(platforms)); i++) {
        const char *name = INFO_TEXT(clGetPlatformInfo, platforms[i], CL_PLATFORM_NAME);
        if (wanted && !strstr(name, wanted))
            continue;
        fx.platform = platforms[i];
        fx.clspan = strcmp(name, "clspan") == 0;
        print_error("platform: %s\n", name);
        return;
    }
    fail_msg("no platform's name contains \"%s\"", wanted);
}

static int open_context(void **state)
{
    (void)state;
    choose_platform();
    OK(clGetDeviceIDs(fx.platform, CL_DEVICE_TYPE_ALL, MAX_DEVICES, fx.devices, &fx.device_count));
    fx.device_count = MIN(fx.device_count, MAX_DEVICES);
    fx.device = fx.devices[0];
    fx.context = CREATE(clCreateContext, NULL, fx.device_count, fx.devices, NULL, NULL);
    return 0;
}

void open_fixture(void)
{
    open_context(NULL);
    open_queues();
}

void open_fixture_on(const char *device_name)
{
    cl_platform_id platforms[16];
    cl_uint count = 0;
    OK(clGetPlatformIDs(COUNT_OF(platforms), platforms, &count));
    for (cl_uint i = 0; i < MIN(count, COUNT_OF(platforms)) && !fx.context; i++)
        if (!clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &fx.device, NULL) &&
            !strcmp(INFO_TEXT(clGetDeviceInfo, fx.device, CL_DEVICE_NAME), device_name))
            fx.context = CREATE(clCreateContext, NULL, 1, &fx.device, NULL, NULL);
    assert_non_null(fx.context);
    fx.devices[0] = fx.device;
    fx.device_count = 1;
    open_queues();
}

static int close_context(void **state)
{
    (void)state;
    release_kept();
    return fx.context ? clReleaseContext(fx.context) : 0;
}

int run_suite(const struct CMUnitTest *tests, size_t count, int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests(argv[0], tests, count, open_context, close_context) != 0;
}
