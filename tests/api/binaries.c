/* Programs from binaries: the platform's own, a vendor's, and bad ones. */
#include <stdio.h>

#include "tests/api/child.h"
#include "tests/api/work.h"

static const char source[] = STORE_SOURCE(
    "value ^ 1") "#ifdef __IMAGE_SUPPORT__\n"
                 "kernel void kinds(global ulong *to, local ulong *word, local ulong *words, "
                 "image2d_t image,\n"
                 "                  sampler_t sampler, ulong value, global ulong *none, global "
                 "ulong *null) {\n"
                 "    size_t i = get_local_id(0);\n"
                 "    words[i] = value + i;\n"
                 "    if (i == 1) *word = read_imageui(image, sampler, (int2)(9, 0)).x;\n"
                 "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                 "    if (i == 0) *to = words[63] + *word + (none || null);\n"
                 "}\n"
                 "#endif\n";

struct binaries {
    size_t sizes[MAX_DEVICES];
    unsigned char *data[MAX_DEVICES];
};

static struct binaries binaries_of(cl_program program)
{
    struct binaries binaries = {0};
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof binaries.sizes, binaries.sizes,
                        NULL));
    cl_uint count = INFO(cl_uint, clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES);
    for (cl_uint i = 0; i < count; i++) {
        assert_true(binaries.sizes[i] > 0);
        binaries.data[i] = host_zeros(binaries.sizes[i]);
    }
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof(void *), binaries.data, NULL));
    return binaries;
}

static cl_program load(cl_uint count, struct binaries binaries)
{
    cl_int statuses[MAX_DEVICES];
    memset(statuses, 1, sizeof statuses);
    cl_program program = NEW(clCreateProgramWithBinary, fx.context, count, fx.devices,
                             binaries.sizes, (const unsigned char **)binaries.data, statuses);
    for (cl_uint i = 0; i < count; i++)
        OK(statuses[i]);
    return program;
}

