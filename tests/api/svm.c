/* Coarse-grain shared virtual memory, on each device that advertises it. */
#include "tests/api/work.h"

enum {
    WORDS = 20000,
    SIZE = WORDS * WORD
};

/* Devices may not be able to share addresses with each other, so each gets its own context. */
static cl_context context;
static cl_command_queue queue;
static cl_program program;

static const char source[] =
    "kernel void advance(global uint *data, uint count, uint term) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i < count) data[i] = 3 * data[i] + term;\n"
    "}\n"
    "typedef struct link { global struct link *next; ulong value; } link;\n"
    "kernel void running_sum(global link *at) {\n"
    "    if (get_global_id(0) != 0) return;\n"
    "    for (ulong sum = 0; at; at = at->next) at->value = sum += at->value;\n"
    "}\n";

static void for_each_device(void (*check)(void))
{
    bool any = false;
    for (cl_uint i = 0; i < fx.device_count; i++) {
        if (!INFO(cl_bitfield, clGetDeviceInfo, fx.devices[i], CL_DEVICE_SVM_CAPABILITIES))
            continue;
        any = true;
        in_case("device %u", i);
        context = NEW(clCreateContext, NULL, 1, &fx.devices[i], NULL, NULL);
        queue = NEW(clCreateCommandQueue, context, fx.devices[i], 0);
        program = NEW(clCreateProgramWithSource, context, 1, &(const char *){source}, NULL);
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        check();
        release_kept();
    }
    need(any, "SVM");
}

static char *shared_copy(const void *data, size_t size)
{
    char *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, size, 0);
    assert_non_null(shared);
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, shared, size, 0, NULL,
                       NULL));
    memcpy(shared, data, size);
    OK(clEnqueueSVMUnmap(queue, shared, 0, NULL, NULL));
    return shared;
}

static void assert_and_free(void *shared, const void *expected, size_t size)
{
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, size, 0, NULL, NULL));
    ASSERT_BYTES(shared, expected, size);
    OK(clEnqueueSVMUnmap(queue, shared, 0, NULL, NULL));
    OK(clFinish(queue));
    clSVMFree(context, shared);
}

static void advance_shared(char *shared, char *model, size_t words)
{
    cl_kernel kernel = WITH_ARGS(kernel_of(program, "advance"), MEM(NULL), UINT(words), UINT(1));
    OK(clSetKernelArgSVMPointer(kernel, 0, shared));
    launch(queue, kernel, words);
    advance_model(model, words, 1);
}

static void check_inner_pointer(void)
{
    char *model = host_random(SIZE), *shared = shared_copy(model, SIZE);
    advance_shared(shared + 400, model + 400, WORDS - 200);
    assert_and_free(shared, model, SIZE);
}

static void kernel_takes_a_pointer_into_an_allocation(void)
{
    for_each_device(check_inner_pointer);
}

static void check_commands(void)
{
    char *model = host_random(SIZE), *shared = shared_copy(model, SIZE);
    char *result = host_zeros(SIZE), *second = shared_copy(result, SIZE);
    OK(clEnqueueSVMMemFill(queue, shared + 64, "pattern", 8, 800, 0, NULL, NULL));
    fill_model(model + 64, 800, "pattern", 8);
    random_fill(model + 1001, 13);
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared + 1001, model + 1001, 13, 0, NULL, NULL));
    OK(clEnqueueSVMMigrateMem(queue, 1, &(const void *){shared}, NULL, 0, 0, NULL, NULL));
    advance_shared(shared, model, WORDS);
    OK(clEnqueueSVMMemcpy(queue, CL_FALSE, second, shared, SIZE, 0, NULL, NULL));
    cl_event copied;
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, result, second, SIZE, 0, NULL, &copied));
    assert_int_equal(INFO(cl_command_type, clGetEventInfo, KEEP(copied), CL_EVENT_COMMAND_TYPE),
                     CL_COMMAND_SVM_MEMCPY);
    ASSERT_BYTES(result, model, SIZE);
    assert_and_free(shared, model, SIZE);
    assert_and_free(second, model, SIZE);
}

static void fills_copies_and_migrations_move_data(void)
{
    for_each_device(check_commands);
}

static void check_stored_pointers(void)
{
    enum {
        LINKS = 5
    };
    struct link {
        void *next;
        cl_ulong value;
    } link = {0};
    void *links[LINKS + 1] = {0};
    for (size_t i = LINKS; i-- > 0;) {
        link = (struct link){links[i + 1], i + 1};
        links[i] = shared_copy(&link, sizeof link);
    }
    cl_kernel kernel = kernel_of(program, "running_sum");
    OK(clSetKernelArgSVMPointer(kernel, 0, links[0]));
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, (LINKS - 1) * sizeof(void *),
                           links + 1));
    launch(queue, kernel, 1);
    for (size_t i = 0; i < LINKS; i++) {
        link = (struct link){links[i + 1], (i + 1) * (i + 2) / 2};
        assert_and_free(links[i], &link, sizeof link);
    }
}

