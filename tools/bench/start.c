#include "tools/bench/start.h"

#include <errno.h>
#include <libgen.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "base/paths.h"
#include "remote/supervisor/command.h"
#include "remote/supervisor/environment.h"
#include "tools/command.h"

/* On top of a job's start: a cold kernel build, or the slowest repetition of a row. */
#define PATIENCE (60 * SECONDS)

/* What a child needs to become a column. It ends in exec or _exit, and so frees nothing. */
struct child {
    const struct start *start;
    unsigned worker; /* the one that has the device */
    char *programs;  /* their folder */
    string_array words;
};

static const struct {
    const char *name, *value;
    bool loopback_only;
} tcp_variables[] = {
    {"UCX_TLS", "tcp,self", false},
    {"UCX_NET_DEVICES", "lo", true},
    {"FI_PROVIDER", "tcp", false},
    /* MPICH has shared memory of its own, which only this turns off. */
    {"MPIR_CVAR_NOLOCAL", "1", false},
    {"OMPI_MCA_pml", "ob1", false},
    {"OMPI_MCA_btl", "tcp,self", false},
    /* Open MPI leaves loopback out unless told, and refuses to both include and exclude. */
    {"OMPI_MCA_btl_tcp_if_include", "lo", true},
    {"OMPI_MCA_btl_tcp_if_exclude", NULL, true},
};

static bool choose_transport(const struct start *start)
{
    bool ok = true;

    for (size_t i = 0; ok && start->tcp && i < COUNT_OF(tcp_variables); i++) {
        const char *name = tcp_variables[i].name, *value = tcp_variables[i].value;

        if (!tcp_variables[i].loopback_only || !start->settings->hosts.count)
            ok = (value ? setenv(name, value, 1) : unsetenv(name)) == 0;
    }
    return ok;
}

static char *join(const char *folder, const char *name)
{
    char *path;

    return asprintf(&path, "%s/%s", folder, name) < 0 ? NULL : path;
}

static bool run_measure(struct child *child)
{
    char *path = join(child->programs, "clspan-measure");

    return path && ARRAY_PUSH(&child->words, path) && ARRAY_PUSH(&child->words, NULL);
}

static bool run_measure_in_clspan(struct child *child)
{
    if (!run_enter_library())
        _exit(EXIT_FAILURE);
    return run_measure(child);
}

/* Gives the process the environment of clspan's own job, in which nothing leads to clspan. */
static bool leave_clspan(const struct start *start, struct plan *plan)
{
    const char *vendors = start->settings->vendors;

    plan->vendors = "";
    plan->folder = start->folder;
    return environment_prepare(plan) && (!vendors || setenv("OCL_ICD_VENDORS", vendors, 1) == 0);
}

static bool become_native(struct child *child)
{
    return leave_clspan(child->start, &(struct plan){0}) && run_measure(child);
}

static bool become_peer(struct child *child)
{
    return ARRAY_PUSH(&child->words, (char *)child->start->peer) && become_native(child);
}

static bool become_in_process(struct child *child)
{
    for (const struct setting *setting = settings_table; setting->variable; setting++)
        if (setting->names_workers)
            unsetenv(setting->variable);
    unsetenv("CLSPAN_LOCAL");
    unsetenv("CLSPAN_DEVICES");
    return run_measure_in_clspan(child);
}

static bool become_worker(struct child *child)
{
    const struct settings *settings = child->start->settings;

    return (settings->hosts.count || settings->workers || setenv("CLSPAN_WORKERS", "1", 1) == 0) &&
           setenv("CLSPAN_LOCAL", "0", 1) == 0 && choose_transport(child->start) &&
           run_measure_in_clspan(child);
}

/* clspan's own job, with the floor in the places of the gateway and of the device's worker. */
static bool become_floor(struct child *child)
{
    const struct settings *settings = child->start->settings;
    string_array launcher = settings->mpiexec;
    const char *there = settings->worker ? dirname(settings->worker) : child->programs;

    if ((!launcher.count && !ARRAY_PUSH(&launcher, CLSPAN_MPIEXEC)) || !ARRAY_PUSH(&launcher, NULL))
        return false;

    struct plan plan = {
        .terms.size = 2,
        .hosts = settings->hosts.count ? &settings->hosts.items[child->worker - 1] : NULL,
        .launcher = launcher.items,
        .gateway = join(child->programs, "clspan-floor"),
        .worker = join(there, "clspan-floor"),
    };
    return plan.gateway && plan.worker && gethostname(plan.here, sizeof(plan.here)) == 0 &&
           choose_transport(child->start) && leave_clspan(child->start, &plan) &&
           command_build(&plan, &child->words);
}

static const struct {
    bool (*become)(struct child *child);
    bool through_clspan, through_worker;
} kinds[COLUMN_COUNT] = {
    [COLUMN_NATIVE] = {become_native, false, false},
    [COLUMN_IN_PROCESS] = {become_in_process, true, false},
    [COLUMN_FLOOR] = {become_floor, false, false},
    [COLUMN_WORKER] = {become_worker, true, true},
    [COLUMN_PEER] = {become_peer, false, false},
};

/* With no `device`, the column takes the first that it sees. */
static void start_column(const struct start *start, struct column *column, enum column_id id,
                         const struct device_identity *device)
{
    if (column_fork(column, start->settings->start_timeout + PATIENCE) != 0)
        return;

    struct child child = {start, device ? device->worker : 0, paths_find(PATH_PROGRAMS), {0}};
    int named = device ? setenv(DEVICE_VARIABLE, device->name, 1) : unsetenv(DEVICE_VARIABLE);
    bool ready = named == 0 && child.programs && kinds[id].become(&child);
    if (ready)
        execvp(child.words.items[0], child.words.items);
    log_message("bench: cannot run %s: %s", ready ? child.words.items[0] : "a column",
                strerror(errno));
    _exit(EXIT_FAILURE);
}

/* A column that took another way to the device would give plausible figures under a false name. */
static void await_column(struct column *column, enum column_id id)
{
    column_await(column);
    if (column->state != COLUMN_READY)
        return;
    if ((strcmp(column->device.platform, "clspan") == 0) != kinds[id].through_clspan)
        column_fail(column, kinds[id].through_clspan ? "it did not go through clspan"
                                                     : "the system's loader leads to clspan");
    else if ((column->device.worker != 0) != kinds[id].through_worker)
        column_fail(column, "its device is on the wrong node");
}

void start_columns(const struct start *start, struct column columns[COLUMN_COUNT])
{
    struct column *worker = &columns[COLUMN_WORKER];

    start_column(start, worker, COLUMN_WORKER, NULL);
    await_column(worker, COLUMN_WORKER);
    if (worker->state != COLUMN_READY)
        return;
    for (enum column_id id = 0; id < COLUMN_COUNT; id++)
        if (id != COLUMN_WORKER && (id != COLUMN_PEER || start->peer))
            start_column(start, &columns[id], id, &worker->device);
    for (enum column_id id = 0; id < COLUMN_COUNT; id++)
        await_column(&columns[id], id);
}

void start_peer_again(const struct start *start, struct column columns[COLUMN_COUNT])
{
    struct column *peer = &columns[COLUMN_PEER];

    if (peer->state != COLUMN_FAILED || !WIFSIGNALED(peer->status))
        return;
    column_stop(peer);
    peer->restarts++;
    start_column(start, peer, COLUMN_PEER, &columns[COLUMN_WORKER].device);
    await_column(peer, COLUMN_PEER);
}
