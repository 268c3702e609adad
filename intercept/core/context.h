/* A context, and the driver contexts behind it. All calls are under the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_CORE_CONTEXT_H
#define CLSPAN_INTERCEPT_CORE_CONTEXT_H

#include "base/map.h"
#include "intercept/core/device.h"

/* A driver context: a place where memory objects have copies. An object that exists at several
 * sites has consecutive ids, by the site's index. */
struct site {
    cl_context context;
    struct node *node;
    cl_device_id device; /* its first */
    uint64_t id;
    size_t index;
    cl_ulong allocated;       /* bytes of memory objects */
    struct map freight_lanes; /* see lane_for_freight */
};

typedef void CL_CALLBACK context_notifier(const char *, const void *, size_t, void *);

struct _cl_context {
    struct handle handle;
    device_array devices;
    /* A direct context has all its devices in this process and of one driver. They then share one
     * site, and that driver sees host pointers and moves data as it would without clspan. In any
     * other context each device has a site. */
    bool is_direct;
    struct site *sites;
    size_t site_count;

    struct bytes properties;
    context_notifier *notify;
    void *user;
    struct list destructors;

    struct list lanes;
    struct list memories;  /* those with storage of their own */
    struct list downloads; /* shipments on their way into host memory */
    void *svm;             /* a tsearch tree of allocations */
    struct list formats;
    cl_ulong max_allocation;
    uint64_t releases; /* memory objects and samplers that have gone */
    /* Set if bookkeeping ran out of memory. From then on no command can be trusted to be right. */
    cl_int failure;
};

extern const struct handle_type context_type;

/* The site of one of the context's devices, or NULL. */
struct site *context_site(cl_context context, cl_device_id device);
/* The largest value of a property among the devices. */
cl_ulong context_most(cl_context context, cl_device_info name);
/* Tells the program's callback, if it has one, of a failure. */
void context_notify(cl_context context, const struct site *site, cl_int status);

static inline bool context_require(cl_context context, bool had_memory)
{
    if (!had_memory)
        context->failure = CL_OUT_OF_HOST_MEMORY;
    return had_memory;
}

#endif
