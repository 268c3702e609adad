/* What crosses the links, by clspan's counters. Every case checks its result too. */
#include "tests/api/work.h"

enum {
    WORDS = 64,
    SIZE = WORDS * WORD
};
enum {
    LARGE_WORDS = 800 * 1024,
    LARGE = LARGE_WORDS * WORD
};

static cl_command_queue workers[MAX_DEVICES];
static size_t worker_count;
static cl_node_counters_clspan before[MAX_DEVICES];

static void start_counting(void)
{
    finish_all();
    for (size_t i = 0; i < worker_count; i++)
        before[i] = counters_of(device_of(workers[i]));
}

#define SINCE(worker, field) (counters_of(device_of(workers[worker])).field - before[worker].field)
#define TOTAL(field)                                                                               \
    ({                                                                                             \
        cl_ulong total_ = 0;                                                                       \
        for (size_t i_ = 0; i_ < worker_count; i_++)                                               \
            total_ += SINCE(i_, field);                                                            \
        total_;                                                                                    \
    })

static cl_ulong bytes_received(size_t worker)
{
    return SINCE(worker, bytes_from_program) + SINCE(worker, bytes_from_workers);
}

static void assert_only_workers_exchanged(size_t bytes)
{
    finish_all();
    assert_int_equal(TOTAL(bytes_from_program), 0);
    assert_int_equal(TOTAL(bytes_to_program), 0);
    assert_int_equal(TOTAL(bytes_from_workers), bytes);
    assert_int_equal(TOTAL(bytes_to_workers), bytes);
}

static void stream_of_launches_makes_no_round_trip(void)
{
    worker_count = need_workers(1, workers);
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_kernel kernel = advance_kernel(buffer, WORDS, 0);
    advance(workers[0], buffer, model, WORDS, 0);
    start_counting();
    for (cl_uint i = 0; i < 2000; i++) {
        launch(workers[0], WITH_ARGS(kernel, MEM(buffer), UINT(WORDS), UINT(i)), WORDS);
        advance_model(model, WORDS, i);
    }
    assert_int_equal(SINCE(0, round_trips), 0);
    OK(clFinish(workers[0]));
    assert_in_range(SINCE(0, round_trips), 0, 1);
    assert_int_equal(SINCE(0, kernels), 2000);
    assert_int_equal(bytes_received(0), 0);
    ASSERT_BUFFER(workers[0], buffer, model, SIZE);
}

static void write_launches_and_read_make_one_round_trip(void)
{
    worker_count = need_workers(1, workers);
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_kernel kernel = advance_kernel(buffer, WORDS, 1);
    launch(workers[0], kernel, WORDS);
    start_counting();
    for (cl_ulong chain = 1; chain <= 20; chain++) {
        random_fill(model, SIZE);
        OK(clEnqueueWriteBuffer(workers[0], buffer, CL_TRUE, 0, SIZE, model, 0, NULL, NULL));
        for (int i = 0; i < 3; i++) {
            launch(workers[0], kernel, WORDS);
            advance_model(model, WORDS, 1);
        }
        ASSERT_BYTES(read_buffer(workers[0], buffer, SIZE), model, SIZE);
        assert_int_equal(SINCE(0, round_trips), chain);
    }
}

static void temporary_buffers_make_no_round_trip(void)
{
    enum {
        COUNT = 200
    };
    worker_count = need_workers(1, workers);
    char *model = host_random(COUNT * SIZE);
    cl_mem gathered = device_buffer(workers[0], host_zeros(COUNT * SIZE), COUNT * SIZE);
    start_counting();
    for (size_t i = 0; i < COUNT; i++) {
        cl_mem temporary = buffer_from(model + i * SIZE, SIZE);
        OK(clEnqueueCopyBuffer(workers[0], temporary, gathered, 0, i * SIZE, SIZE, 0, NULL, NULL));
        release_now(temporary);
    }
    assert_int_equal(SINCE(0, round_trips), 0);
    ASSERT_BUFFER(workers[0], gathered, model, COUNT * SIZE);
}

static void copy_between_workers_bypasses_the_program(void)
{
    worker_count = need_workers(2, workers);
    for (size_t side = 0; side < 2; side++) {
        in_case("enqueued on worker %zu", side + 1);
        void *model = host_random(LARGE);
        cl_mem from = device_buffer(workers[0], model, LARGE);
        cl_mem to = device_buffer(workers[1], host_zeros(LARGE), LARGE);
        start_counting();
        OK(clEnqueueCopyBuffer(workers[side], from, to, 0, 0, LARGE, 0, NULL, NULL));
        OK(clFinish(workers[side]));
        advance(workers[1], to, model, LARGE_WORDS, 1);
        assert_only_workers_exchanged(LARGE);
        ASSERT_BUFFER(workers[1], to, model, LARGE);
    }
}

