/* The steps of a random program, and the order among them. */
#include "tests/api/random_plan.h"

enum {
    MAX_CLOSED_GATES = 4
};

static const struct {
    const char *name;
    size_t weight;
} actions[] = {
#define X(NAME, name, weight) {#name, weight},
    ACTIONS(X)
#undef X
};

static enum action any_action(void)
{
    size_t chosen = 0, total = 0;
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        total += actions[i].weight;
        if (random_below(total) < actions[i].weight)
            chosen = i;
    }
    return chosen;
}

/* One member of the set, as a set; empty if it is. */
static step_set any_of(step_set set)
{
    for (size_t skipped = set ? random_below(__builtin_popcountll(set)) : 0; skipped > 0; skipped--)
        set &= set - 1;
    return set & -set;
}

static void put_after(const struct plan *plan, struct step *step, step_set earlier)
{
    for (size_t i = 0; i < plan->step_count; i++) {
        if (earlier & STEP(i)) {
            step->after |= STEP(i) | plan->steps[i].after;
            step->stalls |= plan->steps[i].stalls;
        }
    }
}

static void add_wait(const struct plan *plan, struct step *step, step_set earlier)
{
    step->waits |= earlier;
    put_after(plan, step, earlier);
}

static bool steps_conflict(const struct step *a, const struct step *b)
{
    return views_overlap(a->to.view, b->to.view) || views_overlap(a->to.view, b->from.view) ||
           views_overlap(a->from.view, b->to.view);
}

/* Waits for each conflicting command that nothing else orders yet, but not for those held by
 * `ignored_gates`, which it returns. */
static step_set wait_for_conflicts(const struct plan *plan, struct step *step,
                                   step_set ignored_gates)
{
    step_set ignored = 0;
    for (size_t i = plan->step_count; i-- > 0;) {
        const struct step *earlier = &plan->steps[i];
        if (!earlier->lane || (step->after & STEP(i)) || !steps_conflict(earlier, step))
            continue;
        if (earlier->after & ignored_gates)
            ignored |= STEP(i);
        else
            add_wait(plan, step, STEP(i));
    }
    return ignored;
}

/* Commands that the host can wait for without opening a gate. */
static step_set free_commands(const struct plan *plan)
{
    step_set set = 0;
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].lane && plan->steps[i].action != ACTION_FINISH &&
            !(plan->steps[i].stalls & plan->closed))
            set |= STEP(i);
    return set;
}

static step_set all_commands(const struct plan *plan)
{
    step_set set = 0;
    for (size_t i = 0; i < plan->lane_count; i++)
        set |= plan->lanes[i].commands;
    return set;
}

static bool order_command(struct plan *plan, struct step *step)
{
    struct lane *lane = step->lane;
    bool is_fence = step->action == ACTION_MARKER || step->action == ACTION_BARRIER;
    if (step->action == ACTION_MIGRATE && plan->closed &&
        departs(POCL, NATIVELY, "holds a migration behind every earlier use of the object"))
        return false;
    /* Every earlier command of the queue may stall it, but only fences are sure to precede it. */
    put_after(plan, step, lane->commands);
    step->after = plan->done;
    put_after(plan, step, lane->fences);
    if (one_in(is_fence ? 2 : 8))
        add_wait(plan, step, any_of(all_commands(plan)));
    if (one_in(8))
        add_wait(plan, step, any_of(plan->closed));
    if (is_fence && !step->waits)
        put_after(plan, step, lane->commands);

    struct step eager = *step;
    step_set overtaken = wait_for_conflicts(plan, &eager, plan->closed);
    if (!(eager.stalls & plan->closed) && !one_in(4)) {
        *step = eager;
    } else {
        overtaken = 0;
        wait_for_conflicts(plan, step, 0);
    }

    bool may_block = !(step->stalls & plan->closed);
    if (step->action == ACTION_MAP && !may_block)
        return false;
    step_set self = STEP(plan->step_count);
    bool is_transfer = step->action == ACTION_READ || step->action == ACTION_WRITE;
    step->blocking = may_block && (is_transfer || step->action == ACTION_MAP) && one_in(3);
    if (step->action == ACTION_MAP) /* the host waits for the map, but not for the unmap */
        plan->done |= step->after;
    else if (step->blocking)
        plan->done |= step->after | self;
    for (size_t i = 0; i < plan->step_count; i++)
        if (overtaken & STEP(i))
            plan->steps[i].overtaken |= self;
    lane->commands |= self;
    if (lane->in_order || step->action == ACTION_BARRIER)
        lane->fences |= self;
    step->has_event = one_in(8);
    return true;
}

