/* An image together with a model of its pixels. For the thread that runs the test. */
#ifndef CLSPAN_TESTS_API_PICTURE_H
#define CLSPAN_TESTS_API_PICTURE_H

#include "tests/api/work.h"

struct picture {
    cl_mem_object_type type;
    size_t extent[3]; /* as a region: a 1D array has its layers second */
    cl_image_format format;
    size_t pixel; /* bytes */

    cl_mem image;
    cl_mem buffer; /* under a buffer image */
    size_t size;   /* of the model, which has no padding */
    char *model;
};

/* Host memory that holds a region of a picture. */
struct pixels {
    struct layout layout;
    size_t row_pitch, slice_pitch; /* as OpenCL takes them for that type of image */
    size_t size;
    char *data;
};

#define SHAPE(kind, x, y, z, ...)                                                                  \
    {                                                                                              \
        .type = CL_MEM_OBJECT_##kind, {x, y, z}, __VA_ARGS__                                       \
    }
#define RGBA8 {CL_RGBA, CL_UNSIGNED_INT8}, 4

/* Completes `shape`, whose first four fields are set, with random contents. `flags` has
 * CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR, and `given`, unless NULL, gets the padded memory
 * that the image was made from. */
struct picture picture_create(struct picture shape, cl_mem_flags flags, struct pixels *given);
cl_image_desc picture_description(const struct picture *picture);
/* Where the pixel at `origin` lies in the model. */
struct layout picture_layout(const struct picture *picture, const size_t origin[3]);
/* Random bytes, with `padding` more pixels to a row and rows to a slice than the region has. */
struct pixels picture_pixels(const struct picture *picture, const size_t region[3], size_t padding);
bool pocl_cannot_copy(const struct picture *picture);
bool nvidia_cannot_copy(const struct picture *picture); /* to or from a buffer */
/* Reads the image on the host and through a copy on the device. */
void assert_picture(cl_command_queue queue, const struct picture *picture);

#define IN_BYTES(picture, region) XYZ((region)[0] * (picture)->pixel, (region)[1], (region)[2])

/* Kernels named load_* and store_* move RGBA8 pixels between (buffer, image, width, height,
 * count); the buffer has no padding. Returns one with its arguments set. */
cl_kernel picture_kernel(const char *name, const struct picture *picture, cl_mem buffer);

#endif
