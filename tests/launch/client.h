/* The program's side of the echo worker, for one thread. A call that waits gives up, with a message
 * and a failed exit, if the job fails or a minute passes. */
#ifndef CLSPAN_TESTS_LAUNCH_CLIENT_H
#define CLSPAN_TESTS_LAUNCH_CLIENT_H

#include "remote/transport/job.h"
#include "tests/launch/echo.h"

#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0 : client_die("%s:%d: %s", __FILE__, __LINE__, #condition))

extern struct job *client_job;
extern unsigned client_workers;

_Noreturn void client_die(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Starts the job that the environment's settings describe. */
void client_start(void);
/* Waits a little for something to happen; `since` is when the whole wait began. */
void client_pause(uint64_t since);

/* Room for a frame, with its header filled in. The first gives NULL while the ring is full. */
struct echo *client_try_reserve(unsigned rank, struct echo header);
struct echo *client_reserve(unsigned rank, struct echo header);
/* Sends a control frame, and flushes. */
void client_send(unsigned rank, enum echo_action action, uint64_t value, const void *payload,
                 size_t size);
/* Consumes the frame that either returned before, and returns the next. The first gives NULL if
 * there is none yet. */
const struct echo *client_try_receive(unsigned *rank);
const struct echo *client_receive(unsigned *rank);
/* Sends a control frame with a text, and waits for the answer. */
const struct echo *client_ask(unsigned rank, enum echo_action action, uint64_t value,
                              const char *text);

#endif
