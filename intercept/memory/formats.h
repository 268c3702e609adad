/* Image formats, and which of a context's sites have them. All calls are under the runtime's lock.
 */
#ifndef CLSPAN_INTERCEPT_MEMORY_FORMATS_H
#define CLSPAN_INTERCEPT_MEMORY_FORMATS_H

#include "intercept/core/context.h"

/* The formats of one kind of image. It lasts as long as its context. */
struct format_list {
    struct link link;
    cl_mem_flags access;
    cl_mem_object_type type;
    struct bytes all; /* that any site has */
    struct bytes by_site[];
};

/* The bytes in a pixel, or 0 if OpenCL has no such format. */
size_t format_pixel_size(const cl_image_format *format);
bool formats_contain(const struct bytes *formats, const cl_image_format *format);

/* Asks the drivers the first time. It waits. */
cl_int formats_get(cl_context context, cl_mem_flags flags, cl_mem_object_type type,
                   const struct format_list **list);
void formats_fini(cl_context context);

#endif
