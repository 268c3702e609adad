/* clspan devices: lists what a program would see, through the calls that a program would make. */
#include <clspan/ext.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>

#include "base/log.h"
#include "base/paths.h"
#include "base/util.h"
#include "tools/command.h"

/* Loaded from beside the command, since the installed tree may have moved. */
static struct {
    __typeof__(clGetPlatformIDs) *get_platforms;
    __typeof__(clGetDeviceIDs) *get_devices;
    __typeof__(clGetDeviceInfo) *get_info;
} cl;

static bool load_library(void)
{
    char *path = paths_find(PATH_LIBRARY);
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    bool ok = library && (cl.get_platforms = dlsym(library, "clGetPlatformIDs")) &&
              (cl.get_devices = dlsym(library, "clGetDeviceIDs")) &&
              (cl.get_info = dlsym(library, "clGetDeviceInfo"));

    if (!ok)
        log_message("cannot load libclspan: %s", path ? dlerror() : strerror(errno));
    free(path);
    return ok;
}

static cl_int write_string(cl_device_id device, cl_device_info name, struct bytes *cell)
{
    size_t size;
    cl_int error = cl.get_info(device, name, 0, NULL, &size);

    if (error)
        return error;
    char *value = bytes_extend(cell, size);
    return value ? cl.get_info(device, name, size, value, NULL) : CL_OUT_OF_HOST_MEMORY;
}

/* Named as the statistics name it. */
static cl_int write_node(cl_device_id device, cl_device_info name, struct bytes *cell)
{
    struct bytes host = {0};
    cl_uint worker;
    cl_int error = cl.get_info(device, CL_DEVICE_NODE_INDEX_CLSPAN, sizeof(worker), &worker, NULL);

    if (!error)
        error = write_string(device, name, &host);
    if (!error && worker)
        bytes_printf(cell, "worker %u (%s)", worker, bytes_text(&host));
    else if (!error)
        bytes_printf(cell, "in process (%s)", bytes_text(&host));
    bytes_fini(&host);
    return error;
}

static cl_int write_type(cl_device_id device, cl_device_info name, struct bytes *cell)
{
    cl_device_type type = 0;
    cl_int error = cl.get_info(device, name, sizeof(type), &type, NULL);

    bytes_printf(cell, "%s", settings_device_type_name(type));
    return error;
}

static cl_int write_size(cl_device_id device, cl_device_info name, struct bytes *cell)
{
    cl_ulong size = 0;
    cl_int error = cl.get_info(device, name, sizeof(size), &size, NULL);

    if (size >= GIB)
        bytes_printf(cell, "%.1f GiB", (double)size / GIB);
    else
        bytes_printf(cell, "%.0f MiB", (double)size / MIB);
    return error;
}

static const struct column {
    const char *heading;
    cl_device_info name;
    cl_int (*write)(cl_device_id device, cl_device_info name, struct bytes *cell);
} columns[] = {
    {"NODE", CL_DEVICE_NODE_NAME_CLSPAN, write_node},
    {"TYPE", CL_DEVICE_TYPE, write_type},
    {"NAME", CL_DEVICE_NAME, write_string},
    {"MEMORY", CL_DEVICE_GLOBAL_MEM_SIZE, write_size},
    {"DRIVER", CL_DRIVER_VERSION, write_string},
};

struct row {
    struct bytes cells[COUNT_OF(columns)];
};

/* For no device, the headings. */
static cl_int row_init(struct row *row, cl_device_id device)
{
    cl_int error = CL_SUCCESS;

    for (size_t i = 0; !error && i < COUNT_OF(columns); i++) {
        if (device)
            error = columns[i].write(device, columns[i].name, &row->cells[i]);
        else
            bytes_printf(&row->cells[i], "%s", columns[i].heading);
        if (row->cells[i].failed)
            error = CL_OUT_OF_HOST_MEMORY;
    }
    return error;
}

static void print_rows(const struct row *rows, size_t count)
{
    int widths[COUNT_OF(columns)] = {0};

    /* The last column is left ragged. */
    for (size_t row = 0; row < count; row++)
        for (size_t i = 0; i + 1 < COUNT_OF(columns); i++)
            widths[i] = MAX(widths[i], (int)strlen(bytes_text(&rows[row].cells[i])));
    for (size_t row = 0; row < count; row++) {
        if (row)
            printf("%-5zu", row - 1);
        else
            printf("INDEX");
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            printf("  %-*s", widths[i], bytes_text(&rows[row].cells[i]));
        printf("\n");
    }
}

static cl_int print_devices(cl_platform_id platform, size_t count)
{
    /* The first of each is for the headings. */
    cl_device_id *devices = calloc(count + 1, sizeof(cl_device_id));
    struct row *rows = calloc(count + 1, sizeof(*rows));
    cl_int error = devices && rows
                       ? cl.get_devices(platform, CL_DEVICE_TYPE_ALL, count, devices + 1, NULL)
                       : CL_OUT_OF_HOST_MEMORY;

    for (size_t row = 0; !error && row <= count; row++)
        error = row_init(&rows[row], devices[row]);
    if (!error)
        print_rows(rows, count + 1);
    for (size_t row = 0; rows && row <= count; row++)
        for (size_t i = 0; i < COUNT_OF(columns); i++)
            bytes_fini(&rows[row].cells[i]);
    free(rows);
    free(devices);
    return error;
}

static int devices_main(const struct settings *settings, char **operands)
{
    cl_platform_id platform;
    cl_uint count = 0;

    (void)settings;
    (void)operands;
    if (!load_library())
        return EXIT_FAILURE;
    cl_int error = cl.get_platforms(1, &platform, NULL);
    if (!error)
        error = cl.get_devices(platform, CL_DEVICE_TYPE_ALL, 0, NULL, &count);
    /* The library has said why. */
    if (error)
        return EXIT_FAILURE;
    error = print_devices(platform, count);
    if (error)
        log_message("cannot query the devices: OpenCL error %d", error);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command devices_command = {
    .name = "devices",
    .summary = "List the devices that a program would see, in its order.",
    .main = devices_main,
};
