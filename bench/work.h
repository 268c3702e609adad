/* The kernels and data of the remoting rows, with their checks. The measuring program and the MPI
 * floor share them, so that both ask the same of the device. Failures end the process. One thread.
 */
#ifndef CLSPAN_BENCH_WORK_H
#define CLSPAN_BENCH_WORK_H

#include <stdint.h>

#include "bench/device.h"

#define CELL_COUNT 64

/* What a small launch works on: a word for each work-item. */
struct cells {
    cl_uint at[CELL_COUNT];
};

struct work {
    struct device device;
    cl_kernel stir, generate, compare;
    cl_mem cells;
    cl_mem bulk; /* BULK_BYTES */
    cl_mem verdict;
};

/* False if there is no device such as DEVICE_VARIABLE asks for. */
bool work_init(struct work *work);
void work_fini(struct work *work);

/* Sets two arguments and enqueues 64 work-items. A launch that is lost, repeated or out of order
 * leaves other cells. */
void work_launch(struct work *work, cl_uint value);
/* What work_launch does, on the host. */
void cells_stir(struct cells *cells, cl_uint value);
void work_clear_cells(struct work *work);
/* Whether the cleared cells have since seen just the launches with values 0 to `count` - 1. */
bool work_check_launches(struct work *work, cl_uint count);

/* Random data is a function of a seed, which either side can make and check by itself. So a
 * transfer is checked where it ends, and a copy kept where it began can pass for nothing. */
void random_fill(void *data, size_t size, uint64_t seed);
bool random_matches(const void *data, size_t size, uint64_t seed);
/* From malloc, filled with seed 0 so that every page is there. */
void *random_allocate(size_t size);
void work_fill_bulk(struct work *work, uint64_t seed);
/* Checks the first `size` bytes. */
bool work_bulk_matches(struct work *work, size_t size, uint64_t seed);

#endif
