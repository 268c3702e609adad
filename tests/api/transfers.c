/* Reads, writes, copies and fills of buffers, linear and rectangular. */
#include "tests/api/work.h"

/* Either side of each size at which a transport is likely to change its method. */
static const size_t sizes[] = {
    1,
    3,
    255,
    4097,
    32 * KIB - 1,
    32 * KIB,
    32 * KIB + 1,
    64 * KIB - 1,
    64 * KIB,
    64 * KIB + 1,
    MIB - 1,
    MIB,
    MIB + 1,
    2 * MIB - 1,
    2 * MIB,
    2 * MIB + 1,
    3 * MIB + 12345,
};

enum {
    MARGIN = 13
};

static void for_each_size(void (*check)(size_t size))
{
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        in_case("%zu bytes", sizes[i]);
        check(sizes[i]);
        release_kept();
    }
}

static void check_write(size_t size)
{
    size_t whole = size + 2 * (size_t)MARGIN;
    char *model = host_random(whole);
    cl_mem buffer = device_buffer(fx.queue, model, whole);
    for (cl_bool blocking = CL_FALSE; blocking <= CL_TRUE; blocking++) {
        random_fill(model + MARGIN, size);
        char *given = host_copy(model, whole);
        OK(clEnqueueWriteBuffer(fx.queue, buffer, blocking, MARGIN, size, given + MARGIN, 0, NULL,
                                NULL));
        if (blocking)
            memset(given, 0, whole);
        ASSERT_BUFFER(fx.queue, buffer, model, whole);
    }
}

static void writes_of_every_size_change_only_their_range(void)
{
    for_each_size(check_write);
}

static void check_read(size_t size)
{
    size_t whole = size + 2 * (size_t)MARGIN;
    for (cl_bool blocking = CL_FALSE; blocking <= CL_TRUE; blocking++) {
        char *model = host_random(whole), *result = host_random(whole);
        char *expected = host_copy(result, whole);
        memcpy(expected + 1, model + MARGIN, size);
        OK(clEnqueueReadBuffer(fx.queue, device_buffer(fx.queue, model, whole), blocking, MARGIN,
                               size, result + 1, 0, NULL, NULL));
        if (!blocking)
            OK(clFinish(fx.queue));
        ASSERT_BYTES(result, expected, whole);
    }
}

static void reads_of_every_size_fill_only_their_range(void)
{
    for_each_size(check_read);
}

static void check_copy(size_t size)
{
    size_t whole = size + 2 * (size_t)MARGIN;
    char *source = host_random(whole), *model = host_random(whole);
    cl_mem from = device_buffer(fx.other, source, whole), to = buffer_from(model, whole);
    OK(clEnqueueCopyBuffer(fx.queue, from, to, MARGIN, 2, size, 0, NULL, NULL));
    memcpy(model + 2, source + MARGIN, size);
    ASSERT_BUFFER(fx.queue, to, model, whole);
}

static void copies_of_every_size_change_only_their_range(void)
{
    for_each_size(check_copy);
}

static void transfer_longer_than_any_window_arrives_whole(void)
{
    size_t words = (70 * MIB + 12) / WORD, size = words * WORD;
    void *model = host_random(size);
    cl_mem buffer = empty_buffer(size);
    OK(clEnqueueWriteBuffer(fx.queue, buffer, CL_TRUE, 0, size, model, 0, NULL, NULL));
    advance(fx.queue, buffer, model, words, 1);
    OK(clFinish(fx.queue));
    advance(fx.other, buffer, model, words, 2);
    ASSERT_BYTES(read_buffer(fx.other, buffer, size), model, size);
}

static void copy_within_one_buffer_may_touch_its_source(void)
{
    char *model = host_random(2000);
    cl_mem buffer = device_buffer(fx.queue, model, 2000);
    OK(clEnqueueCopyBuffer(fx.queue, buffer, buffer, 1, 778, 777, 0, NULL, NULL));
    memcpy(model + 778, model + 1, 777);
    ASSERT_BUFFER(fx.queue, buffer, model, 2000);
}

static void rect_copy_within_one_buffer_may_interleave_rows(void)
{
    struct layout left = {{0, 0, 0}, 100, 2000}, right = {{50, 0, 0}, 100, 2000};
    const size_t *region = XYZ(50, 19, 1);
    char *model = host_random(2000);
    cl_mem buffer = device_buffer(fx.queue, model, 2000);
    OK(clEnqueueCopyBufferRect(fx.queue, buffer, buffer, left.origin, right.origin, region, 100, 0,
                               100, 0, 0, NULL, NULL));
    copy_box(model, &right, model, &left, region);
    ASSERT_BUFFER(fx.queue, buffer, model, 2000);
}

