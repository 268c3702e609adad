/* The few kernels that the suites share, and buffers checked with them. For the thread that runs
 * the test; everything returned is kept.
 *
 * A layer may answer a read from a copy on the host, so a write followed by a read proves little.
 * These helpers send the data through a kernel. */
#ifndef CLSPAN_TESTS_API_WORK_H
#define CLSPAN_TESTS_API_WORK_H

#include "tests/api/fixture.h"

/* PoCL compiles a kernel anew for each work-group size, so launches keep to one. */
#define GROUP_SIZE 64
#define WORD sizeof(cl_uint)

struct argument {
    size_t size;
    const void *value;
};

#define ARG(type, ...) ((struct argument){sizeof(type), (type[]){__VA_ARGS__}})
#define MEM(memory) ARG(cl_mem, memory)
#define UINT(number) ARG(cl_uint, (cl_uint)(number))
#define WITH_ARGS(kernel, ...) set_arguments((kernel), (struct argument[]){__VA_ARGS__, {0}})

/* The source of a kernel "store" that writes `expression`, in terms of `value`. */
#define STORE_SOURCE(expression)                                                                   \
    "kernel void store(global ulong *to, ulong value) {\n"                                         \
    "    if (get_global_id(0) == 0) *to = " expression ";\n"                                       \
    "}\n"

cl_kernel set_arguments(cl_kernel kernel, const struct argument *arguments);

cl_program program_from(const char *source);
cl_program built_program(const char *source, const char *options);
/* Not kept: for a program that a suite builds once and leaves to the end of the process. */
cl_program lasting_program(const char *source, const char *options);
cl_kernel kernel_of(cl_program program, const char *name);
cl_kernel shared_kernel(const char *name); /* from the source in work.c */

/* At least `items` work-items. `after` may be NULL. */
void launch(cl_command_queue queue, cl_kernel kernel, size_t items);
cl_event launch_after(cl_command_queue queue, cl_kernel kernel, size_t items, cl_event after);

/* data[i] = 3 * data[i] + term. Such steps do not commute, so the result shows their order. */
cl_kernel advance_kernel(cl_mem data, size_t words, cl_uint term);
void advance_model(void *data, size_t words, cl_uint term);
/* Launches the step and applies it to `model`. */
void advance(cl_command_queue queue, cl_mem data, void *model, size_t words, cl_uint term);

/* to[i] = 3 * to[i] + from[i], by one of the kernels named accumulate*. */
cl_kernel accumulate_kernel(const char *name, cl_mem to, cl_mem from, size_t words);
void accumulate_model(void *to, const void *from, size_t words);

/* Spins for an even number of rounds, then adds 1 to every stride-th byte from `first`. */
cl_kernel stripe_kernel(cl_mem data, size_t size, size_t first, size_t stride, cl_uint rounds);

/* Kernels like "store" take (global ulong *to, ulong value). Returns what one stored. */
cl_ulong stored_by(cl_command_queue queue, cl_kernel kernel, cl_ulong value);

/* The program's kernel "store" must turn `value` into `expected` on every device. */
void assert_stores(cl_program program, cl_ulong value, cl_ulong expected);

cl_mem empty_buffer(size_t size);
cl_mem buffer_from(const void *data, size_t size);
/* A buffer that a kernel on `queue` has filled. */
cl_mem device_buffer(cl_command_queue queue, const void *data, size_t size);
cl_mem sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size);
size_t sub_buffer_alignment(void);

void *read_buffer(cl_command_queue queue, cl_mem buffer, size_t size);
void *read_by_kernel(cl_command_queue queue, cl_mem buffer, size_t size);

/* Both a kernel and the host must see `expected`. */
#define ASSERT_BUFFER(queue, buffer, expected, size)                                               \
    do {                                                                                           \
        ASSERT_BYTES(read_by_kernel((queue), (buffer), (size)), (expected), (size));               \
        ASSERT_BYTES(read_buffer((queue), (buffer), (size)), (expected), (size));                  \
    } while (0)

void assert_queue_works(cl_command_queue queue);
/* Passes a buffer from each device to each other, in one chain of events. */
void assert_chain_visits_every_pair(size_t words);
void assert_invalid_binary(const void *data, size_t size); /* for the first device */

/* Where a box of bytes lies in linear memory. */
struct layout {
    size_t origin[3]; /* bytes, rows, slices */
    size_t row, slice;
};

size_t layout_offset(const struct layout *layout, size_t row, size_t slice);
size_t layout_end(const struct layout *layout, const size_t region[3]);
void copy_box(void *to, const struct layout *to_layout, const void *from,
              const struct layout *from_layout, const size_t region[3]);
void fill_model(void *data, size_t size, const void *pattern, size_t pattern_size);

#define XYZ(x, y, z) ((const size_t[3]){(x), (y), (z)})
#define ORIGIN XYZ(0, 0, 0)

#endif
