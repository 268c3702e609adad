#include "tests/api/work.h"

static const char shared_source[] =
    "kernel void advance(global uint *data, uint count, uint term) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i < count) data[i] = 3 * data[i] + term;\n"
    "}\n"
    "kernel void copy_bytes(global uchar *to, global const uchar *from, uint count) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i < count) to[i] = from[i];\n"
    "}\n"
    "kernel void accumulate(global uint *to, global const uint *from, uint count) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i < count) to[i] = 3 * to[i] + from[i];\n"
    "}\n"
    "kernel void accumulate_plain(global uint *to, global uint *from, uint count) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i < count) to[i] = 3 * to[i] + from[i];\n"
    "}\n"
    "kernel void accumulate_constant(global uint *to, constant uint *from, uint count) {\n"
    "    size_t i = get_global_id(0);\n"
    "    if (i < count) to[i] = 3 * to[i] + from[i];\n"
    "}\n"
    "kernel void stripe(global uchar *data, uint size, uint first, uint stride, uint rounds) {\n"
    "    if (get_global_id(0) != 0) return;\n"
    "    volatile uint one = 1;\n"
    "    for (uint i = 0; i < rounds; i++) one = ~one;\n"
    "    for (uint i = first; i < size; i += stride) data[i] += one;\n"
    "}\n" STORE_SOURCE("value");

static cl_program shared_program;

cl_kernel set_arguments(cl_kernel kernel, const struct argument *arguments)
{
    for (cl_uint i = 0; arguments[i].size; i++)
        OK(clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value));
    return kernel;
}

cl_program program_from(const char *source)
{
    return NEW(clCreateProgramWithSource, fx.context, 1, &source, NULL);
}

cl_program built_program(const char *source, const char *options)
{
    cl_program program = program_from(source);
    cl_int built = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (built == CL_BUILD_PROGRAM_FAILURE)
        print_error("%s\n",
                    INFO_TEXT(clGetProgramBuildInfo, program, fx.device, CL_PROGRAM_BUILD_LOG));
    OK(built);
    return program;
}

cl_program lasting_program(const char *source, const char *options)
{
    cl_program program = built_program(source, options);
    OK(clRetainProgram(program));
    return program;
}

cl_kernel kernel_of(cl_program program, const char *name)
{
    return NEW(clCreateKernel, program, name);
}

cl_kernel shared_kernel(const char *name)
{
    if (!shared_program)
        shared_program = lasting_program(shared_source, NULL);
    return kernel_of(shared_program, name);
}

static void enqueue(cl_command_queue queue, cl_kernel kernel, size_t items, cl_event after,
                    cl_event *done)
{
    size_t local = GROUP_SIZE, global = align_up(items, GROUP_SIZE);
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, after ? 1 : 0,
                              after ? &after : NULL, done));
}

void launch(cl_command_queue queue, cl_kernel kernel, size_t items)
{
    enqueue(queue, kernel, items, NULL, NULL);
}

cl_event launch_after(cl_command_queue queue, cl_kernel kernel, size_t items, cl_event after)
{
    cl_event done = NULL;
    enqueue(queue, kernel, items, after, &done);
    OK(clFlush(queue)); /* so that other queues may wait for it */
    return KEEP(done);
}

cl_kernel advance_kernel(cl_mem data, size_t words, cl_uint term)
{
    return WITH_ARGS(shared_kernel("advance"), MEM(data), UINT(words), UINT(term));
}

void advance_model(void *data, size_t words, cl_uint term)
{
    cl_uint *values = data;
    for (size_t i = 0; i < words; i++)
        values[i] = 3 * values[i] + term;
}

void advance(cl_command_queue queue, cl_mem data, void *model, size_t words, cl_uint term)
{
    cl_kernel kernel = advance_kernel(data, words, term);
    launch(queue, kernel, words);
    release_now(kernel);
    advance_model(model, words, term);
}

cl_kernel accumulate_kernel(const char *name, cl_mem to, cl_mem from, size_t words)
{
    return WITH_ARGS(shared_kernel(name), MEM(to), MEM(from), UINT(words));
}

void accumulate_model(void *to, const void *from, size_t words)
{
    cl_uint *sums = to;
    const cl_uint *terms = from;
    for (size_t i = 0; i < words; i++)
        sums[i] = 3 * sums[i] + terms[i];
}

cl_kernel stripe_kernel(cl_mem data, size_t size, size_t first, size_t stride, cl_uint rounds)
{
    return WITH_ARGS(shared_kernel("stripe"), MEM(data), UINT(size), UINT(first), UINT(stride),
                     UINT(rounds));
}

cl_ulong stored_by(cl_command_queue queue, cl_kernel kernel, cl_ulong value)
{
    cl_context context = INFO(cl_context, clGetKernelInfo, kernel, CL_KERNEL_CONTEXT);
    cl_mem result = NEW(clCreateBuffer, context, 0, sizeof value, NULL);
    launch(queue, WITH_ARGS(kernel, MEM(result), ARG(cl_ulong, value)), 1);
    return *(cl_ulong *)read_buffer(queue, result, sizeof value);
}

