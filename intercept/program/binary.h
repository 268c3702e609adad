/* clspan's program binaries: a driver's binary, and what is known of its kernels. Users store
 * them, so every version of the format stays readable. docs/programs.md has the layout. No state.
 */
#ifndef CLSPAN_INTERCEPT_PROGRAM_BINARY_H
#define CLSPAN_INTERCEPT_PROGRAM_BINARY_H

#include "intercept/program/signature.h"

/* The checksum is hash_bytes of all that follows it, as 8 little-endian bytes. */
#define BINARY_CHECKSUM_OFFSET 8

struct binary {
    cl_program_binary_type type;
    char *vendor;        /* of the device that it was made for */
    struct bytes driver; /* the driver's own binary */
    signature_array signatures;
};

/* The size without the few NULs or line ends that a program may add when it reads a file. */
size_t binary_unpadded_size(const void *data, size_t size);
/* Whether the bytes claim to be clspan's, at either end, rather than a driver's own. */
bool binary_is_clspan(const void *data, size_t size);
/* CL_INVALID_BINARY if it is damaged or from a later release. Call binary_fini either way. */
cl_int binary_read(struct binary *binary, const void *data, size_t size);
void binary_write(const struct binary *binary, struct bytes *out);
void binary_fini(struct binary *binary);

#endif
