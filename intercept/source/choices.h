/* Runs a computation once for each way of answering the questions that it asks. The questions
 * may depend on earlier answers, and on nothing else that changes. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_CHOICES_H
#define CLSPAN_INTERCEPT_SOURCE_CHOICES_H

#include "intercept/source/pool.h"

struct choice {
    uint64_t question;
    size_t answer, answer_count;
};

/* All zero before the first run. */
typedef ARRAY(struct choice) choice_list;

/* This run's answer, below `answer_count`. */
static inline size_t choices_ask(choice_list *choices, struct pool *pool, uint64_t question,
                                 size_t answer_count)
{
    pool_spend(pool, choices->count / 8);
    ARRAY_EACH (choice, choices)
        if (choice->question == question)
            return choice->answer;
    POOL_PUSH(pool, choices, (struct choice){question, 0, answer_count});
    return 0;
}

/* Prepares the next run; false after the last. */
static inline bool choices_advance(choice_list *choices)
{
    for (; choices->count; choices->count--) {
        struct choice *last = &choices->items[choices->count - 1];

        if (++last->answer < last->answer_count)
            return true;
    }
    return false;
}

#endif
