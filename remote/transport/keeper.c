#include "remote/transport/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"
#include "remote/transport/folder.h"

/* A driver can take a while to let a killed process go. */
#define DEATH_WAIT (700 * MILLISECONDS)
/* After a report the launcher must not see an exit until the supervisor has had its say: it would
 * kill the other ranks, and might drop the report. */
#define LINGER_MS 1500
/* As many reads as empty a full pipe. */
#define LAST_READS 32

/* Shared by the three processes. */
static struct estate {
    unsigned rank;
    pid_t launcher; /* or its agent on this node */
    pid_t process;  /* the rank's, and its group */
    atomic_bool failing, has_last_words;
    struct report last_words;
    char folder[PATH_MAX];
    char segments[64 * KIB]; /* paths, each with its NUL, up to an empty one */
} * estate;

/* MPI removes these in MPI_Finalize, which can hang and which a killed rank never reaches. */
static const char *const segment_prefixes[] = {
    "/dev/shm/mpich_",
    "/dev/shm/vader_segment.",
    "/dev/shm/sm_segment.",
    "/dev/shm/ucx_shm_posix_",
};

static void note_segments(pid_t process)
{
    char line[PATH_MAX];
    size_t used = 0;

    (void)snprintf(line, sizeof(line), "/proc/%d/maps", process);
    FILE *maps = fopen(line, "re");
    if (!maps)
        return;
    while (fgets(line, sizeof(line), maps)) {
        char *path = strchr(line, '/');
        size_t length = path ? strcspn(path, "\n") : 0;

        for (size_t i = 0; path && i < COUNT_OF(segment_prefixes); i++) {
            if (strncmp(path, segment_prefixes[i], strlen(segment_prefixes[i])) != 0 ||
                used + length + 2 > sizeof(estate->segments))
                continue;
            memcpy(estate->segments + used, path, length);
            used += length + 1;
            estate->segments[used - 1] = estate->segments[used] = '\0';
        }
    }
    (void)fclose(maps);
}

void keeper_note_segments(void)
{
    note_segments(getpid());
}

static void clean_up(void)
{
    if (estate->process) {
        note_segments(estate->process);
        kill(-estate->process, SIGKILL);
        /* The group includes any compiler that the driver is running in the folder. */
        for (uint64_t start = clock_now(); clock_now() - start < DEATH_WAIT;) {
            pid_t ended = waitpid(-estate->process, NULL, WNOHANG);

            if (ended < 0)
                break;
            if (ended == 0)
                clock_sleep(MILLISECONDS);
        }
        estate->process = 0;
    }
    for (const char *path = estate->segments; *path; path += strlen(path) + 1)
        unlink(path);
    folder_remove(estate->folder);
}

static _Noreturn void give_up(unsigned rank, const char *action)
{
    char text[REPORT_TEXT_MAX];

    (void)snprintf(text, sizeof(text), "cannot %s: %s", action, strerror(errno));
    report_send(REPORT_CAUSE, rank, text);
    if (estate)
        clean_up();
    clock_sleep(LINGER_MS * MILLISECONDS);
    _exit(EXIT_FAILURE);
}

static void report_end(int status)
{
    char text[REPORT_TEXT_MAX];

    if (estate->has_last_words) {
        report_send(estate->last_words.kind, estate->last_words.rank, estate->last_words.text);
        return;
    }
    /* MPI may abort or exit over another rank's death, but it does not send these. */
    bool killed =
        WIFSIGNALED(status) && (WTERMSIG(status) == SIGKILL || WTERMSIG(status) == SIGTERM);
    report_describe_end(status, text);
    report_send(killed ? REPORT_CAUSE : REPORT_CRASH, estate->rank, text);
}

static void forward_line(void *user, char *line)
{
    (void)user;
    if (*line)
        report_send(REPORT_OUTPUT, estate->rank, line);
}

/* No one has answered a report, so this node is cut off. Hydra's proxy ends with its ranks, but
 * Open MPI's daemon would wait for word from the launcher. */
static void end_daemon(void)
{
    char path[32];
    char name[32] = "";

    (void)snprintf(path, sizeof(path), "/proc/%d/comm", estate->launcher);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    if (fgets(name, sizeof(name), file) && strcmp(name, "orted\n") == 0)
        kill(estate->launcher, SIGTERM);
    (void)fclose(file);
}

/* What Open MPI's daemon leaves of this job when it is killed. */
static void remove_daemons_files(void)
{
    char *folder = getenv("OMPI_MCA_orte_jobfam_session_dir");

    if (!folder || fnmatch("/*/ompi.*/jf.*", folder, 0) != 0)
        return;
    folder_remove(folder);
    rmdir(dirname(folder)); /* unless another job is using it */
}

