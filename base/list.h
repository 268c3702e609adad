/* Intrusive doubly linked lists. All zero is an empty list. The owner does the locking. */
#ifndef CLSPAN_BASE_LIST_H
#define CLSPAN_BASE_LIST_H

#include "base/util.h"

struct link {
    struct link *previous, *next;
};

struct list {
    struct link *first, *last;
};

static inline void *list_item(struct link *link, size_t offset)
{
    return link ? (char *)link - offset : NULL;
}

/* The item that holds `link` as `member`, or NULL for no link. */
#define LIST_ITEM(link, type, member) ((type *)list_item(link, offsetof(type, member)))

/* The body may remove the current item, and no other. */
#define LIST_EACH(type, item, list, member)                                                        \
    for (type *item = LIST_ITEM((list)->first, type, member), *item##_next;                        \
         item && (item##_next = LIST_ITEM(item->member.next, type, member), 1);                    \
         item = item##_next)

/* Puts `link` after `before`, or first if that is NULL. */
static inline void list_insert(struct list *list, struct link *before, struct link *link)
{
    struct link **forward = before ? &before->next : &list->first;

    *link = (struct link){before, *forward};
    *(*forward ? &(*forward)->previous : &list->last) = link;
    *forward = link;
}

static inline void list_append(struct list *list, struct link *link)
{
    list_insert(list, list->last, link);
}

static inline void list_remove(struct list *list, struct link *link)
{
    *(link == list->first ? &list->first : &link->previous->next) = link->next;
    *(link == list->last ? &list->last : &link->next->previous) = link->previous;
}

/* Removes and returns the first link, or NULL. */
static inline struct link *list_pop(struct list *list)
{
    struct link *link = list->first;

    if (link)
        list_remove(list, link);
    return link;
}

#endif
