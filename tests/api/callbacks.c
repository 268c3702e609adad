/* Event callbacks. They only record what they see, since assertions belong to the test's thread. */
#include "tests/api/work.h"

enum {
    WORDS = 256,
    SIZE = WORDS * WORD
};

struct record {
    atomic_int calls;
    cl_event event;
    cl_int status;  /* as passed */
    cl_int queried; /* by the callback */
    cl_int error;
    cl_mem buffer;
    void *data, *seen;
};

static struct record *new_record(void)
{
    return host_zeros(sizeof(struct record));
}

static void CL_CALLBACK note(cl_event event, cl_int status, void *data)
{
    struct record *record = data;
    record->event = event;
    record->status = status;
    if (record->seen)
        memcpy(record->seen, record->data, SIZE);
    atomic_fetch_add(&record->calls, 1);
}

static cl_event gated_step(cl_event gate)
{
    return launch_after(fx.queue, advance_kernel(empty_buffer(SIZE), WORDS, 1), WORDS, gate);
}

static void each_callback_runs_once_with_the_status_it_asked_for(void)
{
    static const cl_int statuses[] = {CL_SUBMITTED, CL_RUNNING, CL_COMPLETE, CL_COMPLETE};
    struct record *records[COUNT_OF(statuses)];
    cl_event gate = new_gate(), step = gated_step(gate);
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        records[i] = new_record();
        OK(clSetEventCallback(step, statuses[i], note, records[i]));
    }
    linger();
    for (size_t i = 1; i < COUNT_OF(statuses); i++)
        assert_int_equal(atomic_load(&records[i]->calls), 0);
    open_gate(gate);
    wait_for(step);
    linger();
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        await_count(&records[i]->calls, 1);
        assert_ptr_equal(records[i]->event, step);
        assert_int_equal(records[i]->status, statuses[i]);
    }
}

static void callback_set_after_completion_still_runs(void)
{
    struct record *record = new_record();
    cl_event step = gated_step(NULL);
    wait_for(step);
    OK(clSetEventCallback(step, CL_COMPLETE, note, record));
    await_count(&record->calls, 1);
    assert_int_equal(record->status, CL_COMPLETE);
}

static void callback_finds_its_data_while_the_program_sleeps(void)
{
    struct record *record = new_record();
    void *model = host_random(SIZE);
    record->data = host_zeros(SIZE);
    record->seen = host_zeros(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    advance(fx.queue, buffer, model, WORDS, 1);
    cl_event read;
    OK(clEnqueueReadBuffer(fx.queue, buffer, CL_FALSE, 0, SIZE, record->data, 0, NULL, &read));
    OK(clSetEventCallback(read, CL_COMPLETE, note, record));
    OK(clReleaseEvent(read));
    OK(clFlush(fx.queue));
    await_count(&record->calls, 1);
    ASSERT_BYTES(record->seen, model, SIZE);
}

static void callbacks_run_on_failure_with_a_negative_status(void)
{
    skip_if_departs(POCL, NATIVELY, "calls no callback of a failed event");
    struct record *of_gate = new_record(), *of_step = new_record(), *late = new_record();
    cl_event gate = new_gate(), step = gated_step(gate);
    OK(clSetEventCallback(gate, CL_COMPLETE, note, of_gate));
    OK(clSetEventCallback(step, CL_COMPLETE, note, of_step));
    OK(clSetUserEventStatus(gate, -77));
    await_count(&of_gate->calls, 1);
    await_count(&of_step->calls, 1);
    OK(clSetEventCallback(step, CL_COMPLETE, note, late));
    await_count(&late->calls, 1);
    assert_int_equal(of_gate->status, -77);
    assert_true(of_step->status < 0);
    assert_true(late->status < 0);
}

static void CL_CALLBACK query_and_release(cl_event event, cl_int status, void *data)
{
    struct record *record = data;
    record->error = clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof record->queried,
                                   &record->queried, NULL);
    record->error |= clReleaseEvent(event);
    note(event, status, data);
}

static void callback_may_query_and_release_its_event(void)
{
    struct record *record = new_record();
    cl_event gate = new_gate(), marker;
    OK(clEnqueueMarkerWithWaitList(fx.queue, 1, &gate, &marker));
    OK(clSetEventCallback(marker, CL_COMPLETE, query_and_release, record));
    OK(clFlush(fx.queue));
    open_gate(gate);
    await_count(&record->calls, 1);
    OK(record->error);
    assert_int_equal(record->queried, CL_COMPLETE);
}

enum {
    LINKS = 50
};

/* Each call writes its own number to the next word, and asks to be called when that is done. */
static void CL_CALLBACK enqueue_next(cl_event event, cl_int status, void *data)
{
    struct record *record = data;
    cl_uint link = record->queried++;
    cl_int error = status | clReleaseEvent(event);
    if (link < LINKS) {
        error |= clEnqueueFillBuffer(fx.queue, record->buffer, &link, WORD, link * WORD, WORD, 0,
                                     NULL, &event);
        error |= clFlush(fx.queue);
    }
    record->error = error;
    if (error || link == LINKS || clSetEventCallback(event, CL_COMPLETE, enqueue_next, record))
        atomic_fetch_add(&record->calls, 1);
}

static void callback_may_enqueue_more_work(void)
{
    struct record *record = new_record();
    record->buffer = empty_buffer(LINKS * WORD);
    cl_event marker;
    OK(clEnqueueMarkerWithWaitList(fx.queue, 0, NULL, &marker));
    OK(clSetEventCallback(marker, CL_COMPLETE, enqueue_next, record));
    OK(clFlush(fx.queue));
    await_count(&record->calls, 1);
    OK(record->error);
    const cl_uint *links = read_by_kernel(fx.queue, record->buffer, LINKS * WORD);
    for (cl_uint i = 0; i < LINKS; i++)
        assert_int_equal(links[i], i);
}

static void CL_CALLBACK pass_on(cl_event event, cl_int status, void *gate)
{
    (void)event;
    (void)clSetUserEventStatus(gate, status);
}

static void callback_may_open_the_gate_of_a_blocking_call(void)
{
    void *model = host_random(SIZE), *result = host_zeros(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_event first = new_gate(), second = new_gate();
    cl_event step = launch_after(fx.other, advance_kernel(buffer, WORDS, 1), WORDS, first);
    advance_model(model, WORDS, 1);
    OK(clSetEventCallback(step, CL_COMPLETE, pass_on, second));
    open_gate(first);
    OK(clEnqueueReadBuffer(fx.queue, buffer, CL_TRUE, 0, SIZE, result, 1, &second, NULL));
    ASSERT_BYTES(result, model, SIZE);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(each_callback_runs_once_with_the_status_it_asked_for),
        TEST(callback_set_after_completion_still_runs),
        TEST(callback_finds_its_data_while_the_program_sleeps),
        TEST(callback_may_query_and_release_its_event),
        TEST(callback_may_enqueue_more_work),
        TEST(callback_may_open_the_gate_of_a_blocking_call),
        /* Last, as a driver may give up a context in which a command has failed. */
        TEST(callbacks_run_on_failure_with_a_negative_status),
    };
    return RUN_TESTS(tests, argc, argv);
}
