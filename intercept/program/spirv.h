/* Reads the kinds of kernel arguments from a SPIR-V module. No state. */
#ifndef CLSPAN_INTERCEPT_PROGRAM_SPIRV_H
#define CLSPAN_INTERCEPT_PROGRAM_SPIRV_H

#include "intercept/program/signature.h"

/* Settles each parameter that the driver left in doubt. The module may have either byte order,
 * and whatever is not understood changes nothing. False when out of memory. */
bool spirv_describe(signature_array *signatures, const void *data, size_t size);

#endif
