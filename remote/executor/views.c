#include "remote/executor/views.h"

#include <stdatomic.h>
#include <stdlib.h>

struct view {
    struct link link; /* oldest first */
    cl_mem memory;    /* NULL once the reference is dropped */
    cl_mem parent;
    struct range range;
    bool is_released;
    atomic_int holds; /* the list's, and the driver's until it destroys the sub-buffer */
};

static void let_go(struct view *view)
{
    if (atomic_fetch_sub(&view->holds, 1) == 1)
        free(view);
}

/* Queued commands keep a sub-buffer alive, so only this tells that it is gone. */
static void CL_CALLBACK destroyed(cl_mem memory, void *view)
{
    (void)memory;
    let_go(view);
}

struct view *view_create(struct list *views, cl_mem memory, cl_mem parent, struct range range)
{
    struct view *view = malloc(sizeof(*view));

    if (!view)
        return NULL;
    *view = (struct view){.memory = memory, .parent = parent, .range = range, .holds = 2};
    if (DRIVER(memory)->clSetMemObjectDestructorCallback(memory, destroyed, view) != CL_SUCCESS) {
        free(view);
        return NULL;
    }
    DRIVER(memory)->clRetainMemObject(memory);
    list_append(views, &view->link);
    return view;
}

void view_release(struct view *view)
{
    view->is_released = true;
}

static bool is_covered(const struct view *view)
{
    for (struct link *link = view->link.next; link; link = link->next) {
        const struct view *newer = LIST_ITEM(link, struct view, link);

        if (newer->parent == view->parent && ranges_overlap(newer->range, view->range))
            return true;
    }
    return false;
}

static void sweep(struct list *views, bool is_last)
{
    for (struct link *link = views->last; link;) {
        struct view *view = LIST_ITEM(link, struct view, link);

        link = link->previous;
        if (view->memory && (is_last || (view->is_released && !is_covered(view)))) {
            DRIVER(view->memory)->clReleaseMemObject(view->memory);
            view->memory = NULL;
        }
        if (is_last || atomic_load(&view->holds) == 1) {
            list_remove(views, &view->link);
            let_go(view);
        }
    }
}

void views_sweep(struct list *views)
{
    sweep(views, false);
}

void views_fini(struct list *views)
{
    sweep(views, true);
}
