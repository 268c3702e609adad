#include "remote/transport/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/paths.h"
#include "remote/transport/region.h"

typedef ARRAY(const char *) word_array;

static bool list_arguments(word_array *words, const char *path, const struct settings *settings,
                           const char *const *hosts, unsigned count)
{
    const char *fixed[SUPERVISOR_HOSTS] = {
        path,
        [SUPERVISOR_VERSION] = TERMS_VERSION,
        [SUPERVISOR_WORKER] = settings->worker ? settings->worker : "",
        [SUPERVISOR_VENDORS] = settings->vendors ? settings->vendors : "",
    };
    bool ok = true;

    for (size_t i = 0; ok && i < COUNT_OF(fixed); i++)
        ok = ARRAY_PUSH(words, fixed[i]);
    for (unsigned i = 0; ok && hosts && i < count; i++)
        ok = ARRAY_PUSH(words, hosts[i]);
    for (size_t i = 0; ok && i < settings->mpiexec.count; i++)
        ok = ARRAY_PUSH(words, settings->mpiexec.items[i]);
    return ok && ARRAY_PUSH(words, NULL);
}

/* The supervisor scrubs the rest; this one would act before it could. */
static bool list_environment(word_array *words)
{
    static const char preload[] = "LD_PRELOAD=";

    for (char **entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, preload, strlen(preload)) != 0 && !ARRAY_PUSH(words, *entry))
            return false;
    return ARRAY_PUSH(words, NULL);
}

/* Returns an error number. */
static int spawn(pid_t *child, const word_array *arguments, const word_array *environment,
                 int region_fd, int lifeline_fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t all;
    sigset_t none;
    int error = ENOMEM;

    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    if (!posix_spawn_file_actions_adddup2(&actions, region_fd, SUPERVISOR_REGION_FD) &&
        !posix_spawn_file_actions_adddup2(&actions, lifeline_fd, SUPERVISOR_LIFELINE_FD) &&
        !posix_spawn_file_actions_addclosefrom_np(&actions, SUPERVISOR_LIFELINE_FD + 1) &&
        !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDWR, 0) &&
        !posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDOUT_FILENO) &&
        !posix_spawn_file_actions_adddup2(&actions, STDIN_FILENO, STDERR_FILENO))
        error = posix_spawn(child, arguments->items[0], &actions, &attributes,
                            (char *const *)arguments->items, (char *const *)environment->items);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Returns what went wrong, or NULL. */
static const char *await_detach(pid_t child)
{
    int status = 0;

    /* If the program reaps the child first, it has exited all the same, and job_failed tells
     * whether a supervisor is there. */
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0 || status == SPAWN_DETACHED)
        return NULL;
    return WIFEXITED(status) && WEXITSTATUS(status) == SPAWN_OTHER_VERSION
               ? "its version is not the library's, " TERMS_VERSION
               : "it ended at once";
}

bool spawn_supervisor(const struct settings *settings, const char *const *hosts, unsigned count,
                      int region_fd, int lifeline_fd, struct job_fault *fault)
{
    char *path = paths_find(PATH_SUPERVISOR);
    word_array arguments = {0};
    word_array environment = {0};
    pid_t child = 0;
    int error = path ? ENOMEM : errno;

    if (path && list_arguments(&arguments, path, settings, hosts, count) &&
        list_environment(&environment))
        error = spawn(&child, &arguments, &environment, region_fd, lifeline_fd);

    const char *cause = error ? strerror(error) : await_detach(child);
    if (cause)
        (void)snprintf(fault->text, sizeof(fault->text), "cannot start %s on this machine: %s",
                       path ? path : "the supervisor", cause);
    ARRAY_FINI(&arguments);
    ARRAY_FINI(&environment);
    free(path);
    return !cause;
}