static void kernel_follows_pointers_that_the_host_stored(void)
{
    for_each_device(check_stored_pointers);
}

static void check_buffer_view(void)
{
    char *model = host_random(SIZE), *shared = shared_copy(model, SIZE);
    OK(clFinish(queue));
    cl_mem buffer = NEW(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, SIZE, shared);
    assert_true(INFO(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
    advance_shared(shared, model, WORDS);
    ASSERT_BYTES(read_buffer(queue, buffer, SIZE), model, SIZE);
    OK(clEnqueueFillBuffer(queue, buffer, "fill", WORD, 0, 400, 0, NULL, NULL));
    fill_model(model, 400, "fill", WORD);
    OK(clFinish(queue));
    release_now(buffer);
    assert_and_free(shared, model, SIZE);
}

static void buffer_over_an_allocation_shares_its_bytes(void)
{
    for_each_device(check_buffer_view);
}

static void CL_CALLBACK free_and_count(cl_command_queue unused, cl_uint count, void **pointers,
                                       void *freed)
{
    (void)unused;
    for (cl_uint i = 0; i < count; i++)
        clSVMFree(context, pointers[i]);
    atomic_fetch_add((atomic_int *)freed, count);
}

static void check_queued_free(void)
{
    atomic_int *freed = host_zeros(sizeof *freed);
    void *model = host_random(SIZE), *result = host_zeros(SIZE);
    void *shared[] = {shared_copy(model, SIZE), shared_copy(model, 8), shared_copy(model, 8)};
    cl_event gate = NEW(clCreateUserEvent, context);
    OK(clEnqueueSVMMemcpy(queue, CL_FALSE, result, shared[0], SIZE, 1, &gate, NULL));
    OK(clEnqueueSVMFree(queue, 1, shared, NULL, NULL, 0, NULL, NULL));
    OK(clEnqueueSVMFree(queue, 2, shared + 1, free_and_count, freed, 0, NULL, NULL));
    assert_int_equal(atomic_load(freed), 0);
    open_gate(gate);
    OK(clFinish(queue));
    await_count(freed, 2);
    ASSERT_BYTES(result, model, SIZE);
}

static void queued_free_waits_for_earlier_commands(void)
{
    for_each_device(check_queued_free);
}

static void check_bad_input(void)
{
    assert_null(clSVMAlloc(context, CL_MEM_READ_WRITE, 0, 0));
    assert_null(clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 3));
    assert_null(clSVMAlloc(context, CL_MEM_READ_WRITE, SIZE_MAX, 0));
    char *model = host_random(64), *shared = shared_copy(model, 64);
    GIVES(CL_MEM_COPY_OVERLAP,
          clEnqueueSVMMemcpy(queue, CL_TRUE, shared, shared + 8, 16, 0, NULL, NULL));
    GIVES(CL_INVALID_VALUE, clEnqueueSVMMemcpy(queue, CL_TRUE, NULL, shared, 16, 0, NULL, NULL));
    GIVES(CL_INVALID_VALUE, clEnqueueSVMMemFill(queue, shared, model, 3, 6, 0, NULL, NULL));
    GIVES(CL_INVALID_VALUE, clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, shared, 0, 0, NULL, NULL));
    assert_and_free(shared, model, 64);
}

static void bad_sizes_and_pointers_are_refused(void)
{
    for_each_device(check_bad_input);
}

static void allocation_fails_where_it_is_not_advertised(void)
{
    cl_device_id device = device_of(fx.other);
    need(!INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES),
         "a device without SVM");
    assert_null(clSVMAlloc(NEW(clCreateContext, NULL, 1, &device, NULL, NULL), 0, 64, 0));
    GIVES(CL_INVALID_OPERATION,
          clEnqueueSVMMemFill(fx.other, host_zeros(4), "fill", 4, 4, 0, NULL, NULL));
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(kernel_takes_a_pointer_into_an_allocation),
        TEST(fills_copies_and_migrations_move_data),
        TEST(kernel_follows_pointers_that_the_host_stored),
        TEST(buffer_over_an_allocation_shares_its_bytes),
        TEST(queued_free_waits_for_earlier_commands),
        TEST(bad_sizes_and_pointers_are_refused),
        TEST(allocation_fails_where_it_is_not_advertised),
    };
    return RUN_TESTS(tests, argc, argv);
}
