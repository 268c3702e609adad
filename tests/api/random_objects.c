/* The objects of a random program, and the parts of them that its commands use. */
#include "tests/api/random_plan.h"

bool views_overlap(const struct view *a, const struct view *b)
{
    return a && b && (uintptr_t)a->model < (uintptr_t)b->model + b->size &&
           (uintptr_t)b->model < (uintptr_t)a->model + a->size;
}

static struct view *add_view(struct plan *plan, struct view view)
{
    assert_true(plan->view_count < MAX_VIEWS);
    plan->views[plan->view_count] = view;
    return &plan->views[plan->view_count++];
}

static void add_buffer(struct plan *plan, size_t size)
{
    static const cl_mem_flags storage[] = {0, CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                           CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR};
    cl_mem_flags flags = storage[random_below(COUNT_OF(storage))];
    struct view whole = {VIEW_BUFFER, host_random(size), size, .read_only = one_in(6)};
    whole.memory = NEW(clCreateBuffer, fx.context, flags | (whole.read_only ? CL_MEM_READ_ONLY : 0),
                       size, flags ? host_copy(whole.model, size) : NULL);
    if (!flags)
        OK(clEnqueueWriteBuffer(fx.queues[random_below(fx.device_count)], whole.memory, CL_TRUE, 0,
                                size, whole.model, 0, NULL, NULL));
    const struct view *parent = add_view(plan, whole);

    size_t unit = sub_buffer_alignment();
    for (size_t count = random_below(5); count > 0; count--) {
        size_t origin = random_below(size - WORD) / unit * unit;
        struct view part = whole;
        part.parent = parent;
        part.model += origin;
        part.size = WORD + random_below(MIN(size - origin - WORD, size / 2));
        part.memory = sub_buffer(whole.memory, 0, origin, part.size);
        add_view(plan, part);
    }
}

static void add_image(struct plan *plan, cl_mem_object_type type)
{
    size_t depth = type == CL_MEM_OBJECT_IMAGE2D ? 1 : 2 + random_below(3);
    struct picture picture = {
        .type = type, {2 + random_below(30), 2 + random_below(20), depth}, RGBA8};
    picture = picture_create(picture, CL_MEM_COPY_HOST_PTR, NULL);
    add_view(plan, (struct view){VIEW_IMAGE, picture.model, picture.size, .memory = picture.image,
                                 .picture = picture});
}

void plan_add_objects(struct plan *plan, size_t largest)
{
    const size_t sizes[] = {2 * KIB, 16 * KIB, 160 * KIB, one_in(4) ? largest : 8 * KIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        size_t size = MIN(sizes[i], largest);
        add_buffer(plan, size - random_below(size / 2));
    }
    add_image(plan, CL_MEM_OBJECT_IMAGE2D);
    add_image(plan, CL_MEM_OBJECT_IMAGE2D);
    add_image(plan, one_in(2) ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D_ARRAY);
}

static struct view *any_view(struct plan *plan, enum view_kind kind, size_t least)
{
    struct view *chosen = NULL;
    size_t seen = 0;
    for (struct view *view = plan->views; view < plan->views + plan->view_count; view++)
        if (view->kind == kind && !view->released && view->size >= least && one_in(++seen))
            chosen = view;
    return chosen;
}

static struct view *any_object(struct plan *plan)
{
    return any_view(plan, one_in(4) ? VIEW_IMAGE : VIEW_BUFFER, 0);
}

/* From 1 to `most`: often all of it, and often very little. */
static size_t any_length(size_t most)
{
    return one_in(4) ? most : 1 + random_below(one_in(3) ? MIN(most, 64) : most);
}

static bool is_image(const struct view *view)
{
    return view && view->kind == VIEW_IMAGE;
}

/* A region that is no larger than either object; one of them may be NULL. */
static void choose_region(struct step *step, const struct view *a, const struct view *b)
{
    a = a ? a : b;
    b = b ? b : a;
    size_t size = MIN(a->size, b->size), *region = step->region;
    if (is_image(a) || is_image(b)) {
        step->rect = false;
        for (int axis = 0; axis < 3; axis++)
            region[axis] = any_length(MIN(is_image(a) ? a->picture.extent[axis] : SIZE_MAX,
                                          is_image(b) ? b->picture.extent[axis] : SIZE_MAX));
        region[0] *= PIXEL;
        return;
    }
    region[2] = step->rect ? 1 + random_below(3) : 1;
    region[1] = step->rect ? 1 + random_below(40) : 1;
    region[0] = any_length(size / region[1] / region[2] + step->rect);
}

/* Lays the region out from the start of linear memory. */
static struct layout any_layout(const size_t region[3], bool padded, size_t unit)
{
    size_t right = padded ? random_below(9) : 0, below = padded ? random_below(3) : 0;
    size_t row = region[0] + right * unit;
    struct layout layout = {{0}, row, row * (region[1] + below)};
    if (unit == 1) {
        layout.origin[0] = random_below(right + 1);
        layout.origin[1] = random_below(below + 1);
    }
    return layout;
}