static void chain_across_workers_makes_no_round_trip(void)
{
    worker_count = need_workers(2, workers);
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_kernel kernel = advance_kernel(buffer, WORDS, 1);
    cl_event last = NULL;
    for (size_t i = 0; i < 31 * worker_count; i++) {
        if (i == worker_count)
            start_counting();
        last = launch_after(workers[i % worker_count], kernel, WORDS, last);
        advance_model(model, WORDS, 1);
    }
    assert_int_equal(TOTAL(round_trips), 0);
    assert_only_workers_exchanged(30 * worker_count * SIZE);
    ASSERT_BUFFER(workers[0], buffer, model, SIZE);
}

/* Every worker adds the same terms to sums of its own, three times over. */
static void check_sent_once(cl_kernel kernel, cl_mem_flags flags, size_t words)
{
    worker_count = need_workers(2, workers);
    size_t size = words * WORD;
    void *terms = host_random(size), *model = host_random(size);
    cl_mem sums[MAX_DEVICES] = {0};
    for (size_t i = 0; i < worker_count; i++)
        sums[i] = device_buffer(workers[i], model, size);
    start_counting();
    cl_mem shared = NEW(clCreateBuffer, fx.context, flags | CL_MEM_COPY_HOST_PTR, size, terms);
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < worker_count; i++)
            launch(workers[i], WITH_ARGS(kernel, MEM(sums[i]), MEM(shared), UINT(words)), words);
        accumulate_model(model, terms, words);
        finish_all();
    }
    assert_int_equal(TOTAL(bytes_to_program), 0);
    for (size_t i = 0; i < worker_count; i++)
        assert_int_equal(bytes_received(i), size);
    if (size == LARGE)
        assert_int_equal(TOTAL(bytes_from_program), size);
    for (size_t i = 0; i < worker_count; i++)
        ASSERT_BYTES(read_buffer(workers[i], sums[i], size), model, size);
}

static void read_only_buffer_reaches_each_worker_once(void)
{
    check_sent_once(shared_kernel("accumulate_plain"), CL_MEM_READ_ONLY, 8 * KIB);
}

static void constant_argument_reaches_each_worker_once(void)
{
    check_sent_once(shared_kernel("accumulate_constant"), CL_MEM_READ_WRITE, 8 * KIB);
}

static void plainly_read_const_argument_reaches_each_worker_once(void)
{
    check_sent_once(shared_kernel("accumulate"), CL_MEM_READ_WRITE, 8 * KIB);
}

static void broadcast_leaves_the_program_once(void)
{
    check_sent_once(shared_kernel("accumulate_plain"), CL_MEM_READ_ONLY, LARGE_WORDS);
}

/* Two tiles, each on its own worker. A halo is a row, or a column of HALO bytes a row. */
enum {
    ROW = 4096,
    ROWS = 128,
    TILE = ROW * ROWS,
    HALO = 8
};

struct tile {
    cl_mem buffer;
    char *model;
};

static size_t send_row(cl_command_queue queue, struct tile from, struct tile to)
{
    OK(clEnqueueCopyBuffer(queue, from.buffer, to.buffer, TILE - 2 * ROW, 0, ROW, 0, NULL, NULL));
    memcpy(to.model, from.model + TILE - 2 * ROW, ROW);
    return ROW;
}

static size_t send_column(cl_command_queue queue, struct tile from, struct tile to)
{
    struct layout edge = {{ROW - 2 * HALO, 0, 0}, ROW, TILE}, halo = {{0}, ROW, TILE};
    const size_t *column = XYZ(HALO, ROWS, 1);
    OK(clEnqueueCopyBufferRect(queue, from.buffer, to.buffer, edge.origin, halo.origin, column, ROW,
                               0, ROW, 0, 0, NULL, NULL));
    copy_box(to.model, &halo, from.model, &edge, column);
    return HALO * ROWS;
}

static size_t send_row_by_sub_buffers(cl_command_queue queue, struct tile from, struct tile to)
{
    cl_mem edge = sub_buffer(from.buffer, 0, TILE - 2 * ROW, ROW);
    cl_mem halo = sub_buffer(to.buffer, 0, 0, ROW);
    OK(clEnqueueCopyBuffer(queue, edge, halo, 0, 0, ROW, 0, NULL, NULL));
    memcpy(to.model, from.model + TILE - 2 * ROW, ROW);
    return ROW;
}

