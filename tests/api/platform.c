/* The platform, its devices and sub-devices, and contexts. */
#include <CL/cl_ext.h>
#include <unistd.h>

#include "tests/api/work.h"

static void platform_answers_its_queries(void)
{
    assert_string_equal(INFO_TEXT(clGetPlatformInfo, fx.platform, CL_PLATFORM_PROFILE),
                        "FULL_PROFILE");
    assert_memory_equal(INFO_TEXT(clGetPlatformInfo, fx.platform, CL_PLATFORM_VERSION),
                        "OpenCL 3.0 ", 11);
    assert_int_equal(CL_VERSION_MAJOR(INFO(cl_version, clGetPlatformInfo, fx.platform,
                                           CL_PLATFORM_NUMERIC_VERSION)),
                     3);
    assert_non_null(
        strstr(INFO_TEXT(clGetPlatformInfo, fx.platform, CL_PLATFORM_EXTENSIONS), "cl_khr_icd"));
    assert_null(clGetExtensionFunctionAddressForPlatform(fx.platform, "clNoSuchFunction"));
}

static void every_core_device_query_has_an_answer(void)
{
    for (cl_uint i = 0; i < fx.device_count; i++) {
        assert_ptr_equal(INFO(cl_platform_id, clGetDeviceInfo, fx.devices[i], CL_DEVICE_PLATFORM),
                         fx.platform);
        for (cl_uint name = CL_DEVICE_TYPE; name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED;
             name++) {
            bool unassigned = name == 0x105F || (name >= 0x106A && name <= 0x106E);
            if (unassigned || name == CL_DEVICE_HALF_FP_CONFIG)
                continue;
            in_case("device %u, query %#x", i, name);
            size_t size;
            GIVES(CL_SUCCESS, clGetDeviceInfo(fx.devices[i], name, 0, NULL, &size));
        }
    }
}

static void both_lists_of_extensions_agree(void)
{
    size_t size, words = 0;
    const cl_name_version *listed =
        INFO_ARRAY(&size, clGetDeviceInfo, fx.device, CL_DEVICE_EXTENSIONS_WITH_VERSION);
    for (size_t i = 0; i < size / sizeof *listed; i++)
        if (!has_extension(fx.device, listed[i].name))
            fail_msg("%s is only in the list with versions", listed[i].name);
    char *names = (char *)INFO_TEXT(clGetDeviceInfo, fx.device, CL_DEVICE_EXTENSIONS);
    for (const char *word; (word = strsep(&names, " "));)
        words += *word != '\0';
    assert_int_equal(words, size / sizeof *listed);
}

static void advertised_vendor_queries_are_answered(void)
{
    static const struct {
        const char *extension;
        cl_device_info name;
        size_t size;
    } queries[] = {
        {"cl_khr_fp64", CL_DEVICE_DOUBLE_FP_CONFIG, sizeof(cl_device_fp_config)},
        {"cl_khr_fp16", CL_DEVICE_HALF_FP_CONFIG, sizeof(cl_device_fp_config)},
        {"cl_khr_device_uuid", CL_DEVICE_UUID_KHR, CL_UUID_SIZE_KHR},
        {"cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR, sizeof(cl_device_pci_bus_info_khr)},
        {"cl_nv_device_attribute_query", CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, WORD},
        {"cl_nv_device_attribute_query", CL_DEVICE_WARP_SIZE_NV, WORD},
        {"cl_amd_device_attribute_query", CL_DEVICE_WAVEFRONT_WIDTH_AMD, WORD},
    };
    size_t asked = 0, size;
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        if (!has_extension(fx.device, queries[i].extension))
            continue;
        in_case("%s", queries[i].extension);
        const void *answer = INFO_ARRAY(&size, clGetDeviceInfo, fx.device, queries[i].name);
        assert_int_equal(size, queries[i].size);
        assert_memory_not_equal(answer, host_zeros(size), size);
        asked++;
    }
    need(asked > 0, "an extension with queries");
}

