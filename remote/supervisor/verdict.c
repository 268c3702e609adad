#include "remote/supervisor/verdict.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

/* How long a surer report may trail a symptom of the same death. */
#define GRACE (400 * MILLISECONDS)
#define LAST_OUTPUT_MAX 240
/* Older output is unlikely to explain a fault. */
#define OUTPUT_LIFE (10 * SECONDS)

struct witness {
    bool started;
    bool named;      /* by the launcher */
    bool complained; /* its program or the loader printed something before it had started */
    char output[LAST_OUTPUT_MAX];
    uint64_t output_time;
};

/* After these a launcher may wait for ever. They come from the dynamic linker, Hydra, ssh and the
 * remote shell. */
#define CANNOT_EXECUTE "*execvp error on file *"
static const char *const fatal_lines[] = {
    "*: error while loading shared libraries: *",
    "*: version `*' not found (required by *",
    CANNOT_EXECUTE,
    "*unable to connect from *",
    "*unable to get host address for *",
    "ssh: connect to host *",
    "ssh: Could not resolve hostname *",
    "*Permission denied (*",
    "Host key verification failed*",
    "*hydra_pmi_proxy: *",
    "*orted*: No such file or directory*",
};

/* Hydra's notice of a rank's end. What other nodes' proxies say around it would only mislead. */
#define NOTICE_START "*BAD TERMINATION OF ONE OF YOUR APPLICATION PROCESSES*"
#define NOTICE_END "=*EXIT CODE: *"

/* Lines that never explain anything. */
static const char *const idle_lines[] = {"Warning: Permanently added *",
                                         "*plm:rsh: Warning: setpgid*"};

static bool matches(const char *const *patterns, size_t count, const char *line)
{
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], line, 0) == 0)
            return true;
    return false;
}

bool verdict_init(struct verdict *verdict, const struct plan *plan)
{
    *verdict = (struct verdict){plan, .ranks = calloc(plan->terms.size, sizeof(struct witness))};
    return verdict->ranks;
}

void verdict_suspect(struct verdict *verdict)
{
    if (!verdict->troubled_since)
        verdict->troubled_since = clock_now();
}

bool verdict_due(const struct verdict *verdict)
{
    return verdict->surest.kind == REPORT_CAUSE ||
           (verdict->troubled_since && clock_now() - verdict->troubled_since >= GRACE);
}

/* Adds what fits of a line, with runs of blanks as one. */
static void add_words(char *text, size_t capacity, const char *line)
{
    size_t size = strlen(text);

    for (bool gap = true; *line && size + 2 < capacity; line++) {
        if (*line != ' ' && gap && size)
            text[size++] = ' ';
        gap = *line == ' ';
        if (!gap)
            text[size++] = *line;
    }
    text[size] = '\0';
}

static bool is_idle(const char *line)
{
    return !line[strspn(line, " -=*")] || matches(idle_lines, COUNT_OF(idle_lines), line);
}

static bool spoke_lately(const struct witness *witness)
{
    return witness->output[0] && clock_now() - witness->output_time < OUTPUT_LIFE;
}

/* Keeps the end of what a rank has printed lately. */
static void hear_output(struct witness *witness, const char *line)
{
    char text[LAST_OUTPUT_MAX + REPORT_TEXT_MAX] = "";
    const char *end = text;

    if (is_idle(line))
        return;
    if (spoke_lately(witness))
        add_words(text, sizeof(text), witness->output);
    add_words(text, sizeof(text), line);
    for (const char *word = text; word && strlen(end) >= LAST_OUTPUT_MAX; word = strchr(end, ' '))
        end = word + 1;
    witness->output[0] = '\0';
    add_words(witness->output, LAST_OUTPUT_MAX, end);
    witness->output_time = clock_now();
}

