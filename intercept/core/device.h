/* A device as the program sees it: its driver's answers, less what clspan cannot deliver. All
 * calls are under the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_CORE_DEVICE_H
#define CLSPAN_INTERCEPT_CORE_DEVICE_H

#include "intercept/core/handle.h"
#include "intercept/core/node.h"

struct _cl_platform_id {
    struct handle handle;
};

struct _cl_device_id {
    struct handle handle;
    struct node *node;
    uint64_t id;
    unsigned driver; /* which of its node's */
    cl_device_id parent;
    bool mirrors_svm;
    struct bytes properties[PROPERTY_COUNT]; /* no data: the driver does not know the query */

    /* What every command is checked against. */
    cl_device_type type;
    size_t max_group_size, max_item_sizes[3], base_alignment;
    cl_ulong local_memory;

    /* From the device's profiling clock to the library's. */
    int64_t clock_offset;
    bool has_clock_offset;
};

typedef ARRAY(cl_device_id) device_array;

extern struct _cl_platform_id the_platform;
extern const struct handle_type device_type;

/* NULL when out of memory. */
cl_device_id device_create(struct node *node, const struct message_device *description,
                           cl_device_id parent);
bool device_matches(cl_device_id device, const struct message_device *description);
bool devices_contain(const device_array *devices, cl_device_id device);

/* NULL if it is not among the queries that are answered from memory. */
const struct bytes *device_property(cl_device_id device, cl_device_info name);
/* An integer property of any width; 0 if the device lacks it. */
cl_ulong device_number(cl_device_id device, cl_device_info name);
const char *device_text(cl_device_id device, cl_device_info name);

/* features.c: takes away from a new device's properties what clspan cannot deliver. */
void device_hide_features(cl_device_id device);

#endif
