/* clspan bench: times the native driver, clspan and bare MPI on one device, turn and turn about. */
#include <errno.h>
#include <limits.h>
#include <signal.h>

#include "base/log.h"
#include "remote/transport/folder.h"
#include "tools/bench/report.h"
#include "tools/bench/start.h"
#include "tools/command.h"

#define DEFAULT_TRIALS 7
#define QUICK_MILLISECONDS 3
#define PEER_NAME_MAX 15

static struct {
    const char *rows, *trials, *quick, *tcp, *peer;
} given;

static const struct command_option options[] = {
    {"rows", "LIST", "time only these rows, with commas between", &given.rows},
    {"trials", "N", "take medians of N trials (default: 7)", &given.trials},
    {"quick", NULL, "check every row in one short trial; the figures mean little", &given.quick},
    {"tcp", NULL, "force MPI onto TCP, over loopback for workers on this machine", &given.tcp},
    {"peer", "NAME=PROGRAM", "add a column, started as PROGRAM clspan-measure", &given.peer},
    {0},
};

struct bench {
    struct start start;
    bool chosen[ROW_COUNT];
    unsigned trials;
    char peer_name[PEER_NAME_MAX + 1];
    struct column columns[COLUMN_COUNT];
};

static volatile sig_atomic_t ending_signal;

static void note_signal(int signal)
{
    ending_signal = signal;
}

static bool choose_rows(struct bench *bench)
{
    for (enum row_id row = 0; row < ROW_COUNT; row++)
        bench->chosen[row] = !given.rows;
    for (struct text rest = text_of(given.rows ? given.rows : ""); rest.size;) {
        struct text name = text_trim(text_take_until(&rest, ","));
        enum row_id row = row_find(name.start, name.size);

        if (row == ROW_COUNT)
            return false;
        bench->chosen[row] = true;
        text_take(&rest, ",");
    }
    return true;
}

static bool choose_trials(struct bench *bench)
{
    bench->trials = given.quick ? 1 : DEFAULT_TRIALS;
    if (!given.trials ||
        (text_to_number(text_of(given.trials), TRIALS_MAX, &bench->trials) && bench->trials))
        return true;
    log_message("--trials takes a number from 1 to %d, not '%s'", TRIALS_MAX, given.trials);
    return false;
}

static bool choose_peer(struct bench *bench)
{
    if (!given.peer)
        return true;
    struct text rest = text_of(given.peer), name = text_take_until(&rest, "=");
    if (!name.size || name.size > PEER_NAME_MAX || !text_take(&rest, "=") || !rest.size) {
        log_message("--peer takes NAME=PROGRAM, with a name of up to %d characters", PEER_NAME_MAX);
        return false;
    }
    memcpy(bench->peer_name, name.start, name.size);
    bench->start.peer = rest.start;
    return true;
}

/* One trial of each row in each column. The columns of a row run back to back, so that drift hits
 * them alike, and each round another goes first. */
static void run_round(struct bench *bench, unsigned round)
{
    for (enum row_id row = 0; row < ROW_COUNT; row++) {
        for (unsigned turn = 0; bench->chosen[row] && turn < COLUMN_COUNT && !ending_signal;
             turn++) {
            enum column_id id = (round + turn) % COLUMN_COUNT;

            if (bench->columns[id].state != COLUMN_READY)
                continue;
            column_time(&bench->columns[id], row,
                        given.quick ? QUICK_MILLISECONDS : TRIAL_MILLISECONDS);
            if (id == COLUMN_PEER && !ending_signal)
                start_peer_again(&bench->start, bench->columns);
        }
    }
}

static void run_rounds(struct bench *bench)
{
    if (!given.quick)
        run_round(bench, 0);
    for (enum column_id id = 0; id < COLUMN_COUNT; id++)
        memset(bench->columns[id].samples, 0, sizeof(bench->columns[id].samples));
    for (unsigned round = 0; round < bench->trials; round++)
        run_round(bench, round);
}

static void print_heading(const struct bench *bench)
{
    const struct device_identity *device = &bench->columns[COLUMN_WORKER].device;
    const string_array *hosts = &bench->start.settings->hosts;
    const char *tcp = hosts->count ? "TCP" : "TCP over loopback";

    printf("Device: %s\n", device->name);
    printf("Worker: on %s\n", hosts->count ? hosts->items[device->worker - 1] : "this machine");
    printf("MPI:    %s\n", given.tcp ? tcp : "its default transport");
    printf("Trials: %u, each with its result checked\n", bench->trials);
}

static bool run(struct bench *bench)
{
    struct column *columns = bench->columns;

    start_columns(&bench->start, columns);
    bool started = columns[COLUMN_WORKER].state == COLUMN_READY, ok = started;
    if (columns[COLUMN_WORKER].state == COLUMN_NO_DEVICE)
        log_message("bench: the workers have no device to time; see 'clspan devices'");
    if (started)
        run_rounds(bench);
    for (enum column_id id = 0; id < COLUMN_COUNT; id++) {
        if (ending_signal)
            columns[id].state = COLUMN_FAILED;
        /* MPICH's finalize can hang and PoCL-Remote can crash at exit, which is no fault here. */
        bool ended = column_stop(&columns[id]) || id == COLUMN_FLOOR || id == COLUMN_PEER;
        ok = ok && ended && columns[id].state != COLUMN_FAILED;
    }
    if (started && !ending_signal) {
        print_heading(bench);
        report_print(columns);
    }
    return ok;
}

static int bench_main(const struct settings *settings, char **operands)
{
    static struct bench bench = {
        .columns[COLUMN_NATIVE].name = "Native",
        .columns[COLUMN_IN_PROCESS].name = "In process",
        .columns[COLUMN_FLOOR].name = "MPI floor",
        .columns[COLUMN_WORKER].name = "Worker",
        .columns[COLUMN_PEER].name = bench.peer_name,
    };
    char folder[PATH_MAX];

    (void)operands;
    bench.start = (struct start){.settings = settings, .folder = folder, .tcp = given.tcp};
    if (!choose_rows(&bench) || !choose_trials(&bench) || !choose_peer(&bench))
        return EXIT_USAGE;

    /* These end the wait for a column, and take effect once the folder is gone. */
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (!folder_create(folder)) {
        log_message("cannot make a temporary folder: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    bool ok = run(&bench);
    folder_remove(folder);
    if (ending_signal)
        (void)raise(ending_signal);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command bench_command = {
    .name = "bench",
    .summary = "Time clspan beside the native driver and bare MPI.",
    .options = options,
    .main = bench_main,
};
