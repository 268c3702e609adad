/* Blurs a picture with images and a sampler. Every device reads the one source image and writes a
 * band of the result.
 *
 *     blur [WIDTH [HEIGHT]] */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

/* A linear sample at a pixel's corner averages four pixels, so the four corners make a 3x3
 * binomial filter. The sampler also repeats the picture's edge. */
static const char source[] =
    "kernel void blur(read_only image2d_t picture, sampler_t sampler, write_only image2d_t band,\n"
    "                 int top)\n"
    "{\n"
    "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    float4 sum = 0;\n"
    "    for (int corner = 0; corner < 4; corner++)\n"
    "        sum += read_imagef(picture, sampler,\n"
    "                           (float2)(at.x + corner % 2, at.y + top + corner / 2));\n"
    "    write_imagef(band, at, sum / 4);\n"
    "}\n";

struct picture {
    long width, height;
    cl_uchar4 *pixels;
};

/* With `pixels`, an input; without, an output. */
static cl_mem create_image(const struct setup *setup, size_t width, size_t height, void *pixels)
{
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, .image_width = width, .image_height = height};
    cl_mem_flags flags = pixels ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_WRITE_ONLY;
    cl_int error;
    cl_mem image = clCreateImage(setup->context, flags, &format, &shape, pixels, &error);

    check(error, "clCreateImage");
    return image;
}

static void blur(const struct setup *setup, const struct picture *picture, cl_uchar4 *result)
{
    cl_mem input = create_image(setup, picture->width, picture->height, picture->pixels);
    cl_kernel kernel = setup_kernel(setup, "blur");
    long bands = setup->count < picture->height ? setup->count : picture->height;
    cl_int error;
    cl_sampler sampler = clCreateSampler(setup->context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE,
                                         CL_FILTER_LINEAR, &error);

    check(error, "clCreateSampler");
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &input));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_sampler), &sampler));
    for (cl_uint i = 0; i < bands; i++) {
        cl_int top = picture->height * i / bands, end = picture->height * (i + 1) / bands;
        size_t origin[3] = {0}, region[3] = {picture->width, end - top, 1};
        cl_mem band = create_image(setup, region[0], region[1], NULL);
        cl_command_queue queue = setup->queues[i];

        CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), &band));
        CHECK(clSetKernelArg(kernel, 3, sizeof(top), &top));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, region, NULL, 0, NULL, NULL));
        CHECK(clEnqueueReadImage(queue, band, CL_FALSE, origin, region, 0, 0,
                                 result + top * picture->width, 0, NULL, NULL));
        CHECK(clFlush(queue));
        CHECK(clReleaseMemObject(band));
        setup_print_device(setup, i);
        printf("rows %d to %d\n", top, end - 1);
    }
    for (cl_uint i = 0; i < bands; i++)
        CHECK(clFinish(setup->queues[i]));
    CHECK(clReleaseSampler(sampler));
    CHECK(clReleaseKernel(kernel));
    CHECK(clReleaseMemObject(input));
}

static long clamp(long index, long size)
{
    return index < 0 ? 0 : index < size ? index : size - 1;
}

static double blur_on_host(const struct picture *picture, long x, long y, int channel)
{
    int sum = 0;

    for (int dy = -1; dy <= 1; dy++) {
        const cl_uchar4 *row = picture->pixels + clamp(y + dy, picture->height) * picture->width;

        for (int dx = -1; dx <= 1; dx++)
            sum += (2 - abs(dx)) * (2 - abs(dy)) * row[clamp(x + dx, picture->width)].s[channel];
    }
    return sum / 16.0;
}

int main(int argc, char **argv)
{
    long width = size_argument(argc, argv, 1, 1022, 16384);
    long height = size_argument(argc, argv, 2, 767, 16384);
    struct picture picture = {width, height, allocate(width * height, sizeof(cl_uchar4))};
    cl_uchar4 *result = allocate(width * height, sizeof(cl_uchar4));
    struct setup setup;
    size_t wrong = 0;

    for (long y = 0; y < height; y++)
        for (long x = 0; x < width; x++)
            picture.pixels[y * width + x] = (cl_uchar4){{x ^ y, x * y, 37 * x + 101 * y, x + 1}};
    setup_init(&setup, source);
    blur(&setup, &picture, result);
    setup_fini(&setup);

    for (long i = 0; i < width * height; i++)
        for (int c = 0; c < 4; c++)
            wrong += fabs(result[i].s[c] - blur_on_host(&picture, i % width, i / width, c)) > 1;
    free(result);
    free(picture.pixels);
    return report(wrong, 4 * width * height);
}
