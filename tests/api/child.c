#include "tests/api/child.h"

#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

void assert_exits_cleanly(pid_t child)
{
    int status = -1;
    assert_true(child > 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

/* `clspan run` puts its folder first in the library path. */
static char *without_first_entry(char *variable)
{
    int name = (int)strcspn(variable, "=");
    const char *colon = strchr(variable, ':');
    char *shorter;
    assert_true(asprintf(&shorter, "%.*s=%s", name, variable, colon ? colon + 1 : "") > 0);
    return keep(KIND_HOST, shorter);
}

static char **native_environment(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **variables = host_copy(environ, (count + 1) * sizeof *environ);
    for (char **variable = variables; fx.clspan && *variable; variable++) {
        if (strstr(*variable, "LD_PRELOAD=") == *variable)
            *variable = "LD_PRELOAD=";
        if (strstr(*variable, "LD_LIBRARY_PATH=") == *variable)
            *variable = without_first_entry(*variable);
    }
    return variables;
}

char *child_output(const char *role, const char *argument, bool native, size_t *size)
{
    int file = memfd_create("output", MFD_CLOEXEC);
    assert_true(file >= 0);
    posix_spawn_file_actions_t actions;
    assert_int_equal(posix_spawn_file_actions_init(&actions), 0);
    assert_int_equal(posix_spawn_file_actions_adddup2(&actions, file, STDOUT_FILENO), 0);
    char *arguments[] = {program_invocation_name, (char *)role, (char *)argument, NULL};
    pid_t child;
    assert_int_equal(posix_spawn(&child, "/proc/self/exe", &actions, NULL, arguments,
                                 native ? native_environment() : environ),
                     0);
    posix_spawn_file_actions_destroy(&actions);
    assert_exits_cleanly(child);

    *size = lseek(file, 0, SEEK_END);
    char *output = host_zeros(*size);
    assert_int_equal(pread(file, output, *size, 0), *size);
    close(file);
    return output;
}
