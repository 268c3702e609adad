/* Plays a plan on OpenCL and on the model, and compares them. */
#include "tests/api/random_plan.h"

struct wait_list {
    cl_uint count;
    cl_event events[MAX_STEPS];
};

/* The last three arguments of an enqueue. */
#define WAITS(list) (list)->count, (list)->count ? (list)->events : NULL
#define EVENT(step) ((step)->has_event ? &(step)->event : NULL)
#define ORDER WAITS(list), EVENT(step)

#define OFFSET(operand) ((operand)->layout.origin[0])
#define PITCHES(operand) (operand)->layout.row, (operand)->layout.slice
#define IN_PIXELS(xyz) XYZ((xyz)[0] / PIXEL, (xyz)[1], (xyz)[2])
#define CORNER(operand) IN_PIXELS((operand)->layout.origin)

static size_t host_slice_pitch(const struct operand *host, const struct view *image)
{
    return image->picture.type == CL_MEM_OBJECT_IMAGE2D ? 0 : host->layout.slice;
}

static void enqueue_write(struct step *step, const struct wait_list *list)
{
    const struct operand *to = &step->to, *from = &step->from;
    cl_command_queue queue = step->lane->queue;
    if (to->view->kind == VIEW_IMAGE)
        OK(clEnqueueWriteImage(queue, to->view->memory, step->blocking, CORNER(to),
                               IN_PIXELS(step->region), from->layout.row,
                               host_slice_pitch(from, to->view), from->view->host, ORDER));
    else if (step->rect)
        OK(clEnqueueWriteBufferRect(queue, to->view->memory, step->blocking, to->layout.origin,
                                    from->layout.origin, step->region, PITCHES(to), PITCHES(from),
                                    from->view->host, ORDER));
    else
        OK(clEnqueueWriteBuffer(queue, to->view->memory, step->blocking, OFFSET(to),
                                step->region[0], from->view->host, ORDER));
}

static void enqueue_read(struct step *step, const struct wait_list *list)
{
    const struct operand *to = &step->to, *from = &step->from;
    cl_command_queue queue = step->lane->queue;
    if (from->view->kind == VIEW_IMAGE)
        OK(clEnqueueReadImage(queue, from->view->memory, step->blocking, CORNER(from),
                              IN_PIXELS(step->region), to->layout.row,
                              host_slice_pitch(to, from->view), to->view->host, ORDER));
    else if (step->rect)
        OK(clEnqueueReadBufferRect(queue, from->view->memory, step->blocking, from->layout.origin,
                                   to->layout.origin, step->region, PITCHES(from), PITCHES(to),
                                   to->view->host, ORDER));
    else
        OK(clEnqueueReadBuffer(queue, from->view->memory, step->blocking, OFFSET(from),
                               step->region[0], to->view->host, ORDER));
}

static void enqueue_copy(struct step *step, const struct wait_list *list)
{
    const struct operand *to = &step->to, *from = &step->from;
    cl_command_queue queue = step->lane->queue;
    cl_mem target = to->view->memory, source = from->view->memory;
    const size_t *pixels = IN_PIXELS(step->region);
    if (from->view->kind == VIEW_IMAGE && to->view->kind == VIEW_IMAGE)
        OK(clEnqueueCopyImage(queue, source, target, CORNER(from), CORNER(to), pixels, ORDER));
    else if (from->view->kind == VIEW_IMAGE)
        OK(clEnqueueCopyImageToBuffer(queue, source, target, CORNER(from), pixels, OFFSET(to),
                                      ORDER));
    else if (to->view->kind == VIEW_IMAGE)
        OK(clEnqueueCopyBufferToImage(queue, source, target, OFFSET(from), CORNER(to), pixels,
                                      ORDER));
    else if (step->rect)
        OK(clEnqueueCopyBufferRect(queue, source, target, from->layout.origin, to->layout.origin,
                                   step->region, PITCHES(from), PITCHES(to), ORDER));
    else
        OK(clEnqueueCopyBuffer(queue, source, target, OFFSET(from), OFFSET(to), step->region[0],
                               ORDER));
}

