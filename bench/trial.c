#include "bench/trial.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/log.h"

#define LONGEST_TRIAL_MILLISECONDS 10000
/* The share of a trial's time that is spent beforehand on waking threads and raising clocks. */
#define WARM_UP_SHARE 3

void trial_greet(const struct device_identity *device)
{
    if (device)
        printf(REPLY_READY "%u\t%s\t%s\n", device->worker, device->platform, device->name);
    else
        puts(REPLY_NONE);
    (void)fflush(stdout);
}

/* Bounded by time and not by count, so that a slow column cannot make the run long. */
static double repeat(const struct row *row, const struct trial *trial, void *state, uint64_t time)
{
    uint64_t repetitions = 0, elapsed;

    if (trial->prepare)
        trial->prepare(state);
    uint64_t start = clock_now();
    do {
        trial->run(state);
        repetitions++;
        elapsed = clock_now() - start;
    } while (!trial->once && elapsed < time);
    if (!trial->check(state)) {
        log_message("bench: wrong result in the row '%s'", row->name);
        exit(EXIT_FAILURE);
    }
    return row->unit->figure(row->amount * (double)repetitions, (double)elapsed / SECONDS);
}

static uint64_t parse_time(const char *text)
{
    char *end;

    if (!*text)
        return TRIAL_MILLISECONDS * MILLISECONDS;
    unsigned long count = strtoul(text, &end, 10);
    if (*end || count > LONGEST_TRIAL_MILLISECONDS) {
        log_message("bench: a trial takes 0 to %d milliseconds, not '%s'",
                    LONGEST_TRIAL_MILLISECONDS, text);
        exit(EXIT_FAILURE);
    }
    return count * MILLISECONDS;
}

void trial_serve(FILE *requests, const struct trial trials[ROW_COUNT], void *state)
{
    char line[256];

    while (fgets(line, sizeof(line), requests)) {
        line[strcspn(line, "\r\n")] = '\0';
        size_t length = strcspn(line, " ");
        enum row_id id = row_find(line, length);
        if (id == ROW_COUNT)
            exit(EXIT_FAILURE);
        uint64_t time = parse_time(line + length + strspn(line + length, " "));

        if (trials[id].run) {
            repeat(&rows[id], &trials[id], state, time / WARM_UP_SHARE);
            printf(REPLY_FIGURE "%g %s\n", repeat(&rows[id], &trials[id], state, time),
                   rows[id].unit->name);
        } else {
            puts(REPLY_NONE);
        }
        (void)fflush(stdout);
    }
}