static void check_halo(size_t (*send)(cl_command_queue, struct tile from, struct tile to))
{
    worker_count = need_workers(2, workers);
    for (size_t by_receiver = 0; by_receiver < 2; by_receiver++) {
        in_case("enqueued by the %s", by_receiver ? "receiver" : "sender");
        struct tile tiles[2];
        for (size_t i = 0; i < 2; i++) {
            tiles[i].model = host_random(TILE);
            tiles[i].buffer = device_buffer(workers[i], tiles[i].model, TILE);
        }
        start_counting();
        size_t sent = 0;
        for (cl_uint step = 0; step < 4; step++) {
            for (size_t i = 0; i < 2; i++) {
                sent += send(workers[i ^ by_receiver], tiles[i], tiles[i ^ 1]);
                finish_all();
            }
            for (size_t i = 0; i < 2; i++)
                advance(workers[i], tiles[i].buffer, tiles[i].model, TILE / WORD, step);
            finish_all();
        }
        assert_only_workers_exchanged(sent);
        for (size_t i = 0; i < 2; i++)
            ASSERT_BUFFER(workers[i], tiles[i].buffer, tiles[i].model, TILE);
    }
}

static void halo_exchange_by_copies_moves_only_the_halo(void)
{
    check_halo(send_row);
}

static void halo_exchange_by_rect_copies_moves_only_the_halo(void)
{
    check_halo(send_column);
}

static void halo_exchange_by_sub_buffers_moves_only_the_halo(void)
{
    check_halo(send_row_by_sub_buffers);
}

static void overlapping_sub_buffers_move_only_the_overlap(void)
{
    worker_count = need_workers(2, workers);
    char *model = host_random(2 * TILE);
    cl_mem grid = buffer_from(model, 2 * TILE);
    size_t origins[] = {0, TILE - ROW}, size = TILE + ROW;
    cl_mem parts[] = {sub_buffer(grid, 0, origins[0], size), sub_buffer(grid, 0, origins[1], size)};
    for (cl_uint step = 0; step < 8; step++) {
        if (step == 2)
            start_counting();
        advance(workers[step % 2], parts[step % 2], model + origins[step % 2], size / WORD, step);
        finish_all();
    }
    assert_only_workers_exchanged(6 * 2 * ROW);
    ASSERT_BUFFER(workers[0], grid, model, 2 * TILE);
}

static void linked_kernels_input_reaches_each_worker_once(void)
{
    need(!runs_on(NVIDIA), "a driver that describes linked kernels");
    cl_program parts[] = {
        program_from("uint triple(uint x);\n"
                     "kernel void sum(global uint *to, global uint *from, uint count) {\n"
                     "    size_t i = get_global_id(0);\n"
                     "    if (i < count) to[i] = triple(to[i]) + from[i];\n"
                     "}\n"),
        /* Nothing can be proved of this part. */
        program_from("uint triple(uint x) { return ({ 3 * x; }); }\n")};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        OK(clCompileProgram(parts[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    parts[0] = NEW(clLinkProgram, fx.context, 0, NULL, "-create-library", 1, parts, NULL, NULL);
    cl_program linked = NEW(clLinkProgram, fx.context, 0, NULL, NULL, 2, parts, NULL, NULL);
    check_sent_once(kernel_of(linked, "sum"), CL_MEM_READ_WRITE, 8 * KIB);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(stream_of_launches_makes_no_round_trip),
        TEST(write_launches_and_read_make_one_round_trip),
        TEST(temporary_buffers_make_no_round_trip),
        TEST(copy_between_workers_bypasses_the_program),
        TEST(chain_across_workers_makes_no_round_trip),
        TEST(read_only_buffer_reaches_each_worker_once),
        TEST(constant_argument_reaches_each_worker_once),
        TEST(plainly_read_const_argument_reaches_each_worker_once),
        TEST(broadcast_leaves_the_program_once),
        TEST(halo_exchange_by_copies_moves_only_the_halo),
        TEST(halo_exchange_by_rect_copies_moves_only_the_halo),
        TEST(halo_exchange_by_sub_buffers_moves_only_the_halo),
        TEST(overlapping_sub_buffers_move_only_the_overlap),
        TEST(linked_kernels_input_reaches_each_worker_once),
    };
    return RUN_TESTS(tests, argc, argv);
}
