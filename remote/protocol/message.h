/* The messages between the library and the executors, and their encoding. No state.
 *
 * On the wire a message is its struct, followed by what its fields point to, each padded to
 * 8 bytes. Nodes must therefore agree on word size and byte order, as kernels' data must too. */
#ifndef CLSPAN_REMOTE_PROTOCOL_MESSAGE_H
#define CLSPAN_REMOTE_PROTOCOL_MESSAGE_H

#include <CL/cl.h>

#include "base/bytes.h"
#include "base/util.h"
#include "remote/protocol/box.h"

#define MESSAGE_MAX GIB

/* Ids below this are the root devices of each node. */
#define FIRST_ID 0x10000

/* The core device queries come with each device, so that they cost no round trip and outlive a
 * lost node. */
#define FIRST_PROPERTY CL_DEVICE_TYPE
#define PROPERTY_COUNT (CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED - FIRST_PROPERTY + 1)

struct message {
    uint32_t type;
    uint32_t size; /* on the wire */
};

/* A stream runs its commands in order and numbers them from 1. A point is the end of one of
 * them. As a dependency, a point with no stream is the signal whose token is `sequence`. */
struct point {
    uint64_t stream, sequence;
};

enum command_flags {
    COMMAND_EVENT = 1 << 0,   /* its end must be seen without waiting for later commands */
    COMMAND_PROFILE = 1 << 1, /* and its times reported */
    COMMAND_PRINTS = 1 << 2,
    /* In process: the program's own call is submitting it, and can return the driver's error or
     * be left waiting inside the driver. */
    COMMAND_CALLED = 1 << 3,
    COMMAND_BLOCKS = 1 << 4, /* and that call will wait for its end */
    /* It enters the driver only once all before it has ended. NVIDIA's, for one, copies small
     * writes out of host memory as they are enqueued, even while a read is filling it. */
    COMMAND_LATE = 1 << 5,
};

struct command {
    struct message header;
    struct point point;
    uint64_t known;   /* how far the library had seen the stream end; later failures spread */
    uint64_t request; /* the driver's verdict is wanted, and a refusal is no failure */
    uint64_t flags;
    struct {
        const struct point *items;
        size_t count;
    } after;
};

struct times {
    cl_ulong queued, start, end;
};

/* The other end of a read or write: memory of this process, or else a numbered transfer. */
struct peer {
    void *memory;
    struct pitch pitch;
    uint64_t transfer;
    uint32_t rank;
    uint32_t tag; /* for bulk frames to that rank; 0 if it is the library, which needs no credit */
};

struct mapped {
    void *pointer;
    struct pitch pitch;
};

struct grid {
    cl_uint dimensions;
    cl_bool has_offset, has_global, has_local;
    size_t offset[3], global[3], local[3];
};

enum argument_kind {
    ARGUMENT_UNSET,
    ARGUMENT_SMALL,  /* `size` bytes, in `value` */
    ARGUMENT_LARGE,  /* `size` bytes, at offset `value` of the launch's values */
    ARGUMENT_LOCAL,  /* `value` bytes of local memory */
    ARGUMENT_OBJECT, /* the memory object or sampler with id `value`; 0 is a null buffer */
    ARGUMENT_SVM,    /* the address `value` */
};

struct argument {
    uint32_t kind, size;
    uint64_t value;
};

/* These values are stored in program binaries. */
enum parameter_kind {
    PARAMETER_UNKNOWN = 0, /* by value, an image or a sampler: the driver does not say */
    PARAMETER_VALUE = 1,
    PARAMETER_NAMED = 2, /* by value, under a type name that might stand for sampler_t */
    PARAMETER_BUFFER = 3,
    PARAMETER_LOCAL = 4,
    PARAMETER_IMAGE = 5,
    PARAMETER_SAMPLER = 6,
};

struct parameter_form {
    uint32_t kind;
    uint32_t size;                           /* one that the driver has accepted, or 0 */
    cl_kernel_arg_address_qualifier address; /* 0 if the driver gave no information */
    cl_kernel_arg_access_qualifier access;
    cl_kernel_arg_type_qualifier qualifiers;
};

