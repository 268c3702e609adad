#include "remote/gateway/slice.h"

#include <stdlib.h>

#include "remote/transport/keeper.h"

struct slice {
    struct packet packet;
    struct link link;
    struct list *list;
    uint64_t start;
};

static void finish(struct packet *packet)
{
    struct slice *slice = CONTAINER_OF(packet, struct slice, packet);

    list_remove(slice->list, &slice->link);
    free(slice);
}

struct packet *slice_create(struct list *slices, struct ring_frame *frame, uint64_t start)
{
    struct slice *slice = malloc(sizeof(*slice));

    if (!slice)
        keeper_fail(REPORT_CAUSE, 0, "ran out of memory");
    *slice = (struct slice){
        .packet = {.data = frame->data, .size = frame->size, .references = 1, .recycle = finish},
        .list = slices,
        .start = start,
    };
    list_append(slices, &slice->link);
    return &slice->packet;
}

uint64_t slice_frontier(const struct list *slices, uint64_t cursor)
{
    const struct slice *oldest = LIST_ITEM(slices->first, struct slice, link);

    return oldest ? oldest->start : cursor;
}
