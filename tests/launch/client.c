#include "tests/launch/client.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"

#define PATIENCE (60 * SECONDS)

struct job *client_job;
unsigned client_workers;

/* What is left of the frames that the transport has handed over together. */
static const char *unread, *unread_end;
static unsigned unread_rank;

void client_die(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    (void)vprintf(format, arguments);
    va_end(arguments);
    (void)putchar('\n');
    exit(EXIT_FAILURE);
}

void client_start(void)
{
    struct settings settings;
    struct bytes error = {0};
    struct job_fault fault;

    if (!settings_load(&settings, &error))
        client_die("%s", bytes_text(&error));
    client_workers = settings.workers + (unsigned)settings.hosts.count;
    client_job =
        job_start(&settings, (const char *const *)settings.hosts.items, client_workers, &fault);
    if (!client_job)
        client_die("fault %u: %s", fault.rank, fault.text);
    settings_fini(&settings);
    unread = unread_end = NULL;
    job_poll_begin(client_job);
}

void client_pause(uint64_t since)
{
    uint64_t waited = clock_now() - since;
    struct job_fault fault;

    if (waited < 2 * MILLISECONDS) {
        sched_yield();
        return;
    }
    if (job_failed(client_job, &fault))
        client_die("fault %u: %s", fault.rank, fault.text);
    REQUIRE(waited < PATIENCE);
    clock_sleep(MIN(waited / 32, 10 * MILLISECONDS));
}

struct echo *client_try_reserve(unsigned rank, struct echo header)
{
    struct echo *frame = job_reserve(client_job, rank, header.tag, header.size);

    if (frame)
        *frame = header;
    return frame;
}

struct echo *client_reserve(unsigned rank, struct echo header)
{
    struct echo *frame = client_try_reserve(rank, header);

    for (uint64_t since = frame ? 0 : clock_now(); !frame; frame = client_try_reserve(rank, header))
        client_pause(since);
    return frame;
}

void client_send(unsigned rank, enum echo_action action, uint64_t value, const void *payload,
                 size_t size)
{
    struct echo header = {align_up(sizeof(header) + size, 8), action, FRAME_CONTROL, value};

    memcpy(echo_payload(client_reserve(rank, header)), payload, size);
    job_commit(client_job);
    job_flush(client_job);
}

const struct echo *client_try_receive(unsigned *rank)
{
    if (unread == unread_end) {
        size_t size = 0;

        if (unread)
            job_consume(client_job);
        unread = unread_end = job_peek(client_job, &unread_rank, &size);
        if (!unread)
            return NULL;
        unread_end += size;
    }

    const struct echo *frame = (const struct echo *)unread;
    REQUIRE(frame->size >= sizeof(*frame) && frame->size <= (size_t)(unread_end - unread));
    unread += frame->size;
    *rank = unread_rank;
    return frame;
}

const struct echo *client_receive(unsigned *rank)
{
    const struct echo *frame;

    for (uint64_t since = clock_now(); !(frame = client_try_receive(rank));)
        client_pause(since);
    return frame;
}

const struct echo *client_ask(unsigned rank, enum echo_action action, uint64_t value,
                              const char *text)
{
    unsigned from = 0;

    client_send(rank, action, value, text, strlen(text) + 1);

    const struct echo *frame = client_receive(&from);
    REQUIRE(from == rank && frame->action == action);
    return frame;
}
