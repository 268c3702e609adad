/* A GPU whose memory runs out, and one whose kernel faults. This suite wants the card to itself. */
#include "tests/api/work.h"

/* Any other device would use up, or write over, the memory of its own process. */
static void need_own_memory(void)
{
    need(DEVICE_INFO(cl_device_type, CL_DEVICE_TYPE) == CL_DEVICE_TYPE_GPU && runs_on(NVIDIA),
         "an NVIDIA GPU");
}

static cl_int allocate_and_touch(size_t size)
{
    cl_int error;
    cl_mem buffer = clCreateBuffer(fx.context, 0, size, NULL, &error);
    if (!buffer)
        return error;
    return clEnqueueFillBuffer(fx.queue, KEEP(buffer), "", 1, 0, size, 0, NULL, NULL)
               ?: clFinish(fx.queue);
}

static void memory_that_runs_out_is_refused_and_comes_back(void)
{
    enum {
        PARTS = 16
    };
    need_own_memory();
    size_t size = DEVICE_INFO(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE) / PARTS;
    for (int again = 0; again < 2; again++) {
        cl_int error = CL_SUCCESS;
        int count = 0;
        while (count < PARTS + 2 && !(error = allocate_and_touch(size)))
            count++;
        assert_in_range(count, PARTS / 2, PARTS);
        GIVES(CL_MEM_OBJECT_ALLOCATION_FAILURE, error);
        release_kept();
        assert_queue_works(fx.queue);
    }
}

static cl_int store_at(cl_context context, cl_ulong index)
{
    const char *source = "kernel void store(global uint *to, ulong index) { to[index] = 1; }";
    cl_uint word = 0;
    cl_int error;
    cl_command_queue queue = clCreateCommandQueue(context, fx.device, 0, &error);
    cl_mem buffer = error ? NULL : clCreateBuffer(context, 0, WORD, NULL, &error);
    cl_program program =
        error ? NULL : clCreateProgramWithSource(context, 1, &source, NULL, &error);
    error = error ?: clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = error ? NULL : clCreateKernel(program, "store", &error);
    error = error ?: clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    error = error ?: clSetKernelArg(kernel, 1, sizeof index, &index);
    error = error ?: clEnqueueTask(queue, kernel, 0, NULL, NULL);
    error = error ?: clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, WORD, &word, 0, NULL, NULL);
    assert_true(error || word == 1);
    /* With nothing left to wait for, releasing must not hang either. */
    if (kernel)
        (void)clReleaseKernel(kernel);
    if (program)
        (void)clReleaseProgram(program);
    if (buffer)
        (void)clReleaseMemObject(buffer);
    if (queue)
        (void)clReleaseCommandQueue(queue);
    return error;
}

static void kernel_that_faults_fails_the_next_blocking_call(void)
{
    need_own_memory();
    cl_context context = CREATE(clCreateContext, NULL, 1, &fx.device, NULL, NULL);
    OK(store_at(context, 0));
    cl_int error = store_at(context, (cl_ulong)1 << 40);
    print_message("the read after the fault gave %d\n", error);
    assert_true(error < 0);
    (void)clReleaseContext(context);

    /* The driver may refuse the whole process from now on, but must say so. */
    context = clCreateContext(NULL, 1, &fx.device, NULL, NULL, &error);
    assert_true(context ? error == CL_SUCCESS : error < 0);
    print_message("a new context gave %d\n", context ? store_at(KEEP(context), 0) : error);
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(memory_that_runs_out_is_refused_and_comes_back),
        TEST(kernel_that_faults_fails_the_next_blocking_call),
    };
    return RUN_TESTS(tests, argc, argv);
}
