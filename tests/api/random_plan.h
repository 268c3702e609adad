/* A random legal OpenCL program, planned in full before it is played against a model on the host.
 * For the thread that runs the test.
 *
 * Two commands conflict if they use overlapping objects and one writes. The plan orders every such
 * pair, in one of two ways. Either the later depends on the earlier, or the earlier is held by a
 * gate (a user event) that the host opens only after the later has completed. The model therefore
 * applies each command at the moment when no closed gate holds it any more. */
#ifndef CLSPAN_TESTS_API_RANDOM_PLAN_H
#define CLSPAN_TESTS_API_RANDOM_PLAN_H

#include "tests/api/picture.h"

#define MAX_STEPS 64
#define MAX_VIEWS (MAX_STEPS + 32)
#define PIXEL 4 /* every image is RGBA8 */

typedef uint64_t step_set;
#define STEP(index) ((step_set)1 << (index))

enum view_kind {
    VIEW_HOST,
    VIEW_BUFFER,
    VIEW_IMAGE,
};

/* Bytes that a command can name: host memory, a buffer, a sub-buffer or an image. */
struct view {
    enum view_kind kind;
    char *model; /* a sub-buffer's lies inside its parent's */
    size_t size;
    char *host;
    cl_mem memory;
    const struct view *parent;
    struct picture picture;
    bool read_only; /* to kernels */
    bool released;  /* by some step of the plan */
};

struct operand {
    struct view *view; /* NULL if unused */
    struct layout layout;
};

/* X(NAME, name, weight) */
#define ACTIONS(X)                                                                                 \
    X(WRITE, write, 8)                                                                             \
    X(READ, read, 8)                                                                               \
    X(COPY, copy, 8)                                                                               \
    X(FILL, fill, 3)                                                                               \
    X(MAP, map, 4)                                                                                 \
    X(MIGRATE, migrate, 2)                                                                         \
    X(ADVANCE, advance, 8)                                                                         \
    X(ACCUMULATE, accumulate, 8)                                                                   \
    X(PAINT, paint, 3) /* a kernel between a buffer and an image */                                \
    X(MARKER, marker, 2)                                                                           \
    X(BARRIER, barrier, 2)                                                                         \
    X(GATE, gate, 3)                                                                               \
    X(OPEN, open, 2)                                                                               \
    X(WAIT, wait, 1)                                                                               \
    X(FINISH, finish, 1)                                                                           \
    X(RELEASE, release, 1)

enum action {
#define X(NAME, name, weight) ACTION_##NAME,
    ACTIONS(X)
#undef X
};

struct lane {
    cl_command_queue queue;
    size_t device;
    bool in_order;
    step_set commands, fences; /* all so far, and those that hold every later one */
};

struct step {
    enum action action;
    struct lane *lane; /* NULL unless the step uses a queue */
    struct operand to, from;
    size_t region[3]; /* bytes, rows, slices */
    cl_uint value;    /* a term, a pattern, flags, or the gate to open */
    bool rect, blocking;
    step_set waits; /* a command's wait list, or what the host waits for */

    step_set after;     /* all that are sure to complete first */
    step_set stalls;    /* gates that may hold it: a driver may run any queue in order */
    step_set overtaken; /* by these later commands, which conflict with it */
    bool has_event;
    cl_event event;
};

struct plan {
    struct view views[MAX_VIEWS];
    struct lane lanes[2 * MAX_DEVICES];
    struct step steps[MAX_STEPS];
    size_t view_count, lane_count, step_count;
    step_set closed, done; /* while planning: gates not yet opened, steps known to be complete */
};

/* Makes the objects and queues, and plans the steps. No buffer is larger than `largest`. */
struct plan *plan_create(uint64_t seed, size_t largest);
void plan_print(const struct plan *plan);
void plan_play(struct plan *plan);

/* random_objects.c */
void plan_add_objects(struct plan *plan, size_t largest);
/* Chooses the operands of a step that has its action. False if the dice gave none that fit. */
bool plan_choose_operands(struct plan *plan, struct step *step);
bool views_overlap(const struct view *a, const struct view *b);

static inline bool one_in(size_t count)
{
    return random_below(count) == 0;
}

#endif