static void enqueue_fill(struct step *step, const struct wait_list *list)
{
    const struct operand *to = &step->to;
    const cl_uchar *bytes = (const cl_uchar *)&step->value;
    const cl_uint color[] = {bytes[0], bytes[1], bytes[2], bytes[3]};
    if (to->view->kind == VIEW_IMAGE)
        OK(clEnqueueFillImage(step->lane->queue, to->view->memory, color, CORNER(to),
                              IN_PIXELS(step->region), ORDER));
    else
        OK(clEnqueueFillBuffer(step->lane->queue, to->view->memory, bytes, WORD, OFFSET(to),
                               step->region[0], ORDER));
}

/* No gate holds a map, so the model is up to date and takes the changes at once. */
static void map_and_unmap(struct step *step, const struct wait_list *list)
{
    const struct operand *part = step->to.view ? &step->to : &step->from;
    cl_command_queue queue = step->lane->queue;
    cl_mem memory = part->view->memory;
    struct layout mapping = {0};
    cl_event filled;
    char *mapped =
        part->view->kind == VIEW_IMAGE
            ? CREATE(clEnqueueMapImage, queue, memory, step->blocking, step->value, CORNER(part),
                     IN_PIXELS(step->region), &mapping.row, &mapping.slice, WAITS(list), &filled)
            : CREATE(clEnqueueMapBuffer, queue, memory, step->blocking, step->value, OFFSET(part),
                     step->region[0], WAITS(list), &filled);
    KEEP(filled);
    if (!step->blocking)
        wait_for(filled);

    bool invalidates = step->value == CL_MAP_WRITE_INVALIDATE_REGION;
    for (size_t line = 0; line < step->region[1] * step->region[2]; line++) {
        size_t row = line % step->region[1], slice = line / step->region[1];
        char *actual = mapped + layout_offset(&mapping, row, slice);
        char *model = part->view->model + layout_offset(&part->layout, row, slice);
        if (!invalidates)
            ASSERT_BYTES(actual, model, step->region[0]);
        if (step->to.view) {
            size_t changed = invalidates ? step->region[0] : step->region[0] / 2;
            random_fill(model, changed);
            memcpy(actual, model, changed);
        }
    }
    OK(clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, EVENT(step)));
}

static cl_kernel kernel_for(const struct step *step)
{
    const struct view *to = step->to.view, *from = step->from.view;
    size_t words = step->region[0] / WORD;
    if (step->action == ACTION_ADVANCE)
        return advance_kernel(to->memory, words, step->value);
    if (to->kind == VIEW_IMAGE)
        return picture_kernel("store_2d", &to->picture, from->memory);
    if (from->kind == VIEW_IMAGE)
        return picture_kernel("load_2d", &from->picture, to->memory);
    return accumulate_kernel(step->value % 2 ? "accumulate" : "accumulate_plain", to->memory,
                             from->memory, words);
}

static void enqueue_kernel(struct step *step, const struct wait_list *list)
{
    cl_kernel kernel = kernel_for(step);
    size_t local = GROUP_SIZE, global = align_up(step->region[0] / WORD, GROUP_SIZE);
    OK(clEnqueueNDRangeKernel(step->lane->queue, kernel, 1, NULL, &global, &local, ORDER));
    release_now(kernel);
}

