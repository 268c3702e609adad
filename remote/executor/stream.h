/* A stream is an in-order driver queue, the commands that cannot enter it yet, and the
 * checkpoints by which its progress is seen. The threading rule is executor.h's.
 *
 * A driver event doubles the cost of a launch, so most commands have none: one checkpoint speaks
 * for every command before it. */
#ifndef CLSPAN_REMOTE_EXECUTOR_STREAM_H
#define CLSPAN_REMOTE_EXECUTOR_STREAM_H

#include "remote/executor/objects.h"
#include "remote/transport/frame.h"

/* How much bulk data a stream may hold in staging. */
#define STREAM_WINDOW (4 * FRAME_CHUNK)
#define STREAM_WINDOW_CHUNKS 8

struct checkpoint {
    struct link link;
    cl_event event;    /* NULL: reached together with the one before */
    uint64_t sequence; /* the last command that has ended by then */
    cl_int status;
    bool is_profiled;
    /* For a chunk of a transfer. */
    struct packet *packet;
    size_t size;
    struct peer to;    /* where it goes next, if it has a transfer id */
    bool is_partial;   /* its command has more chunks */
    bool is_abandoned; /* that rank is gone */
    bool has_twin;     /* its earlier version follows it in the packet */
    size_t landed;     /* the byte of the buffer up to which a write has then come, or 0 */
};

/* A command that is on its way into the driver. */
struct operation {
    struct link link;
    union any_message message;
    uint64_t arrival;
    bool is_cleared; /* its dependencies are behind it */
    cl_int status;
    bool is_abandoned;     /* the other end of its transfer is gone */
    size_t moved, granted; /* bytes of a transfer */
};

struct failure {
    uint64_t first, last;
    cl_int status;
};

struct stream {
    struct object object;
    uint64_t id;
    struct context *context;
    struct link link;
    bool is_active;
    bool is_entered; /* a thread is enqueueing on it without the lock */
    bool needs_flush;

    /* Sequence numbers, each at most the one before. */
    uint64_t issued;  /* handed to the driver */
    uint64_t covered; /* has a checkpoint at or after it */
    uint64_t ended;

    uint64_t wanted;   /* someone waits for this one */
    uint64_t printing; /* the last that may print */
    struct list operations, checkpoints;
    struct list watches;  /* by sequence */
    struct list releases; /* of objects that its operations use */
    ARRAY(struct failure) failures;
    struct times times; /* of the profiled chunks so far */

    size_t staged;       /* bytes of chunks with a checkpoint */
    unsigned downloads;  /* chunks that have yet to be sent to the library */
    unsigned bulk_reads; /* chunks that will each need a place in `sending` */
    size_t landed;       /* progress of the write after `ended` */
    struct packet
        *sending[STREAM_WINDOW_CHUNKS]; /* bulk frames that the transport may still hold */
};

/* stream.c */
void stream_create(struct executor *executor, const struct message_create_stream *message);
void stream_fini(struct executor *executor, struct stream *stream);
cl_int stream_submit(struct executor *executor, const struct message *command, bool watched);
/* Has executor_progress look at the stream until nothing is under way on it. */
void stream_activate(struct executor *executor, struct stream *stream);
void stream_flush(struct stream *stream);
void stream_watch(struct executor *executor, const struct message_watch *watch);
/* Makes sure that the end of a command will be seen promptly. */
void stream_want(struct executor *executor, struct stream *stream, uint64_t sequence);
bool stream_progress(struct executor *executor, struct stream *stream);
/* Records that the stream's oldest operation has gone to the driver in full. */
void stream_retire(struct stream *stream, struct operation *operation);

/* checkpoint.c */
/* Takes over the event and the packet. */
void checkpoint_add(struct executor *executor, struct stream *stream, struct checkpoint checkpoint);
/* Makes sure that every command issued has a checkpoint. */
void checkpoint_cover(struct executor *executor, struct stream *stream);
/* The event of the earliest checkpoint at or after an issued command, or NULL. */
cl_event checkpoint_event(const struct stream *stream, uint64_t sequence);
bool checkpoints_poll(struct executor *executor, struct stream *stream);
/* Reports commands up to `sequence` as ended, once the driver has said so by other means. */
void stream_end(struct executor *executor, struct stream *stream, uint64_t sequence, cl_int status);
void stream_fail(struct executor *executor, struct stream *stream, struct failure failure);
cl_int stream_status(const struct stream *stream, uint64_t sequence);

/* commands.c: one driver call for a command. `event` may be NULL. */
cl_int command_issue(struct executor *executor, struct stream *stream,
                     const union any_message *command, cl_event *event);
/* A read or write of host memory, laid out by `host->pitch`. It may run without the lock. */
cl_int command_move(struct stream *stream, bool is_write, const struct object *memory,
                    const struct place *place, const struct shape *shape, const struct peer *host,
                    cl_bool blocks, cl_event *event);

/* transfer.c */
/* Whether a command is a read or write that goes through staging. */
bool transfer_is_staged(const union any_message *command);
/* Takes such a command as far as it can go; true when it is all in the driver. */
bool transfer_advance(struct executor *executor, struct stream *stream,
                      struct operation *operation);
void transfer_receive(struct executor *executor, const struct message_data *data,
                      struct packet *packet);
/* Passes on a chunk that has been read from the device. */
void transfer_send(struct executor *executor, struct stream *stream, struct checkpoint *chunk);

#endif
