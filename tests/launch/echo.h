/* What the launch tests ask of their worker. Every frame, either way, starts with one of these. */
#ifndef CLSPAN_TESTS_LAUNCH_ECHO_H
#define CLSPAN_TESTS_LAUNCH_ECHO_H

#include <stdint.h>

enum echo_action {
    ECHO_RETURN,   /* send the frame to the program */
    ECHO_RELAY,    /* have rank `value` do that */
    ECHO_DROP,     /* count it */
    ECHO_COUNT,    /* answer with that count as the value */
    ECHO_FLOOD,    /* send `value` frames of the size in the payload, numbered from 0 */
    ECHO_STALL,    /* answer, then make no call on the mesh for `value` milliseconds */
    ECHO_DESCRIBE, /* answer with a struct echo_description */
    ECHO_GETENV,   /* answer with the variable that the payload names; value 0 if it is unset */
    ECHO_FAIL,     /* call mesh_fail with the payload */
    ECHO_CRASH,    /* print the payload and abort */
};

struct echo {
    uint32_t size; /* of the whole frame */
    uint16_t action;
    uint16_t tag; /* that answers travel with */
    uint64_t value;
};

static inline char *echo_payload(const struct echo *frame)
{
    return (char *)(frame + 1);
}

struct echo_description {
    int32_t process, cores;
    uint32_t rank, size;
    uint64_t placed; /* bulk frames that landed where the worker chose */
    char host[64], folder[256];
};

#endif
