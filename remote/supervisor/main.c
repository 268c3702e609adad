/* clspan-supervisor: the launcher's parent, outside MPI. It starts the job, watches the program and
 * the deadlines, tells the library what went wrong, and cleans up. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "remote/supervisor/command.h"
#include "remote/supervisor/environment.h"
#include "remote/supervisor/verdict.h"
#include "remote/transport/folder.h"
#include "remote/transport/region.h"
#include "remote/transport/spawn.h"

struct supervisor {
    struct region *region;
    int lifeline;
    int log; /* -1 unless the user wants the launcher's output kept */
    struct plan plan;
    struct launcher launcher;
    struct verdict verdict;
    struct job_fault fault;
};

/* The lock belongs to the description that the program has mapped, which this process must swap
 * for one of its own. */
static int reopen_lifeline(void)
{
    char path[32];

    (void)snprintf(path, sizeof(path), "/proc/self/fd/%d", SUPERVISOR_LIFELINE_FD);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    close(SUPERVISOR_LIFELINE_FD);
    return fd;
}

static void clean_up(struct supervisor *supervisor)
{
    launcher_stop(&supervisor->launcher);
    folder_remove(supervisor->region->folder);
}

/* The supervisor's parent, which finishes its work if it is killed. */
static _Noreturn void keep(struct supervisor *supervisor, pid_t child)
{
    char end[REPORT_TEXT_MAX];
    int status = 0;

    prctl(PR_SET_NAME, "clspan-keeper");
    (void)signal(SIGTERM, SIG_IGN); /* one meant for all of clspan's processes */
    if (waitpid(child, &status, 0) == child && status != 0) {
        report_describe_end(status, end);
        verdict_blame(&supervisor->plan, &supervisor->fault, 0, "the supervisor %s", end);
        region_post_fault(supervisor->region, &supervisor->fault);
        clean_up(supervisor);
    }
    _exit(EXIT_SUCCESS);
}

/* Returns in a great-grandchild of the program. The child exits only once that holds the mutex by
 * which the library knows it is alive. */
