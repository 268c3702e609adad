/* What every OpenCL object has in common. All of it is under the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_CORE_HANDLE_H
#define CLSPAN_INTERCEPT_CORE_HANDLE_H

#include <CL/cl_icd.h>
#include <stdbool.h>

#include "base/map.h"

struct handle;

struct handle_type {
    /* Called when the last hold goes. It frees the object, or else takes a new hold. */
    void (*destroy)(struct handle *handle);
    cl_int invalid; /* the error for a bad handle of this type */
};

/* The first member of every object. */
struct handle {
    const cl_icd_dispatch *dispatch;
    void *dispatch_data;
    const struct handle_type *type;
    cl_uint references; /* the program's */
    size_t holds;       /* the program's references and the library's own together */
    bool is_published;
};

extern const cl_icd_dispatch dispatch_table;

/* A zeroed object with one hold, the caller's; NULL when out of memory. */
void *handle_create(const struct handle_type *type, size_t size);
/* Gives the program a reference. False when out of memory. */
bool handle_publish(struct handle *handle);
/* How a clCreate function ends: turns the caller's hold into the program's reference, or drops it
 * on failure. `object` may be NULL. */
void *handle_return(void *object, cl_int status, cl_int *status_out);
void handle_free(struct handle *handle);

extern struct map published_handles;

/* Looks the pointer up before it follows it, so that any value is safe. */
static inline bool handle_is(const void *object, const struct handle_type *type)
{
    return object && map_find(&published_handles, (uintptr_t)object) &&
           ((const struct handle *)object)->type == type;
}

static inline void *handle_hold(void *object)
{
    ((struct handle *)object)->holds++;
    return object;
}

/* Accepts NULL. */
void handle_drop(void *object);

/* Drops one of the program's references. */
void handle_take_back(void *object);

/* The whole of a clRetain or clRelease function. These take the lock. */
cl_int handle_retain(void *object, const struct handle_type *type);
cl_int handle_release(void *object, const struct handle_type *type);

/* Where a clGet...Info function puts its answer. */
struct info {
    size_t room;
    void *value;
    size_t *size;
};

cl_int info_bytes(struct info info, const void *data, size_t size);
cl_int info_text(struct info info, const char *text);
#define INFO_VALUE(info, type, value) info_bytes(info, &(type){value}, sizeof(type))

#endif
