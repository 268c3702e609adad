/* Works out which node failed and why, from the ranks' reports and the launcher's own words, and
 * puts it in one line. One thread. */
#ifndef CLSPAN_REMOTE_SUPERVISOR_VERDICT_H
#define CLSPAN_REMOTE_SUPERVISOR_VERDICT_H

#include "remote/supervisor/launcher.h"
#include "remote/supervisor/plan.h"
#include "remote/transport/job.h"
#include "remote/transport/report.h"

struct verdict {
    const struct plan *plan;
    struct witness *ranks;
    unsigned started;           /* how many ranks have */
    struct report surest;       /* the first report of the surest kind so far */
    char said[REPORT_TEXT_MAX]; /* the launcher's own words */
    bool said_fatal;            /* they are one line, which means that the job will never start */
    uint64_t troubled_since;    /* 0 while all is well */
};

bool verdict_init(struct verdict *verdict, const struct plan *plan);
/* Takes a line of the launcher's output. */
void verdict_hear(struct verdict *verdict, const char *line);
/* Says that the job has failed, for a reason that may yet be reported. */
void verdict_suspect(struct verdict *verdict);
/* Whether the job has failed, and there is no more evidence to wait for. */
bool verdict_due(const struct verdict *verdict);
/* `timed_out` says that the job was not up by its deadline. */
void verdict_give(const struct verdict *verdict, const struct launcher *launcher, bool timed_out,
                  struct job_fault *fault);
void verdict_blame(const struct plan *plan, struct job_fault *fault, unsigned rank,
                   const char *format, ...) __attribute__((format(printf, 4, 5)));

#endif
