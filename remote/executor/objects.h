/* The driver objects that an executor holds, by the library's ids. The threading rule is
 * executor.h's. */
#ifndef CLSPAN_REMOTE_EXECUTOR_OBJECTS_H
#define CLSPAN_REMOTE_EXECUTOR_OBJECTS_H

#include "remote/executor/drivers.h"
#include "remote/executor/state.h"

enum object_kind {
    OBJECT_DEVICE = 1 << 0,
    OBJECT_CONTEXT = 1 << 1,
    OBJECT_STREAM = 1 << 2,
    OBJECT_BUFFER = 1 << 3,
    OBJECT_IMAGE = 1 << 4,
    OBJECT_SAMPLER = 1 << 5,
    OBJECT_PROGRAM = 1 << 6,
    OBJECT_MEMORY = OBJECT_BUFFER | OBJECT_IMAGE,
};

/* The first member of anything larger. Creation is not waited for, so an object that the driver
 * refused stays on record, and fails the commands that use it. */
struct object {
    enum object_kind kind;
    cl_int status;
    cl_mem_object_type image_type;
    union {
        void *handle;
        cl_device_id device;
        cl_context context;
        cl_command_queue queue;
        cl_mem memory;
        cl_sampler sampler;
        cl_program program;
    };
};

struct context {
    struct object object;
    struct link link;
    unsigned tag;
    bool is_nvidia;
    struct list views; /* see views.h */
    struct staging *staging;
};

/* Enters a zeroed object of `size` bytes. NULL if the executor has failed for lack of memory. */
void *object_create(struct executor *executor, uint64_t id, enum object_kind kind, size_t size);
/* Finds a usable object of one of `kinds`; otherwise returns NULL and sets `status`. */
void *object_find(struct executor *executor, uint64_t id, unsigned kinds, cl_int *status);
void object_destroy(struct executor *executor, uint64_t id);

bool device_is_nvidia(cl_device_id device);

void context_create(struct executor *executor, const struct message_create_context *message);
void buffer_create(struct executor *executor, const struct message_create_buffer *message);
void image_create(struct executor *executor, const struct message_create_image *message);
void sampler_create(struct executor *executor, const struct message_create_sampler *message);

#endif
