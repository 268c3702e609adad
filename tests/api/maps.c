/* Mapping buffers. Mapped images are in images.c. */
#include "tests/api/work.h"

enum {
    WORDS = 4096,
    SIZE = WORDS * WORD
};

static char *map(cl_command_queue queue, cl_mem buffer, cl_map_flags flags, size_t offset,
                 size_t size)
{
    return CREATE(clEnqueueMapBuffer, queue, buffer, CL_TRUE, flags, offset, size, 0, NULL, NULL);
}

static void unmap(cl_command_queue queue, cl_mem buffer, void *mapped)
{
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));
}

static void check_map(cl_mem_flags storage, cl_map_flags flags, size_t size)
{
    in_case("storage %#lx, map flags %#lx, %zu bytes", (unsigned long)storage, (unsigned long)flags,
            size);
    size_t offset = 101, words = (size + 200) / WORD, whole = words * WORD;
    char *model = host_random(whole), *given = host_copy(model, whole);
    cl_mem buffer = NEW(clCreateBuffer, fx.context, storage, whole, given);
    advance(fx.queue, buffer, model, words, 1);

    char *mapped = map(fx.queue, buffer, flags, offset, size);
    if (storage == CL_MEM_USE_HOST_PTR)
        assert_ptr_equal(mapped, given + offset);
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION)
        ASSERT_BYTES(mapped, model + offset, size);
    if (flags != CL_MAP_READ) {
        /* What a plain write map leaves alone must survive. */
        size_t changed = flags == CL_MAP_WRITE_INVALIDATE_REGION ? size : size / 2;
        random_fill(model + offset, changed);
        memcpy(mapped, model + offset, changed);
    }
    unmap(fx.queue, buffer, mapped);
    ASSERT_BUFFER(fx.queue, buffer, model, whole);
    release_kept();
}

static void check_maps(cl_map_flags flags)
{
    static const cl_mem_flags storage[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                           CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    static const size_t sizes[] = {2, 64 * KIB + 1, 2 * MIB + 3};
    for (size_t i = 0; i < COUNT_OF(storage); i++)
        for (size_t j = 0; j < COUNT_OF(sizes); j++)
            check_map(storage[i], flags, sizes[j]);
}

static void read_maps_show_what_a_kernel_wrote(void)
{
    check_maps(CL_MAP_READ);
}

static void write_maps_are_filled_and_written_back(void)
{
    check_maps(CL_MAP_WRITE);
    check_maps(CL_MAP_READ | CL_MAP_WRITE);
}

static void invalidating_maps_replace_only_their_range(void)
{
    check_maps(CL_MAP_WRITE_INVALIDATE_REGION);
}

static void map_of_a_sub_buffer_points_into_the_programs_memory(void)
{
    size_t origin = sub_buffer_alignment();
    char *model = host_random(SIZE), *given = host_copy(model, SIZE);
    cl_mem parent = NEW(clCreateBuffer, fx.context, CL_MEM_USE_HOST_PTR, SIZE, given);
    cl_mem part = sub_buffer(parent, 0, origin, 400);
    advance(fx.queue, parent, model, WORDS, 1);
    char *mapped = map(fx.queue, part, CL_MAP_READ | CL_MAP_WRITE, 8, 100);
    assert_ptr_equal(mapped, given + origin + 8);
    ASSERT_BYTES(mapped, model + origin + 8, 100);
    mapped[0] = ++model[origin + 8];
    unmap(fx.queue, part, mapped);
    ASSERT_BUFFER(fx.queue, parent, model, SIZE);
}

static void non_blocking_map_is_filled_when_its_event_completes(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_event gate = new_gate(), filled;
    cl_event advanced = launch_after(fx.other, advance_kernel(buffer, WORDS, 1), WORDS, gate);
    advance_model(model, WORDS, 1);
    void *mapped = CREATE(clEnqueueMapBuffer, fx.queue, buffer, CL_FALSE, CL_MAP_READ, 0, SIZE, 1,
                          &advanced, &filled);
    assert_true(status_of(KEEP(filled)) > CL_COMPLETE);
    open_gate(gate);
    wait_for(filled);
    ASSERT_BYTES(mapped, model, SIZE);
    unmap(fx.queue, buffer, mapped);
}

static void unmap_takes_what_an_earlier_read_put_in_the_map(void)
{
    void *model = host_random(SIZE);
    cl_mem from = device_buffer(fx.queue, model, SIZE), to = empty_buffer(SIZE);
    void *mapped = map(fx.queue, to, CL_MAP_WRITE_INVALIDATE_REGION, 0, SIZE);
    OK(clEnqueueReadBuffer(fx.queue, from, CL_FALSE, 0, SIZE, mapped, 0, NULL, NULL));
    unmap(fx.queue, to, mapped);
    ASSERT_BUFFER(fx.queue, to, model, SIZE);
}

static void disjoint_write_maps_are_open_together(void)
{
    enum {
        PARTS = 4,
        PART = SIZE / PARTS
    };
    char *model = host_random(SIZE), *mapped[PARTS];
    cl_mem buffer = device_buffer(fx.queue, model, SIZE);
    for (size_t i = 0; i < PARTS; i++) {
        mapped[i] = map(fx.queue, buffer, CL_MAP_WRITE, i * PART, PART);
        mapped[i][i] = ++model[i * PART + i];
    }
    assert_int_equal(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), PARTS);
    for (size_t i = 0; i < PARTS; i++)
        unmap(fx.queue, buffer, mapped[(3 * i + 1) % PARTS]);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
    assert_int_equal(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 0);
}

