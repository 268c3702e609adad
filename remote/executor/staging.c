#include "remote/executor/staging.h"

#include "base/list.h"
#include "remote/executor/drivers.h"
#include "remote/transport/frame.h"

/* Pinning is slow, so it is done a slab at a time, and each slab is cut into one size. The sizes
 * leave room for a header on top of a round payload. */
#define SLAB_SIZE (2 * FRAME_MAX)
static const size_t sizes[] = {1 * KIB, 8 * KIB, 68 * KIB, 260 * KIB, FRAME_MAX};

struct slot {
    struct packet packet;
    struct staging *staging;
    struct slot **free_list, *next;
};

struct slab {
    struct link link;
    cl_mem memory;
    char *mapped;
    struct slot slots[];
};

struct staging {
    cl_context context;
    cl_device_id device;
    cl_command_queue queue; /* for mapping; made with the first slab */
    size_t references;      /* the owner's, and one for each packet that is out */
    struct list slabs;
    struct slot *free[COUNT_OF(sizes)];
};

struct staging *staging_create(cl_context context, cl_device_id device)
{
    struct staging *staging = malloc(sizeof(*staging));

    if (staging)
        *staging = (struct staging){.context = context, .device = device, .references = 1};
    return staging;
}

void staging_release(struct staging *staging)
{
    if (!staging || --staging->references)
        return;
    if (staging->queue) {
        const cl_icd_dispatch *driver = DRIVER(staging->queue);

        LIST_EACH (struct slab, slab, &staging->slabs, link) {
            driver->clEnqueueUnmapMemObject(staging->queue, slab->memory, slab->mapped, 0, NULL,
                                            NULL);
            driver->clFinish(staging->queue);
            driver->clReleaseMemObject(slab->memory);
            free(slab);
        }
        driver->clReleaseCommandQueue(staging->queue);
    }
    free(staging);
}

static void recycle(struct packet *packet)
{
    struct slot *slot = (struct slot *)packet;

    slot->next = *slot->free_list;
    *slot->free_list = slot;
    staging_release(slot->staging);
}

static void add_slab(struct staging *staging, size_t size_class)
{
    const cl_icd_dispatch *driver = DRIVER(staging->context);
    size_t size = sizes[size_class], count = MIN(SLAB_SIZE / size, 256);

    if (!staging->queue)
        staging->queue = driver->clCreateCommandQueue(staging->context, staging->device, 0, NULL);
    struct slab *slab = calloc(1, sizeof(*slab) + count * sizeof(struct slot));
    if (slab && staging->queue)
        slab->memory = driver->clCreateBuffer(staging->context, CL_MEM_ALLOC_HOST_PTR, count * size,
                                              NULL, NULL);
    if (slab && slab->memory)
        slab->mapped = driver->clEnqueueMapBuffer(staging->queue, slab->memory, CL_TRUE,
                                                  CL_MAP_READ | CL_MAP_WRITE, 0, count * size, 0,
                                                  NULL, NULL, NULL);
    if (!slab || !slab->mapped) {
        if (slab && slab->memory)
            driver->clReleaseMemObject(slab->memory);
        free(slab);
        return;
    }
    list_append(&staging->slabs, &slab->link);
    for (size_t i = 0; i < count; i++) {
        slab->slots[i] = (struct slot){{slab->mapped + i * size, 0, 0, recycle},
                                       staging,
                                       &staging->free[size_class],
                                       staging->free[size_class]};
        staging->free[size_class] = &slab->slots[i];
    }
}

struct packet *staging_take(struct staging *staging, size_t size)
{
    size_t size_class = 0;

    while (size_class + 1 < COUNT_OF(sizes) && sizes[size_class] < size)
        size_class++;
    if (!staging->free[size_class])
        add_slab(staging, size_class);
    struct slot *slot = staging->free[size_class];
    if (!slot || size > sizes[size_class])
        return packet_create(size);
    staging->free[size_class] = slot->next;
    staging->references++;
    slot->packet.size = size;
    return packet_retain(&slot->packet);
}

bool staging_owns(const struct staging *staging, const struct packet *packet)
{
    return packet->recycle == recycle && ((const struct slot *)packet)->staging == staging;
}