static void detach(struct supervisor *supervisor)
{
    pthread_mutex_t *alive = &supervisor->region->supervisor_alive;
    int ready[2];
    char byte = 0;

    if (pipe(ready) != 0)
        _exit(SPAWN_FAILED);

    pid_t child = fork();
    if (child) {
        close(ready[1]);
        _exit(child > 0 && read(ready[0], &byte, 1) == 1 ? SPAWN_DETACHED : SPAWN_FAILED);
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    child = fork();
    if (child < 0 || (!child && (pthread_mutex_lock(alive) != 0 || write(ready[1], &byte, 1) != 1)))
        _exit(SPAWN_FAILED);
    close(ready[0]);
    close(ready[1]);
    if (child)
        keep(supervisor, child);
}

static bool program_alive(const struct supervisor *supervisor)
{
    /* The second test is for a child that was forked in the instant of the start, and so shares
     * the lock. */
    return flock(supervisor->lifeline, LOCK_SH | LOCK_NB) != 0 &&
           (kill(supervisor->region->program, 0) == 0 || errno != ESRCH);
}

static void read_plan(struct supervisor *supervisor, char **argv)
{
    static char *default_launcher[] = {CLSPAN_MPIEXEC, NULL};
    const struct region *region = supervisor->region;
    char **hosts = argv + SUPERVISOR_HOSTS;
    char **launcher = hosts + (region->local ? 0 : region->terms.size - 1);

    struct plan plan = {
        .terms = region->terms,
        .hosts = region->local ? NULL : hosts,
        .launcher = *launcher ? launcher : default_launcher,
        .gateway = paths_find(PATH_GATEWAY),
        .worker = *argv[SUPERVISOR_WORKER] ? argv[SUPERVISOR_WORKER] : paths_find(PATH_WORKER),
        .vendors = argv[SUPERVISOR_VENDORS],
        .folder = region->folder,
    };
    (void)gethostname(plan.here, sizeof(plan.here));
    supervisor->plan = plan;
}

static bool refuse(struct supervisor *supervisor, unsigned rank, const char *action,
                   const char *path)
{
    verdict_blame(&supervisor->plan, &supervisor->fault, rank, "%scannot %s%s: %s",
                  rank ? "did not start: " : "", action, path, strerror(errno));
    return false;
}

static bool start(struct supervisor *supervisor)
{
    const struct plan *plan = &supervisor->plan;
    string_array words = {0};
    const char *log = getenv("CLSPAN_JOB_LOG");
    char folder[PATH_MAX];

    if (log && *log) {
        supervisor->log = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (supervisor->log < 0)
            return refuse(supervisor, 0, "write to CLSPAN_JOB_LOG, ", log);
    }
    /* The site's options may hold relative paths, but launchers fail in a folder that is gone. */
    if (!getcwd(folder, sizeof(folder)) && chdir("/") != 0)
        return refuse(supervisor, 0, "enter ", "/");
    if (!folder_create(supervisor->region->folder))
        return refuse(supervisor, 0, "make a temporary folder", "");
    if (!plan->gateway || !plan->worker || !verdict_init(&supervisor->verdict, plan) ||
        !environment_prepare(plan) || !command_build(plan, &words))
        return refuse(supervisor, 0, "prepare the job", "");
    if (access(plan->gateway, X_OK) != 0)
        return refuse(supervisor, 0, "run ", plan->gateway);
    if (!plan->hosts && access(plan->worker, X_OK) != 0)
        return refuse(supervisor, 1, "run ", plan->worker);
    if (!launcher_start(&supervisor->launcher, words.items))
        return refuse(supervisor, 0, "run the MPI launcher ", plan->launcher[0]);
    strings_fini(&words);
    return true;
}

static void hear(void *user, char *line)
{
    struct supervisor *supervisor = user;

    if (supervisor->log >= 0)
        (void)dprintf(supervisor->log, "%s\n", line);
    verdict_hear(&supervisor->verdict, line);
}

/* Returns false once the job has failed, or true once the program has finished with it. */
static bool watch(struct supervisor *supervisor)
{
    const struct terms *terms = &supervisor->plan.terms;
    struct verdict *verdict = &supervisor->verdict;
    struct pollfd output = {.fd = supervisor->launcher.output, .events = POLLIN};
    struct line_reader reader = {0};
    uint64_t last = clock_now();
    uint64_t waited = 0; /* for the gateway's next tick, or its first */
    unsigned ticks = 0;

    while (program_alive(supervisor)) {
        if (poll(&output, 1, TERMS_TICK / MILLISECONDS) > 0)
            line_reader_read(&reader, output.fd, hear, supervisor);
        if (!launcher_running(&supervisor->launcher))
            verdict_suspect(verdict);
        waited += terms_elapsed(&last);
        if (ticks != supervisor->region->gateway_ticks) {
            ticks = supervisor->region->gateway_ticks;
            waited = 0;
        }

        bool late =
            !verdict->troubled_since &&
            waited > (ticks ? terms_patience(terms, PATIENCE_SUPERVISOR) : terms->start_timeout);
        if (late && ticks)
            verdict_blame(&supervisor->plan, &supervisor->fault, 0,
                          "the gateway has been silent for %.1f s", (double)waited / SECONDS);
        else if (late || verdict_due(verdict))
            verdict_give(verdict, &supervisor->launcher, late, &supervisor->fault);
        else
            continue;
        return false;
    }
    return true;
}

int main(int argc, char **argv)
{
    struct supervisor supervisor = {.log = -1, .launcher.output = -1};

    if (argc < SUPERVISOR_HOSTS || strcmp(argv[SUPERVISOR_VERSION], TERMS_VERSION) != 0) {
        log_message("clspan-supervisor " TERMS_VERSION " is started by the library");
        return SPAWN_OTHER_VERSION;
    }
    supervisor.lifeline = reopen_lifeline();
    supervisor.region = region_map(SUPERVISOR_REGION_FD, false);
    if (supervisor.lifeline < 0 || !supervisor.region ||
        fcntl(SUPERVISOR_REGION_FD, F_SETFD, FD_CLOEXEC) != 0)
        return SPAWN_FAILED;
    read_plan(&supervisor, argv);
    detach(&supervisor);

    if (!start(&supervisor) || !watch(&supervisor))
        region_post_fault(supervisor.region, &supervisor.fault);
    clean_up(&supervisor);
    _exit(EXIT_SUCCESS);
}
