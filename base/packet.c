#include "base/packet.h"

#include <stdlib.h>

static void recycle(struct packet *packet)
{
    free(packet);
}

struct packet *packet_create(size_t size)
{
    struct packet *packet = malloc(sizeof(*packet) + size);

    if (packet)
        *packet = (struct packet){(char *)(packet + 1), size, 1, recycle};
    return packet;
}

void packet_release(struct packet *packet)
{
    if (packet && --packet->references == 0)
        packet->recycle(packet);
}