static void devices_are_found_by_type(void)
{
    cl_device_id found[MAX_DEVICES];
    cl_uint count = 0;
    OK(clGetDeviceIDs(fx.platform, CL_DEVICE_TYPE_DEFAULT, MAX_DEVICES, found, &count));
    assert_int_equal(count, 1);
    cl_device_type type = DEVICE_INFO(cl_device_type, CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT;
    OK(clGetDeviceIDs(fx.platform, type, 1, found, NULL));
    assert_ptr_equal(found[0], fx.device);
    GIVES(CL_DEVICE_NOT_FOUND, clGetDeviceIDs(fx.platform, CL_DEVICE_TYPE_CUSTOM, 1, found, NULL));
    GIVES(CL_INVALID_VALUE, clGetDeviceIDs(fx.platform, type, 0, found, NULL));
    GIVES(CL_INVALID_VALUE, clGetDeviceIDs(fx.platform, type, 1, NULL, NULL));
    if (!departs(POCL, NATIVELY, "finds no fault with a device type of 0"))
        GIVES(CL_INVALID_DEVICE_TYPE, clGetDeviceIDs(fx.platform, 0, 1, found, NULL));
}

static void devices_are_where_the_settings_put_them(void)
{
    need_clspan();
    cl_uint nodes = 0, workers = number_from_environment("CLSPAN_WORKERS", 0);
    for (cl_uint i = 0; i < fx.device_count; i++) {
        cl_device_id device = fx.devices[i];
        cl_uint node = node_of(device);
        nodes |= 1U << node;
        assert_int_equal(counters_of(device).process_id == (cl_ulong)getpid(), node == 0);
        assert_true(strlen(INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_NODE_NAME_CLSPAN)) > 0);
        assert_non_null(strstr(INFO_TEXT(clGetDeviceInfo, device, CL_DRIVER_VERSION), "clspan"));
        assert_true(has_extension(device, "cl_clspan_node"));
    }
    assert_int_equal(nodes >> 1, (1U << workers) - 1);
    assert_int_equal(nodes & 1, number_from_environment("CLSPAN_LOCAL", workers == 0));
}

static void remote_devices_hide_what_cannot_cross_a_link(void)
{
    cl_command_queue workers[MAX_DEVICES];
    need_workers(1, workers);
    cl_device_id device = device_of(workers[0]);
    assert_false(INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_HOST_UNIFIED_MEMORY));
    assert_int_equal(INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_EXECUTION_CAPABILITIES),
                     CL_EXEC_KERNEL);
    assert_false(INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES) &
                 ~CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    assert_false(has_extension(device, "cl_khr_gl_sharing"));
}

static void CL_CALLBACK increment(void *arguments)
{
    ++**(cl_uint **)arguments;
}

static void native_kernels_work_if_and_only_if_advertised(void)
{
    cl_mem buffer = buffer_from(&(cl_uint){41}, WORD), slot = buffer;
    cl_int error = clEnqueueNativeKernel(fx.queue, increment, &slot, sizeof slot, 1, &buffer,
                                         &(const void *){&slot}, 0, NULL, NULL);
    bool advertised =
        DEVICE_INFO(cl_bitfield, CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL;
    GIVES(advertised ? CL_SUCCESS : CL_INVALID_OPERATION, error);
    ASSERT_BUFFER(fx.queue, buffer, &(cl_uint){41 + advertised}, WORD);
}

static void features_that_are_not_advertised_are_refused(void)
{
    if (!DEVICE_INFO(cl_bool, CL_DEVICE_PIPE_SUPPORT))
        REFUSES(CL_INVALID_OPERATION, clCreatePipe, fx.context, 0, 4, 4, NULL);
    if (!DEVICE_INFO(cl_uint, CL_DEVICE_MAX_ON_DEVICE_QUEUES))
        GIVES(CL_INVALID_OPERATION,
              clSetDefaultDeviceCommandQueue(fx.context, fx.device, fx.queue));
    if (!*INFO_TEXT(clGetDeviceInfo, fx.device, CL_DEVICE_IL_VERSION) &&
        !departs(POCL, NATIVELY, "calls SPIR-V an invalid value where it has no support"))
        REFUSES(CL_INVALID_OPERATION, clCreateProgramWithIL, fx.context,
                ((cl_uint[]){0x07230203, 0x10000, 0, 1, 0}), 5 * WORD);
    REFUSES(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels, fx.context, 1, &fx.device,
            "no_such_kernel");
}

static void context_answers_its_queries(void)
{
    cl_context_properties given[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)fx.platform, 0};
    cl_context context = NEW(clCreateContextFromType, given, CL_DEVICE_TYPE_ALL, NULL, NULL);
    size_t size;
    void *reported = INFO_ARRAY(&size, clGetContextInfo, context, CL_CONTEXT_PROPERTIES);
    assert_int_equal(size, sizeof given);
    assert_memory_equal(reported, given, size);
    reported = INFO_ARRAY(&size, clGetContextInfo, context, CL_CONTEXT_DEVICES);
    assert_int_equal(size, fx.device_count * sizeof(cl_device_id));
    assert_memory_equal(reported, fx.devices, size);
    assert_int_equal(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES),
                     fx.device_count);
    OK(clRetainContext(context));
    assert_int_equal(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT), 2);
    OK(clReleaseContext(context));

    context = NEW(clCreateContext, NULL, 2, ((cl_device_id[]){fx.device, fx.device}), NULL, NULL);
    assert_int_equal(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES), 1);
}