static _Noreturn void keep(int stand_in, int output, const sigset_t *signals)
{
    enum {
        STAND_IN,
        LAUNCHER,
        SIGNALS,
        OUTPUT,
        WATCHED
    };
    struct pollfd watched[WATCHED] = {
        [STAND_IN] = {.fd = stand_in},
        [LAUNCHER] = {.fd = STDERR_FILENO}, /* a pipe shows an error once its reader has gone */
        [SIGNALS] = {.fd = signalfd(-1, signals, 0), .events = POLLIN},
        [OUTPUT] = {.fd = output, .events = POLLIN},
    };
    struct line_reader reader = {0};
    struct signalfd_siginfo received;
    int status = 0;

    if (watched[SIGNALS].fd < 0 || fcntl(output, F_SETFL, O_NONBLOCK) != 0)
        give_up(estate->rank, "watch its process");
    while (waitpid(estate->process, &status, WNOHANG) == 0) {
        if (poll(watched, WATCHED, -1) < 0)
            continue;
        if (watched[STAND_IN].revents || watched[LAUNCHER].revents) {
            clean_up();
            if (watched[LAUNCHER].revents)
                remove_daemons_files();
            _exit(EXIT_FAILURE);
        }
        if (watched[SIGNALS].revents &&
            read(watched[SIGNALS].fd, &received, sizeof(received)) > 0 &&
            received.ssi_signo == SIGTERM)
            kill(estate->process, SIGKILL);
        if (watched[OUTPUT].revents && line_reader_read(&reader, output, forward_line, NULL) == 0)
            watched[OUTPUT].fd = -1;
    }
    for (int i = 0; i < LAST_READS && line_reader_read(&reader, output, forward_line, NULL) > 0;)
        i++;
    report_end(status);
    clean_up();
    if (poll(watched, LAUNCHER + 1, LINGER_MS) == 0)
        end_daemon();
    _exit(EXIT_FAILURE);
}

static _Noreturn void stand_in_for(pid_t keeper)
{
    int status = 0;

    (void)TEMP_FAILURE_RETRY(waitpid(keeper, &status, 0));
    if (WIFSIGNALED(status)) {
        clean_up(); /* first, since the report will have the launcher kill this process */
        report_end(status);
        clock_sleep(LINGER_MS * MILLISECONDS);
    }
    _exit(EXIT_FAILURE);
}

/* Forks. The parent is named so that it is not taken for the rank, and adopts orphans so that it
 * can wait for them. The child gets a process group of its own. */
static pid_t split(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    pid_t child = fork();
    if (child < 0)
        give_up(estate->rank, "start a process");
    setpgid(child, child);
    if (child)
        prctl(PR_SET_NAME, "clspan-keeper");
    return child;
}

void keeper_start(unsigned rank)
{
    int stand_in[2];
    int output[2];
    sigset_t signals;
    sigset_t before;
    void *shared =
        mmap(NULL, sizeof(*estate), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (shared == MAP_FAILED || pipe2(stand_in, O_CLOEXEC) != 0)
        give_up(rank, "watch its process");
    estate = shared;
    estate->rank = rank;
    estate->launcher = getppid();
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL);

    pid_t keeper = split();
    if (keeper)
        stand_in_for(keeper);
    keeper = getpid();
    close(stand_in[1]);
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &signals, &before);
    if (!folder_create(estate->folder) || pipe2(output, O_CLOEXEC) != 0)
        give_up(rank, "make a temporary folder");
    report_send(REPORT_STARTED, rank, "");

    pid_t process = split();
    if (process) {
        estate->process = process;
        close(output[1]);
        keep(stand_in[0], output[0], &signals);
    }
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* A driver's own temporary files then go with the folder. */
    if (getppid() != keeper || chdir(estate->folder) != 0 ||
        setenv("TMPDIR", estate->folder, 1) != 0)
        _exit(EXIT_FAILURE);
    sigprocmask(SIG_SETMASK, &before, NULL);
    dup2(output[1], STDOUT_FILENO);
    dup2(output[1], STDERR_FILENO);
    close(output[0]);
    close(output[1]);
    close(stand_in[0]);
}

void keeper_fail(enum report_kind kind, unsigned rank, const char *format, ...)
{
    va_list arguments;

    if (atomic_exchange(&estate->failing, true))
        for (;;)
            pause(); /* until the thread that came first ends the process */
    estate->last_words = (struct report){.kind = kind, .rank = rank};
    va_start(arguments, format);
    (void)vsnprintf(estate->last_words.text, sizeof(estate->last_words.text), format, arguments);
    va_end(arguments);
    estate->has_last_words = true;
    _exit(EXIT_FAILURE);
}
