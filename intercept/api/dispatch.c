/* The table through which an ICD loader calls clspan. */
#include "intercept/core/handle.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

const cl_icd_dispatch dispatch_table = {
#define ENTRY(version, name) .name = name,
#include "intercept/api/entry_points.def"
};
