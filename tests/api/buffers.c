/* Buffers and sub-buffers: flags, queries and lifetimes. */
#include "tests/api/work.h"

enum {
    WORDS = 3000,
    SIZE = WORDS * WORD
};

#define MEMORY_INFO(type, memory, name) INFO(type, clGetMemObjectInfo, memory, name)

static void check_flags(cl_mem_flags flags)
{
    in_case("flags %#lx", (unsigned long)flags);
    bool has_data = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
    void *model = host_random(SIZE), *given = has_data ? host_copy(model, SIZE) : NULL;
    cl_mem buffer = NEW(clCreateBuffer, fx.context, flags, SIZE, given);
    assert_int_equal(MEMORY_INFO(cl_mem_flags, buffer, CL_MEM_FLAGS), flags);
    assert_ptr_equal(MEMORY_INFO(void *, buffer, CL_MEM_HOST_PTR),
                     flags & CL_MEM_USE_HOST_PTR ? given : NULL);

    if (!has_data)
        OK(clEnqueueCopyBuffer(fx.queue, buffer_from(model, SIZE), buffer, 0, 0, SIZE, 0, NULL,
                               NULL));
    if (flags & CL_MEM_READ_WRITE)
        advance(fx.queue, buffer, model, WORDS, 5);
    if (flags & CL_MEM_WRITE_ONLY) {
        random_fill(model, SIZE / 2);
        cl_mem half = buffer_from(model, SIZE / 2);
        launch(fx.queue,
               WITH_ARGS(shared_kernel("copy_bytes"), MEM(buffer), MEM(half), UINT(SIZE / 2)),
               SIZE / 2);
    } else {
        ASSERT_BYTES(read_by_kernel(fx.queue, buffer, SIZE), model, SIZE);
    }
    cl_mem copy = empty_buffer(SIZE);
    OK(clEnqueueCopyBuffer(fx.queue, buffer, copy, 0, 0, SIZE, 0, NULL, NULL));
    ASSERT_BYTES(read_buffer(fx.queue, copy, SIZE), model, SIZE);
    if (!(flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)))
        ASSERT_BYTES(read_buffer(fx.other, buffer, SIZE), model, SIZE);
}

static void every_combination_of_flags_holds_data(void)
{
    static const cl_mem_flags kernel[] = {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY, CL_MEM_WRITE_ONLY};
    static const cl_mem_flags host[] = {0, CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY,
                                        CL_MEM_HOST_NO_ACCESS};
    static const cl_mem_flags storage[] = {0, CL_MEM_USE_HOST_PTR, CL_MEM_ALLOC_HOST_PTR,
                                           CL_MEM_COPY_HOST_PTR,
                                           CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR};
    for (size_t k = 0; k < COUNT_OF(kernel); k++)
        for (size_t h = 0; h < COUNT_OF(host); h++)
            for (size_t s = 0; s < COUNT_OF(storage); s++)
                check_flags(kernel[k] | host[h] | storage[s]);
}

static void buffer_answers_its_queries(void)
{
    cl_mem buffer = empty_buffer(SIZE);
    assert_int_equal(MEMORY_INFO(cl_mem_object_type, buffer, CL_MEM_TYPE), CL_MEM_OBJECT_BUFFER);
    assert_int_equal(MEMORY_INFO(size_t, buffer, CL_MEM_SIZE), SIZE);
    assert_int_equal(MEMORY_INFO(size_t, buffer, CL_MEM_OFFSET), 0);
    assert_int_equal(MEMORY_INFO(cl_uint, buffer, CL_MEM_MAP_COUNT), 0);
    assert_ptr_equal(MEMORY_INFO(cl_context, buffer, CL_MEM_CONTEXT), fx.context);
    assert_null(MEMORY_INFO(cl_mem, buffer, CL_MEM_ASSOCIATED_MEMOBJECT));
    assert_false(MEMORY_INFO(cl_bool, buffer, CL_MEM_USES_SVM_POINTER));
    OK(clRetainMemObject(buffer));
    assert_int_equal(MEMORY_INFO(cl_uint, buffer, CL_MEM_REFERENCE_COUNT), 2);
    OK(clReleaseMemObject(buffer));
    assert_int_equal(MEMORY_INFO(cl_uint, buffer, CL_MEM_REFERENCE_COUNT), 1);
}

