#include "remote/supervisor/launcher.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/util.h"

/* Time for the launcher to end the ranks, then for their keepers to clean up. */
#define LAUNCHER_GRACE (1500 * MILLISECONDS)
#define ORPHAN_GRACE (1000 * MILLISECONDS)
#define KILL_WAIT (500 * MILLISECONDS)
#define STOP_POLL (20 * MILLISECONDS)

static _Noreturn void become_launcher(char *const *words, int input, int output, int failure)
{
    /* Should the supervisor be killed, the launcher takes the ranks with it. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (dup2(input, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0)
        execvp(words[0], words);
    _exit(write(failure, &errno, sizeof(errno)) < 0 ? EXIT_FAILURE : EXIT_SUCCESS);
}

bool launcher_start(struct launcher *launcher, char *const *words)
{
    int input[2]; /* stays open and silent: launchers forward an end of file to rank 0 */
    int output[2];
    int failure[2];
    int error = 0;

    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || pipe2(input, O_CLOEXEC) != 0 ||
        pipe2(output, O_CLOEXEC) != 0 || pipe2(failure, O_CLOEXEC) != 0 ||
        fcntl(output[0], F_SETFL, O_NONBLOCK) != 0)
        return false;

    pid_t process = fork();
    if (process < 0)
        return false;
    if (process == 0)
        become_launcher(words, input[0], output[1], failure[1]);
    *launcher = (struct launcher){.process = process, .output = output[0]};
    /* The output's write end stays open too, so that the pipe never reads as ended. */
    close(input[0]);
    close(failure[1]);
    bool started = read(failure[0], &error, sizeof(error)) == 0;
    close(failure[0]);
    errno = error;
    return started;
}

bool launcher_running(struct launcher *launcher)
{
    int status = 0;

    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == launcher->process) {
            launcher->process = 0;
            launcher->status = status;
        }
    }
    return launcher->process;
}

struct child {
    DIR *processes;
    pid_t parent, process;
    size_t size;
    char arguments[16 * KIB]; /* each with its NUL */
};

static size_t read_process_file(pid_t process, const char *name, char *text, size_t capacity)
{
    char path[64];

    (void)snprintf(path, sizeof(path), "/proc/%d/%s", process, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    if (fd >= 0) {
        ssize_t count = read(fd, text, capacity - 1);

        size = (size_t)MAX(count, 0);
        close(fd);
    }
    text[size] = '\0';
    return size;
}

/* Steps through the children of `child->parent`; it must be run to its end. */
static bool next_child(struct child *child)
{
    if (!child->processes)
        child->processes = opendir("/proc");
    for (struct dirent *entry; child->processes && (entry = readdir(child->processes));) {
        char status[128]; /* "PID (NAME) S PARENT ..." */

        child->process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (!child->process || !read_process_file(child->process, "stat", status, sizeof(status)))
            continue;

        const char *name_end = strrchr(status, ')');
        if (name_end && strtol(name_end + strlen(") S"), NULL, 10) == child->parent) {
            child->size = read_process_file(child->process, "cmdline", child->arguments,
                                            sizeof(child->arguments));
            return true;
        }
    }
    if (child->processes)
        closedir(child->processes);
    return false;
}

bool launcher_is_calling(const struct launcher *launcher, const char *host)
{
    struct child child = {.parent = launcher->process};
    bool found = false;

    while (launcher->process && next_child(&child))
        for (size_t at = 0; at < child.size; at += strlen(child.arguments + at) + 1)
            found |= strcmp(child.arguments + at, host) == 0;
    return found;
}

/* Returns whether there were any. */
static bool signal_children(int signal)
{
    struct child child = {.parent = getpid()};
    bool any = false;

    while (next_child(&child)) {
        /* The user has asked ssh to keep this connection, and others may be sharing it. */
        if (strstr(child.arguments, " [mux]"))
            continue;
        kill(child.process, signal);
        any = true;
    }
    return any;
}

static void pause_and_drain(const struct launcher *launcher)
{
    char unread[64 * KIB];

    clock_sleep(STOP_POLL);
    if (read(launcher->output, unread, sizeof(unread)) < 0)
        return; /* nothing to make room for */
}

static void signal_until_gone(struct launcher *launcher, int signal, uint64_t limit)
{
    for (uint64_t start = clock_now(); clock_now() - start < limit; pause_and_drain(launcher)) {
        launcher_running(launcher);
        if (!signal_children(signal))
            break;
    }
}

void launcher_stop(struct launcher *launcher)
{
    uint64_t start = clock_now();

    if (launcher_running(launcher))
        kill(launcher->process, SIGTERM);
    while (launcher_running(launcher) && clock_now() - start < LAUNCHER_GRACE)
        pause_and_drain(launcher);
    if (launcher->process)
        kill(launcher->process, SIGKILL);
    signal_until_gone(launcher, SIGTERM, ORPHAN_GRACE);
    signal_until_gone(launcher, SIGKILL, KILL_WAIT);
}
