/* Samplers. */
#include "tests/api/picture.h"

#define SAMPLER_INFO(type, sampler, name) INFO(type, clGetSamplerInfo, sampler, name)

static void sampler_answers_its_queries(void)
{
    need_images();
    const cl_sampler_properties given[] = {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT, 0};
    cl_sampler sampler = NEW(clCreateSamplerWithProperties, fx.context, given);
    assert_ptr_equal(SAMPLER_INFO(cl_context, sampler, CL_SAMPLER_CONTEXT), fx.context);
    assert_int_equal(SAMPLER_INFO(cl_uint, sampler, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_REPEAT);
    assert_int_equal(SAMPLER_INFO(cl_uint, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_NEAREST);
    assert_true(SAMPLER_INFO(cl_bool, sampler, CL_SAMPLER_NORMALIZED_COORDS));
    OK(clRetainSampler(sampler));
    assert_int_equal(SAMPLER_INFO(cl_uint, sampler, CL_SAMPLER_REFERENCE_COUNT), 2);
    OK(clReleaseSampler(sampler));
    size_t size;
    void *reported = INFO_ARRAY(&size, clGetSamplerInfo, sampler, CL_SAMPLER_PROPERTIES);
    assert_int_equal(size, sizeof given);
    assert_memory_equal(reported, given, size);
}

static void samplers_address_and_filter_even_when_released_early(void)
{
    static const struct {
        cl_bool normalized;
        cl_addressing_mode addressing;
        cl_filter_mode filter;
        cl_float x, expected;
    } cases[] = {
        {CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, 2.5F, 30},
        {CL_FALSE, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 5.5F, 0},
        {CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 5.5F, 40},
        {CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, 1.0F, 15},
        {CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.375F, 20},
        {CL_TRUE, CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.375F, 30},
    };
    need_images();
    cl_program program = built_program(
        "kernel void sample(global float *to, read_only image2d_t image, sampler_t s, float x) {\n"
        "    if (get_global_id(0) == 0) *to = read_imagef(image, s, (float2)(x, 0.5f)).x;\n"
        "}\n",
        NULL);
    cl_float texels[4][4] = {{10}, {20}, {30}, {40}};
    cl_mem image = NEW(clCreateImage2D, fx.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                       &((cl_image_format){CL_RGBA, CL_FLOAT}), 4, 1, 0, texels);
    cl_mem result = empty_buffer(sizeof(cl_float));
    cl_kernel kernel = kernel_of(program, "sample");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cl_command_queue queue = fx.queues[i % fx.device_count];
        cl_sampler sampler = NEW(clCreateSampler, fx.context, cases[i].normalized,
                                 cases[i].addressing, cases[i].filter);
        WITH_ARGS(kernel, MEM(result), MEM(image), ARG(cl_sampler, sampler),
                  ARG(cl_float, cases[i].x));
        cl_event gate = new_gate();
        launch_after(queue, kernel, 1, gate);
        release_now(sampler);
        open_gate(gate);
        const cl_float *sampled = read_buffer(queue, result, sizeof(cl_float));
        assert_float_equal(*sampled, cases[i].expected, 0.1F);
    }
}

int main(int argc, char **argv)
{
    static const struct CMUnitTest tests[] = {
        TEST(sampler_answers_its_queries),
        TEST(samplers_address_and_filter_even_when_released_early),
    };
    return RUN_TESTS(tests, argc, argv);
}
