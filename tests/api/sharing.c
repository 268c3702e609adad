/* One buffer used by several devices. */
#include "tests/api/work.h"

enum {
    WORDS = 5000,
    SIZE = WORDS * WORD
};

static void buffer_follows_a_chain_between_every_pair_of_devices(void)
{
    assert_chain_visits_every_pair(10);
    assert_chain_visits_every_pair(16 * KIB + 1);
    assert_chain_visits_every_pair(512 * KIB + 1);
}

static void assert_everywhere(cl_mem buffer, const void *model)
{
    for (cl_uint i = 0; i < fx.device_count; i++)
        ASSERT_BUFFER(fx.queues[i], buffer, model, SIZE);
}

static void write_reaches_every_device_that_held_a_copy(void)
{
    char *model = host_random(SIZE);
    cl_mem buffer =
        NEW(clCreateBuffer, fx.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, SIZE, model);
    for (cl_uint writer = 0; writer < fx.device_count; writer++) {
        assert_everywhere(buffer, model);
        cl_command_queue queue = fx.queues[writer];
        size_t offset = WORD * random_below(WORDS - 100);
        OK(clEnqueueFillBuffer(queue, buffer, &writer, WORD, offset, 400, 0, NULL, NULL));
        fill_model(model + offset, 400, &writer, WORD);
        OK(clFinish(queue));
    }
    assert_everywhere(buffer, model);
}

static void devices_write_disjoint_sub_buffers_at_once(void)
{
    size_t part = 40 * sub_buffer_alignment(), size = part * fx.device_count;
    char *model = host_random(size);
    cl_mem buffer = buffer_from(model, size);
    for (cl_uint round = 0; round < 3; round++) {
        for (cl_uint i = 0; i < fx.device_count; i++) {
            size_t origin = (i + round) % fx.device_count * part;
            advance(fx.queues[i], sub_buffer(buffer, 0, origin, part), model + origin, part / WORD,
                    i);
        }
        finish_all();
    }
    ASSERT_BUFFER(fx.other, buffer, model, size);
}

static void write_through_a_const_pointer_that_is_cast_away_is_kept(void)
{
    cl_program program = built_program(
        "typedef global uint *writable;\n"
        "#define DROP(pointer) ((writable)(pointer))\n"
        "void step_at(global const uint *at) { *DROP(at) = 3 * *at + 1; }\n"
        "kernel void by_cast(global const uint *data) {\n"
        "    size_t i = get_global_id(0);\n"
        "    ((global uint *)data)[i] = 3 * data[i] + 1;\n"
        "}\n"
        "kernel void by_helper(global const uint *data) { step_at(data + get_global_id(0)); }\n"
        "kernel void by_union(global const uint *data) {\n"
        "    union { global const uint *in; writable out; } both = {&data[get_global_id(0)]};\n"
        "    *both.out = 3 * *both.in + 1;\n"
        "}\n",
        NULL);
    static const char *const names[] = {"by_cast", "by_helper", "by_union"};
    size_t words = 4 * (size_t)GROUP_SIZE;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        in_case("%s", names[i]);
        void *model = host_random(words * WORD);
        cl_mem buffer = buffer_from(model, words * WORD);
        cl_kernel kernel = WITH_ARGS(kernel_of(program, names[i]), MEM(buffer));
        for (cl_uint j = 0; j < fx.device_count; j++) {
            wait_for(launch_after(fx.queues[j], kernel, words, NULL));
            advance_model(model, words, 1);
            ASSERT_BUFFER(fx.queue, buffer, model, words * WORD);
        }
    }
}

/* OpenCL leaves the rest undefined, but programs rely on it and clspan promises it. */

