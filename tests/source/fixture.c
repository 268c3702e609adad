#include "tests/source/fixture.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_EMBEDDED 8

static struct bytes root, folder;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_tree(struct bytes *path)
{
    int result = path->size ? nftw(path->data, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : 0;

    bytes_fini(path);
    return result;
}

/* A driver reads its settings once, so its cache outlives a group. */
static void remove_root(void)
{
    remove_tree(&root);
}

int fixture_open(void **state)
{
    (void)state;
    if (!root.size) {
        bytes_printf(&root, P_tmpdir "/source-test-XXXXXX");
        if (!mkdtemp(root.data) || setenv("POCL_CACHE_DIR", root.data, 1) || atexit(remove_root))
            return -1;
    }
    enter_new_folder();
    return 0;
}

int fixture_close(void **state)
{
    (void)state;
    return chdir(root.data) || remove_tree(&folder);
}

const char *enter_new_folder(void)
{
    static unsigned serial;

    assert_int_equal(fixture_close(NULL), 0);
    bytes_printf(&folder, "%s/folder%u", root.data, serial++);
    assert_int_equal(mkdir(folder.data, 0700) || chdir(folder.data), 0);
    return folder.data;
}

void write_file(const char *path, const char *text)
{
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        char *parent = strndup(path, slash - path);

        mkdir(parent, 0700); /* it may be there already */
        free(parent);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

struct bytes bytes_of(const char *text)
{
    return (struct bytes){.data = (char *)text, .size = strlen(text)};
}

struct source_bundle bundle_of(const char *source, const char *options)
{
    struct bytes text = bytes_of(source), log = {0};
    struct source_bundle bundle;

    assert_int_equal(source_bundle_init(&bundle, &text, options, NULL, 0, &log), CL_SUCCESS);
    assert_int_equal(log.size, 0);
    return bundle;
}

bool only_reads(const char *source, const char *options, const char *kernel, const char *argument)
{
    struct source_bundle bundle = bundle_of(source, options);
    struct source_facts *facts = source_facts_create(&bundle);

    assert_non_null(facts);
    bool reads = source_facts_only_reads(facts, kernel, argument, "int*", true);
    source_facts_destroy(facts);
    source_bundle_fini(&bundle);
    return reads;
}

static cl_device_id first_device(void)
{
    cl_platform_id platform;
    cl_device_id device;

    assert_int_equal(clGetPlatformIDs(1, &platform, NULL), CL_SUCCESS);
    assert_int_equal(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), CL_SUCCESS);
    return device;
}

bool driver_is_oclgrind(void)
{
    char name[256] = "";

    clGetDeviceInfo(first_device(), CL_DEVICE_NAME, sizeof(name), name, NULL);
    return strstr(name, "Oclgrind");
}

static cl_int compile(cl_context context, cl_program program, const char *options,
                      const struct source_file *embedded, size_t count)
{
    cl_program headers[MAX_EMBEDDED];
    const char *names[MAX_EMBEDDED];

    assert_in_range(count, 1, MAX_EMBEDDED);
    for (size_t i = 0; i < count; i++) {
        const char *text = embedded[i].text.data;

        headers[i] = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
        names[i] = embedded[i].path;
    }
    cl_int status = clCompileProgram(program, 0, NULL, options, count, headers, names, NULL, NULL);
    for (size_t i = 0; i < count; i++)
        clReleaseProgram(headers[i]);
    return status;
}

static void launch(cl_context context, cl_program program, int *values, size_t size)
{
    cl_command_queue queue = clCreateCommandQueue(context, first_device(), 0, NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, size, values, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);

    assert_int_equal(clSetKernelArg(kernel, 0, sizeof(buffer), &buffer), CL_SUCCESS);
    assert_int_equal(clEnqueueTask(queue, kernel, 0, NULL, NULL), CL_SUCCESS);
    assert_int_equal(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, values, 0, NULL, NULL),
                     CL_SUCCESS);
    clReleaseKernel(kernel);
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
}

bool driver_run(const char *source, const char *options, const struct source_file *embedded,
                size_t embedded_count, int *values, size_t count, struct bytes *log)
{
    static cl_context context; /* kept, as making one takes PoCL a while */
    cl_device_id device = first_device();
    size_t size = 0;

    context = context ? context : clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    cl_int status = embedded_count ? compile(context, program, options, embedded, embedded_count)
                                   : clBuildProgram(program, 0, NULL, options, NULL, NULL);
    bytes_clear(log);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, size, bytes_extend(log, size),
                          NULL);
    if (status == CL_SUCCESS && embedded_count) {
        cl_program object = program;

        program = clLinkProgram(context, 0, NULL, "", 1, &object, NULL, NULL, &status);
        clReleaseProgram(object);
    }
    if (status == CL_SUCCESS)
        launch(context, program, values, count * sizeof(*values));
    clReleaseProgram(program);
    return status == CL_SUCCESS;
}

int run_table(const char *name, const void *rows, size_t count, size_t row_size,
              CMUnitTestFunction test)
{
    struct CMUnitTest *tests = calloc(count, sizeof(*tests));

    if (!tests)
        return 1;
    for (size_t i = 0; i < count; i++) {
        const char *const *row = (const void *)((const char *)rows + i * row_size);

        tests[i] =
            (struct CMUnitTest){.name = *row, .test_func = test, .initial_state = (void *)row};
    }
    /* A group's own state would take the place of the rows. */
    int failed = fixture_open(NULL) || _cmocka_run_group_tests(name, tests, count, NULL, NULL);
    free(tests);
    return failed | fixture_close(NULL);
}