struct kernel_limits {
    size_t group_size, required_size[3], global_size[3], size_multiple;
    cl_ulong local_memory, private_memory;
};

enum build_step {
    STEP_LOAD, /* create the program and no more */
    STEP_BUILD,
    STEP_COMPILE,
    STEP_LINK,
};

enum program_origin {
    ORIGIN_SOURCE,
    ORIGIN_BINARY,
    ORIGIN_IL,
    ORIGIN_BUILT_IN,
    ORIGIN_LINK,
};

enum question {
    QUESTION_COUNTERS,
    QUESTION_DEVICE,    /* clGetDeviceInfo for `name` */
    QUESTION_FORMATS,   /* a context's image formats for flags `name` and type `detail` */
    QUESTION_BINARY,    /* a program's binary */
    QUESTION_ARGUMENT,  /* whether the kernel's argument `name` accepts `input` */
    QUESTION_SUB_GROUP, /* clGetKernelSubGroupInfo for `name`, with `detail` bytes of room */
    QUESTION_SVM_ALLOC, /* in process: flags `name`, size `detail`, alignment `kernel` */
    QUESTION_SVM_FREE,  /* in process: the pointer in `input` */
};

typedef void CL_CALLBACK native_function(void *);

#define VALUE(type, name) __typeof__(type) name;
#define ITEMS(type, name)                                                                          \
    struct {                                                                                       \
        __typeof__(type) const *items;                                                             \
        size_t count;                                                                              \
    } name;
#define TEXT(name) const char *name;
#define NESTED(name) ITEMS(char, name)
#define MESSAGE(name, fields)                                                                      \
    struct message_##name {                                                                        \
        struct message header;                                                                     \
        fields                                                                                     \
    };
#define COMMAND(name, fields)                                                                      \
    struct message_##name {                                                                        \
        union {                                                                                    \
            struct message header;                                                                 \
            struct command command;                                                                \
        };                                                                                         \
        fields                                                                                     \
    };
#include "remote/protocol/messages.def"
#undef VALUE
#undef ITEMS
#undef TEXT
#undef NESTED
#undef MESSAGE
#undef COMMAND

#define COMMAND(name, fields) MESSAGE(name, )
enum message_type {
#define MESSAGE(name, fields) MESSAGE_##name,
#include "remote/protocol/messages.def"
#undef MESSAGE
    MESSAGE_TYPES
};

union any_message {
    struct message header;
    struct command command;
#define MESSAGE(name, fields) struct message_##name name;
#include "remote/protocol/messages.def"
#undef MESSAGE
};
#undef COMMAND

/* A message that lasts to the end of the enclosing block. */
#define MESSAGE_OF(name, ...)                                                                      \
    (&(struct message_##name){.header = {MESSAGE_##name, 0}, __VA_ARGS__}.header)

/* A hash of the release and of every message's layout. */
uint64_t protocol_version(void);
bool message_is_command(const struct message *message);

size_t message_struct_size(const struct message *message);
/* Its size on the wire. */
size_t message_size(const struct message *message);
/* Writes message_size bytes at `out`. Items with a count and no pointer are left for the caller
 * to fill, and the last of them start at the returned address. */
void *message_encode(const struct message *message, void *out);
/* A deep copy, which points into `room`, of message_size bytes. */
void message_copy(const struct message *message, void *room, union any_message *copy);
void message_append(struct bytes *bytes, const struct message *message);

/* A run of encoded messages, aligned to 8 bytes. */
struct reader {
    const char *next;
    size_t left; /* not 0 after message_read fails: the rest is malformed */
};

#define READER_OF(field) ((struct reader){(field).items, (field).count})

/* Decodes the next message, whose pointers then point into the run. */
bool message_read(struct reader *reader, union any_message *message);
/* The same, for a run that should hold one type only. */
bool message_read_as(struct reader *reader, enum message_type type, union any_message *message);

#endif
