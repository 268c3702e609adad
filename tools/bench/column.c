#include "tools/bench/column.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"

#define LINE_BYTES 1024
#define EXIT_GRACE (3 * SECONDS)
#define EXIT_POLL (5 * MILLISECONDS)

void column_fail(struct column *column, const char *cause)
{
    log_message("bench: column '%s' failed: %s", column->name, cause);
    column->state = COLUMN_FAILED;
}

pid_t column_fork(struct column *column, uint64_t patience)
{
    struct timeval limit = {.tv_sec = (time_t)(patience / SECONDS)};
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        column_fail(column, strerror(errno));
        return -1;
    }
    column->link = fdopen(ends[0], "r");
    bool linked =
        column->link && setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)) == 0;
    pid_t process = linked ? fork() : -1;
    if (process == 0) {
        /* The end of its requests stops a healthy column; this stops a stuck one too. */
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (dup2(ends[1], STDIN_FILENO) < 0 || dup2(ends[1], STDOUT_FILENO) < 0)
            _exit(EXIT_FAILURE);
        return 0;
    }
    column->state = COLUMN_STARTING;
    column->process = MAX(process, 0);
    column->status = 0;
    if (process < 0)
        column_fail(column, strerror(errno));
    if (!column->link)
        close(ends[0]);
    close(ends[1]);
    return process;
}

/* Whether the process ended within the grace period. */
static bool reap(struct column *column)
{
    for (uint64_t start = clock_now(); clock_now() - start < EXIT_GRACE; clock_sleep(EXIT_POLL)) {
        if (waitpid(column->process, &column->status, WNOHANG) != 0) {
            column->process = 0;
            return true;
        }
    }
    return false;
}

/* Valid until the next call. */
static const char *ending(const struct column *column)
{
    static char text[64];

    if (WIFSIGNALED(column->status))
        (void)snprintf(text, sizeof(text), "it was killed by signal %d", WTERMSIG(column->status));
    else
        (void)snprintf(text, sizeof(text), "it exited with status %d", WEXITSTATUS(column->status));
    return text;
}

/* What follows `kind` in the next reply. NULL if that says "none", or if the column fails. */
static char *receive(struct column *column, const char *kind, char line[LINE_BYTES])
{
    while (fgets(line, LINE_BYTES, column->link)) {
        /* A launcher puts the rank first, and a driver may have left a line unfinished. */
        char *reply = strstr(line, kind);

        line[strcspn(line, "\r\n")] = '\0';
        if (reply)
            return reply + strlen(kind);
        if (strstr(line, REPLY_NONE))
            return NULL;
        (void)fprintf(stderr, "%s\n", line);
    }
    if (ferror(column->link) && errno == EINTR)
        column->state = COLUMN_FAILED;
    else if (ferror(column->link) && errno == EAGAIN)
        column_fail(column, "it did not answer in time");
    else
        column_fail(column, reap(column) ? ending(column) : "it closed its output");
    return NULL;
}

void column_await(struct column *column)
{
    struct device_identity *device = &column->device;
    char line[LINE_BYTES];

    if (column->state != COLUMN_STARTING)
        return;
    char *fields = receive(column, REPLY_READY, line);
    if (!fields) {
        if (column->state != COLUMN_FAILED)
            column->state = COLUMN_NO_DEVICE;
        return;
    }
    const char *worker = strsep(&fields, "\t"), *platform = strsep(&fields, "\t");
    if (!fields || !text_to_number(text_of(worker), UINT16_MAX, &device->worker)) {
        column_fail(column, "its greeting is malformed");
        return;
    }
    (void)snprintf(device->platform, sizeof(device->platform), "%s", platform);
    (void)snprintf(device->name, sizeof(device->name), "%s", fields);
    column->state = COLUMN_READY;
}

void column_time(struct column *column, enum row_id row, unsigned milliseconds)
{
    struct samples *samples = &column->samples[row];
    char line[LINE_BYTES];

    int size = snprintf(line, sizeof(line), "%s %u\n", rows[row].name, milliseconds);
    /* If the process has gone, what it last printed and the end of that tell more than this. */
    (void)send(fileno(column->link), line, size, MSG_NOSIGNAL);
    const char *figure = receive(column, REPLY_FIGURE, line);
    if (figure && samples->count < TRIALS_MAX)
        samples->figures[samples->count++] = strtod(figure, NULL);
}

bool column_stop(struct column *column)
{
    bool healthy = column->state == COLUMN_READY, willing = true;

    if (column->process) {
        shutdown(fileno(column->link), SHUT_WR);
        willing = column->state != COLUMN_FAILED && reap(column);
    }
    /* A launcher needs the first signal, to take its ranks with it. */
    if (!willing && kill(column->process, SIGTERM) == 0 && !reap(column) &&
        kill(column->process, SIGKILL) == 0)
        reap(column);
    if (column->link)
        (void)fclose(column->link);
    column->process = 0;
    column->link = NULL;
    if (!healthy || (willing && !column->status))
        return true;
    log_message("bench: column '%s' did its trials, but then %s", column->name,
                willing ? ending(column) : "it would not end");
    return false;
}