static void buffer_reports_the_properties_it_was_given(void)
{
    size_t size = 1;
    OK(clGetMemObjectInfo(empty_buffer(SIZE), CL_MEM_PROPERTIES, 0, NULL, &size));
    assert_int_equal(size, 0);

    void *model = host_random(SIZE);
    cl_mem buffer = NEW(clCreateBufferWithProperties, fx.context, (cl_mem_properties[]){0},
                        CL_MEM_COPY_HOST_PTR, SIZE, model);
    assert_int_equal(MEMORY_INFO(cl_mem_properties, buffer, CL_MEM_PROPERTIES), 0);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void copied_host_memory_is_free_on_return(void)
{
    static const size_t sizes[] = {256, 64 * KIB + 1, 2 * MIB + 1};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        void *model = host_random(sizes[i]), *given = host_copy(model, sizes[i]);
        cl_mem buffer = buffer_from(given, sizes[i]);
        memset(given, 0, sizes[i]);
        ASSERT_BUFFER(fx.queue, buffer, model, sizes[i]);
    }
}

static void used_host_memory_may_be_unaligned(void)
{
    char *model = host_random(SIZE + WORD), *given = host_copy(model, SIZE + WORD);
    cl_mem buffer = NEW(clCreateBuffer, fx.context, CL_MEM_USE_HOST_PTR, SIZE, given + WORD);
    advance(fx.queue, buffer, model + WORD, WORDS, 1);
    ASSERT_BUFFER(fx.queue, buffer, model + WORD, SIZE);
}