static void play_step(struct plan *plan, struct step *step, const struct wait_list *list)
{
    switch (step->action) {
    case ACTION_WRITE:
        enqueue_write(step, list);
        break;
    case ACTION_READ:
        enqueue_read(step, list);
        break;
    case ACTION_COPY:
        enqueue_copy(step, list);
        break;
    case ACTION_FILL:
        enqueue_fill(step, list);
        break;
    case ACTION_MAP:
        map_and_unmap(step, list);
        break;
    case ACTION_MIGRATE:
        OK(clEnqueueMigrateMemObjects(step->lane->queue, 1, &step->to.view->memory,
                                      step->value % 2 ? CL_MIGRATE_MEM_OBJECT_HOST : 0, ORDER));
        break;
    case ACTION_ADVANCE:
    case ACTION_ACCUMULATE:
    case ACTION_PAINT:
        enqueue_kernel(step, list);
        break;
    case ACTION_MARKER:
        OK(clEnqueueMarkerWithWaitList(step->lane->queue, ORDER));
        break;
    case ACTION_BARRIER:
        OK(clEnqueueBarrierWithWaitList(step->lane->queue, ORDER));
        break;
    case ACTION_GATE:
        step->event = CREATE(clCreateUserEvent, fx.context);
        break;
    case ACTION_OPEN:
    case ACTION_WAIT:
        if (list->count)
            OK(clWaitForEvents(WAITS(list)));
        if (step->action == ACTION_OPEN)
            open_gate(plan->steps[step->value].event);
        break;
    case ACTION_FINISH:
        OK(clFinish(step->lane->queue));
        break;
    case ACTION_RELEASE:
        release_now(step->to.view->memory);
    }
    if (step->event)
        KEEP(step->event);
}

static void apply_to_model(const struct step *step)
{
    const struct operand *to = &step->to, *from = &step->from;
    switch (step->action) {
    case ACTION_WRITE:
    case ACTION_READ:
    case ACTION_COPY:
    case ACTION_PAINT:
        copy_box(to->view->model, &to->layout, from->view->model, &from->layout, step->region);
        break;
    case ACTION_FILL:
        for (size_t slice = 0; slice < step->region[2]; slice++)
            for (size_t row = 0; row < step->region[1]; row++)
                fill_model(to->view->model + layout_offset(&to->layout, row, slice),
                           step->region[0], &step->value, WORD);
        break;
    case ACTION_ADVANCE:
        advance_model(to->view->model, step->region[0] / WORD, step->value);
        break;
    case ACTION_ACCUMULATE:
        accumulate_model(to->view->model, from->view->model, step->region[0] / WORD);
        break;
    default:
        break;
    }
}

static void gather_waits(const struct plan *plan, const struct step *step, struct wait_list *list)
{
    list->count = 0;
    for (step_set rest = step->waits; rest; rest &= rest - 1) {
        const struct step *earlier = &plan->steps[__builtin_ctzll(rest)];
        list->events[list->count++] = earlier->event;
        if (earlier->lane && earlier->lane != step->lane)
            OK(clFlush(earlier->lane->queue));
    }
}

static void assert_view(const struct view *view)
{
    cl_command_queue queue = fx.queues[random_below(fx.device_count)];
    if (view->kind == VIEW_HOST)
        ASSERT_BYTES(view->host, view->model, view->size);
    else if (view->kind == VIEW_IMAGE)
        assert_picture(queue, &view->picture);
    else if (one_in(2))
        ASSERT_BYTES(read_by_kernel(queue, view->memory, view->size), view->model, view->size);
    else
        ASSERT_BYTES(read_buffer(queue, view->memory, view->size), view->model, view->size);
}

void plan_play(struct plan *plan)
{
    step_set closed = 0, modelled = 0;
    for (size_t i = 0; i < plan->step_count; i++) {
        in_case("step %zu", i);
        struct step *step = &plan->steps[i];
        struct wait_list list;
        gather_waits(plan, step, &list);
        play_step(plan, step, &list);
        if (step->action == ACTION_GATE)
            closed |= STEP(i);
        if (step->action == ACTION_OPEN)
            closed &= ~STEP(step->value);
        for (size_t j = 0; j <= i; j++) {
            if (!(modelled & STEP(j)) && !(plan->steps[j].after & closed)) {
                apply_to_model(&plan->steps[j]);
                modelled |= STEP(j);
            }
        }
        if (step->action == ACTION_READ && step->blocking)
            assert_view(step->to.view);
    }
    for (size_t i = 0; i < plan->lane_count; i++)
        OK(clFinish(plan->lanes[i].queue));
    for (size_t i = 0; i < plan->view_count; i++) {
        in_case("view %zu", i);
        if (!plan->views[i].released)
            assert_view(&plan->views[i]);
    }
}
