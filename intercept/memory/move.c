#include "intercept/memory/move.h"

#include "intercept/core/runtime.h"
#include "intercept/memory/formats.h"
#include "intercept/memory/shipment.h"

cl_int move_check_memory(const struct order *order, cl_mem memory, bool wants_image)
{
    if (!handle_is(memory, &memory_type) || memory_is_image(memory) != wants_image)
        return CL_INVALID_MEM_OBJECT;
    if (memory->context != order->queue->context)
        return CL_INVALID_CONTEXT;
    if (wants_image && !device_number(order->queue->device, CL_DEVICE_IMAGE_SUPPORT))
        return CL_INVALID_OPERATION;
    if (wants_image && memory->context->site_count > 1 &&
        !formats_contain(&memory->formats->by_site[order->queue->site->index], &memory->format))
        return CL_IMAGE_FORMAT_NOT_SUPPORTED;
    if (!wants_image && memory->parent &&
        (memory->offset - memory->parent->offset) % order->queue->device->base_alignment)
        return CL_MISALIGNED_SUB_BUFFER_OFFSET;
    return CL_SUCCESS;
}

/* Pixels in a 1D image over a buffer are plain bytes of that buffer, which any site can move. */
static void see_through(struct end *end, const struct shape *shape)
{
    if (end->memory && end->memory->type == CL_MEM_OBJECT_IMAGE1D_BUFFER)
        *end = (struct end){.memory = end->memory->parent,
                            .origin = {end->origin[0] * shape->element},
                            .pitch = shape_packed(shape)};
}

static bool is_image(cl_mem memory)
{
    return memory && memory_is_image(memory);
}

cl_int move_enqueue(const struct order *order, const struct move *move)
{
    cl_mem from = move->from.memory, to = move->to.memory;

    if (!move->map_flags &&
        ((!to && from->flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) ||
         (!from && to->flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS))))
        return CL_INVALID_OPERATION;
    if (!shape_size(&move->shape))
        return command_enqueue_marker(order);
    struct move plain = *move;
    see_through(&plain.from, &plain.shape);
    see_through(&plain.to, &plain.shape);
    if (!is_image(plain.from.memory) && !is_image(plain.to.memory)) {
        plain.shape.region[0] *= plain.shape.element;
        plain.shape.element = 1;
    }
    return command_enqueue(order, &(struct work){.move = &plain});
}

cl_int move_fill(const struct order *order, const struct end *end, const struct shape *shape,
                 const void *pattern, size_t pattern_size)
{
    if (!shape_size(shape))
        return command_enqueue_marker(order);
    struct use use = use_of_region(end, shape, true);
    struct message_fill fill = {.header = {MESSAGE_fill, 0},
                                .to = end_place(end, order->queue->site),
                                .shape = *shape,
                                .pattern = {pattern, pattern_size}};
    return command_enqueue(order,
                           &(struct work){.message = &fill.command, .uses = &use, .use_count = 1});
}

/* One end of a move that is a memory object. */
struct side {
    struct use use;
    struct site *site;
};

/* The queue's own site, unless going there would mean moving data that is whole elsewhere. */
static struct side choose_side(const struct move *move, bool is_target, struct site *own)
{
    const struct end *end = is_target ? &move->to : &move->from;
    cl_mem other = (is_target ? &move->from : &move->to)->memory;

    if (!end->memory)
        return (struct side){0};
    struct side side = {use_of_region(end, &move->shape, is_target), own};
    /* Between sites only like goes to like, and a site with a buffer may have no images. */
    bool may_leave = other ? !memory_is_image(end->memory) && !memory_is_image(other)
                           : memory_is_image(end->memory) == memory_is_image(end->memory->root);
    if (own->context->site_count > 1 && may_leave && side.use.mode & USE_READS &&
        !runtime.settings.plain)
        side.site = coherence_find(&side.use, own) ?: own;
    return side;
}

/* The shadow is one more replica: a map writes it and an unmap reads it. */
static void use_shadow(const struct move *move, struct lane *lane)
{
    bool is_map = move->from.memory, is_exact;
    const struct end *end = is_map ? &move->from : &move->to;
    struct range range = end_range(end, &move->shape, &is_exact);
    cl_mem root = end->memory->root;
    struct replica *shadow = replica_get(root, NULL);

    if (!shadow)
        return;
    replica_access(shadow, lane, range, ACCESS_HIDDEN | (is_map ? ACCESS_WRITES : 0));
    /* In a direct context the driver may change the memory unseen, through SVM. */
    if (is_exact && !root->context->is_direct)
        replica_claim(root, shadow, range, false);
}

static cl_int map_in_place(struct submission *submission, const struct move *move,
                           const struct use *use)
{
    struct replica *shadow = replica_get(use->memory->root, NULL);

    if (!shadow)
        return CL_OUT_OF_HOST_MEMORY;
    replica_await(shadow, submission->lane, use->range,
                  ACCESS_HIDDEN | (move->map_flags == CL_MAP_READ ? 0 : ACCESS_WRITES));
    return submission_send_marker(submission);
}

cl_int move_submit(struct submission *submission, const struct move *move)
{
    struct lane *own = submission->lane;
    struct side from = choose_side(move, false, own->site), to = choose_side(move, true, own->site);
    cl_int status = CL_SUCCESS;

    if (move->map_flags && from.site &&
        (move->map_flags == CL_MAP_WRITE_INVALIDATE_REGION || coherence_is_at(&from.use, NULL)))
        return map_in_place(submission, move, &from.use);
    if (from.site)
        status = coherence_fetch(&from.use, from.site, NULL, NULL);
    if (to.site && status == CL_SUCCESS)
        status = coherence_fetch(&to.use, to.site, NULL, NULL);
    if (status != CL_SUCCESS)
        return status;

    struct crossing crossing = {.from = move->from, .to = move->to, .shape = move->shape};
    struct site *last = to.site ?: from.site;
    crossing.to_lane = crossing.from_lane =
        last == own->site ? own : lane_for_freight(last, to.site ? from.site : NULL, to.site);
    if (from.site && from.site != last)
        crossing.from_lane = lane_for_freight(from.site, last, false);
    if (!crossing.to_lane || !crossing.from_lane)
        return CL_OUT_OF_HOST_MEMORY;

    /* A small blocking write with nothing to wait for is complete once its data is copied. */
    bool ends_early = submission->blocks && !submission->event->is_profiled &&
                      command_is_free(submission->event) && crossing_is_inline(&crossing);
    bool is_own = crossing.to_lane == own && !ends_early;
    if (from.site)
        coherence_commit(&from.use, crossing.from_lane, !is_own || crossing.from_lane != own);
    if (to.site)
        coherence_commit(&to.use, crossing.to_lane, !is_own);
    if (move->map_flags)
        use_shadow(move, crossing.to_lane);
    if (is_own)
        return crossing_send(&crossing, submission);

    command_order(submission->event, crossing.to_lane);
    crossing_send(&crossing, NULL);
    if (ends_early) {
        submission->lane = crossing.to_lane; /* the one that can fall behind */
        event_end_work(submission->event, CL_SUCCESS);
        return CL_SUCCESS;
    }
    lane_after(own, (struct mark){crossing.to_lane, crossing.to_lane->submitted});
    return submission_send_marker(submission);
}
