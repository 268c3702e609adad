#include "intercept/memory/memory.h"

#include <string.h>

#include "intercept/core/callback.h"
#include "intercept/core/runtime.h"
#include "intercept/memory/coherence.h"
#include "intercept/memory/shipment.h"
#include "remote/executor/mirror.h"

/* Programs find out how much they can have by allocating until they are refused, so the driver's
 * verdict on a large object is worth a round trip. */
#define LARGE_OBJECT (16 * MIB)

static bool is_sub_buffer(cl_mem memory)
{
    return memory->parent && memory->parent == memory->root && !memory_is_image(memory);
}

static void destroy(struct handle *handle)
{
    cl_mem memory = (cl_mem)handle;
    bool is_root = memory->root == memory;

    /* Drivers keep their own objects alive for queued commands, but not host memory. */
    if ((memory->destructors.first || memory->shadow) && coherence_keep_while_used(memory))
        return;
    ARRAY_EACH (site, &memory->sites) {
        coherence_release(memory, *site);
        (*site)->allocated -= is_root ? memory->size : 0;
    }
    ARRAY_FINI(&memory->sites);
    LIST_EACH (struct mapping, mapping, &memory->mappings, link)
        free(mapping);
    callbacks_post_all(&memory->destructors);
    memory->context->releases++;
    if (is_sub_buffer(memory))
        list_remove(&memory->root->sub_buffers, &memory->in_root);
    if (is_root) {
        coherence_fini(memory);
        list_remove(&memory->context->memories, &memory->in_context);
    } else {
        handle_drop(memory->parent ?: memory->root);
    }
    if (memory->is_mirrored)
        mirror_release(memory->shadow);
    else if (memory->owns_shadow)
        free(memory->shadow);
    handle_drop(memory->context);
    handle_free(handle);
}

const struct handle_type memory_type = {destroy, CL_INVALID_MEM_OBJECT};

static bool has_several(cl_mem_flags flags)
{
    return flags & (flags - 1);
}

cl_int memory_check_flags(cl_mem_flags flags, const void *host_pointer)
{
    if (flags & ~(MEMORY_KERNEL_FLAGS | MEMORY_HOST_FLAGS | MEMORY_POINTER_FLAGS) ||
        has_several(flags & MEMORY_KERNEL_FLAGS) || has_several(flags & MEMORY_HOST_FLAGS) ||
        (flags & CL_MEM_USE_HOST_PTR && has_several(flags & MEMORY_POINTER_FLAGS)))
        return CL_INVALID_VALUE;
    return !host_pointer == !(flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR))
               ? CL_SUCCESS
               : CL_INVALID_HOST_PTR;
}