static void fills_repeat_patterns_of_every_size(void)
{
    for (size_t unit = 1; unit <= 128; unit *= 2) {
        in_case("a pattern of %zu bytes", unit);
        size_t size = 9001 * unit, whole = size + 5 * unit;
        char *model = host_random(whole), *pattern = host_random(unit);
        cl_mem buffer = buffer_from(model, whole);
        cl_event gate = new_gate();
        OK(clEnqueueFillBuffer(fx.queue, buffer, pattern, unit, 3 * unit, size, 1, &gate, NULL));
        fill_model(model + 3 * unit, size, pattern, unit);
        memset(pattern, 0, unit); /* the call has copied it */
        open_gate(gate);
        ASSERT_BUFFER(fx.queue, buffer, model, whole);
    }
}

static void many_small_writes_land_in_order(void)
{
    enum {
        SIZE = 8192
    };
    char *model = host_random(SIZE);
    cl_mem buffer = device_buffer(fx.queue, model, SIZE);
    for (int i = 0; i < 1500; i++) {
        size_t size = 1 + random_below(40), offset = random_below(SIZE - size);
        random_fill(model + offset, size);
        OK(clEnqueueWriteBuffer(fx.queue, buffer, CL_TRUE, offset, size, model + offset, 0, NULL,
                                NULL));
        if (i % 100 == 0)
            advance(fx.queue, buffer, model, SIZE / WORD, 1);
    }
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

/* Pitches of 0 are passed as such, and mean tight rows or slices. */
static const struct rect {
    const char *name;
    size_t region[3];
    struct layout near, far;
} rects[] = {
    {"one byte", {1, 1, 1}, {{3, 2, 1}, 7, 28}, {{1, 1, 1}, 5, 15}},
    {"tight on both sides", {17, 5, 3}, {{0}, 0, 0}, {{0}, 0, 0}},
    {"tight on one side", {17, 5, 3}, {{2, 1, 1}, 23, 161}, {{0}, 0, 0}},
    {"tight on the other", {17, 5, 3}, {{0}, 0, 0}, {{2, 1, 1}, 23, 161}},
    {"padded rows, tight slices", {33, 9, 4}, {{4, 0, 1}, 40, 0}, {{1, 0, 2}, 35, 0}},
    {"tight rows, padded slices", {32, 9, 4}, {{0, 1, 1}, 0, 352}, {{0, 2, 0}, 0, 384}},
    {"a column", {4, 5000, 1}, {{8, 1, 0}, 64, 0}, {{0, 3, 0}, 12, 0}},
    {"rows that straddle chunks", {1001, 700, 3}, {{5, 1, 0}, 1013, 712139}, {{0}, 1024, 0}},
    {"rows over 1 MiB", {MIB + 77, 2, 1}, {{3, 0, 0}, MIB + 99, 0}, {{9, 1, 0}, MIB + 128, 0}},
    {"slices over 1 MiB", {1500, 800, 2}, {{1, 1, 0}, 1504, 1206208}, {{0}, 1501, 1202301}},
};

/* One side of a rect: its true pitches and random contents that end a little past the box. */
struct side {
    struct layout layout;
    size_t size;
    char *data;
};

static struct side make_side(struct layout layout, const size_t region[3])
{
    layout.row = layout.row ? layout.row : region[0];
    layout.slice = layout.slice ? layout.slice : layout.row * region[1];
    size_t size = layout_end(&layout, region) + MARGIN;
    return (struct side){layout, size, host_random(size)};
}

static void for_each_rect(void (*check)(const struct rect *, struct side near, struct side far))
{
    for (const struct rect *rect = rects; rect < rects + COUNT_OF(rects); rect++) {
        in_case("%s", rect->name);
        check(rect, make_side(rect->near, rect->region), make_side(rect->far, rect->region));
        release_kept();
    }
}

static void check_rect_write(const struct rect *rect, struct side near, struct side far)
{
    cl_mem buffer = device_buffer(fx.queue, far.data, far.size);
    for (cl_bool blocking = CL_FALSE; blocking <= CL_TRUE; blocking++) {
        random_fill(near.data, near.size);
        OK(clEnqueueWriteBufferRect(fx.queue, buffer, blocking, rect->far.origin, rect->near.origin,
                                    rect->region, rect->far.row, rect->far.slice, rect->near.row,
                                    rect->near.slice, near.data, 0, NULL, NULL));
        copy_box(far.data, &far.layout, near.data, &near.layout, rect->region);
        ASSERT_BUFFER(fx.queue, buffer, far.data, far.size);
    }
}

static void rect_writes_honour_pitches_and_spare_padding(void)
{
    for_each_rect(check_rect_write);
}

static void check_rect_read(const struct rect *rect, struct side near, struct side far)
{
    cl_mem buffers[] = {device_buffer(fx.queue, far.data, far.size),
                        device_buffer(fx.other, far.data, far.size),
                        buffer_from(far.data, far.size)};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        random_fill(near.data, near.size);
        char *result = host_copy(near.data, near.size);
        OK(clEnqueueReadBufferRect(fx.queue, buffers[i], CL_TRUE, rect->far.origin,
                                   rect->near.origin, rect->region, rect->far.row, rect->far.slice,
                                   rect->near.row, rect->near.slice, result, 0, NULL, NULL));
        copy_box(near.data, &near.layout, far.data, &far.layout, rect->region);
        ASSERT_BYTES(result, near.data, near.size);
    }
}