/* Puts the step's region somewhere in an object, at a multiple of `unit`. */
static bool place(struct operand *operand, const struct step *step, size_t unit)
{
    const struct view *view = operand->view;
    if (is_image(view)) {
        size_t origin[3];
        for (int axis = 0; axis < 3; axis++)
            origin[axis] = random_below(view->picture.extent[axis] + 1 -
                                        step->region[axis] / (axis == 0 ? PIXEL : 1));
        operand->layout = picture_layout(&view->picture, origin);
        return true;
    }
    struct layout *layout = &operand->layout;
    *layout = any_layout(step->region, step->rect, 1);
    size_t end = layout_end(layout, step->region);
    if (end > view->size)
        return false;
    size_t shift = random_below(view->size - end + 1);
    if (step->rect)
        layout->origin[2] = shift / layout->slice;
    else
        layout->origin[0] = shift / unit * unit;
    return true;
}

/* Reusing host memory makes reads feed later writes, and writes hold up later reads. */
static bool choose_host_transfer(struct plan *plan, struct step *step, struct operand *object,
                                 struct operand *host, bool reuse)
{
    object->view = any_object(plan);
    if (!object->view)
        return false;
    bool image = is_image(object->view);
    choose_region(step, object->view, NULL);
    if (!place(object, step, 1))
        return false;
    host->layout = any_layout(step->region, step->rect || image, image ? PIXEL : 1);
    size_t size = host->layout.slice * step->region[2];
    host->view = reuse ? any_view(plan, VIEW_HOST, size) : NULL;
    if (!host->view) {
        char *model = host_random(size);
        host->view =
            add_view(plan, (struct view){VIEW_HOST, model, size, .host = host_copy(model, size)});
    }
    return true;
}

static const struct view *root_of(const struct view *view)
{
    return view->parent ? view->parent : view;
}

static bool choose_copy(struct plan *plan, struct step *step)
{
    struct view *to = step->to.view = any_object(plan), *from = step->from.view = any_object(plan);
    if (!to || !from || views_overlap(to, from) || (step->rect && root_of(to) == root_of(from)))
        return false;
    if ((step->rect || is_image(to) || is_image(from)) && (to->parent || from->parent) &&
        departs(POCL, NATIVELY, "crashes in rect and image copies of a sub-buffer"))
        return false;
    choose_region(step, to, from);
    size_t unit = is_image(to) || is_image(from) ? PIXEL : 1;
    return place(&step->to, step, unit) && place(&step->from, step, unit);
}

static bool choose_part(struct plan *plan, struct step *step, struct operand *operand, size_t unit)
{
    step->rect = false;
    operand->view = any_object(plan);
    if (!operand->view)
        return false;
    choose_region(step, operand->view, NULL);
    step->region[0] = align_up(step->region[0], unit);
    return place(operand, step, unit);
}

static bool choose_map(struct plan *plan, struct step *step)
{
    static const cl_uint flags[] = {CL_MAP_READ, CL_MAP_WRITE, CL_MAP_READ | CL_MAP_WRITE,
                                    CL_MAP_WRITE_INVALIDATE_REGION};
    step->value = flags[random_below(COUNT_OF(flags))];
    return choose_part(plan, step, step->value == CL_MAP_READ ? &step->from : &step->to, 1);
}

static bool choose_kernel(struct plan *plan, struct step *step)
{
    struct view *to = step->to.view = any_view(plan, VIEW_BUFFER, WORD), *from = to;
    if (step->action == ACTION_ACCUMULATE)
        from = step->from.view = any_view(plan, VIEW_BUFFER, WORD);
    if (!to || !from || to->read_only || views_overlap(to, step->from.view))
        return false;
    step->region[0] = any_length(MIN(to->size, from->size) / WORD) * WORD;
    return true;
}

static bool choose_paint(struct plan *plan, struct step *step)
{
    struct view *image = any_view(plan, VIEW_IMAGE, 0);
    if (!image || image->picture.type != CL_MEM_OBJECT_IMAGE2D)
        return false;
    struct view *buffer = any_view(plan, VIEW_BUFFER, image->size);
    if (!buffer)
        return false;
    bool store = buffer->read_only || one_in(2);
    step->to.view = store ? image : buffer;
    step->from.view = store ? buffer : image;
    memcpy(step->region, XYZ(image->size, 1, 1), sizeof step->region);
    return true;
}

bool plan_choose_operands(struct plan *plan, struct step *step)
{
    step->rect = one_in(3);
    step->value = random_below(CL_UINT_MAX);
    switch (step->action) {
    case ACTION_WRITE:
        return choose_host_transfer(plan, step, &step->to, &step->from, !one_in(3));
    case ACTION_READ:
        return choose_host_transfer(plan, step, &step->from, &step->to, one_in(6));
    case ACTION_COPY:
        return choose_copy(plan, step);
    case ACTION_FILL:
        return choose_part(plan, step, &step->to, WORD);
    case ACTION_MAP:
        return choose_map(plan, step);
    case ACTION_ADVANCE:
    case ACTION_ACCUMULATE:
        return choose_kernel(plan, step);
    case ACTION_PAINT:
        return choose_paint(plan, step);
    case ACTION_MIGRATE:
    case ACTION_RELEASE:
        step->to.view = any_object(plan);
        return step->to.view != NULL;
    default:
        return true;
    }
}
