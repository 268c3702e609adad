/* Queues, events and the order that they put commands in. */
#include "tests/api/work.h"

enum {
    WORDS = 1024,
    SIZE = WORDS * WORD
};

#define QUEUE_INFO(type, queue, name) INFO(type, clGetCommandQueueInfo, queue, name)
#define EVENT_INFO(type, event, name) INFO(type, clGetEventInfo, event, name)

static cl_command_queue unordered_queue(void)
{
    need(DEVICE_INFO(cl_command_queue_properties, CL_DEVICE_QUEUE_ON_HOST_PROPERTIES) &
             CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
         "out-of-order queues");
    return new_queue(fx.device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void queue_answers_its_queries(void)
{
    const cl_queue_properties given[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue queue = NEW(clCreateCommandQueueWithProperties, fx.context, fx.device, given);
    assert_ptr_equal(QUEUE_INFO(cl_context, queue, CL_QUEUE_CONTEXT), fx.context);
    assert_ptr_equal(QUEUE_INFO(cl_device_id, queue, CL_QUEUE_DEVICE), fx.device);
    assert_int_equal(QUEUE_INFO(cl_command_queue_properties, queue, CL_QUEUE_PROPERTIES), given[1]);
    assert_null(QUEUE_INFO(cl_command_queue, queue, CL_QUEUE_DEVICE_DEFAULT));
    OK(clRetainCommandQueue(queue));
    assert_int_equal(QUEUE_INFO(cl_uint, queue, CL_QUEUE_REFERENCE_COUNT), 2);
    OK(clReleaseCommandQueue(queue));

    size_t size;
    void *reported = INFO_ARRAY(&size, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES_ARRAY);
    assert_int_equal(size, sizeof given);
    assert_memory_equal(reported, given, size);
    OK(clGetCommandQueueInfo(fx.queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size));
    assert_int_equal(size, 0);
}

static cl_event last_event;

static void assert_command(cl_int enqueued, cl_command_type type)
{
    in_case("command type %#x", type);
    OK(enqueued);
    wait_for(KEEP(last_event));
    assert_int_equal(EVENT_INFO(cl_command_type, last_event, CL_EVENT_COMMAND_TYPE), type);
    assert_ptr_equal(EVENT_INFO(cl_command_queue, last_event, CL_EVENT_COMMAND_QUEUE), fx.queue);
    assert_ptr_equal(EVENT_INFO(cl_context, last_event, CL_EVENT_CONTEXT), fx.context);
    assert_int_equal(status_of(last_event), CL_COMPLETE);
}

#define ASSERT_COMMAND(type, function, ...)                                                        \
    assert_command(function(fx.queue, __VA_ARGS__, NULL, &last_event), type)

static void buffer_events_name_their_command(void)
{
    char *host = host_zeros(SIZE);
    cl_mem a = buffer_from(host, SIZE), b = empty_buffer(SIZE);
    const size_t *box = XYZ(4, 4, 1);
    ASSERT_COMMAND(CL_COMMAND_WRITE_BUFFER, clEnqueueWriteBuffer, a, CL_TRUE, 0, 4, host, 0);
    ASSERT_COMMAND(CL_COMMAND_READ_BUFFER, clEnqueueReadBuffer, a, CL_TRUE, 0, 4, host, 0);
    ASSERT_COMMAND(CL_COMMAND_COPY_BUFFER, clEnqueueCopyBuffer, a, b, 0, 0, 4, 0);
    ASSERT_COMMAND(CL_COMMAND_FILL_BUFFER, clEnqueueFillBuffer, a, host, 4, 0, 4, 0);
    ASSERT_COMMAND(CL_COMMAND_WRITE_BUFFER_RECT, clEnqueueWriteBufferRect, a, CL_FALSE, ORIGIN,
                   ORIGIN, box, 0, 0, 0, 0, host, 0);
    ASSERT_COMMAND(CL_COMMAND_READ_BUFFER_RECT, clEnqueueReadBufferRect, a, CL_FALSE, ORIGIN,
                   ORIGIN, box, 0, 0, 0, 0, host, 0);
    ASSERT_COMMAND(CL_COMMAND_COPY_BUFFER_RECT, clEnqueueCopyBufferRect, a, b, ORIGIN, ORIGIN, box,
                   0, 0, 0, 0, 0);
    ASSERT_COMMAND(CL_COMMAND_MIGRATE_MEM_OBJECTS, clEnqueueMigrateMemObjects, 1, &a, 0, 0);
    void *mapped =
        CREATE(clEnqueueMapBuffer, fx.queue, a, CL_TRUE, CL_MAP_READ, 0, 4, 0, NULL, &last_event);
    assert_command(CL_SUCCESS, CL_COMMAND_MAP_BUFFER);
    ASSERT_COMMAND(CL_COMMAND_UNMAP_MEM_OBJECT, clEnqueueUnmapMemObject, a, mapped, 0);
    ASSERT_COMMAND(CL_COMMAND_NDRANGE_KERNEL, clEnqueueNDRangeKernel, advance_kernel(a, WORDS, 1),
                   1, NULL, XYZ(WORDS, 1, 1), XYZ(GROUP_SIZE, 1, 1), 0);
    ASSERT_COMMAND(CL_COMMAND_MARKER, clEnqueueMarkerWithWaitList, 0);
    ASSERT_COMMAND(CL_COMMAND_BARRIER, clEnqueueBarrierWithWaitList, 0);
    assert_command(clEnqueueMarker(fx.queue, &last_event), CL_COMMAND_MARKER);
}

static void image_events_name_their_command(void)
{
    need_images();
    char *host = host_zeros(SIZE);
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_mem a = NEW(clCreateImage2D, fx.context, 0, &format, 8, 8, 0, NULL);
    cl_mem b = NEW(clCreateImage3D, fx.context, CL_MEM_READ_ONLY, &format, 8, 8, 2, 0, 0, NULL);
    cl_mem buffer = empty_buffer(SIZE);
    const size_t *box = XYZ(8, 8, 1);
    ASSERT_COMMAND(CL_COMMAND_FILL_IMAGE, clEnqueueFillImage, a, host, ORIGIN, box, 0);
    ASSERT_COMMAND(CL_COMMAND_WRITE_IMAGE, clEnqueueWriteImage, a, CL_FALSE, ORIGIN, box, 0, 0,
                   host, 0);
    ASSERT_COMMAND(CL_COMMAND_READ_IMAGE, clEnqueueReadImage, a, CL_FALSE, ORIGIN, box, 0, 0, host,
                   0);
    ASSERT_COMMAND(CL_COMMAND_COPY_IMAGE, clEnqueueCopyImage, a, b, ORIGIN, ORIGIN, box, 0);
    ASSERT_COMMAND(CL_COMMAND_COPY_IMAGE_TO_BUFFER, clEnqueueCopyImageToBuffer, a, buffer, ORIGIN,
                   box, 0, 0);
    ASSERT_COMMAND(CL_COMMAND_COPY_BUFFER_TO_IMAGE, clEnqueueCopyBufferToImage, buffer, a, 0,
                   ORIGIN, box, 0);
    size_t row;
    void *mapped = CREATE(clEnqueueMapImage, fx.queue, a, CL_TRUE, CL_MAP_READ, ORIGIN, box, &row,
                          NULL, 0, NULL, &last_event);
    assert_command(CL_SUCCESS, CL_COMMAND_MAP_IMAGE);
    ASSERT_COMMAND(CL_COMMAND_UNMAP_MEM_OBJECT, clEnqueueUnmapMemObject, a, mapped, 0);
}

static void user_event_answers_its_queries(void)
{
    cl_event gate = new_gate();
    assert_int_equal(EVENT_INFO(cl_command_type, gate, CL_EVENT_COMMAND_TYPE), CL_COMMAND_USER);
    assert_null(EVENT_INFO(cl_command_queue, gate, CL_EVENT_COMMAND_QUEUE));
    assert_ptr_equal(EVENT_INFO(cl_context, gate, CL_EVENT_CONTEXT), fx.context);
    OK(clRetainEvent(gate));
    assert_int_equal(EVENT_INFO(cl_uint, gate, CL_EVENT_REFERENCE_COUNT), 2);
    OK(clReleaseEvent(gate));
    assert_int_equal(status_of(gate), CL_SUBMITTED);
    open_gate(gate);
    assert_int_equal(status_of(gate), CL_COMPLETE);
}

static void user_event_holds_its_command_and_those_behind_it(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_event gate = new_gate();
    cl_event held = launch_after(fx.queue, advance_kernel(buffer, WORDS, 1), WORDS, gate);
    cl_event behind = launch_after(fx.queue, advance_kernel(buffer, WORDS, 2), WORDS, NULL);
    linger();
    assert_true(status_of(held) > CL_RUNNING);
    assert_true(status_of(behind) > CL_RUNNING);
    open_gate(gate);
    advance_model(model, WORDS, 1);
    advance_model(model, WORDS, 2);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void command_enqueued_first_may_run_last(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_event gate = new_gate();
    launch_after(fx.queue, advance_kernel(buffer, WORDS, 1), WORDS, gate);
    advance(fx.other, buffer, model, WORDS, 2);
    ASSERT_BUFFER(fx.other, buffer, model, SIZE);
    open_gate(gate);
    advance_model(model, WORDS, 1);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void polling_sees_a_flushed_command_complete(void)
{
    void *model = host_random(SIZE), *result = host_zeros(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    advance(fx.queue, buffer, model, WORDS, 1);
    cl_event read;
    OK(clEnqueueReadBuffer(fx.queue, buffer, CL_FALSE, 0, SIZE, result, 0, NULL, &read));
    KEEP(read);
    OK(clFlush(fx.queue));
    for (cl_int before = CL_QUEUED, now; before != CL_COMPLETE; before = now) {
        now = status_of(read);
        assert_in_range(now, CL_COMPLETE, before);
    }
    ASSERT_BYTES(result, model, SIZE);
}

static void wait_lists_order_an_out_of_order_queue(void)
{
    cl_command_queue queue = unordered_queue();
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_event gate = new_gate(), last = gate;
    for (cl_uint i = 0; i < 50; i++) {
        last = launch_after(queue, advance_kernel(buffer, WORDS, i), WORDS, last);
        advance_model(model, WORDS, i);
    }
    open_gate(gate);
    OK(clFinish(queue));
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void held_command_does_not_hold_an_out_of_order_queue(void)
{
    need_clspan(); /* a driver may run such a queue in order */
    cl_command_queue queue = unordered_queue();
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_event gate = new_gate();
    cl_event held = launch_after(queue, advance_kernel(buffer, WORDS, 1), WORDS, gate);
    wait_for(launch_after(queue, advance_kernel(buffer, WORDS, 2), WORDS, NULL));
    open_gate(gate);
    wait_for(held);
    advance_model(model, WORDS, 2);
    advance_model(model, WORDS, 1);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void finish_covers_unordered_commands_that_have_no_events(void)
{
    cl_command_queue queue = unordered_queue();
    void *models[8];
    cl_mem buffers[COUNT_OF(models)];
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        models[i] = host_random(SIZE);
        buffers[i] = device_buffer(fx.queue, models[i], SIZE);
    }
    for (size_t i = 0; i < COUNT_OF(models); i++)
        advance(queue, buffers[i], models[i], WORDS, i);
    OK(clFlush(queue));
    linger();
    OK(clFinish(queue));
    for (size_t i = 0; i < COUNT_OF(models); i++)
        ASSERT_BUFFER(fx.queue, buffers[i], models[i], SIZE);
}

/* Holds one step behind a gate, calls `fence` and checks that the next step comes second. */
static void check_fence(cl_event (*fence)(cl_command_queue queue, cl_event first))
{
    cl_command_queue queue = unordered_queue();
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_event gate = new_gate();
    cl_event first = launch_after(queue, advance_kernel(buffer, WORDS, 1), WORDS, gate);
    cl_event after = fence(queue, first);
    cl_event second = launch_after(queue, advance_kernel(buffer, WORDS, 2), WORDS, after);
    linger();
    assert_true(status_of(second) > CL_RUNNING);
    open_gate(gate);
    wait_for(second);
    advance_model(model, WORDS, 1);
    advance_model(model, WORDS, 2);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static cl_event barrier_on_all(cl_command_queue queue, cl_event first)
{
    (void)first;
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    return NULL;
}

static cl_event barrier_on_list(cl_command_queue queue, cl_event first)
{
    OK(clEnqueueBarrierWithWaitList(queue, 1, &first, NULL));
    return NULL;
}

static cl_event old_barrier(cl_command_queue queue, cl_event first)
{
    (void)first;
    OK(clEnqueueBarrier(queue));
    return NULL;
}

static cl_event old_wait(cl_command_queue queue, cl_event first)
{
    OK(clEnqueueWaitForEvents(queue, 1, &first));
    return NULL;
}

static cl_event marker_on_all(cl_command_queue queue, cl_event first)
{
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &first));
    return KEEP(first);
}

static cl_event marker_on_another_queue(cl_command_queue queue, cl_event first)
{
    (void)queue;
    cl_event marker;
    OK(clEnqueueMarkerWithWaitList(fx.other, 1, &first, &marker));
    OK(clFlush(fx.other));
    return KEEP(marker);
}

static void barriers_hold_later_commands(void)
{
    check_fence(barrier_on_all);
    check_fence(barrier_on_list);
    check_fence(old_barrier);
    if (!departs(POCL, NATIVELY, "lacks clEnqueueWaitForEvents"))
        check_fence(old_wait);
}

static void markers_stand_for_earlier_commands(void)
{
    check_fence(marker_on_all);
    check_fence(marker_on_another_queue);
}

static void long_wait_list_holds_until_its_last_event(void)
{
    cl_event gates[300], marker;
    for (size_t i = 0; i < COUNT_OF(gates); i++)
        gates[i] = new_gate();
    OK(clEnqueueMarkerWithWaitList(fx.queue, COUNT_OF(gates), gates, &marker));
    KEEP(marker);
    OK(clFlush(fx.queue));
    for (size_t i = 0; i < COUNT_OF(gates); i++)
        if (i != 200)
            open_gate(gates[i]);
    linger();
    assert_true(status_of(marker) > CL_COMPLETE);
    open_gate(gates[200]);
    wait_for(marker);
}

static void failed_user_event_fails_its_dependants_only(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = device_buffer(fx.queue, model, SIZE);
    cl_event gate = new_gate();
    cl_event first = launch_after(fx.queue, advance_kernel(buffer, WORDS, 1), WORDS, gate);
    cl_event second = launch_after(fx.other, advance_kernel(buffer, WORDS, 2), WORDS, first);
    OK(clSetUserEventStatus(gate, -1234));
    GIVES(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &second));
    assert_int_equal(status_of(gate), -1234);
    assert_true(status_of(first) < 0);
    assert_true(status_of(second) < 0);
    ASSERT_BUFFER(new_queue(fx.device, 0), buffer, model, SIZE);
}

static void blocking_calls_report_a_failed_event_in_their_wait_list(void)
{
    skip_if_departs(POCL, NATIVELY,
                    "never ends a command that waits for an event that has already failed");
    enum {
        FAILED = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
    };
    void *model = host_random(SIZE), *host = host_zeros(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_event gate = new_gate();
    OK(clSetUserEventStatus(gate, -1));
    GIVES(FAILED, clEnqueueReadBuffer(fx.queue, buffer, CL_TRUE, 0, SIZE, host, 1, &gate, NULL));
    GIVES(FAILED, clEnqueueWriteBuffer(fx.other, buffer, CL_TRUE, 0, 4, host, 1, &gate, NULL));
    REFUSES(FAILED, clEnqueueMapBuffer, new_queue(fx.device, 0), buffer, CL_TRUE, CL_MAP_READ, 0,
            SIZE, 1, &gate, NULL);
    ASSERT_BUFFER(new_queue(fx.device, 0), buffer, model, SIZE);
}

static void objects_released_while_queued_last_for_their_command(void)
{
    void *model = host_random(SIZE), *terms = host_random(SIZE), *result = host_zeros(SIZE);
    cl_command_queue queue = new_queue(fx.device, 0);
    cl_mem parent = buffer_from(terms, SIZE), from = sub_buffer(parent, 0, 0, SIZE);
    cl_mem to = buffer_from(model, SIZE);
    cl_program program = built_program("kernel void add(global uint *to, global uint *from) {\n"
                                       "    size_t i = get_global_id(0);\n"
                                       "    to[i] = 3 * to[i] + from[i];\n"
                                       "}\n",
                                       NULL);
    cl_kernel kernel = WITH_ARGS(kernel_of(program, "add"), MEM(to), MEM(from));
    cl_event gate = new_gate(), read;
    cl_event added = launch_after(queue, kernel, WORDS, gate);
    OK(clEnqueueReadBuffer(fx.other, to, CL_FALSE, 0, SIZE, result, 1, &added, &read));
    KEEP(read);

    void *released[] = {program, kernel, parent, from, to, added};
    for (size_t i = 0; i < COUNT_OF(released); i++)
        release_now(released[i]);
    for (int i = 0; i < 8; i++) /* would take over memory that was freed too soon */
        device_buffer(new_queue(fx.device, 0), host_zeros(SIZE), SIZE);
    open_gate(gate);
    release_now(gate);
    release_now(queue);
    wait_for(read);
    accumulate_model(model, terms, WORDS);
    ASSERT_BYTES(result, model, SIZE);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(queue_answers_its_queries),
        TEST(buffer_events_name_their_command),
        TEST(image_events_name_their_command),
        TEST(user_event_answers_its_queries),
        TEST(user_event_holds_its_command_and_those_behind_it),
        TEST(command_enqueued_first_may_run_last),
        TEST(polling_sees_a_flushed_command_complete),
        TEST(wait_lists_order_an_out_of_order_queue),
        TEST(held_command_does_not_hold_an_out_of_order_queue),
        TEST(finish_covers_unordered_commands_that_have_no_events),
        TEST(barriers_hold_later_commands),
        TEST(markers_stand_for_earlier_commands),
        TEST(long_wait_list_holds_until_its_last_event),
        TEST(objects_released_while_queued_last_for_their_command),
        /* Last, as a driver may give up a context in which a command has failed. */
        TEST(failed_user_event_fails_its_dependants_only),
        TEST(blocking_calls_report_a_failed_event_in_their_wait_list),
    };
    return RUN_TESTS(tests, argc, argv);
}
