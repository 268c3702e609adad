#include "bench/work.h"

#include <stdlib.h>
#include <string.h>
#include <sys/types.h> /* uint */

#include "bench/rows.h"

typedef cl_ulong word;

/* Compiles its argument as C, and keeps its text for the device. */
#define ON_BOTH_SIDES(...) __VA_ARGS__ static const char common_source[] = #__VA_ARGS__;

/* clang-format off */
ON_BOTH_SIDES(
    uint stirred(uint cell, uint index, uint value)
    {
        return cell * 1664525U + value + index + 1;
    }

    /* SplitMix64, with a stretch of 2^32 words for each seed. */
    word random_word(word seed, word index)
    {
        word bits = ((seed << 32) + index) * 0x9E3779B97F4A7C15UL;

        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9UL;
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EBUL;
        return bits ^ bits >> 31;
    }
)
/* clang-format on */

static const char kernel_source[] =
    "kernel void stir(global uint *cells, uint value) {\n"
    "    uint i = get_global_id(0);\n"
    "    cells[i] = stirred(cells[i], i, value);\n"
    "}\n"
    "kernel void generate(global word *data, word seed) {\n"
    "    data[get_global_id(0)] = random_word(seed, get_global_id(0));\n"
    "}\n"
    "kernel void compare(global const word *data, word seed, global uint *verdict) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i == 0)\n"
    "        verdict[0] = 1;\n"
    "    if (data[i] != random_word(seed, i))\n"
    "        verdict[1] = 1;\n"
    "}\n";

/* What `compare` reports. Without `ran`, a kernel that never ran would find no fault. */
struct verdict {
    cl_uint ran, wrong;
};

bool work_init(struct work *work)
{
    struct device *device = &work->device;
    const char *sources[] = {"typedef ulong word;\n", common_source, kernel_source};

    if (!device_open(device, getenv(DEVICE_VARIABLE)))
        return false;
    cl_program program = device_build(device, COUNT_OF(sources), sources);
    work->stir = device_kernel(program, "stir");
    work->generate = device_kernel(program, "generate");
    work->compare = device_kernel(program, "compare");
    MUST(clReleaseProgram(program));
    work->cells = device_buffer(device, CL_MEM_READ_WRITE, sizeof(struct cells), NULL);
    work->bulk = device_buffer(device, CL_MEM_READ_WRITE, BULK_BYTES, NULL);
    work->verdict = device_buffer(device, CL_MEM_READ_WRITE, sizeof(struct verdict), NULL);
    /* Drivers allocate at first use. */
    work_fill_bulk(work, 0);
    return true;
}

void work_fini(struct work *work)
{
    MUST(clReleaseKernel(work->stir));
    MUST(clReleaseKernel(work->generate));
    MUST(clReleaseKernel(work->compare));
    MUST(clReleaseMemObject(work->cells));
    MUST(clReleaseMemObject(work->bulk));
    MUST(clReleaseMemObject(work->verdict));
    device_close(&work->device);
}

/* Every kernel takes a buffer and then a scalar. */
static void launch(struct work *work, cl_kernel kernel, size_t items, cl_mem buffer,
                   const void *scalar, size_t scalar_size)
{
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    MUST(clSetKernelArg(kernel, 1, scalar_size, scalar));
    MUST(clEnqueueNDRangeKernel(work->device.queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL));
}

void work_launch(struct work *work, cl_uint value)
{
    launch(work, work->stir, CELL_COUNT, work->cells, &value, sizeof(value));
}

void cells_stir(struct cells *cells, cl_uint value)
{
    for (uint i = 0; i < CELL_COUNT; i++)
        cells->at[i] = stirred(cells->at[i], i, value);
}

bool work_check_launches(struct work *work, cl_uint count)
{
    struct cells expected = {0}, found;

    for (cl_uint value = 0; value < count; value++)
        cells_stir(&expected, value);
    device_read(&work->device, work->cells, &found, sizeof(found));
    return !memcmp(&found, &expected, sizeof(found));
}

void work_clear_cells(struct work *work)
{
    device_write(&work->device, work->cells, &(struct cells){0}, sizeof(struct cells));
    MUST(clFinish(work->device.queue));
}

void *random_allocate(size_t size)
{
    void *data = malloc(size);

    if (!data)
        device_fail(CL_OUT_OF_HOST_MEMORY, "malloc");
    random_fill(data, size, 0);
    return data;
}

void random_fill(void *data, size_t size, uint64_t seed)
{
    word *words = data;

    for (size_t i = 0; i < size / sizeof(word); i++)
        words[i] = random_word(seed, i);
}

bool random_matches(const void *data, size_t size, uint64_t seed)
{
    const word *words = data;

    for (size_t i = 0; i < size / sizeof(word); i++)
        if (words[i] != random_word(seed, i))
            return false;
    return true;
}

void work_fill_bulk(struct work *work, uint64_t seed)
{
    launch(work, work->generate, BULK_BYTES / sizeof(word), work->bulk, &seed, sizeof(seed));
    MUST(clFinish(work->device.queue));
}

bool work_bulk_matches(struct work *work, size_t size, uint64_t seed)
{
    struct verdict verdict = {0};

    device_write(&work->device, work->verdict, &verdict, sizeof(verdict));
    MUST(clSetKernelArg(work->compare, 2, sizeof(cl_mem), &work->verdict));
    launch(work, work->compare, size / sizeof(word), work->bulk, &seed, sizeof(seed));
    device_read(&work->device, work->verdict, &verdict, sizeof(verdict));
    return verdict.ran && !verdict.wrong;
}