void assert_stores(cl_program program, cl_ulong value, cl_ulong expected)
{
    cl_kernel kernel = kernel_of(program, "store");
    for (cl_uint i = 0; i < fx.device_count; i++)
        assert_int_equal(stored_by(fx.queues[i], kernel, value), expected);
    release_now(kernel);
}

cl_mem empty_buffer(size_t size)
{
    return NEW(clCreateBuffer, fx.context, CL_MEM_READ_WRITE, size, NULL);
}

cl_mem buffer_from(const void *data, size_t size)
{
    return NEW(clCreateBuffer, fx.context, CL_MEM_COPY_HOST_PTR, size, (void *)data);
}

static cl_mem copy_by_kernel(cl_command_queue queue, cl_mem from, size_t size)
{
    cl_mem to = empty_buffer(size);
    cl_kernel kernel = WITH_ARGS(shared_kernel("copy_bytes"), MEM(to), MEM(from), UINT(size));
    launch(queue, kernel, size);
    release_now(kernel);
    return to;
}

cl_mem device_buffer(cl_command_queue queue, const void *data, size_t size)
{
    cl_mem source = buffer_from(data, size), buffer = copy_by_kernel(queue, source, size);
    OK(clFinish(queue));
    release_now(source);
    return buffer;
}

cl_mem sub_buffer(cl_mem parent, cl_mem_flags flags, size_t origin, size_t size)
{
    cl_buffer_region region = {origin, size};
    return NEW(clCreateSubBuffer, parent, flags, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

size_t sub_buffer_alignment(void)
{
    cl_uint bits = 0;
    for (cl_uint i = 0; i < fx.device_count; i++) {
        cl_uint own = INFO(cl_uint, clGetDeviceInfo, fx.devices[i], CL_DEVICE_MEM_BASE_ADDR_ALIGN);
        bits = MAX(bits, own);
    }
    return bits / 8;
}

void *read_buffer(cl_command_queue queue, cl_mem buffer, size_t size)
{
    void *data = host_zeros(size);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
    return data;
}

void *read_by_kernel(cl_command_queue queue, cl_mem buffer, size_t size)
{
    cl_mem copy = copy_by_kernel(queue, buffer, size);
    void *data = read_buffer(queue, copy, size);
    release_now(copy);
    return data;
}

void assert_queue_works(cl_command_queue queue)
{
    enum {
        WORDS = 100
    };
    void *model = host_random(WORDS * WORD);
    cl_mem buffer = buffer_from(model, WORDS * WORD);
    advance(queue, buffer, model, WORDS, 7);
    ASSERT_BYTES(read_buffer(queue, buffer, WORDS * WORD), model, WORDS * WORD);
}

void assert_chain_visits_every_pair(size_t words)
{
    void *model = host_random(words * WORD);
    cl_mem buffer = buffer_from(model, words * WORD);
    cl_event last = NULL;
    for (cl_uint step = 0; step < 2 * fx.device_count * fx.device_count; step++) {
        cl_uint pair = step / 2, device = step % 2 ? pair / fx.device_count : pair;
        last = launch_after(fx.queues[device % fx.device_count],
                            advance_kernel(buffer, words, step), words, last);
        advance_model(model, words, step);
    }
    wait_for(last);
    ASSERT_BUFFER(fx.queue, buffer, model, words * WORD);
}

/* The specification lets either the creation or the build find the fault. */
void assert_invalid_binary(const void *data, size_t size)
{
    cl_int status = CL_SUCCESS, error = CL_SUCCESS;
    cl_program program = clCreateProgramWithBinary(fx.context, 1, &fx.device, &size,
                                                   &(const unsigned char *){data}, &status, &error);
    if (program)
        status = error = clBuildProgram(KEEP(program), 0, NULL, NULL, NULL, NULL);
    GIVES(CL_INVALID_BINARY, error);
    GIVES(CL_INVALID_BINARY, status);
}

size_t layout_offset(const struct layout *layout, size_t row, size_t slice)
{
    return layout->origin[0] + (layout->origin[1] + row) * layout->row +
           (layout->origin[2] + slice) * layout->slice;
}

size_t layout_end(const struct layout *layout, const size_t region[3])
{
    return layout_offset(layout, region[1] - 1, region[2] - 1) + region[0];
}

void copy_box(void *to, const struct layout *to_layout, const void *from,
              const struct layout *from_layout, const size_t region[3])
{
    for (size_t slice = 0; slice < region[2]; slice++)
        for (size_t row = 0; row < region[1]; row++)
            memcpy((char *)to + layout_offset(to_layout, row, slice),
                   (const char *)from + layout_offset(from_layout, row, slice), region[0]);
}

void fill_model(void *data, size_t size, const void *pattern, size_t pattern_size)
{
    for (size_t at = 0; at < size; at += pattern_size)
        memcpy((char *)data + at, pattern, pattern_size);
}
