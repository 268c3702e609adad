/* What every test starts from: one context over all devices of the platform, a fresh in-order
 * queue on each, and clean-up of whatever the test keeps. For the thread that runs the test.
 *
 * API_PLATFORM picks the first platform whose name contains it; the default is the first of all. */
#ifndef CLSPAN_TESTS_API_FIXTURE_H
#define CLSPAN_TESTS_API_FIXTURE_H

#include <clspan/ext.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "tests/api/check.h"

#define MAX_DEVICES 16

struct fixture {
    cl_platform_id platform;
    cl_context context;
    cl_uint device_count;
    cl_device_id devices[MAX_DEVICES];
    cl_command_queue queues[MAX_DEVICES];
    cl_device_id device;    /* the first */
    cl_command_queue queue; /* on the first device */
    cl_command_queue other; /* one more queue, on the last device */
    bool clspan;            /* false on a native driver */
};

extern struct fixture fx;

/* A test is a `void name(void)`. A program's one argument is a pattern of the tests to run. */
#define TEST(name)                                                                                 \
    {                                                                                              \
#name, start_test, NULL, finish_test, (void *)(name)                                       \
    }
#define RUN_TESTS(tests, argc, argv) run_suite((tests), COUNT_OF(tests), (argc), (argv))

void start_test(void **state);
int finish_test(void **state);
int run_suite(const struct CMUnitTest *tests, size_t count, int argc, char **argv);

/* Fills in `fx`, for a child process that runs no suite. A failed assertion then ends it. */
void open_fixture(void);
void open_fixture_on(const char *device_name); /* that device alone, on whatever platform */

/* Kept objects are released when the test ends, and user events that it left unset are completed,
 * so that a failed test does not hang the next. */
enum kind {
    KIND_CONTEXT,
    KIND_DEVICE,
    KIND_EVENT,
    KIND_HOST,
    KIND_KERNEL,
    KIND_MEMORY,
    KIND_PROGRAM,
    KIND_QUEUE,
    KIND_SAMPLER,
};

#define KIND_OF(object)                                                                            \
    _Generic((object), cl_context                                                                  \
             : KIND_CONTEXT, cl_device_id                                                          \
             : KIND_DEVICE, cl_event                                                               \
             : KIND_EVENT, cl_kernel                                                               \
             : KIND_KERNEL, cl_mem                                                                 \
             : KIND_MEMORY, cl_program                                                             \
             : KIND_PROGRAM, cl_command_queue                                                      \
             : KIND_QUEUE, cl_sampler                                                              \
             : KIND_SAMPLER)
#define KEEP(object) keep(KIND_OF(object), (object))
#define NEW(function, ...) keep(KIND_OF(function(__VA_ARGS__, NULL)), CREATE(function, __VA_ARGS__))

void *keep(enum kind kind, void *object);
void release_now(void *kept);
void release_kept(void); /* all but the fixture's own objects */

/* Kept host memory, aligned for any use. */
void *host_zeros(size_t size);
void *host_random(size_t size);
void *host_copy(const void *data, size_t size);

/* The sequence restarts with each test. */
void random_seed(uint64_t seed);
size_t random_below(size_t limit);
void random_fill(void *data, size_t size);

/* The answer to a query of variable size, as kept memory with a NUL after it. */
#define INFO_ARRAY(size, getter, ...)                                                              \
    ({                                                                                             \
        OK(getter(__VA_ARGS__, 0, NULL, (size)));                                                  \
        void *array_ = host_zeros(*(size) + 1);                                                    \
        OK(getter(__VA_ARGS__, *(size), array_, NULL));                                            \
        array_;                                                                                    \
    })
#define INFO_TEXT(getter, ...)                                                                     \
    ({                                                                                             \
        size_t text_size_ = 0;                                                                     \
        (const char *)INFO_ARRAY(&text_size_, getter, __VA_ARGS__);                                \
    })
#define DEVICE_INFO(type, name) INFO(type, clGetDeviceInfo, fx.device, name)

cl_command_queue new_queue(cl_device_id device, cl_command_queue_properties properties);
cl_event new_gate(void); /* a user event */
void open_gate(cl_event gate);
cl_int status_of(cl_event event);
cl_ulong time_of(cl_event event, cl_profiling_info name);
void wait_for(cl_event event);
void finish_all(void);

/* Sleeps, making no OpenCL call, until a callback has brought `counter` to `value`. */
void await_count(atomic_int *counter, int value);
/* Gives a command that must not run yet the time to do so. */
void linger(void);

/* Under clspan only. */
cl_uint node_of(cl_device_id device);
cl_node_counters_clspan counters_of(cl_device_id device);
/* Fills `queues` with one on each worker, and skips the test if there are fewer than `least`. */
size_t need_workers(size_t least, cl_command_queue queues[MAX_DEVICES]);

cl_device_id device_of(cl_command_queue queue);
bool has_extension(cl_device_id device, const char *name);
unsigned long number_from_environment(const char *name, unsigned long fallback);

/* Skips the test, saying what it needs. */
void need(bool condition, const char *what);
void need_clspan(void);
void need_images(void);

enum driver {
    POCL,
    POCL_TO_5,
    NVIDIA,
};

enum reach {
    NATIVELY,   /* clspan does better */
    IN_PROCESS, /* clspan passes it on where all devices are in process */
    EVERYWHERE, /* clspan passes it on */
};

bool runs_on(enum driver driver); /* true if any device is that driver's */
/* True, after saying so, where a driver's `departure` from the specification keeps a case from
 * passing. Setting API_STRICT runs those cases too. */
bool departs(enum driver driver, enum reach reach, const char *departure);
void skip_if_departs(enum driver driver, enum reach reach, const char *departure);

#endif