static void used_host_memory_may_be_read_into_and_written_from(void)
{
    void *model = host_random(SIZE), *given = host_copy(model, SIZE);
    cl_mem buffer = NEW(clCreateBuffer, fx.context, CL_MEM_USE_HOST_PTR, SIZE, given);
    advance(fx.queue, buffer, model, WORDS, 1);
    OK(clFinish(fx.queue));
    OK(clEnqueueReadBuffer(fx.queue, buffer, CL_TRUE, 0, SIZE, given, 0, NULL, NULL));
    ASSERT_BYTES(given, model, SIZE);

    random_fill(model, SIZE);
    memcpy(given, model, SIZE);
    OK(clEnqueueWriteBuffer(fx.queue, buffer, CL_TRUE, 0, SIZE, given, 0, NULL, NULL));
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void sub_buffer_answers_its_queries(void)
{
    size_t origin = sub_buffer_alignment();
    char *given = host_zeros(SIZE);
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR | CL_MEM_HOST_WRITE_ONLY;
    cl_mem parent = NEW(clCreateBuffer, fx.context, flags, SIZE, given);
    cl_mem part = sub_buffer(parent, 0, origin, 100);
    assert_int_equal(MEMORY_INFO(cl_mem_object_type, part, CL_MEM_TYPE), CL_MEM_OBJECT_BUFFER);
    assert_int_equal(MEMORY_INFO(size_t, part, CL_MEM_SIZE), 100);
    assert_int_equal(MEMORY_INFO(size_t, part, CL_MEM_OFFSET), origin);
    assert_ptr_equal(MEMORY_INFO(cl_mem, part, CL_MEM_ASSOCIATED_MEMOBJECT), parent);
    assert_ptr_equal(MEMORY_INFO(void *, part, CL_MEM_HOST_PTR), given + origin);
    assert_int_equal(MEMORY_INFO(cl_mem_flags, part, CL_MEM_FLAGS), flags);
}

static void sub_buffers_and_their_parent_see_each_others_writes(void)
{
    size_t unit = sub_buffer_alignment(), size = 8 * unit;
    char *model = host_random(size);
    cl_mem parent = buffer_from(model, size);
    cl_mem low = sub_buffer(parent, 0, unit, 3 * unit);
    cl_mem high = sub_buffer(parent, 0, 3 * unit, 4 * unit); /* overlaps `low` */

    advance(fx.queue, low, model + unit, 3 * unit / WORD, 1);
    advance(fx.queue, parent, model, size / WORD, 2);
    OK(clFinish(fx.queue));
    advance(fx.other, high, model + 3 * unit, 4 * unit / WORD, 3);
    random_fill(model + unit + 5, 11);
    OK(clEnqueueWriteBuffer(fx.other, low, CL_TRUE, 5, 11, model + unit + 5, 0, NULL, NULL));
    OK(clFinish(fx.other));

    ASSERT_BUFFER(fx.queue, low, model + unit, 3 * unit);
    ASSERT_BUFFER(fx.queue, high, model + 3 * unit, 4 * unit);
    ASSERT_BUFFER(fx.queue, parent, model, size);
}

static void kernel_takes_two_sub_buffers_of_one_parent(void)
{
    size_t half = 4 * sub_buffer_alignment();
    char *model = host_random(2 * half);
    cl_mem parent = buffer_from(model, 2 * half);
    cl_mem from = sub_buffer(parent, CL_MEM_READ_ONLY, 0, half);
    cl_mem to = sub_buffer(parent, 0, half, half);
    launch(fx.queue, accumulate_kernel("accumulate", to, from, half / WORD), half / WORD);
    accumulate_model(model + half, model, half / WORD);
    ASSERT_BUFFER(fx.queue, parent, model, 2 * half);
}

static void kernel_takes_one_buffer_as_input_and_output(void)
{
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    launch(fx.queue, accumulate_kernel("accumulate", buffer, buffer, WORDS), WORDS);
    accumulate_model(model, model, WORDS);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

static void sub_buffer_outlives_its_parents_handle(void)
{
    size_t origin = sub_buffer_alignment();
    char *model = host_random(SIZE);
    cl_mem parent = buffer_from(model, SIZE), part = sub_buffer(parent, 0, origin, 400);
    release_now(parent);
    advance(fx.queue, part, model + origin, 100, 1);
    ASSERT_BUFFER(fx.queue, part, model + origin, 400);
}

static void migration_keeps_contents(void)
{
    void *models[2] = {host_random(SIZE), host_random(SIZE)};
    cl_mem buffers[2] = {buffer_from(models[0], SIZE), device_buffer(fx.other, models[1], SIZE)};
    for (cl_uint i = 0; i < fx.device_count; i++) {
        cl_command_queue queue = fx.queues[i];
        OK(clEnqueueMigrateMemObjects(queue, 2, buffers, 0, 0, NULL, NULL));
        advance(queue, buffers[i % 2], models[i % 2], WORDS, i);
        OK(clEnqueueMigrateMemObjects(queue, 2, buffers, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL,
                                      NULL));
        OK(clFinish(queue));
    }
    ASSERT_BUFFER(fx.queue, buffers[0], models[0], SIZE);
    ASSERT_BUFFER(fx.queue, buffers[1], models[1], SIZE);
}

static void migration_without_contents_spares_the_rest_of_the_parent(void)
{
    size_t unit = sub_buffer_alignment();
    char *model = host_random(3 * unit);
    cl_mem parent = device_buffer(fx.queue, model, 3 * unit);
    cl_mem part = sub_buffer(parent, 0, unit, unit);
    OK(clEnqueueMigrateMemObjects(fx.other, 1, &part, CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0,
                                  NULL, NULL));
    random_fill(model + unit, unit);
    OK(clEnqueueWriteBuffer(fx.other, part, CL_TRUE, 0, unit, model + unit, 0, NULL, NULL));
    ASSERT_BUFFER(fx.other, parent, model, 3 * unit);
}

static atomic_int destructions;

static void CL_CALLBACK note_turn(cl_mem memory, void *turn)
{
    (void)memory;
    *(int *)turn = atomic_load(&destructions) + 1;
    atomic_fetch_add(&destructions, 1);
}

static void destructors_run_in_reverse_and_the_parents_last(void)
{
    static int turns[3];
    atomic_store(&destructions, 0);
    cl_mem parent = empty_buffer(SIZE), part = sub_buffer(parent, 0, 0, 100);
    OK(clSetMemObjectDestructorCallback(parent, note_turn, &turns[0]));
    OK(clSetMemObjectDestructorCallback(parent, note_turn, &turns[1]));
    OK(clSetMemObjectDestructorCallback(part, note_turn, &turns[2]));
    release_now(parent);
    linger();
    assert_int_equal(atomic_load(&destructions), 0);
    release_now(part);
    await_count(&destructions, 3);
    assert_true(turns[1] < turns[0]);
    assert_int_equal(turns[2], 1);
}

static void destructor_waits_for_queued_commands(void)
{
    static int turn;
    atomic_store(&destructions, 0);
    void *model = host_random(SIZE), *result = host_zeros(SIZE);
    cl_mem buffer =
        NEW(clCreateBuffer, fx.context, CL_MEM_USE_HOST_PTR, SIZE, host_copy(model, SIZE));
    OK(clSetMemObjectDestructorCallback(buffer, note_turn, &turn));
    cl_event gate = new_gate();
    OK(clEnqueueReadBuffer(fx.queue, buffer, CL_FALSE, 0, SIZE, result, 1, &gate, NULL));
    release_now(buffer);
    linger();
    assert_int_equal(atomic_load(&destructions), 0);
    open_gate(gate);
    OK(clFinish(fx.queue));
    await_count(&destructions, 1);
    ASSERT_BYTES(result, model, SIZE);
}

/* The order of first use is not that of creation, and the last commands outlive their objects. */
static void overlapping_sub_buffers_may_go_in_any_order(void)
{
    enum {
        COUNT = 4
    };
    skip_if_departs(NVIDIA, EVERYWHERE, "can crash when overlapping sub-buffers go while in use");
    size_t unit = sub_buffer_alignment(), size = (COUNT + 2) * unit;
    for (int round = 0; round < 60; round++) {
        char *model = host_random(size);
        cl_mem whole = buffer_from(model, size), parts[COUNT];
        for (size_t i = 0; i < COUNT; i++)
            parts[i] = sub_buffer(whole, 0, i * unit, 2 * unit + WORD);
        for (size_t left = COUNT; left;) {
            size_t i = random_below(COUNT);
            if (!parts[i])
                continue;
            advance(fx.queue, parts[i], model + i * unit, 2 * unit / WORD + 1, i);
            if (random_below(2))
                continue;
            release_now(parts[i]);
            parts[i] = NULL;
            left--;
        }
        ASSERT_BUFFER(fx.queue, whole, model, size);
        release_kept();
    }
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(every_combination_of_flags_holds_data),
        TEST(buffer_answers_its_queries),
        TEST(buffer_reports_the_properties_it_was_given),
        TEST(copied_host_memory_is_free_on_return),
        TEST(used_host_memory_may_be_unaligned),
        TEST(used_host_memory_may_be_read_into_and_written_from),
        TEST(sub_buffer_answers_its_queries),
        TEST(sub_buffers_and_their_parent_see_each_others_writes),
        TEST(kernel_takes_two_sub_buffers_of_one_parent),
        TEST(kernel_takes_one_buffer_as_input_and_output),
        TEST(sub_buffer_outlives_its_parents_handle),
        TEST(migration_keeps_contents),
        TEST(migration_without_contents_spares_the_rest_of_the_parent),
        TEST(destructors_run_in_reverse_and_the_parents_last),
        TEST(destructor_waits_for_queued_commands),
        TEST(overlapping_sub_buffers_may_go_in_any_order),
    };
    return RUN_TESTS(tests, argc, argv);
}