static void unordered_transfers_to_disjoint_ranges_all_survive(void)
{
    need_clspan();
    char *model = host_random(SIZE);
    cl_mem buffer = device_buffer(fx.other, model, SIZE);
    size_t part = SIZE / fx.device_count - 1;
    for (cl_uint i = 0; i < fx.device_count; i++) {
        char *own = model + i * part;
        random_fill(own, part);
        OK(clEnqueueWriteBuffer(fx.queues[i], buffer, CL_FALSE, i * part, part, own, 0, NULL,
                                NULL));
    }
    finish_all();
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void check_interleaved_kernels(size_t size)
{
    char *model = host_random(size);
    cl_mem buffer = device_buffer(fx.other, model, size);
    size_t stride = fx.device_count + 1; /* leaves some bytes to nobody */
    for (cl_uint round = 0; round < 3; round++) {
        for (cl_uint i = 0; i < fx.device_count; i++) {
            size_t first = (i + round) % stride;
            launch_after(fx.queues[i], stripe_kernel(buffer, size, first, stride, 0), 1, NULL);
            for (size_t at = first; at < size; at += stride)
                model[at]++;
        }
        finish_all();
    }
    ASSERT_BUFFER(fx.queue, buffer, model, size);
}

static void unordered_kernels_writes_to_disjoint_bytes_all_survive(void)
{
    need_clspan();
    need(fx.device_count > 1, "two devices");
    check_interleaved_kernels(1001);
    check_interleaved_kernels(MIB + 3);
}

static void unordered_kernels_that_share_a_writable_buffer_run_side_by_side(void)
{
    cl_command_queue queues[MAX_DEVICES];
    need_workers(2, queues);
    for (size_t i = 0; i < 2; i++)
        queues[i] = new_queue(device_of(queues[i]), CL_QUEUE_PROFILING_ENABLE);
    char *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);

    /* A busy machine may start one late, so the kernels grow until they meet. Kernels that are
     * run in turn never do. */
    bool met = false;
    for (cl_uint rounds = 1 << 20; !met && rounds <= 1 << 28; rounds *= 4) {
        cl_event events[2];
        for (size_t i = 0; i < 2; i++)
            events[i] = launch_after(queues[i], stripe_kernel(buffer, SIZE, i, 2, rounds), 1, NULL);
        OK(clWaitForEvents(2, events));
        cl_ulong starts[2], ends[2];
        for (size_t i = 0; i < 2; i++) {
            starts[i] = time_of(events[i], CL_PROFILING_COMMAND_START);
            ends[i] = time_of(events[i], CL_PROFILING_COMMAND_END);
        }
        /* By half the shorter run, which no error between the nodes' clocks explains. */
        cl_long overlap = (cl_long)(MIN(ends[0], ends[1]) - MAX(starts[0], starts[1]));
        met = 2 * overlap > (cl_long)MIN(ends[0] - starts[0], ends[1] - starts[1]);
        for (size_t i = 0; i < SIZE; i++)
            model[i]++;
        ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
    }
    assert_true(met);
}

static void shared_buffer_does_not_hold_up_other_queues(void)
{
    need_clspan();
    need(fx.device_count > 1, "two devices");
    char *model = host_random(SIZE);
    cl_mem shared = buffer_from(model, SIZE), apart = device_buffer(fx.other, model, SIZE);
    cl_command_queue borrower = new_queue(device_of(fx.other), 0);

    /* As above, the kernels grow until the read is seen to end first. */
    bool overtook = false;
    for (cl_uint rounds = 1 << 22; !overtook && rounds <= 1 << 30; rounds *= 4) {
        launch(fx.queue, stripe_kernel(shared, SIZE, 0, 2, rounds), 1);
        cl_event slow = launch_after(borrower, stripe_kernel(shared, SIZE, 1, 2, rounds), 1, NULL);
        OK(clFlush(borrower));
        linger();
        ASSERT_BYTES(read_buffer(fx.other, apart, SIZE), model, SIZE);
        overtook = status_of(slow) > CL_COMPLETE;
        wait_for(slow);
        finish_all();
    }
    assert_true(overtook);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(buffer_follows_a_chain_between_every_pair_of_devices),
        TEST(write_reaches_every_device_that_held_a_copy),
        TEST(devices_write_disjoint_sub_buffers_at_once),
        TEST(write_through_a_const_pointer_that_is_cast_away_is_kept),
        TEST(unordered_transfers_to_disjoint_ranges_all_survive),
        TEST(unordered_kernels_writes_to_disjoint_bytes_all_survive),
        TEST(unordered_kernels_that_share_a_writable_buffer_run_side_by_side),
        TEST(shared_buffer_does_not_hold_up_other_queues),
    };
    return RUN_TESTS(tests, argc, argv);
}