static cl_program build(cl_program program)
{
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void binary_runs_and_keeps_a_scalar_that_equals_a_handle(void)
{
    cl_program original = built_program(source, NULL);
    struct binaries binaries = binaries_of(original);
    release_now(original);
    cl_program loaded = load(fx.device_count, binaries);
    memset(binaries.data[0], 0, binaries.sizes[0]); /* the call has copied it */
    uintptr_t handle = (uintptr_t)empty_buffer(8);
    assert_stores(build(loaded), handle, handle ^ 1);
    assert_stores(build(load(fx.device_count, binaries_of(loaded))), handle, handle ^ 1);
}

static void binary_of_a_compiled_object_links(void)
{
    cl_program object = program_from(source);
    OK(clCompileProgram(object, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    cl_program loaded = load(fx.device_count, binaries_of(object));
    assert_int_equal(
        INFO(cl_uint, clGetProgramBuildInfo, loaded, fx.device, CL_PROGRAM_BINARY_TYPE),
        CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    if (fx.clspan)
        GIVES(CL_INVALID_OPERATION,
              clCompileProgram(loaded, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    assert_stores(NEW(clLinkProgram, fx.context, 0, NULL, NULL, 1, &loaded, NULL, NULL), 4, 5);
}

static void null_entries_are_left_out_of_the_binaries_query(void)
{
    skip_if_departs(POCL, NATIVELY, "writes through a NULL entry");
    cl_program program = built_program(source, NULL);
    struct binaries all = binaries_of(program);
    cl_uint last = fx.device_count - 1;
    unsigned char *wanted[MAX_DEVICES] = {0};
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof wanted, wanted, NULL));
    wanted[last] = host_zeros(all.sizes[last]);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof wanted, wanted, NULL));
    ASSERT_BYTES(wanted[last], all.data[last], all.sizes[last]);
}

/* The child's role: prints the binary for the device of that name, on whatever platform. */
static int print_binary(const char *name)
{
    open_fixture_on(name);
    struct binaries binaries = binaries_of(built_program(source, NULL));
    return fwrite(binaries.data[0], binaries.sizes[0], 1, stdout) != 1;
}

static cl_program program_from_child(bool native, struct binaries *binaries)
{
    const char *name = INFO_TEXT(clGetDeviceInfo, fx.device, CL_DEVICE_NAME);
    binaries->data[0] = (void *)child_output("--print-binary", name, native, &binaries->sizes[0]);
    return build(load(1, *binaries));
}

static void binary_cached_by_an_earlier_run_keeps_its_argument_kinds(void)
{
    struct binaries cached = {0};
    uintptr_t handle = (uintptr_t)empty_buffer(8);
    cl_kernel kernel = kernel_of(program_from_child(false, &cached), "store");
    assert_int_equal(stored_by(fx.queue, kernel, handle), handle ^ 1);
}

static void vendors_own_binary_is_accepted(void)
{
    struct binaries vendors = {0};
    cl_kernel kernel = kernel_of(program_from_child(true, &vendors), "store");
    assert_int_equal(stored_by(fx.queue, kernel, 4), 5);
    if (fx.clspan) { /* else the child was not native */
        struct binaries own = binaries_of(built_program(source, NULL));
        assert_memory_not_equal(own.data[0], vendors.data[0], 8);
    }
}

static cl_mem image_ending_in(cl_uchar red)
{
    return NEW(clCreateImage2D, fx.context, CL_MEM_COPY_HOST_PTR,
               &((cl_image_format){CL_RGBA, CL_UNSIGNED_INT8}), 2, 1, 0,
               ((cl_uchar[8]){[4] = red}));
}

static void vendors_own_binary_takes_arguments_of_every_kind(void)
{
    need_images();
    struct binaries vendors = {0};
    cl_kernel kernel = kernel_of(program_from_child(true, &vendors), "kinds");
    cl_mem to = empty_buffer(sizeof(cl_ulong));
    cl_mem image = image_ending_in(100);
    cl_sampler sampler =
        NEW(clCreateSampler, fx.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    const cl_ulong values[] = {0, (cl_ulong)5 << 40, (uintptr_t)to,
                               runs_on(NVIDIA) ? 1 : (uintptr_t)image,
                               runs_on(NVIDIA) ? 2 : (uintptr_t)sampler};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        WITH_ARGS(kernel, MEM(to), {8, NULL}, {8 * GROUP_SIZE, NULL}, MEM(image),
                  ARG(cl_sampler, sampler), ARG(cl_ulong, values[i]), MEM(NULL),
                  {sizeof(cl_mem), NULL});
        launch(fx.queue, kernel, GROUP_SIZE);
        assert_int_equal(*(cl_ulong *)read_buffer(fx.queue, to, sizeof(cl_ulong)), values[i] + 163);
    }
}

static void foreign_binaries_are_invalid(void)
{
    static const char elf[64] = "\177ELF\2\1\1";
    assert_invalid_binary(host_random(4096), 4096);
    assert_invalid_binary(elf, sizeof elf);
    assert_invalid_binary(source, sizeof source);
    assert_queue_works(fx.queue);
}

static void truncated_binaries_are_invalid(void)
{
    need_clspan(); /* drivers trust their own format */
    struct binaries good = binaries_of(built_program(source, NULL));
    for (size_t size = good.sizes[0] - 1; size > 0; size = size * 2 / 3) {
        in_case("%zu of %zu bytes", size, good.sizes[0]);
        assert_invalid_binary(good.data[0], size);
    }
    assert_queue_works(fx.queue);
}

static void damaged_binaries_are_invalid(void)
{
    need_clspan();
    struct binaries good = binaries_of(built_program(source, NULL));
    size_t size = good.sizes[0];
    for (size_t i = 0; i < 128; i++) {
        size_t at = i < 64 ? i : size - 1 - random_below(i == 64 ? 1 : size);
        in_case("byte %zu of %zu", at, size);
        good.data[0][at] ^= 0x10;
        assert_invalid_binary(good.data[0], size);
        good.data[0][at] ^= 0x10;
    }
    assert_stores(build(load(fx.device_count, good)), 4, 5);
}

static void missing_binaries_are_invalid_values(void)
{
    const unsigned char *data = host_zeros(8), *none = NULL;
    size_t size = 8, zero = 0;
    REFUSES(CL_INVALID_VALUE, clCreateProgramWithBinary, fx.context, 1, &fx.device, &zero, &data,
            NULL);
    REFUSES(CL_INVALID_VALUE, clCreateProgramWithBinary, fx.context, 1, &fx.device, &size, &none,
            NULL);
    REFUSES(CL_INVALID_VALUE, clCreateProgramWithBinary, fx.context, 0, NULL, &size, &data, NULL);
}

static void spirv_kernel_keeps_a_scalar_that_equals_a_handle(void)
{
    /* kernel void store(global ulong *to, ulong value) { *to = value; } */
    /* clang-format off */
    static const cl_uint module[] = {
        0x07230203, 0x00010000, 0, 9, 0,     /* SPIR-V 1.0, ids below 9 */
        0x00020011, 4,                       /* Capability Addresses */
        0x00020011, 6,                       /* Capability Kernel */
        0x00020011, 11,                      /* Capability Int64 */
        0x0003000e, 2, 2,                    /* MemoryModel Physical64 OpenCL */
        0x0005000f, 6, 5, 0x726f7473, 0x65,  /* EntryPoint Kernel %5 "store" */
        0x00040015, 1, 64, 0,                /* %1 = TypeInt 64 */
        0x00020013, 2,                       /* %2 = TypeVoid */
        0x00040020, 3, 5, 1,                 /* %3 = TypePointer CrossWorkgroup %1 */
        0x00050021, 4, 2, 3, 1,              /* %4 = TypeFunction %2 %3 %1 */
        0x00050036, 2, 5, 0, 4,              /* %5 = Function %4 */
        0x00030037, 3, 6,                    /* %6 = FunctionParameter %3 */
        0x00030037, 1, 7,                    /* %7 = FunctionParameter %1 */
        0x000200f8, 8,                       /* Label */
        0x0003003e, 6, 7,                    /* Store %6 %7 */
        0x000100fd, 0x00010038,              /* Return, FunctionEnd */
    };
    /* clang-format on */
    for (cl_uint i = 0; i < fx.device_count; i++)
        need(strstr(INFO_TEXT(clGetDeviceInfo, fx.devices[i], CL_DEVICE_IL_VERSION), "SPIR-V"),
             "SPIR-V");
    cl_program program = NEW(clCreateProgramWithIL, fx.context, module, sizeof module);
    size_t size;
    void *reported = INFO_ARRAY(&size, clGetProgramInfo, program, CL_PROGRAM_IL);
    assert_int_equal(size, sizeof module);
    ASSERT_BYTES(reported, module, size);
    OK(clBuildProgram(program, 0, NULL, "-cl-mad-enable", NULL, NULL));
    const uintptr_t handles[] = {
        (uintptr_t)empty_buffer(8),
        DEVICE_INFO(cl_bool, CL_DEVICE_IMAGE_SUPPORT) ? (uintptr_t)image_ending_in(0) : 0};
    for (size_t i = 0; i < COUNT_OF(handles); i++)
        assert_stores(program, handles[i], handles[i]);
}

static void binary_may_end_in_a_few_nuls_or_line_ends(void)
{
    need_clspan();
    struct binaries padded = binaries_of(built_program(source, NULL));
    size_t size = padded.sizes[0];
    padded.data[0] = memcpy(host_zeros(size + 9), padded.data[0], size);
    padded.data[0][size + 1] = '\n';
    for (padded.sizes[0] = size + 1; padded.sizes[0] <= size + 8; padded.sizes[0] += 7)
        assert_stores(build(load(fx.device_count, padded)), 4, 5);
    assert_invalid_binary(padded.data[0], size + 9);
    padded.data[0][size] = 'x';
    assert_invalid_binary(padded.data[0], size + 2);
}

static void named_scalar_that_equals_a_sampler_stays_a_scalar(void)
{
    need_images();
    static const char values[] =
        "typedef ulong word;\n"
        "typedef struct { ulong x; } record;\n"
        "kernel void store(global ulong *to, word value) { *to = value; }\n"
        "kernel void field(global ulong *to, record value) { *to = value.x; }\n"
        "kernel void other(sampler_t sampler) {}\n";
    cl_sampler sampler =
        NEW(clCreateSampler, fx.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    uintptr_t handle = (uintptr_t)sampler;
    cl_program program = built_program(values, NULL);
    assert_stores(program, handle, handle);
    assert_int_equal(stored_by(fx.queue, kernel_of(program, "field"), handle), handle);
    assert_stores(build(load(fx.device_count, binaries_of(program))), handle, handle);
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "--print-binary") == 0)
        return print_binary(argv[2]);
    static const struct CMUnitTest tests[] = {
        TEST(binary_runs_and_keeps_a_scalar_that_equals_a_handle),
        TEST(binary_of_a_compiled_object_links),
        TEST(null_entries_are_left_out_of_the_binaries_query),
        TEST(binary_cached_by_an_earlier_run_keeps_its_argument_kinds),
        TEST(vendors_own_binary_is_accepted),
        TEST(vendors_own_binary_takes_arguments_of_every_kind),
        TEST(foreign_binaries_are_invalid),
        TEST(truncated_binaries_are_invalid),
        TEST(damaged_binaries_are_invalid),
        TEST(missing_binaries_are_invalid_values),
        TEST(spirv_kernel_keeps_a_scalar_that_equals_a_handle),
        TEST(binary_may_end_in_a_few_nuls_or_line_ends),
        TEST(named_scalar_that_equals_a_sampler_stays_a_scalar),
    };
    return RUN_TESTS(tests, argc, argv);
}