static atomic_int destructions;

static void CL_CALLBACK note_turn(cl_context context, void *turn)
{
    (void)context;
    *(int *)turn = atomic_load(&destructions) + 1;
    atomic_fetch_add(&destructions, 1);
}

static void context_lasts_until_its_last_object_goes(void)
{
    static int turns[2];
    cl_context context = CREATE(clCreateContext, NULL, 1, &fx.device, NULL, NULL);
    OK(clSetContextDestructorCallback(context, note_turn, &turns[0]));
    OK(clSetContextDestructorCallback(context, note_turn, &turns[1]));
    cl_command_queue queue = NEW(clCreateCommandQueue, context, fx.device, 0);
    cl_mem buffer = NEW(clCreateBuffer, context, 0, WORD, NULL);
    OK(clReleaseContext(context));
    OK(clEnqueueFillBuffer(queue, buffer, "fill", WORD, 0, WORD, 0, NULL, NULL));
    assert_string_equal(read_buffer(queue, buffer, WORD), "fill");
    assert_int_equal(atomic_load(&destructions), 0);
    release_kept();
    await_count(&destructions, 2);
    assert_int_equal(turns[1], 1);
}

static void check_partition(const cl_device_partition_property *how, size_t size)
{
    cl_uint count = 0;
    OK(clCreateSubDevices(fx.device, how, 0, NULL, &count));
    cl_device_id *parts = host_zeros(count * sizeof(cl_device_id));
    OK(clCreateSubDevices(fx.device, how, count, parts, NULL));
    assert_true(count >= 2);
    for (cl_uint i = 0; i < count; i++)
        KEEP(parts[i]);
    assert_ptr_equal(INFO(cl_device_id, clGetDeviceInfo, parts[1], CL_DEVICE_PARENT_DEVICE),
                     fx.device);
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, parts[1], CL_DEVICE_MAX_COMPUTE_UNITS), 1);
    OK(clRetainDevice(parts[1]));
    assert_int_equal(INFO(cl_uint, clGetDeviceInfo, parts[1], CL_DEVICE_REFERENCE_COUNT), 2);
    OK(clReleaseDevice(parts[1]));
    size_t reported_size;
    void *reported =
        INFO_ARRAY(&reported_size, clGetDeviceInfo, parts[1], CL_DEVICE_PARTITION_TYPE);
    assert_in_range(reported_size, size - sizeof *how, size); /* the last 0 is optional */
    assert_memory_equal(reported, how, reported_size);

    cl_context context = NEW(clCreateContext, NULL, 2, parts, NULL, NULL);
    cl_program program = NEW(clCreateProgramWithSource, context, 1,
                             &(const char *){STORE_SOURCE("value ^ 1")}, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    for (cl_uint i = 0; i < 2; i++) {
        cl_command_queue queue = NEW(clCreateCommandQueue, context, parts[i], 0);
        assert_int_equal(stored_by(queue, kernel_of(program, "store"), i), i ^ 1);
    }
}

static void sub_devices_run_kernels(void)
{
    need(DEVICE_INFO(cl_uint, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) >= 2, "sub-devices");
    const cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    const cl_device_partition_property by_counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 0, 0};
    check_partition(equally, sizeof equally);
    check_partition(by_counts, sizeof by_counts);
    cl_device_id part;
    GIVES(CL_INVALID_VALUE, clCreateSubDevices(fx.device, equally, 1, &part, NULL));
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(platform_answers_its_queries),
        TEST(every_core_device_query_has_an_answer),
        TEST(both_lists_of_extensions_agree),
        TEST(advertised_vendor_queries_are_answered),
        TEST(devices_are_found_by_type),
        TEST(devices_are_where_the_settings_put_them),
        TEST(remote_devices_hide_what_cannot_cross_a_link),
        TEST(native_kernels_work_if_and_only_if_advertised),
        TEST(features_that_are_not_advertised_are_refused),
        TEST(context_answers_its_queries),
        TEST(context_lasts_until_its_last_object_goes),
        TEST(sub_devices_run_kernels),
    };
    return RUN_TESTS(tests, argc, argv);
}
