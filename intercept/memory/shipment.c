#include "intercept/memory/shipment.h"

#include "intercept/core/runtime.h"

/* The host's end of a transfer. It lasts until its command ends. */
struct shipment {
    struct hook hook;
    struct link link; /* among the context's downloads, or the uploads that have credit */
    struct list *list;
    uint64_t id;
    struct site *site;
    char *host;
    struct pitch pitch;
    struct shape shape;
    size_t moved, limit;
    bool is_upload;
};

static struct map shipments; /* by id */
static struct list sendable;

static void enlist(struct shipment *shipment, struct list *list)
{
    if (shipment->list)
        list_remove(shipment->list, &shipment->link);
    shipment->list = list;
    if (list)
        list_append(list, &shipment->link);
}

static void finish(struct hook *hook, cl_int status)
{
    struct shipment *shipment = (struct shipment *)hook;

    (void)status;
    enlist(shipment, NULL);
    map_remove(&shipments, shipment->id);
    free(shipment);
}

static struct shipment *open_shipment(const struct crossing *crossing, cl_event event)
{
    bool is_upload = !crossing->from.memory;
    const struct end *host = is_upload ? &crossing->from : &crossing->to;
    uint64_t id = runtime_ids(1);
    struct shipment *shipment = malloc(sizeof(*shipment));
    struct map_entry *entry = shipment ? map_insert(&shipments, id) : NULL;

    if (!entry) {
        free(shipment);
        return NULL;
    }
    *shipment = (struct shipment){.hook.run = finish,
                                  .id = id,
                                  .site = crossing->to_lane->site,
                                  .host = host->host,
                                  .pitch = host->pitch,
                                  .shape = crossing->shape,
                                  .is_upload = is_upload};
    entry->pointer = shipment;
    event_hook(event, &shipment->hook);
    if (!is_upload)
        enlist(shipment, &event->context->downloads);
    return shipment;
}

static char *chunk_in_host(const struct shipment *shipment, const struct chunk *chunk)
{
    return shipment->host + pitch_offset(shipment->pitch, shipment->shape.element, chunk->origin);
}

bool shipment_take(const union any_message *message)
{
    bool is_credit = message->header.type == MESSAGE_credit;
    struct shipment *shipment =
        map_get(&shipments, is_credit ? message->credit.transfer : message->data.transfer);

    if (!shipment || shipment->is_upload != is_credit)
        return false;
    if (is_credit) {
        shipment->limit = MIN(message->credit.limit, shape_size(&shipment->shape));
        enlist(shipment, &sendable);
        return true;
    }
    if (shipment->moved >= shape_size(&shipment->shape))
        return false;
    struct chunk chunk = shape_chunk(&shipment->shape, shipment->moved, false);
    size_t size = shape_size(&chunk.shape);
    shipment->moved += size;
    /* A failed chunk is empty, and its command is about to say so. */
    if (message->data.status != CL_SUCCESS)
        return true;
    if (message->data.payload.count != size)
        return false;
    shape_copy(&chunk.shape, chunk_in_host(shipment, &chunk), shipment->pitch,
               message->data.payload.items, shape_packed(&chunk.shape));
    shipment->site->node->tally.bytes_received += size;
    return true;
}

bool shipments_can_send(void)
{
    return sendable.first;
}

/* One chunk a call, from each upload in turn, so that neither the lock nor the ring is hogged. */
bool shipments_send(void)
{
    struct shipment *shipment = LIST_ITEM(sendable.first, struct shipment, link);

    if (!shipment || !cluster.job)
        return false;
    struct chunk chunk = shape_chunk(&shipment->shape, shipment->moved, false);
    size_t size = shape_size(&chunk.shape);
    if (shipment->moved + size > shipment->limit) {
        enlist(shipment, NULL);
        return true;
    }
    struct node *node = shipment->site->node;
    const struct message *data = MESSAGE_OF(data, .transfer = shipment->id, .payload.count = size);
    void *frame = job_reserve(cluster.job, node->rank, executor_bulk_tag(shipment->site->id),
                              message_size(data));
    if (!frame)
        return false;
    shape_copy(&chunk.shape, message_encode(data, frame), shape_packed(&chunk.shape),
               chunk_in_host(shipment, &chunk), shipment->pitch);
    job_commit(cluster.job);
    node->tally.bytes_sent += size;
    shipment->moved += size;
    enlist(shipment, shipment->moved < shipment->limit ? &sendable : NULL);
    return true;
}

static struct range host_range(const char *host, struct pitch pitch, const struct shape *shape)
{
    return (struct range){(uintptr_t)host, (uintptr_t)host + shape_span(shape, pitch)};
}

/* Host memory is read when a write's turn comes, and an earlier read may be filling it. */
static bool is_being_filled(const struct crossing *upload)
{
    struct range source = host_range(upload->from.host, upload->from.pitch, &upload->shape);

    LIST_EACH (struct shipment, download, &upload->to_lane->site->context->downloads, link)
        if (ranges_overlap(source, host_range(download->host, download->pitch, &download->shape)))
            return true;
    return false;
}

bool crossing_is_inline(const struct crossing *crossing)
{
    return !crossing->from.memory && node_is_remote(crossing->to_lane->site->node) &&
           !runtime.settings.plain && shape_size(&crossing->shape) <= SHIPMENT_INLINE &&
           !is_being_filled(crossing);
}

