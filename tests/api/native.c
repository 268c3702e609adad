/* Where the specification leaves the answer to the driver, it must be the native driver's. */
#include <CL/cl_ext.h>
#include <stdio.h>

#include "tests/api/child.h"
#include "tests/api/work.h"

static void report_identity(FILE *out)
{
    static const struct {
        const char *extension;
        cl_device_info first, last;
    } groups[] = {
        {"cl_nv_device_attribute_query", CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 0x400A},
        {"cl_khr_device_uuid", CL_DEVICE_UUID_KHR, CL_DEVICE_LUID_VALID_KHR},
        {"cl_khr_pci_bus_info", CL_DEVICE_PCI_BUS_INFO_KHR, CL_DEVICE_PCI_BUS_INFO_KHR},
        {NULL, CL_DEVICE_VENDOR_ID, CL_DEVICE_MAX_WORK_ITEM_SIZES},
    };
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        if (groups[i].extension && !has_extension(fx.device, groups[i].extension))
            continue;
        for (cl_device_info name = groups[i].first; name <= groups[i].last; name++) {
            unsigned char value[64];
            size_t size = 0;
            cl_int error = clGetDeviceInfo(fx.device, name, sizeof value, value, &size);
            (void)fprintf(out, "\n%#x: %d ", name, error);
            for (size_t at = 0; !error && at < size; at++)
                (void)fprintf(out, "%02x", value[at]);
        }
    }
}

/* The kernel "hungry" needs so many registers that a GPU cannot run its largest groups. */
static void report_large_groups(FILE *out)
{
    cl_program program =
        built_program("#define EACH _Pragma(\"unroll\") for (int i = 0; i < 160; i++)\n"
                      "kernel void modest(global uint *data, uint rounds) { data[0] = rounds; }\n"
                      "kernel void hungry(global uint *data, uint rounds) {\n"
                      "    uint own[160];\n"
                      "    EACH own[i] = data[i + get_global_id(0)];\n"
                      "    while (rounds--) EACH own[i] = own[i] * own[(i + 1) % 160] + 1;\n"
                      "    EACH data[i + get_global_id(0)] = own[i];\n"
                      "}\n",
                      NULL);
    size_t most = DEVICE_INFO(size_t, CL_DEVICE_MAX_WORK_GROUP_SIZE);
    cl_mem data = empty_buffer((2 * most + 160) * WORD);
    for (int hungry = 0; hungry < 2; hungry++) {
        cl_kernel kernel = kernel_of(program, hungry ? "hungry" : "modest");
        WITH_ARGS(kernel, MEM(data), UINT(1));
        size_t admitted =
            INFO(size_t, clGetKernelWorkGroupInfo, kernel, fx.device, CL_KERNEL_WORK_GROUP_SIZE);
        const size_t sizes[] = {admitted + 1, most, most, most + 1};
        for (size_t i = 0; i < (admitted < most ? COUNT_OF(sizes) : 1); i++) {
            cl_int error = clEnqueueNDRangeKernel(fx.queue, kernel, 1, NULL, sizes + i, sizes + i,
                                                  0, NULL, NULL);
            (void)fprintf(out, "\n%zu, with %zu admitted: %d, then %d", sizes[i], admitted, error,
                          clFinish(fx.queue));
        }
    }
}

static const struct report {
    const char *role;
    void (*write)(FILE *);
} reports[] = {{"--identity", report_identity}, {"--large-groups", report_large_groups}};

static void assert_as_native(const struct report *report)
{
    need_clspan();
    char *own;
    size_t size;
    FILE *out = open_memstream(&own, &size);
    assert_non_null(out);
    report->write(out);
    assert_int_equal(fclose(out), 0);
    const char *name = INFO_TEXT(clGetDeviceInfo, fx.device, CL_DEVICE_NAME);
    assert_string_equal(keep(KIND_HOST, own), child_output(report->role, name, true, &size));
}

static void vendor_and_bus_queries_answer_as_native(void)
{
    assert_as_native(&reports[0]);
}

static void group_past_the_kernels_limit_gets_the_native_verdict(void)
{
    assert_as_native(&reports[1]);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < COUNT_OF(reports); i++) {
        if (strcmp(argv[1], reports[i].role) == 0) {
            open_fixture_on(argv[2]);
            reports[i].write(stdout);
            return 0;
        }
    }
    static const struct CMUnitTest tests[] = {
        TEST(vendor_and_bus_queries_answer_as_native),
        TEST(group_past_the_kernels_limit_gets_the_native_verdict),
    };
    return RUN_TESTS(tests, argc, argv);
}