static void read_maps_may_overlap_while_kernels_read(void)
{
    char *model = host_random(SIZE);
    cl_mem buffer = device_buffer(fx.queue, model, SIZE);
    char *whole = map(fx.queue, buffer, CL_MAP_READ, 0, SIZE);
    char *start = map(fx.queue, buffer, CL_MAP_READ, 0, 100);
    ASSERT_BYTES(read_by_kernel(fx.queue, buffer, SIZE), model, SIZE);
    ASSERT_BYTES(start, model, 100);
    unmap(fx.queue, buffer, start);
    OK(clFinish(fx.queue));
    ASSERT_BYTES(whole, model, SIZE);
    unmap(fx.queue, buffer, whole);
}

static void map_is_undone_on_another_queue(void)
{
    char *model = host_random(SIZE);
    cl_mem buffer = device_buffer(fx.queue, model, SIZE);
    char *mapped = map(fx.queue, buffer, CL_MAP_WRITE, 0, SIZE);
    mapped[77] = ++model[77];
    unmap(fx.other, buffer, mapped);
    ASSERT_BUFFER(fx.other, buffer, model, SIZE);
}

/* The way that programs get pinned memory. */
static void lasting_map_serves_as_staging_memory(void)
{
    void *model = host_random(SIZE);
    cl_mem pinned = NEW(clCreateBuffer, fx.context, CL_MEM_ALLOC_HOST_PTR, SIZE, NULL);
    cl_mem buffer = empty_buffer(SIZE);
    void *staging = map(fx.queue, pinned, CL_MAP_READ | CL_MAP_WRITE, 0, SIZE);
    memcpy(staging, model, SIZE);
    for (cl_uint i = 0; i < 5; i++) {
        OK(clEnqueueWriteBuffer(fx.queue, buffer, CL_FALSE, 0, SIZE, staging, 0, NULL, NULL));
        advance(fx.queue, buffer, model, WORDS, i);
        OK(clEnqueueReadBuffer(fx.queue, buffer, CL_FALSE, 0, SIZE, staging, 0, NULL, NULL));
    }
    OK(clFinish(fx.queue));
    ASSERT_BYTES(staging, model, SIZE);
    unmap(fx.queue, pinned, staging);
}

static void write_and_invalidate_may_be_asked_for_together(void)
{
    char *model = host_random(SIZE);
    cl_mem buffer = empty_buffer(SIZE);
    char *mapped = map(fx.queue, buffer, CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION, 0, SIZE);
    unmap(fx.queue, buffer, memcpy(mapped, model, SIZE));
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(read_maps_show_what_a_kernel_wrote),
        TEST(write_maps_are_filled_and_written_back),
        TEST(invalidating_maps_replace_only_their_range),
        TEST(write_and_invalidate_may_be_asked_for_together),
        TEST(map_of_a_sub_buffer_points_into_the_programs_memory),
        TEST(non_blocking_map_is_filled_when_its_event_completes),
        TEST(unmap_takes_what_an_earlier_read_put_in_the_map),
        TEST(disjoint_write_maps_are_open_together),
        TEST(read_maps_may_overlap_while_kernels_read),
        TEST(map_is_undone_on_another_queue),
        TEST(lasting_map_serves_as_staging_memory),
    };
    return RUN_TESTS(tests, argc, argv);
}