cl_int memory_inherit_flags(cl_mem parent, cl_mem_flags *flags)
{
    cl_mem_flags kernel = *flags & MEMORY_KERNEL_FLAGS, host = *flags & MEMORY_HOST_FLAGS;
    cl_mem_flags kernel_limit = parent->flags & (CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
    cl_mem_flags host_limit = parent->flags & MEMORY_HOST_FLAGS;

    if (*flags & MEMORY_POINTER_FLAGS || memory_check_flags(*flags, NULL) != CL_SUCCESS ||
        (kernel && kernel_limit && kernel != kernel_limit) ||
        (host && host_limit && host != host_limit && host != CL_MEM_HOST_NO_ACCESS))
        return CL_INVALID_VALUE;
    *flags = (kernel ?: parent->flags & MEMORY_KERNEL_FLAGS) | (host ?: host_limit) |
             (parent->flags & MEMORY_POINTER_FLAGS);
    return CL_SUCCESS;
}

cl_mem memory_create(cl_context context, cl_mem_object_type type, cl_mem_flags flags, cl_mem base,
                     size_t offset)
{
    cl_mem memory = handle_create(&memory_type, sizeof(*memory));

    if (!memory)
        return NULL;
    memory->context = handle_hold(context);
    memory->id = runtime_ids(context->site_count);
    memory->type = type;
    memory->flags = flags;
    memory->root = base ? base->root : memory;
    memory->offset = base ? base->offset + offset : 0;
    if (!base)
        list_append(&context->memories, &memory->in_context);
    else if (base->handle.is_published)
        memory->parent = handle_hold(base);
    else
        handle_hold(base);
    if (is_sub_buffer(memory))
        list_append(&memory->root->sub_buffers, &memory->in_root);
    return memory;
}

/* `host` is for the driver itself: a pointer in a direct context, and else contents to carry. */
static void send_create(cl_mem memory, struct site *site, uint64_t request, void *host)
{
    bool is_direct = memory->context->is_direct;
    /* The library enforces the host's rights, and its own transfers must not be bound by them. */
    cl_mem_flags flags = memory->flags & MEMORY_KERNEL_FLAGS;
    uint64_t parent = memory->parent ? memory_id(memory->parent, site) : 0;

    if (!context_require(memory->context, ARRAY_PUSH(&memory->sites, site)))
        return;
    if (memory->parent)
        memory_place(memory->parent, site);
    else if (is_direct)
        flags |= memory->flags & MEMORY_POINTER_FLAGS;
    else if (host)
        flags |= CL_MEM_COPY_HOST_PTR;
    if (memory->root == memory)
        site->allocated += memory->size;
    else
        memory_place(memory->root, site);

    if (memory_is_image(memory)) {
        cl_image_desc layout = memory->layout;

        if (!is_direct && !parent)
            layout.image_row_pitch = layout.image_slice_pitch = 0;
        /* Drivers differ on which pitch spaces a 1D array's layers. */
        if (memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY && layout.image_slice_pitch)
            layout.image_row_pitch = layout.image_slice_pitch;
        node_send(site->node,
                  MESSAGE_OF(create_image, .request = request, .id = memory_id(memory, site),
                             .context = site->id, .flags = flags, .format = memory->format,
                             .layout = layout, .parent = parent, .host = host));
        return;
    }
    node_send(site->node,
              MESSAGE_OF(create_buffer, .request = request, .id = memory_id(memory, site),
                         .context = site->id, .flags = flags, .size = memory->size,
                         .parent = parent,
                         .offset = memory->parent ? memory->offset - memory->parent->offset : 0,
                         .host = is_direct ? host : NULL,
                         .mirror = memory->root->is_mirrored ? memory->root->shadow + memory->offset
                                                             : NULL,
                         .contents = {host, host && !is_direct ? memory->size : 0}));
}

static bool is_placed(cl_mem memory, const struct site *site)
{
    ARRAY_EACH (known, &memory->sites)
        if (*known == site)
            return true;
    return false;
}

/* A driver gets the sub-buffers of a buffer as early as it can, and in the program's order.
 * NVIDIA's may lose what a kernel wrote to one if another that overlaps it is made later. */
void memory_place(cl_mem memory, struct site *site)
{
    if (is_sub_buffer(memory))
        memory_place(memory->root, site);
    if (is_placed(memory, site))
        return;
    send_create(memory, site, 0, NULL);
    LIST_EACH (struct _cl_mem, sub_buffer, &memory->sub_buffers, in_root)
        send_create(sub_buffer, site, 0, NULL);
}

static bool is_crowded(const struct site *site)
{
    return site->allocated > device_number(site->device, CL_DEVICE_GLOBAL_MEM_SIZE) / 2;
}

bool memory_may_be_refused(cl_mem memory, const struct site *site)
{
    bool was_tried = memory->root->is_tried;

    memory->root->is_tried = true;
    return !was_tried && is_crowded(site);
}

/* With one site there is no doubt where the object belongs, so it is made there at once. */
static cl_int open_at(cl_mem memory, struct site *site, void *host)
{
    struct request verdict;

    if (site->node->is_lost)
        return STATUS_LOST;
    if (node_is_remote(site->node) && memory->size < LARGE_OBJECT && !is_crowded(site)) {
        send_create(memory, site, 0, host);
        return memory->context->failure;
    }
    send_create(memory, site, request_open(&verdict, site->node), host);
    verdict.is_answered |= memory->context->failure != CL_SUCCESS;
    cl_int status = request_wait(&verdict);
    bytes_fini(&verdict.answer);
    return status;
}

/* Only a driver can say whether it takes an object past its stated limit, as NVIDIA's does. */
static struct site *judge_of(cl_mem memory)
{
    cl_context context = memory->context;

    if (context->site_count == 1)
        return context->sites;
    for (size_t i = 0; memory->size > context->max_allocation && i < context->site_count; i++)
        if (device_number(context->sites[i].device, CL_DEVICE_GLOBAL_MEM_SIZE) >= memory->size)
            return &context->sites[i];
    return NULL;
}

cl_int memory_open(cl_mem memory, void *host_pointer)
{
    static const size_t origin[3];
    cl_context context = memory->context;
    struct site *only = context->site_count == 1 ? context->sites : NULL;
    struct end whole = {.memory = memory, .pitch = memory->host_pitch};
    bool copies = memory->flags & CL_MEM_COPY_HOST_PTR;

    if (memory->flags & CL_MEM_USE_HOST_PTR)
        memory->host_pointer = host_pointer;
    if (memory->root != memory && context->is_direct)
        return open_at(memory, context->sites, NULL);
    if (is_sub_buffer(memory))
        ARRAY_EACH (site, &memory->root->sites)
            memory_place(memory, *site);
    if (memory->root != memory)
        return CL_SUCCESS;
    memory->shadow = memory->host_pointer;

    bool is_carried = copies && !memory_is_image(memory) && memory->size <= SHIPMENT_INLINE;
    if (only && (context->is_direct || is_carried)) {
        if (host_pointer)
            coherence_start(memory, only);
        return open_at(memory, only, host_pointer);
    }
    struct site *judge = judge_of(memory);
    cl_int status = judge ? open_at(memory, judge, NULL) : CL_SUCCESS;
    if (status != CL_SUCCESS || !host_pointer)
        return status;
    if (copies && only)
        return shipment_initialize(&whole, host_pointer);
    if (copies && !memory_shadow(memory, origin))
        return CL_OUT_OF_HOST_MEMORY;
    if (copies)
        shape_copy(&memory->shape, memory->shadow, memory->host_pitch, host_pointer,
                   memory->host_pitch);
    coherence_start(memory, NULL);
    return context->failure;
}

cl_int memory_open_buffer(cl_mem buffer, size_t size, void *host_pointer)
{
    if (!buffer)
        return CL_OUT_OF_HOST_MEMORY;
    buffer->size = size;
    buffer->shape = shape_linear(size);
    buffer->host_pitch = shape_packed(&buffer->shape);
    return memory_open(buffer, host_pointer);
}

char *memory_shadow(cl_mem memory, const size_t origin[3])
{
    cl_mem root = memory->root;

    if (!root->shadow) {
        root->shadow = aligned_alloc(4 * KIB, align_up(root->size, 4 * KIB));
        root->owns_shadow = true;
    }
    if (!root->shadow)
        return NULL;
    return root->shadow + memory->offset +
           pitch_offset(memory->host_pitch, memory->shape.element, origin);
}

/* An image moves in whole slices or, if it has only one, in whole rows. */
static int granule_axis(cl_mem image)
{
    return image->shape.region[2] > 1 ? 2 : 1;
}

static size_t granule_size(cl_mem image)
{
    return shape_size(&image->shape) / image->shape.region[granule_axis(image)];
}

struct range end_range(const struct end *end, const struct shape *shape, bool *is_exact)
{
    cl_mem memory = end->memory;
    struct range range;

    if (memory_is_image(memory->root)) {
        int axis = granule_axis(memory->root);
        size_t granule = granule_size(memory->root);

        range.begin = end->origin[axis] * granule;
        range.end = range.begin + shape->region[axis] * granule;
    } else {
        struct pitch pitch = memory_is_image(memory) ? memory->host_pitch : end->pitch;

        range.begin = memory->offset + pitch_offset(pitch, memory->shape.element, end->origin);
        range.end = range.begin + shape_span(shape, pitch);
    }
    *is_exact = range.end - range.begin == shape_size(shape);
    return range;
}

struct end memory_locate(cl_mem root, struct range range, struct shape *shape)
{
    struct end end = {.memory = root};

    if (!memory_is_image(root)) {
        *shape = shape_linear(range.end - range.begin);
        end.origin[0] = range.begin;
        end.pitch = shape_packed(shape);
        return end;
    }
    *shape = root->shape;
    end.origin[granule_axis(root)] = range.begin / granule_size(root);
    shape->region[granule_axis(root)] = (range.end - range.begin) / granule_size(root);
    return end;
}

struct place end_place(const struct end *end, struct site *site)
{
    cl_mem memory = end->memory;
    struct place place = {.pitch = end->pitch};

    memcpy(place.origin, end->origin, sizeof(place.origin));
    /* Another site's device may not accept a sub-buffer's alignment. A driver that moves data
     * between its own devices, though, must be told which sub-buffer is in use. */
    if (!memory_is_image(memory) && memory->context->site_count == memory->context->devices.count) {
        place.origin[0] += memory->offset;
        memory = memory->root;
    }
    memory_place(memory, site);
    place.object = memory_id(memory, site);
    return place;
}
