/* A counted block of bytes, which a transport and a driver can use in place. The count is not
 * atomic: one lock or one thread covers all users of a packet. */
#ifndef CLSPAN_BASE_PACKET_H
#define CLSPAN_BASE_PACKET_H

#include <stddef.h>

struct packet {
    char *data; /* aligned to at least 8 bytes */
    size_t size;
    unsigned references;
    void (*recycle)(struct packet *packet); /* called when the last reference goes */
};

/* A packet on the heap, with one reference; NULL when out of memory. */
struct packet *packet_create(size_t size);

static inline struct packet *packet_retain(struct packet *packet)
{
    packet->references++;
    return packet;
}

/* Accepts NULL. */
void packet_release(struct packet *packet);

#endif
