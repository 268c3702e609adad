/* Profiling times: their order, and what they measure. */
#include <time.h>

#include "tests/api/work.h"

enum {
    WORDS = 1024,
    SIZE = WORDS * WORD
};

static void assert_times_in_order(cl_event event)
{
    wait_for(event);
    assert_true(time_of(event, CL_PROFILING_COMMAND_QUEUED) > 0);
    for (cl_uint name = CL_PROFILING_COMMAND_QUEUED; name < CL_PROFILING_COMMAND_COMPLETE; name++)
        assert_in_range(time_of(event, name + 1), time_of(event, name), UINT64_MAX);
}

static void every_command_has_ordered_times_in_the_order_of_its_queue(void)
{
    for (cl_uint i = 0; i < fx.device_count; i++) {
        cl_command_queue queue = new_queue(fx.devices[i], CL_QUEUE_PROFILING_ENABLE);
        char *host = host_zeros(2 * MIB);
        cl_mem a = empty_buffer(2 * MIB), b = empty_buffer(SIZE);
        cl_event events[10], *next = events;
        OK(clEnqueueWriteBuffer(queue, b, CL_TRUE, 0, SIZE, host, 0, NULL, next++));
        OK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 0, 2 * MIB, host, 0, NULL, next++));
        OK(clEnqueueNDRangeKernel(queue, advance_kernel(a, WORDS, 1), 1, NULL, XYZ(WORDS, 1, 1),
                                  XYZ(GROUP_SIZE, 1, 1), 0, NULL, next++));
        OK(clEnqueueCopyBuffer(queue, a, b, 0, 0, SIZE, 0, NULL, next++));
        OK(clEnqueueFillBuffer(queue, b, &i, WORD, 0, SIZE / 2, 0, NULL, next++));
        OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, next++));
        OK(clEnqueueReadBuffer(queue, a, CL_FALSE, 0, 2 * MIB, host, 0, NULL, next++));
        void *mapped =
            CREATE(clEnqueueMapBuffer, queue, b, CL_TRUE, CL_MAP_WRITE, 0, SIZE, 0, NULL, next++);
        OK(clEnqueueUnmapMemObject(queue, b, mapped, 0, NULL, next++));
        OK(clEnqueueMigrateMemObjects(queue, 1, &b, 0, 0, NULL, next++));
        for (size_t j = 0; j < COUNT_OF(events); j++) {
            in_case("device %u, command %zu", i, j);
            assert_times_in_order(KEEP(events[j]));
            if (j > 0)
                assert_in_range(time_of(events[j], CL_PROFILING_COMMAND_START),
                                time_of(events[j - 1], CL_PROFILING_COMMAND_END), UINT64_MAX);
        }
    }
}

static cl_ulong now(void)
{
    struct timespec time;
    assert_int_equal(clock_gettime(CLOCK_MONOTONIC, &time), 0);
    return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void duration_leaves_out_the_time_spent_waiting(void)
{
    cl_command_queue queue = new_queue(fx.device, CL_QUEUE_PROFILING_ENABLE);
    cl_event gate = new_gate();
    cl_event step =
        launch_after(queue, stripe_kernel(empty_buffer(SIZE), SIZE, 0, 1, 100000), 1, gate);
    cl_ulong enqueued = now();
    linger();
    cl_ulong opened = now();
    open_gate(gate);
    wait_for(step);
    cl_ulong finished = now();

    cl_ulong start = time_of(step, CL_PROFILING_COMMAND_START);
    assert_in_range(time_of(step, CL_PROFILING_COMMAND_END) - start, 1, finished - opened);
    /* Half, as two clocks are compared. */
    assert_true(start - time_of(step, CL_PROFILING_COMMAND_QUEUED) > (opened - enqueued) / 2);
}

static void times_follow_dependencies_across_devices(void)
{
    need(fx.device_count > 1, "two devices");
    need_clspan(); /* natively each device has a clock of its own */
    cl_mem buffer = empty_buffer(SIZE);
    cl_event events[3 * MAX_DEVICES];
    size_t count = 3 * (size_t)fx.device_count;
    for (size_t i = 0; i < count; i++) {
        cl_command_queue queue =
            new_queue(fx.devices[i % fx.device_count], CL_QUEUE_PROFILING_ENABLE);
        events[i] =
            launch_after(queue, advance_kernel(buffer, WORDS, 1), WORDS, i ? events[i - 1] : NULL);
    }
    for (size_t i = 1; i < count; i++) {
        assert_times_in_order(events[i]);
        assert_in_range(time_of(events[i], CL_PROFILING_COMMAND_START),
                        time_of(events[i - 1], CL_PROFILING_COMMAND_END), UINT64_MAX);
    }
}

static void times_are_refused_where_there_are_none(void)
{
    cl_kernel kernel = advance_kernel(empty_buffer(SIZE), WORDS, 1);
    cl_event unprofiled = launch_after(fx.queue, kernel, WORDS, NULL), done = new_gate();
    wait_for(unprofiled);
    open_gate(done);
    cl_event pending =
        launch_after(new_queue(fx.device, CL_QUEUE_PROFILING_ENABLE), kernel, WORDS, new_gate());
    cl_event events[] = {unprofiled, done, pending};
    cl_ulong time;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        GIVES(
            CL_PROFILING_INFO_NOT_AVAILABLE,
            clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
}

static void timers_work_if_and_only_if_advertised(void)
{
    cl_ulong device = 0, host = 0, later = 0;
    if (!INFO(cl_ulong, clGetPlatformInfo, fx.platform, CL_PLATFORM_HOST_TIMER_RESOLUTION)) {
        GIVES(CL_INVALID_OPERATION, clGetDeviceAndHostTimer(fx.device, &device, &host));
        GIVES(CL_INVALID_OPERATION, clGetHostTimer(fx.device, &host));
        return;
    }
    OK(clGetDeviceAndHostTimer(fx.device, &device, &host));
    linger();
    OK(clGetHostTimer(fx.device, &later));
    assert_true(later > host);
    cl_event step = launch_after(new_queue(fx.device, CL_QUEUE_PROFILING_ENABLE),
                                 advance_kernel(empty_buffer(SIZE), WORDS, 1), WORDS, NULL);
    wait_for(step);
    assert_true(time_of(step, CL_PROFILING_COMMAND_START) > device);
}

static void profiling_can_be_turned_on_later(void)
{
    need_clspan();
    cl_command_queue queue = new_queue(fx.device, 0);
    cl_command_queue_properties old = 1;
    OK(clSetCommandQueueProperty(queue, CL_QUEUE_PROFILING_ENABLE, CL_TRUE, &old));
    assert_int_equal(old, 0);
    cl_event event = launch_after(queue, stripe_kernel(empty_buffer(8), 8, 0, 1, 1 << 16), 1, NULL);
    wait_for(event);
    assert_true(time_of(event, CL_PROFILING_COMMAND_END) >
                time_of(event, CL_PROFILING_COMMAND_START));
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(every_command_has_ordered_times_in_the_order_of_its_queue),
        TEST(duration_leaves_out_the_time_spent_waiting),
        TEST(times_follow_dependencies_across_devices),
        TEST(times_are_refused_where_there_are_none),
        TEST(timers_work_if_and_only_if_advertised),
        TEST(profiling_can_be_turned_on_later),
    };
    return RUN_TESTS(tests, argc, argv);
}
