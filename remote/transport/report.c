#include "remote/transport/report.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define MARK "@clspan "
#define SEND_WAIT_MS 200

/* Reports become part of one line on the user's terminal. */
static void blank_controls(char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ')
            *text = ' ';
}

void report_send(enum report_kind kind, unsigned rank, const char *text)
{
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    char line[REPORT_TEXT_MAX + 32];

    (void)snprintf(line, sizeof(line), MARK "%u %u %.*s", kind, rank, REPORT_TEXT_MAX - 1, text);
    blank_controls(line);
    if (poll(&output, 1, kind == REPORT_OUTPUT ? 0 : SEND_WAIT_MS) == 1 &&
        output.revents == POLLOUT)
        (void)dprintf(STDERR_FILENO, "%s\n", line);
}

bool report_parse(const char *line, struct report *report)
{
    /* The launcher puts its own tag on each line. */
    const char *mark = strstr(line, MARK);
    char *rest;

    if (!mark)
        return false;
    unsigned long kind = strtoul(mark + strlen(MARK), &rest, 10);
    report->rank = (unsigned)strtoul(rest, &rest, 10);
    if (kind > REPORT_CAUSE || *rest != ' ')
        return false;
    report->kind = (enum report_kind)kind;
    (void)snprintf(report->text, sizeof(report->text), "%s", rest + 1);
    return true;
}

void report_describe_end(int status, char text[REPORT_TEXT_MAX])
{
    if (WIFSIGNALED(status))
        (void)snprintf(text, REPORT_TEXT_MAX, "was killed by signal %d (%s)", WTERMSIG(status),
                       strsignal(WTERMSIG(status)));
    else
        (void)snprintf(text, REPORT_TEXT_MAX, "exited with status %d", WEXITSTATUS(status));
}

long line_reader_read(struct line_reader *reader, int fd, void (*take)(void *user, char *line),
                      void *user)
{
    const size_t capacity = sizeof(reader->data) - 1;
    long count = read(fd, reader->data + reader->size, capacity - reader->size);
    char *line = reader->data;

    if (count < 0)
        return count;
    char *end = line + reader->size + count;
    while (line < end) {
        char *stop = memchr(line, '\n', (size_t)(end - line));

        if (!stop && count > 0 && (size_t)(end - line) < capacity)
            break;
        *(stop ? stop : end) = '\0';
        blank_controls(line);
        take(user, line);
        line = stop ? stop + 1 : end;
    }
    reader->size = (size_t)(end - line);
    memmove(reader->data, line, reader->size);
    return count;
}