static void hear_report(struct verdict *verdict, const struct report *report)
{
    struct witness *witness = &verdict->ranks[report->rank];

    if (report->kind == REPORT_STARTED) {
        verdict->started += !witness->started;
        witness->started = true;
    } else if (report->kind == REPORT_OUTPUT) {
        hear_output(witness, report->text);
    } else {
        verdict_suspect(verdict);
        /* The gateway runs no driver, so its crash is most likely MPI's over a worker's. */
        if (report->kind > verdict->surest.kind ||
            (report->kind == verdict->surest.kind && report->rank && !verdict->surest.rank))
            verdict->surest = *report;
    }
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '-' || character == '_';
}

static bool names_host(const char *line, const char *host)
{
    const char *user_end = strchr(host, '@');
    const char *name = user_end ? user_end + 1 : host;

    for (const char *at = line; (at = strcasestr(at, name)); at++)
        if ((at == line || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return true;
    return false;
}

/* Steps over the tag on a rank's output: "[RANK] " from Hydra, "[JOB,RANK]<stderr>:" from Open MPI.
 */
static bool take_tag(struct text *line, unsigned *rank)
{
    struct text rest = *line;

    if (!text_take(&rest, "["))
        return false;

    struct text number = text_take_while(&rest, TEXT_DIGITS);
    if (text_take(&rest, ","))
        number = text_take_while(&rest, TEXT_DIGITS);
    if (!text_to_number(number, UINT16_MAX, rank) ||
        !(text_take(&rest, "] ") || text_take(&rest, "]<stderr>:") ||
          text_take(&rest, "]<stdout>:")))
        return false;
    *line = rest;
    return true;
}

static void forget_launcher(struct verdict *verdict)
{
    verdict->said[0] = '\0';
    for (unsigned rank = 0; rank < verdict->plan->terms.size; rank++)
        verdict->ranks[rank].named = false;
}

static void hear_launcher(struct verdict *verdict, struct text text)
{
    const struct plan *plan = verdict->plan;
    bool starting = verdict->started < plan->terms.size;
    unsigned speaker = 0;

    if (take_tag(&text, &speaker) && speaker < plan->terms.size)
        verdict->ranks[speaker].complained = true;

    const char *line = text.start;
    if (is_idle(line) || verdict->said_fatal)
        return;
    if (starting && matches(fatal_lines, COUNT_OF(fatal_lines), line)) {
        verdict->said_fatal = true;
        verdict_suspect(verdict);
    }
    if (verdict->said_fatal || fnmatch(NOTICE_START, line, 0) == 0)
        forget_launcher(verdict);
    add_words(verdict->said, sizeof(verdict->said), line + strspn(line, "= "));
    for (unsigned rank = 1; plan->hosts && rank < plan->terms.size; rank++)
        verdict->ranks[rank].named |= names_host(line, plan->hosts[rank - 1]);
    verdict->said_fatal |= !starting && fnmatch(NOTICE_END, line, 0) == 0;
}

void verdict_hear(struct verdict *verdict, const char *line)
{
    struct report report;

    if (!report_parse(line, &report) || report.rank >= verdict->plan->terms.size) {
        hear_launcher(verdict, text_of(line));
        return;
    }
    hear_report(verdict, &report);
    /* Login banners and the like have no bearing on what goes wrong from here on. */
    if (report.kind == REPORT_STARTED && verdict->started == verdict->plan->terms.size)
        forget_launcher(verdict);
}

void verdict_blame(const struct plan *plan, struct job_fault *fault, unsigned rank,
                   const char *format, ...)
{
    va_list arguments;
    int length;

    fault->rank = rank;
    if (rank)
        length = snprintf(fault->text, sizeof(fault->text), "worker %u (%.255s) ", rank,
                          plan->hosts ? plan->hosts[rank - 1] : plan->here);
    else
        length = snprintf(fault->text, sizeof(fault->text), "on this machine (%s), ", plan->here);
    va_start(arguments, format);
    (void)vsnprintf(fault->text + length, sizeof(fault->text) - (size_t)length, format, arguments);
    va_end(arguments);
}

static bool failed_to_load(const struct witness *witness)
{
    return witness->complained && !witness->started;
}

/* Open MPI starts no rank until every node has answered, so silence alone may not single one out.
 * Returns 0 if nothing points at a worker. */
static unsigned find_suspect(const struct verdict *verdict, const struct launcher *launcher,
                             bool timed_out)
{
    const struct plan *plan = verdict->plan;
    bool starting = verdict->started < plan->terms.size;
    unsigned silent = 0;

    for (unsigned rank = 1; rank < plan->terms.size; rank++)
        if (failed_to_load(&verdict->ranks[rank]))
            return rank;
    if (failed_to_load(&verdict->ranks[0]))
        return 0;
    for (unsigned rank = 1; rank < plan->terms.size; rank++)
        if (verdict->ranks[rank].named && !(starting && verdict->ranks[rank].started))
            return rank;
    for (unsigned rank = plan->terms.size - 1; rank > 0; rank--) {
        if (verdict->ranks[rank].started)
            continue;
        if (timed_out && plan->hosts && launcher_is_calling(launcher, plan->hosts[rank - 1]))
            return rank;
        silent = rank;
    }
    /* A launcher that fails by itself, as over a bad option, has tried no node. */
    return timed_out || verdict->started || verdict->said_fatal ? silent : 0;
}

static void give_reported(const struct verdict *verdict, struct job_fault *fault)
{
    const struct report *report = &verdict->surest;
    const struct witness *witness = &verdict->ranks[report->rank];
    bool spoke = spoke_lately(witness);

    verdict_blame(verdict->plan, fault, report->rank, "%s%s%s%s",
                  report->rank ? "" : "the gateway ", report->text,
                  spoke ? "; its last output: " : "", spoke ? witness->output : "");
}

/* The launcher's, or else a rank's: MPI prints why it aborts and has the launcher kill the keeper.
 */
static const char *last_words(const struct verdict *verdict)
{
    const struct witness *latest = verdict->ranks;

    for (unsigned rank = 1; rank < verdict->plan->terms.size; rank++)
        if (verdict->ranks[rank].output_time > latest->output_time)
            latest = &verdict->ranks[rank];
    return verdict->said[0] || !spoke_lately(latest) ? verdict->said : latest->output;
}

void verdict_give(const struct verdict *verdict, const struct launcher *launcher, bool timed_out,
                  struct job_fault *fault)
{
    const struct plan *plan = verdict->plan;
    bool all_started = verdict->started == plan->terms.size;
    unsigned rank = timed_out && all_started ? 0 : find_suspect(verdict, launcher, timed_out);
    const char *said = last_words(verdict);
    const char *colon = said[0] ? ": " : "";
    double seconds = (double)plan->terms.start_timeout / SECONDS;
    char end[REPORT_TEXT_MAX] = "failed";

    if (!launcher->process)
        report_describe_end(launcher->status, end);

    if (verdict->surest.kind >= REPORT_SYMPTOM)
        give_reported(verdict, fault);
    else if (rank && verdict->ranks[rank].started)
        verdict_blame(plan, fault, rank, "was lost by the launcher: %s", said);
    else if (rank && timed_out)
        verdict_blame(plan, fault, rank, "did not answer within %g s%s%s", seconds, colon, said);
    else if (rank && fnmatch(CANNOT_EXECUTE, said, 0) == 0)
        verdict_blame(plan, fault, rank, "did not start: cannot run %s",
                      strstr(said, "on file ") + strlen("on file "));
    else if (rank)
        verdict_blame(plan, fault, rank, "did not start%s%s", colon, said);
    else if (failed_to_load(&verdict->ranks[0]))
        verdict_blame(plan, fault, 0, "the gateway did not start: %s", said);
    else if (strstr(said, "assert (!closed) failed"))
        verdict_blame(plan, fault, 0,
                      "the launcher lost its proxy on a node that it does not name");
    else if (timed_out)
        verdict_blame(plan, fault, 0, "MPI did not connect the ranks within %g s%s%s", seconds,
                      colon, said);
    else
        verdict_blame(plan, fault, 0, "the launcher %s %s%s%s", plan->launcher[0], end, colon,
                      said);
}
