/* The library's one lock, and how its threads wait.
 *
 * The lock covers all state in intercept/ and the in-process executor. An entry point holds it
 * from RUNTIME_SCOPE to its return. It is dropped only inside functions that say they wait, and
 * never while a command is half submitted. Callbacks run without it. */
#ifndef CLSPAN_INTERCEPT_CORE_RUNTIME_H
#define CLSPAN_INTERCEPT_CORE_RUNTIME_H

#include <pthread.h>

#include "base/settings.h"
#include "base/thread.h"

struct runtime {
    pthread_mutex_t lock;
    struct settings settings;
    bool is_threaded; /* more than one thread has called the library, or is likely to */
    unsigned pollers; /* threads that are looking for frames without sleeping */
    bool has_news;    /* something has ended that a sleeping thread may be waiting for */
};

extern struct runtime runtime;

#define RUNTIME_SCOPE __attribute__((cleanup(runtime_leave), unused)) char scope_ = runtime_enter()

/* The same, for a call that only looks at objects or changes a field, and sets nothing off. */
#define RUNTIME_GLANCE                                                                             \
    __attribute__((cleanup(runtime_unlock), unused)) int scope_ = pthread_mutex_lock(&runtime.lock)

static inline void runtime_unlock(const int *scope)
{
    (void)scope;
    pthread_mutex_unlock(&runtime.lock);
}

char runtime_enter(void);
/* Finishes whatever the call set off, wakes whoever is needed, and unlocks. */
void runtime_leave(const char *scope);

/* The first of `count` new ids. */
uint64_t runtime_ids(size_t count);

/* Takes in what executors have sent, and acts on it; true if anything moved. */
bool runtime_poll(void);
/* Sends everything on its way. */
void runtime_flush(void);
/* Waits until `is_over` holds. */
void runtime_wait(bool (*is_over)(const void *), const void *argument);
/* Whether the in-process executor needs polling for anyone's sake. */
bool runtime_has_duties(void);

/* From now on, sleepers sleep on this bell. */
void runtime_use_bell(struct bell *bell);
/* Arranges for forks and for exit. */
void runtime_init(void);

#endif
