/* Kernel objects, their arguments, the shape of a launch, and printf. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/api/work.h"

#define KERNEL_INFO(type, kernel, name) INFO(type, clGetKernelInfo, kernel, name)
#define GROUP_INFO(type, kernel, name) INFO(type, clGetKernelWorkGroupInfo, kernel, fx.device, name)

static const char source[] =
    "typedef struct { char tag; long wide; int list[3]; } record;\n"
    "kernel void kinds(global long *to, char a, ushort b, float c, int3 d, long16 e, record f,\n"
    "                  global const int *restrict optional) {\n"
    "    if (get_global_id(0) != 0) return;\n"
    "    to[0] = a; to[1] = b; to[2] = c; to[3] = d.z; to[4] = e.sf;\n"
    "    to[5] = f.tag; to[6] = f.wide; to[7] = f.list[2]; to[8] = optional ? *optional : -1;\n"
    "}\n"
    "kernel __attribute__((reqd_work_group_size(64, 1, 1)))\n"
    "void reverse(global uint *data, local uint *scratch) {\n"
    "    scratch[get_local_id(0)] = data[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = scratch[63 - get_local_id(0)];\n"
    "}\n"
    "kernel void shape(global uint *to) {\n"
    "    atomic_inc(to);\n"
    "    to[1] = get_work_dim();\n"
    "    for (int axis = 0; axis < 3; axis++) {\n"
    "        atomic_max(&to[2 + axis], (uint)get_global_id(axis));\n"
    "        to[5 + axis] = get_global_offset(axis);\n"
    "        to[8 + axis] = get_local_size(axis);\n"
    "    }\n"
    "}\n"
    "kernel void greet(global ulong *unused, ulong value) {\n"
    "    if (get_global_id(0) == 0) printf(\"%s %d%%\\n\", \"value\", (int)value);\n"
    "}\n";

static cl_kernel own_kernel(const char *name)
{
    static cl_program program;
    if (!program)
        program = lasting_program(source, "-cl-kernel-arg-info");
    return kernel_of(program, name);
}

static void kernel_answers_its_queries(void)
{
    cl_kernel kernel = own_kernel("reverse");
    assert_string_equal(INFO_TEXT(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME), "reverse");
    assert_non_null(
        strstr(INFO_TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size"));
    assert_int_equal(KERNEL_INFO(cl_uint, kernel, CL_KERNEL_NUM_ARGS), 2);
    assert_ptr_equal(KERNEL_INFO(cl_context, kernel, CL_KERNEL_CONTEXT), fx.context);
    cl_program program = KERNEL_INFO(cl_program, kernel, CL_KERNEL_PROGRAM);
    assert_int_equal(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 4);
    OK(clRetainKernel(kernel));
    assert_int_equal(KERNEL_INFO(cl_uint, kernel, CL_KERNEL_REFERENCE_COUNT), 2);
    OK(clReleaseKernel(kernel));

    size_t size;
    const size_t *required = INFO_ARRAY(&size, clGetKernelWorkGroupInfo, kernel, fx.device,
                                        CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
    assert_int_equal(size, 3 * sizeof(size_t));
    assert_memory_equal(required, XYZ(64, 1, 1), size);
    size_t most = DEVICE_INFO(size_t, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    assert_in_range(GROUP_INFO(size_t, kernel, CL_KERNEL_WORK_GROUP_SIZE), 64, most);
    assert_in_range(GROUP_INFO(size_t, kernel, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 1,
                    most);
    assert_true(GROUP_INFO(cl_ulong, kernel, CL_KERNEL_PRIVATE_MEM_SIZE) < MIB);
}

static void local_memory_size_counts_local_arguments(void)
{
    cl_kernel kernel = own_kernel("reverse");
    for (size_t size = 8 * KIB; size >= KIB; size /= 2) {
        OK(clSetKernelArg(kernel, 1, size, NULL));
        assert_in_range(GROUP_INFO(cl_ulong, kernel, CL_KERNEL_LOCAL_MEM_SIZE), size, size + 256);
    }
}

static void arguments_answer_their_queries(void)
{
    static const struct {
        const char *kernel;
        cl_uint index;
        const char *name, *type;
        cl_kernel_arg_address_qualifier address;
        cl_kernel_arg_type_qualifier qualifiers;
    } cases[] = {
        {"kinds", 0, "to", "long*", CL_KERNEL_ARG_ADDRESS_GLOBAL, 0},
        {"kinds", 2, "b", "ushort", CL_KERNEL_ARG_ADDRESS_PRIVATE, 0},
        {"kinds", 6, "f", "record", CL_KERNEL_ARG_ADDRESS_PRIVATE, 0},
        {"kinds", 7, "optional", "int*", CL_KERNEL_ARG_ADDRESS_GLOBAL,
         CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT},
        {"reverse", 1, "scratch", "uint*", CL_KERNEL_ARG_ADDRESS_LOCAL, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cl_kernel kernel = own_kernel(cases[i].kernel);
        cl_uint at = cases[i].index;
        assert_string_equal(INFO_TEXT(clGetKernelArgInfo, kernel, at, CL_KERNEL_ARG_NAME),
                            cases[i].name);
        assert_string_equal(INFO_TEXT(clGetKernelArgInfo, kernel, at, CL_KERNEL_ARG_TYPE_NAME),
                            cases[i].type);
        assert_int_equal(
            INFO(cl_uint, clGetKernelArgInfo, kernel, at, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
            cases[i].address);
        assert_int_equal(
            INFO(cl_uint, clGetKernelArgInfo, kernel, at, CL_KERNEL_ARG_ACCESS_QUALIFIER),
            CL_KERNEL_ARG_ACCESS_NONE);
        assert_int_equal(
            INFO(cl_bitfield, clGetKernelArgInfo, kernel, at, CL_KERNEL_ARG_TYPE_QUALIFIER),
            cases[i].qualifiers);
    }
}

static void arguments_of_every_kind_arrive(void)
{
    typedef struct {
        cl_char tag;
        cl_long wide;
        cl_int list[3];
    } record;
    cl_long expected[] = {-5, 65000, 1024, -7, INT64_MIN, 'x', 1LL << 40, 99, 42};
    cl_mem result = empty_buffer(sizeof expected), number = buffer_from(&(cl_int){42}, 4);
    cl_kernel kernel = WITH_ARGS(own_kernel("kinds"), MEM(result), ARG(cl_char, -5),
                                 ARG(cl_ushort, 65000), ARG(cl_float, 1024),
                                 ARG(cl_int3, {{1, 2, -7}}), ARG(cl_long16, {{[15] = INT64_MIN}}),
                                 ARG(record, {'x', 1LL << 40, {0, 0, 99}}), MEM(number));
    const void *absent[] = {&(cl_mem){NULL}, NULL};
    for (size_t i = 0; i < COUNT_OF(absent); i++) {
        OK(clSetKernelArg(kernel, 7, sizeof(cl_mem), &number));
        launch(fx.queue, kernel, 1);
        expected[8] = 42;
        ASSERT_BUFFER(fx.queue, result, expected, sizeof expected);
        OK(clSetKernelArg(kernel, 7, sizeof(cl_mem), absent[i]));
        launch(fx.queue, kernel, 1);
        expected[8] = -1;
        ASSERT_BUFFER(fx.queue, result, expected, sizeof expected);
    }
}

static void local_argument_is_shared_by_a_work_group(void)
{
    enum {
        WORDS = 4 * GROUP_SIZE
    };
    const cl_uint *before = host_random(WORDS * WORD);
    cl_mem buffer = buffer_from(before, WORDS * WORD);
    launch(fx.queue, WITH_ARGS(own_kernel("reverse"), MEM(buffer), {GROUP_SIZE * WORD, NULL}),
           WORDS);
    const cl_uint *after = read_buffer(fx.queue, buffer, WORDS * WORD);
    for (size_t i = 0; i < WORDS; i++)
        assert_int_equal(after[i], before[i ^ 63]);
}

static void scalar_equal_to_a_live_handle_stays_a_scalar(void)
{
    void *handles[] = {empty_buffer(8), fx.queue, fx.context, NULL};
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        assert_int_equal(stored_by(fx.queue, shared_kernel("store"), (uintptr_t)handles[i]),
                         (uintptr_t)handles[i]);
}

static void launch_keeps_the_arguments_it_was_enqueued_with(void)
{
    enum {
        WORDS = 64,
        SIZE = WORDS * WORD
    };
    void *models[] = {host_random(SIZE), host_random(SIZE)};
    cl_mem buffers[] = {buffer_from(models[0], SIZE), buffer_from(models[1], SIZE)};
    cl_kernel kernel = advance_kernel(buffers[0], WORDS, 1);
    cl_event gate = new_gate();
    launch_after(fx.queue, kernel, WORDS, gate);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffers[1]));
    OK(clSetKernelArg(kernel, 2, WORD, &(cl_uint){2}));
    wait_for(launch_after(fx.other, kernel, WORDS, NULL));
    open_gate(gate);
    launch(fx.queue, kernel, WORDS);
    advance_model(models[0], WORDS, 1);
    advance_model(models[1], WORDS, 2);
    advance_model(models[1], WORDS, 2);
    ASSERT_BUFFER(fx.queue, buffers[0], models[0], SIZE);
    ASSERT_BUFFER(fx.queue, buffers[1], models[1], SIZE);
}

static void clone_copies_arguments_and_then_goes_its_own_way(void)
{
    enum {
        WORDS = 64,
        SIZE = WORDS * WORD
    };
    void *model = host_random(SIZE);
    cl_mem buffer = buffer_from(model, SIZE);
    cl_kernel original = advance_kernel(buffer, WORDS, 1), clone = NEW(clCloneKernel, original);
    OK(clSetKernelArg(original, 2, WORD, &(cl_uint){2}));
    launch(fx.queue, original, WORDS);
    release_now(original);
    launch(fx.queue, clone, WORDS);
    advance_model(model, WORDS, 2);
    advance_model(model, WORDS, 1);
    ASSERT_BUFFER(fx.queue, buffer, model, SIZE);
}

struct shape {
    cl_uint items, dimensions, last[3], offset[3], local[3];
};

static cl_mem shape_result(cl_kernel kernel)
{
    cl_mem result = buffer_from(&(struct shape){0}, sizeof(struct shape));
    WITH_ARGS(kernel, MEM(result));
    return result;
}

static void launch_has_the_shape_it_was_given(void)
{
    cl_kernel kernel = own_kernel("shape");
    cl_mem result = shape_result(kernel);
    OK(clEnqueueNDRangeKernel(fx.queue, kernel, 3, XYZ(100, 20, 3), XYZ(8, 6, 4), XYZ(4, 3, 2), 0,
                              NULL, NULL));
    struct shape expected = {192, 3, {107, 25, 6}, {100, 20, 3}, {4, 3, 2}};
    ASSERT_BUFFER(fx.queue, result, &expected, sizeof expected);

    result = shape_result(kernel);
    OK(clEnqueueTask(fx.queue, kernel, 0, NULL, NULL));
    expected = (struct shape){1, 1, {0}, {0}, {1, 1, 1}};
    ASSERT_BUFFER(fx.queue, result, &expected, sizeof expected);

    result = shape_result(kernel);
    OK(clEnqueueNDRangeKernel(fx.queue, kernel, 2, NULL, (size_t[]){7, 5}, NULL, 0, NULL, NULL));
    expected = (struct shape){35, 2, {6, 4, 0}, {0}, {0}};
    ASSERT_BUFFER(fx.queue, result, &expected, offsetof(struct shape, local));
}

static void empty_launch_completes_and_does_nothing(void)
{
    cl_kernel kernel = own_kernel("shape");
    cl_mem result = shape_result(kernel);
    cl_event done;
    OK(clEnqueueNDRangeKernel(fx.queue, kernel, 2, NULL, XYZ(4, 0, 0), NULL, 0, NULL, &done));
    wait_for(KEEP(done));
    ASSERT_BUFFER(fx.queue, result, &(struct shape){0}, sizeof(struct shape));
}

static void sub_group_queries_work_if_and_only_if_advertised(void)
{
    size_t local = GROUP_SIZE, width = 0, count = 0;
    cl_kernel kernel = shared_kernel("advance");
    cl_int error =
        clGetKernelSubGroupInfo(kernel, fx.device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE,
                                sizeof local, &local, sizeof width, &width, NULL);
    if (DEVICE_INFO(cl_uint, CL_DEVICE_MAX_NUM_SUB_GROUPS) == 0) {
        GIVES(CL_INVALID_OPERATION, error);
        return;
    }
    OK(error);
    OK(clGetKernelSubGroupInfo(kernel, fx.device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE,
                               sizeof local, &local, sizeof count, &count, NULL));
    assert_true(count * width >= local);
}

static void printf_reaches_the_current_stdout_before_the_event_completes(void)
{
    cl_kernel kernel = own_kernel("greet");
    for (cl_uint i = 0; i < 2 * fx.device_count; i++) {
        WITH_ARGS(kernel, MEM(NULL), ARG(cl_ulong, i));
        int file = memfd_create("stdout", 0), saved = dup(STDOUT_FILENO);
        assert_true(file >= 0 && saved >= 0 && fflush(stdout) == 0);

        /* Nothing may end the test while its own output is diverted. */
        dup2(file, STDOUT_FILENO);
        cl_event done = NULL;
        cl_int error = clEnqueueTask(fx.queues[i / 2], kernel, 0, NULL, &done);
        error = error ? error : clWaitForEvents(1, &done);
        (void)fflush(stdout);
        char printed[64] = "", expected[64];
        ssize_t length = pread(file, printed, sizeof printed - 1, 0);
        dup2(saved, STDOUT_FILENO);
        close(saved);
        close(file);

        OK(error);
        KEEP(done);
        assert_true(length > 0);
        (void)snprintf(expected, sizeof expected, "value %u%%\n", i);
        assert_string_equal(printed, expected);
    }
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(kernel_answers_its_queries),
        TEST(local_memory_size_counts_local_arguments),
        TEST(arguments_answer_their_queries),
        TEST(arguments_of_every_kind_arrive),
        TEST(local_argument_is_shared_by_a_work_group),
        TEST(scalar_equal_to_a_live_handle_stays_a_scalar),
        TEST(launch_keeps_the_arguments_it_was_enqueued_with),
        TEST(clone_copies_arguments_and_then_goes_its_own_way),
        TEST(launch_has_the_shape_it_was_given),
        TEST(empty_launch_completes_and_does_nothing),
        TEST(sub_group_queries_work_if_and_only_if_advertised),
        TEST(printf_reaches_the_current_stdout_before_the_event_completes),
    };
    return RUN_TESTS(tests, argc, argv);
}
