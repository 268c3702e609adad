/* What ranks tell the supervisor. A report is one line on stderr, which every launcher forwards
 * and which works before MPI is up and after it has broken. No state. */
#ifndef CLSPAN_REMOTE_TRANSPORT_REPORT_H
#define CLSPAN_REMOTE_TRANSPORT_REPORT_H

#include <stdbool.h>
#include <stddef.h>

#define REPORT_TEXT_MAX 400

/* The numbers are part of the format, which must outlast versions to report a mismatch. Faults
 * are in order of how surely they name the cause, since one death brings on others. */
enum report_kind {
    REPORT_STARTED, /* the rank's program is running */
    REPORT_OUTPUT,  /* a line that it printed */
    REPORT_SYMPTOM, /* MPI failed, most likely because of something else */
    REPORT_CRASH,   /* the rank ended by itself */
    REPORT_CAUSE,
};

struct report {
    enum report_kind kind;
    unsigned rank; /* the rank that it is about */
    char text[REPORT_TEXT_MAX];
};

/* Drops the report if the launcher has stopped reading. */
void report_send(enum report_kind kind, unsigned rank, const char *text);
/* False if the line is not a report. */
bool report_parse(const char *line, struct report *report);

/* Puts "was killed by signal 9 (Killed)" or the like in `text`, for a status from waitpid. */
void report_describe_end(int status, char text[REPORT_TEXT_MAX]);

/* Cuts a stream into lines, and overlong lines into pieces. All zero is the start. */
struct line_reader {
    char data[4096];
    size_t size;
};

/* Reads once from a non-blocking descriptor and passes on each whole line, and at the end of the
 * stream what is left. Returns as read does. */
long line_reader_read(struct line_reader *reader, int fd, void (*take)(void *user, char *line),
                      void *user);

#endif