static cl_event freight_event(cl_context context)
{
    cl_event event = event_create(context, CL_COMMAND_MIGRATE_MEM_OBJECTS, 0);

    context_require(context, event);
    return event;
}

static cl_int send_as(struct lane *lane, cl_event event, struct command *message,
                      struct submission *submission)
{
    if (submission)
        return submission_send(submission, message);
    message->flags |= COMMAND_EVENT;
    return lane_send(lane, event, message);
}

void freight_send(struct lane *lane, struct command *message)
{
    cl_event event = freight_event(lane->site->context);

    if (event)
        send_as(lane, event, message, NULL);
}

/* Fills in the host's end of a read or write. `packed` may be used to hold its contents. */
static bool describe_host(const struct crossing *crossing, cl_event event,
                          union any_message *message, struct bytes *packed)
{
    bool is_upload = !crossing->from.memory;
    const struct end *host = is_upload ? &crossing->from : &crossing->to;
    struct peer *peer = is_upload ? &message->write.from : &message->read.to;
    struct node *node = crossing->to_lane->site->node;
    size_t size = shape_size(&crossing->shape);

    if (!node_is_remote(node)) {
        *peer = (struct peer){.memory = host->host, .pitch = host->pitch};
        if (is_upload && is_being_filled(crossing))
            message->command.flags = COMMAND_LATE;
        return is_upload || open_shipment(crossing, event);
    }
    event->bytes = size <= SHIPMENT_INLINE ? size : 0;
    if (!crossing_is_inline(crossing)) {
        struct shipment *shipment = open_shipment(crossing, event);

        peer->transfer = shipment ? shipment->id : 0;
        return shipment;
    }
    message->write.contents.items = host->host;
    message->write.contents.count = size;
    node->tally.bytes_sent += size;
    if (shape_span(&crossing->shape, host->pitch) == size)
        return true;
    if (!bytes_extend(packed, size))
        return false;
    shape_copy(&crossing->shape, packed->data, shape_packed(&crossing->shape), host->host,
               host->pitch);
    message->write.contents.items = packed->data;
    return true;
}

cl_int crossing_send(const struct crossing *crossing, struct submission *submission)
{
    struct site *from_site = crossing->from_lane->site, *to_site = crossing->to_lane->site;
    cl_context context = to_site->context;
    bool is_paired = from_site != to_site;
    cl_event last = submission ? submission->event : freight_event(context);
    cl_event first = is_paired && last ? freight_event(context) : NULL;
    union any_message read, write, *message = crossing->to.memory ? &write : &read;
    struct bytes packed = {0};
    bool is_ready = last && (first || !is_paired);

    read.read = (struct message_read){.header = {MESSAGE_read, 0}, .shape = crossing->shape};
    write.write = (struct message_write){.header = {MESSAGE_write, 0}, .shape = crossing->shape};
    if (crossing->from.memory)
        read.read.from = end_place(&crossing->from, from_site);
    if (crossing->to.memory)
        write.write.to = end_place(&crossing->to, to_site);

    if (is_ready && is_paired) {
        uint64_t transfer = runtime_ids(1);

        read.read.to = (struct peer){.transfer = transfer,
                                     .rank = to_site->node->rank,
                                     .tag = executor_bulk_tag(to_site->id)};
        read.read.twin = crossing->twin;
        if (crossing->follows.lane)
            read.read.follows =
                (struct point){crossing->follows.lane->id, crossing->follows.sequence};
        write.write.from = (struct peer){.transfer = transfer, .rank = from_site->node->rank};
        write.write.merges = crossing->twin != 0;
        /* Both ends of a merge make blocking reads, which must not queue behind a kernel. */
        if (crossing->twin)
            read.command.flags = write.command.flags = COMMAND_LATE;
        send_as(crossing->from_lane, first, &read.command, NULL);
    } else if (is_ready && crossing->from.memory && crossing->to.memory) {
        write.copy = (struct message_copy){.header = {MESSAGE_copy, 0},
                                           .from = read.read.from,
                                           .to = write.write.to,
                                           .shape = crossing->shape};
    } else if (is_ready) {
        is_ready = describe_host(crossing, last, message, &packed);
    }
    /* Accesses already name the lanes' next commands, so markers take the place of any that
     * could not be made. The context has failed by then. */
    if (!context_require(context, is_ready))
        message->header.type = MESSAGE_marker;
    cl_int status = last ? send_as(crossing->to_lane, last, &message->command, submission)
                         : CL_OUT_OF_HOST_MEMORY;
    bytes_fini(&packed);
    return status;
}

cl_int shipment_initialize(const struct end *whole, void *contents)
{
    cl_mem root = whole->memory;
    struct lane *lane = lane_for_freight(root->context->sites, NULL, true);
    struct use use = use_of_whole(root, USE_WRITES);

    if (!lane)
        return CL_OUT_OF_HOST_MEMORY;
    struct crossing crossing = {.from = {.host = contents, .pitch = root->host_pitch},
                                .to = *whole,
                                .shape = root->shape,
                                .from_lane = lane,
                                .to_lane = lane};
    bool is_inline = crossing_is_inline(&crossing);
    coherence_commit(&use, lane, true);
    crossing_send(&crossing, NULL);
    if (is_inline)
        lane_throttle(lane);
    else
        mark_wait((struct mark){lane, lane->submitted});
    if (lane->site->node->is_lost)
        return STATUS_LOST;
    return coherence_is_at(&use, lane->site) ? root->context->failure
                                             : CL_MEM_OBJECT_ALLOCATION_FAILURE;
}
