/* Buffers and images. All calls are under the runtime's lock.
 *
 * An object made from another is a view. The one at the bottom, the root, has the storage, and
 * coherence counts in its bytes; an image's are its pixels, packed. */
#ifndef CLSPAN_INTERCEPT_MEMORY_MEMORY_H
#define CLSPAN_INTERCEPT_MEMORY_MEMORY_H

#include "base/ranges.h"
#include "intercept/core/context.h"

#define MEMORY_KERNEL_FLAGS (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY)
#define MEMORY_HOST_FLAGS (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
#define MEMORY_POINTER_FLAGS (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR)

/* A region of a memory object, or of host memory. */
struct end {
    cl_mem memory;
    size_t origin[3];   /* a buffer's byte offset is origin[0] alone */
    char *host;         /* without `memory`: the region's first byte */
    struct pitch pitch; /* of a buffer or of host memory */
};

struct mapping {
    struct link link;
    void *pointer;
    struct end end;
    struct shape shape;
    bool writes;
    bool is_drivers; /* made by the driver, not in the shadow */
};

struct _cl_mem {
    struct handle handle;
    cl_context context;
    uint64_t id;
    cl_mem_object_type type;
    cl_mem_flags flags;
    size_t size;
    void *host_pointer; /* as the program gave it with CL_MEM_USE_HOST_PTR */
    bool has_property_list;
    cl_mem parent; /* as the program sees it; a buffer on SVM has a root and no parent */
    cl_mem root;
    size_t offset;              /* in the root */
    ARRAY(struct site *) sites; /* where it has a driver object */
    bool is_tried;              /* a command has used it */
    struct list mappings, destructors;
    struct link in_root; /* of a sub-buffer */

    /* Its whole extent. The layers of a 1D array count as rows. */
    struct shape shape;
    struct pitch host_pitch;
    cl_image_format format;
    const struct format_list *formats; /* of its kind */
    cl_image_desc layout;              /* as the program gave it */

    /* Of a root. */
    struct link in_context;
    struct list replicas;
    struct list sub_buffers; /* oldest first */
    char *shadow;            /* the host's copy, where maps point */
    bool owns_shadow;
    bool is_mirrored; /* the shadow is SVM, at the same address at every site */
};

extern const struct handle_type memory_type;

static inline bool memory_is_image(cl_mem memory)
{
    return memory->type != CL_MEM_OBJECT_BUFFER;
}

/* As the program sees it. */
static inline size_t memory_row_pitch(cl_mem image)
{
    return image->layout.image_row_pitch ?: shape_packed(&image->shape).row;
}

static inline uint64_t memory_id(cl_mem memory, const struct site *site)
{
    return memory->id + site->index;
}

cl_int memory_check_flags(cl_mem_flags flags, const void *host_pointer);
/* Checks a view's flags against its parent's, and adds those that it inherits. */
cl_int memory_inherit_flags(cl_mem parent, cl_mem_flags *flags);

/* A root, or with a `base` a view of it. The caller describes it, and then opens it. */
cl_mem memory_create(cl_context context, cl_mem_object_type type, cl_mem_flags flags, cl_mem base,
                     size_t offset);
/* Gives it its first contents, from `host_pointer` as its flags say. It waits. */
cl_int memory_open(cl_mem memory, void *host_pointer);
/* The whole of making a plain buffer. It waits. */
cl_int memory_open_buffer(cl_mem buffer, size_t size, void *host_pointer);
/* Makes sure that it has a driver object at a site. */
void memory_place(cl_mem memory, struct site *site);
/* Whether the driver may find no room for it when a command first uses it. True at most once. */
bool memory_may_be_refused(cl_mem memory, const struct site *site);

/* Where the region lies in the shadow; NULL when out of memory. */
char *memory_shadow(cl_mem memory, const size_t origin[3]);
/* The root's bytes that the region lies in, and whether it covers them all. */
struct range end_range(const struct end *end, const struct shape *shape, bool *is_exact);
/* The region of a root that those bytes make up. */
struct end memory_locate(cl_mem root, struct range range, struct shape *shape);
/* The region as an executor at `site` names it. */
struct place end_place(const struct end *end, struct site *site);

#endif