static void rect_reads_honour_pitches_and_spare_padding(void)
{
    for_each_rect(check_rect_read);
}

static void check_rect_copy(const struct rect *rect, struct side near, struct side far)
{
    cl_mem from = device_buffer(fx.other, near.data, near.size);
    cl_mem to = buffer_from(far.data, far.size);
    OK(clEnqueueCopyBufferRect(fx.queue, from, to, rect->near.origin, rect->far.origin,
                               rect->region, rect->near.row, rect->near.slice, rect->far.row,
                               rect->far.slice, 0, NULL, NULL));
    copy_box(far.data, &far.layout, near.data, &near.layout, rect->region);
    ASSERT_BUFFER(fx.queue, to, far.data, far.size);
}

static void rect_copies_honour_pitches_and_spare_padding(void)
{
    for_each_rect(check_rect_copy);
}

static void check_late_source(size_t size)
{
    void *model = host_random(size), *relay = host_zeros(size);
    cl_mem from = device_buffer(fx.other, model, size), to = empty_buffer(size);
    cl_event gate = new_gate(), filled;
    OK(clEnqueueReadBuffer(fx.other, from, CL_FALSE, 0, size, relay, 1, &gate, &filled));
    KEEP(filled);
    OK(clFlush(fx.other));
    OK(clEnqueueWriteBuffer(fx.queue, to, CL_FALSE, 0, size, relay, 1, &filled, NULL));
    OK(clFlush(fx.queue));
    open_gate(gate);
    ASSERT_BUFFER(fx.queue, to, model, size);
}

static void write_takes_host_memory_that_a_read_on_another_queue_fills(void)
{
    for_each_size(check_late_source);
}

static void check_relay(size_t size)
{
    void *model = host_random(size), *relay = host_zeros(size);
    cl_mem from = device_buffer(fx.queue, model, size), to = empty_buffer(size);
    OK(clEnqueueReadBuffer(fx.queue, from, CL_FALSE, 0, size, relay, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(fx.queue, to, size % 2, 0, size, relay, 0, NULL, NULL));
    ASSERT_BUFFER(fx.queue, to, model, size);
}

static void write_takes_host_memory_that_the_read_before_it_fills(void)
{
    for_each_size(check_relay);
}

static void write_takes_host_memory_as_it_is_when_its_gate_opens(void)
{
    enum {
        SIZE = 256
    };
    char *given = host_zeros(SIZE);
    cl_mem buffer = empty_buffer(SIZE);
    cl_event gate = new_gate();
    OK(clEnqueueWriteBuffer(fx.queue, buffer, CL_FALSE, 0, SIZE / 2, given, 1, &gate, NULL));
    OK(clEnqueueWriteBufferRect(fx.queue, buffer, CL_FALSE, XYZ(0, 1, 0), XYZ(0, 1, 0),
                                XYZ(SIZE / 2, 1, 1), 0, 0, 0, 0, given, 0, NULL, NULL));
    OK(clFlush(fx.queue));
    linger();
    random_fill(given, SIZE);
    open_gate(gate);
    ASSERT_BUFFER(fx.queue, buffer, given, SIZE);
}

static void check_reuse(size_t size)
{
    void *first = host_random(size), *second = host_random(size), *relay = host_copy(first, size);
    cl_mem to = empty_buffer(size), from = buffer_from(second, size);
    OK(clEnqueueWriteBuffer(fx.queue, to, CL_FALSE, 0, size, relay, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(fx.queue, from, CL_FALSE, 0, size, relay, 0, NULL, NULL));
    ASSERT_BUFFER(fx.queue, to, first, size);
    ASSERT_BYTES(relay, second, size);
}

static void read_spares_host_memory_until_the_write_before_it_is_done(void)
{
    for_each_size(check_reuse);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(writes_of_every_size_change_only_their_range),
        TEST(reads_of_every_size_fill_only_their_range),
        TEST(copies_of_every_size_change_only_their_range),
        TEST(transfer_longer_than_any_window_arrives_whole),
        TEST(copy_within_one_buffer_may_touch_its_source),
        TEST(rect_copy_within_one_buffer_may_interleave_rows),
        TEST(fills_repeat_patterns_of_every_size),
        TEST(many_small_writes_land_in_order),
        TEST(rect_writes_honour_pitches_and_spare_padding),
        TEST(rect_reads_honour_pitches_and_spare_padding),
        TEST(rect_copies_honour_pitches_and_spare_padding),
        TEST(write_takes_host_memory_that_a_read_on_another_queue_fills),
        TEST(write_takes_host_memory_that_the_read_before_it_fills),
        TEST(write_takes_host_memory_as_it_is_when_its_gate_opens),
        TEST(read_spares_host_memory_until_the_write_before_it_is_done),
    };
    return RUN_TESTS(tests, argc, argv);
}
