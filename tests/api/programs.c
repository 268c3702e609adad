/* Programs from source: building, headers, compiling and linking. */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "tests/api/work.h"

#define PROGRAM_INFO(type, program, name) INFO(type, clGetProgramInfo, program, name)
#define BUILD_INFO(type, program, name) INFO(type, clGetProgramBuildInfo, program, fx.device, name)
#define BUILD_TEXT(program, name) INFO_TEXT(clGetProgramBuildInfo, program, fx.device, name)

static const char scaled[] = STORE_SOURCE("value * FACTOR");

static void program_answers_its_queries(void)
{
    cl_program program = program_from(scaled);
    assert_int_equal(BUILD_INFO(cl_build_status, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    assert_int_equal(BUILD_INFO(cl_uint, program, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_NONE);
    OK(clRetainProgram(program));
    assert_int_equal(PROGRAM_INFO(cl_uint, program, CL_PROGRAM_REFERENCE_COUNT), 2);
    OK(clReleaseProgram(program));

    OK(clBuildProgram(program, 0, NULL, "-DFACTOR=3", NULL, NULL));
    assert_int_equal(BUILD_INFO(cl_build_status, program, CL_PROGRAM_BUILD_STATUS),
                     CL_BUILD_SUCCESS);
    assert_int_equal(BUILD_INFO(cl_uint, program, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    assert_string_equal(BUILD_TEXT(program, CL_PROGRAM_BUILD_OPTIONS), "-DFACTOR=3");
    assert_string_equal(INFO_TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE), scaled);
    assert_string_equal(INFO_TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "store");
    assert_int_equal(PROGRAM_INFO(size_t, program, CL_PROGRAM_NUM_KERNELS), 1);
    assert_ptr_equal(PROGRAM_INFO(cl_context, program, CL_PROGRAM_CONTEXT), fx.context);
    assert_int_equal(PROGRAM_INFO(cl_uint, program, CL_PROGRAM_NUM_DEVICES), fx.device_count);
    size_t size;
    void *devices = INFO_ARRAY(&size, clGetProgramInfo, program, CL_PROGRAM_DEVICES);
    assert_int_equal(size, fx.device_count * sizeof(cl_device_id));
    assert_memory_equal(devices, fx.devices, size);
}

static void source_may_come_in_counted_and_terminated_pieces(void)
{
    const char *pieces[] = {"#define FACTOR 3\nnot source", scaled};
    size_t lengths[] = {strlen("#define FACTOR 3\n"), 0};
    cl_program program = NEW(clCreateProgramWithSource, fx.context, 2, pieces, lengths);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_stores(program, 5, 15);
}

static void rebuild_takes_new_options_once_kernels_are_gone(void)
{
    cl_program program = built_program(scaled, "-DFACTOR=3");
    assert_stores(program, 5, 15);
    cl_kernel kernel = kernel_of(program, "store");
    GIVES(CL_INVALID_OPERATION, clBuildProgram(program, 0, NULL, "-D FACTOR=4", NULL, NULL));
    release_now(kernel);
    finish_all();
    linger(); /* a driver drops a command's hold on its kernel after it completes */
    OK(clUnloadPlatformCompiler(fx.platform));
    OK(clBuildProgram(program, 0, NULL, "-D FACTOR=4", NULL, NULL));
    assert_stores(program, 5, 20);
}

static void failed_build_has_a_log_and_may_be_retried(void)
{
    cl_program program = program_from(scaled);
    GIVES(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_int_equal(BUILD_INFO(cl_build_status, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
    assert_non_null(strstr(BUILD_TEXT(program, CL_PROGRAM_BUILD_LOG), "FACTOR"));
    REFUSES(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "store");
    OK(clBuildProgram(program, 0, NULL, "-DFACTOR=3", NULL, NULL));
    assert_stores(program, 5, 15);
}

struct notice {
    atomic_int calls;
    cl_build_status status;
};

static void CL_CALLBACK note_build(cl_program program, void *data)
{
    struct notice *notice = data;
    notice->status = CL_BUILD_NONE;
    (void)clGetProgramBuildInfo(program, fx.device, CL_PROGRAM_BUILD_STATUS, sizeof notice->status,
                                &notice->status, NULL);
    atomic_fetch_add(&notice->calls, 1);
}

static void build_callback_sees_success_and_failure(void)
{
    static struct notice good, bad;
    OK(clBuildProgram(program_from(scaled), 0, NULL, "-DFACTOR=3", note_build, &good));
    await_count(&good.calls, 1);
    assert_int_equal(good.status, CL_BUILD_SUCCESS);
    /* The call may return before it knows. */
    (void)clBuildProgram(program_from(scaled), 0, NULL, NULL, note_build, &bad);
    await_count(&bad.calls, 1);
    assert_int_equal(bad.status, CL_BUILD_ERROR);
}

static void build_for_one_device_leaves_the_others_unbuilt(void)
{
    need(fx.device_count > 1, "two devices");
    skip_if_departs(POCL, NATIVELY, "forgets the devices that a build does not name");
    cl_program program = program_from(scaled);
    OK(clBuildProgram(program, 1, &fx.devices[fx.device_count - 1], "-DFACTOR=3", NULL, NULL));
    assert_int_equal(BUILD_INFO(cl_build_status, program, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    cl_kernel kernel = kernel_of(program, "store");
    assert_int_equal(stored_by(fx.other, kernel, 5), 15);
    GIVES(CL_INVALID_PROGRAM_EXECUTABLE, clEnqueueTask(fx.queue, kernel, 0, NULL, NULL));
}

static void devices_may_be_built_with_different_options(void)
{
    need(fx.device_count > 1, "two devices");
    skip_if_departs(POCL, NATIVELY, "forgets the devices that a build does not name");
    cl_program program = program_from(scaled);
    OK(clBuildProgram(program, 1, &fx.device, "-DFACTOR=3", NULL, NULL));
    OK(clBuildProgram(program, 1, &fx.devices[fx.device_count - 1], "-D FACTOR=4", NULL, NULL));
    cl_kernel kernel = kernel_of(program, "store");
    assert_int_equal(stored_by(fx.queue, kernel, 5), 15);
    assert_int_equal(stored_by(fx.other, kernel, 5), 20);
}

static void all_kernels_of_a_program_are_made_at_once(void)
{
    cl_program program =
        INFO(cl_program, clGetKernelInfo, shared_kernel("store"), CL_KERNEL_PROGRAM);
    cl_kernel kernels[16];
    cl_uint count = 0, stores = 0;
    OK(clCreateKernelsInProgram(program, COUNT_OF(kernels), kernels, &count));
    assert_int_equal(count, PROGRAM_INFO(size_t, program, CL_PROGRAM_NUM_KERNELS));
    for (cl_uint i = 0; i < count; i++) {
        KEEP(kernels[i]);
        if (strcmp(INFO_TEXT(clGetKernelInfo, kernels[i], CL_KERNEL_FUNCTION_NAME), "store") == 0)
            stores += stored_by(fx.queue, kernels[i], 5) == 5;
    }
    assert_int_equal(stores, 1);
    GIVES(CL_INVALID_VALUE, clCreateKernelsInProgram(program, count - 1, kernels, NULL));
}

static void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

/* The folder is entered after the platform has started, so no worker shares it. */
static void headers_are_found_from_the_programs_directory(void)
{
    static const char source[] = "#define QUOTE(name) #name\n"
                                 "#define HEADER(name) QUOTE(name.h)\n"
                                 "#include <deep/outer.h>\n"
                                 "#include HEADER(CHOSEN)\n"
                                 "#if 0\n"
                                 "#include \"absent.h\"\n"
                                 "#endif\n" STORE_SOURCE("value + OUTER + INNER + UP + COMPUTED");
    char folder[] = "/tmp/clspan-api-XXXXXX";
    int before = open(".", O_RDONLY | O_DIRECTORY);
    assert_true(before >= 0 && mkdtemp(folder) && chdir(folder) == 0);
    assert_int_equal(mkdir("inc", 0700) | mkdir("inc/deep", 0700) | mkdir("more", 0700), 0);
    write_file("inc/deep/outer.h", "#include \"inner.h\"\r\n#define OUTER 1\r\n");
    write_file("inc/deep/inner.h", "#include \"../up.h\"\n#define INNER 20");
    write_file("inc/up.h", "#define UP 300\n");
    write_file("more/picked.h", "#define COMPUTED 4000\n");

    const char *options = "-I inc -I./more -DCHOSEN=picked";
    cl_program first = program_from(source), edited = program_from(source);
    cl_int first_built = clBuildProgram(first, 0, NULL, options, NULL, NULL);
    write_file("inc/up.h", "#define UP 700\n");
    cl_int edited_built = clBuildProgram(edited, 0, NULL, options, NULL, NULL);
    assert_int_equal(fchdir(before) | close(before), 0);
    assert_int_equal(nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);

    OK(first_built);
    OK(edited_built);
    assert_stores(first, 50000, 54321);
    /* NVIDIA's own cache is keyed on the source alone. */
    if (fx.clspan || !has_extension(fx.device, "cl_nv_compiler_options"))
        assert_stores(edited, 50000, 54721);
}

static void missing_header_is_named_in_the_log(void)
{
    cl_program program = program_from("#include \"no_such_header.h\"\n");
    GIVES(CL_BUILD_PROGRAM_FAILURE, clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    assert_non_null(strstr(BUILD_TEXT(program, CL_PROGRAM_BUILD_LOG), "no_such_header.h"));
}

static cl_program compiled(const char *source)
{
    cl_program program = program_from(source), header = program_from("ulong triple(ulong x);\n");
    OK(clCompileProgram(program, 0, NULL, "-DFACTOR=3", 1, &header, &(const char *){"triple.h"},
                        NULL, NULL));
    release_now(header);
    assert_int_equal(BUILD_INFO(cl_uint, program, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    return program;
}

static const char caller[] = "#include \"triple.h\"\n" STORE_SOURCE("triple(value)");
static const char callee[] = "ulong triple(ulong x) { return x * FACTOR; }\n";

static void compiled_objects_link_into_an_executable(void)
{
    static struct notice linked;
    cl_program parts[] = {compiled(caller), compiled(callee)};
    cl_program program =
        NEW(clLinkProgram, fx.context, 0, NULL, NULL, 2, parts, note_build, &linked);
    await_count(&linked.calls, 1);
    release_now(parts[0]);
    release_now(parts[1]);
    uintptr_t handle = (uintptr_t)empty_buffer(8);
    assert_stores(program, handle, 3 * handle);
}

static void library_links_into_an_executable(void)
{
    cl_program object = compiled(callee);
    cl_program library =
        NEW(clLinkProgram, fx.context, 0, NULL, "-create-library", 1, &object, NULL, NULL);
    assert_int_equal(BUILD_INFO(cl_uint, library, CL_PROGRAM_BINARY_TYPE),
                     CL_PROGRAM_BINARY_TYPE_LIBRARY);
    cl_program parts[] = {compiled(caller), library};
    assert_stores(NEW(clLinkProgram, fx.context, 0, NULL, NULL, 2, parts, NULL, NULL), 5, 15);
}

static void kernel_without_arguments_builds_and_links(void)
{
    static const char source[] = "kernel void idle(void) {}\n" STORE_SOURCE("value + 1");
    cl_program object = compiled(source);
    cl_program programs[] = {built_program(source, NULL),
                             NEW(clLinkProgram, fx.context, 0, NULL, NULL, 1, &object, NULL, NULL)};
    uintptr_t handle = (uintptr_t)empty_buffer(8);
    for (size_t i = 0; i < COUNT_OF(programs); i++) {
        launch(fx.queue, kernel_of(programs[i], "idle"), 1);
        assert_stores(programs[i], handle, handle + 1);
    }
}

static void compile_and_link_failures_have_their_own_codes(void)
{
    GIVES(CL_COMPILE_PROGRAM_FAILURE,
          clCompileProgram(program_from(scaled), 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    cl_program lone = compiled(caller);
    if (!departs(POCL, NATIVELY, "looks for kernels in a compiled object"))
        REFUSES(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, lone, "store");
    cl_int error;
    cl_program failed = clLinkProgram(fx.context, 0, NULL, NULL, 1, &lone, NULL, NULL, &error);
    if (failed)
        KEEP(failed);
    GIVES(CL_LINK_PROGRAM_FAILURE, error);
}

static void linked_program_knows_its_arguments(void)
{
    need_images();
    need(!runs_on(NVIDIA), "a driver that describes linked kernels");
    static const char *const options[] = {NULL, "", " "};
    uintptr_t image = (uintptr_t)NEW(clCreateImage2D, fx.context, 0,
                                     &((cl_image_format){CL_RGBA, CL_FLOAT}), 4, 4, 0, NULL);
    cl_program object = compiled(scaled);
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        in_case("options %zu", i);
        cl_program program =
            NEW(clLinkProgram, fx.context, 0, NULL, options[i], 1, &object, NULL, NULL);
        assert_stores(program, image, 3 * image);
        if (fx.clspan)
            assert_string_equal(
                INFO_TEXT(clGetKernelArgInfo, kernel_of(program, "store"), 1, CL_KERNEL_ARG_NAME),
                "value");
    }
}

static void build_for_a_device_serves_its_sub_devices(void)
{
    need_clspan(); /* PoCL has one build for a device and all its parts */
    need(DEVICE_INFO(cl_uint, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 1, "sub-devices");
    static const cl_device_partition_property one[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1,
                                                       CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id devices[2] = {fx.device};
    OK(clCreateSubDevices(fx.device, one, 1, &devices[1], NULL));
    KEEP(devices[1]);
    cl_context context = NEW(clCreateContext, NULL, 2, devices, NULL, NULL);
    cl_command_queue queue = NEW(clCreateCommandQueue, context, devices[1], 0);
    cl_mem to = NEW(clCreateBuffer, context, 0, sizeof(cl_ulong), NULL);
    cl_program program = NEW(clCreateProgramWithSource, context, 1, &(const char *){scaled}, NULL);
    static const struct {
        size_t device;
        const char *options;
        cl_ulong stored;
    } builds[] = {
        {0, "-DFACTOR=3", 3}, {0, "-DFACTOR=4", 4}, {1, "-DFACTOR=3", 3}, {0, "-DFACTOR=4", 3}};
    for (size_t i = 0; i < COUNT_OF(builds); i++) {
        OK(clBuildProgram(program, 1, &devices[builds[i].device], builds[i].options, NULL, NULL));
        cl_kernel kernel = WITH_ARGS(kernel_of(program, "store"), MEM(to), ARG(cl_ulong, 1));
        launch(queue, kernel, 1);
        assert_int_equal(*(cl_ulong *)read_buffer(queue, to, sizeof(cl_ulong)), builds[i].stored);
        release_now(kernel);
    }
}

static atomic_bool cache_fails;

/* Stands in for libc's, for a driver in this process: a program's cache folder fails once.
 * A sanitizer calls it too, before it is ready for instrumented code. */
__attribute__((no_sanitize("address", "thread"))) int mkdir(const char *path, mode_t mode)
{
    if (!cache_fails || strlen(basename(path)) < 32 || !atomic_exchange(&cache_fails, false))
        return mkdirat(AT_FDCWD, path, mode);
    errno = EIO;
    return -1;
}

static void link_survives_a_passing_fault_of_the_drivers_cache(void)
{
    need_clspan();
    need(runs_on(POCL) && fx.device_count == 1 && node_of(fx.device) == 0,
         "PoCL alone, in process");
    char source[256];
    (void)snprintf(source, sizeof source, "kernel void uncached_%ld_%d(void) {}\n%s",
                   (long)time(NULL), (int)getpid(), STORE_SOURCE("value + 1"));
    cl_program object = compiled(source);
    cache_fails = true;
    cl_program program = NEW(clLinkProgram, fx.context, 0, NULL, NULL, 1, &object, NULL, NULL);
    assert_false(cache_fails);
    assert_stores(program, 4, 5);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(program_answers_its_queries),
        TEST(source_may_come_in_counted_and_terminated_pieces),
        TEST(rebuild_takes_new_options_once_kernels_are_gone),
        TEST(failed_build_has_a_log_and_may_be_retried),
        TEST(build_callback_sees_success_and_failure),
        TEST(build_for_one_device_leaves_the_others_unbuilt),
        TEST(devices_may_be_built_with_different_options),
        TEST(all_kernels_of_a_program_are_made_at_once),
        TEST(headers_are_found_from_the_programs_directory),
        TEST(missing_header_is_named_in_the_log),
        TEST(compiled_objects_link_into_an_executable),
        TEST(library_links_into_an_executable),
        TEST(kernel_without_arguments_builds_and_links),
        TEST(compile_and_link_failures_have_their_own_codes),
        TEST(linked_program_knows_its_arguments),
        TEST(build_for_a_device_serves_its_sub_devices),
        TEST(link_survives_a_passing_fault_of_the_drivers_cache),
    };
    return RUN_TESTS(tests, argc, argv);
}