static bool plan_opening(struct plan *plan, struct step *step)
{
    step_set gate = any_of(plan->closed);
    if (!gate)
        return false;
    for (size_t i = 0; i < plan->step_count; i++)
        if (plan->steps[i].after & gate)
            add_wait(plan, step, plan->steps[i].overtaken & ~plan->done);
    step->value = __builtin_ctzll(gate);
    plan->closed &= ~gate;
    plan->done |= step->after;
    return true;
}

static bool plan_step(struct plan *plan, struct step *step)
{
    struct lane *lane = &plan->lanes[random_below(plan->lane_count)];
    switch (step->action) {
    case ACTION_GATE:
        if (__builtin_popcountll(plan->closed) == MAX_CLOSED_GATES)
            return false;
        step->stalls = STEP(plan->step_count);
        plan->closed |= step->stalls;
        return true;
    case ACTION_OPEN:
        return plan_opening(plan, step);
    case ACTION_WAIT:
        for (int i = 0; i < 2; i++)
            add_wait(plan, step, any_of(free_commands(plan)));
        plan->done |= step->after;
        return step->waits != 0;
    case ACTION_FINISH:
        step->lane = lane;
        put_after(plan, step, lane->commands);
        if (step->stalls & plan->closed)
            return false;
        plan->done |= step->after;
        return true;
    case ACTION_RELEASE:
        step->to.view->released = true;
        return true;
    default:
        step->lane = lane;
        return order_command(plan, step);
    }
}

static void try_step(struct plan *plan, enum action action)
{
    struct step step = {.action = action};
    if (!plan_choose_operands(plan, &step) || !plan_step(plan, &step))
        return;
    for (size_t i = 0; i < plan->step_count; i++)
        plan->steps[i].has_event |= (step.waits & STEP(i)) != 0;
    plan->steps[plan->step_count++] = step;
}

struct plan *plan_create(uint64_t seed, size_t largest)
{
    random_seed(seed);
    struct plan *plan = host_zeros(sizeof *plan);
    plan_add_objects(plan, largest);
    for (size_t i = 0; i < 2 * (size_t)fx.device_count; i++) {
        cl_device_id device = fx.devices[i / 2];
        cl_command_queue_properties unordered =
            one_in(2) ? 0
                      : INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_QUEUE_PROPERTIES) &
                            CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
        plan->lanes[plan->lane_count++] = (struct lane){
            .queue = new_queue(device, unordered | (one_in(4) ? CL_QUEUE_PROFILING_ENABLE : 0)),
            .device = i / 2,
            .in_order = !unordered,
        };
    }
    while (plan->step_count < MAX_STEPS - MAX_CLOSED_GATES)
        try_step(plan, any_action());
    while (plan->closed)
        try_step(plan, ACTION_OPEN);
    return plan;
}

static void print_operand(const struct plan *plan, const char *role, const struct operand *operand)
{
    if (operand->view)
        print_error(" %s view %td at %zu (pitches %zu, %zu)", role, operand->view - plan->views,
                    layout_offset(&operand->layout, 0, 0), operand->layout.row,
                    operand->layout.slice);
}

void plan_print(const struct plan *plan)
{
    static const char *const kinds[] = {"host memory", "buffer", "image"};
    for (const struct view *view = plan->views; view < plan->views + plan->view_count; view++) {
        print_error("view %td: %s of %zu bytes", view - plan->views, kinds[view->kind], view->size);
        if (view->parent)
            print_error(", at %td in view %td", view->model - view->parent->model,
                        view->parent - plan->views);
        print_error("\n");
    }
    for (const struct step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        print_error("step %td: %s%s", step - plan->steps, step->blocking ? "blocking " : "",
                    actions[step->action].name);
        if (step->action == ACTION_OPEN || step->action == ACTION_MAP)
            print_error(" %u", step->value);
        if (step->lane)
            print_error(" on queue %td (device %zu%s)", step->lane - plan->lanes,
                        step->lane->device, step->lane->in_order ? "" : ", out of order");
        if (step->region[0])
            print_error(" %zux%zux%zu", step->region[0], step->region[1], step->region[2]);
        print_operand(plan, "from", &step->from);
        print_operand(plan, "to", &step->to);
        for (step_set rest = step->waits; rest; rest &= rest - 1)
            print_error("%s %d", rest == step->waits ? " after" : ",", __builtin_ctzll(rest));
        print_error("\n");
    }
}
