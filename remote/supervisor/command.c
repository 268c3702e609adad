#include "remote/supervisor/command.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "remote/transport/flavour.h"
#include "remote/transport/region.h"

#define EXPORT_LIST "OMPI_MCA_mca_base_env_list"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz" TEXT_DIGITS

struct command {
    const struct plan *plan;
    string_array *words;
    bool failed; /* sticks */
};

__attribute__((format(printf, 2, 3))) static void add(struct command *command, const char *format,
                                                      ...)
{
    va_list arguments;
    char *word = NULL;

    va_start(arguments, format);
    if (!ARRAY_RESERVE(command->words, 1) || vasprintf(&word, format, arguments) < 0)
        command->failed = true;
    else
        command->words->items[command->words->count++] = word;
    va_end(arguments);
}

static void add_pair(struct command *command, const char *option, const char *value)
{
    add(command, "%s", option);
    add(command, "%s", value);
}

static const char *host_of(const struct plan *plan, unsigned rank)
{
    if (!plan->hosts)
        return "localhost";
    /* Hydra tells the other nodes to call back on the name that it finds here. */
    return rank == 0 || strcasecmp(plan->hosts[rank - 1], "localhost") == 0 ? plan->here
                                                                            : plan->hosts[rank - 1];
}

/* Adds `count` ranks from `first` on, which are the gateway alone or else workers. */
static void add_ranks(struct command *command, unsigned first, unsigned count)
{
    const struct plan *plan = command->plan;

    add(command, "-n");
    add(command, "%u", count);
    add_pair(command, first ? plan->worker : plan->gateway, TERMS_VERSION);
    add(command, "%u", plan->terms.size);
    add(command, "%" PRIu64, plan->terms.start_timeout);
    add(command, "%" PRIu64, plan->terms.link_timeout);
    if (first == 0)
        add(command, "/proc/%d/fd/%d", getpid(), SUPERVISOR_REGION_FD);
    if (first + count < plan->terms.size)
        add(command, ":");
}

/* Adds the option for a host file with a line for each of these ranks. */
static void add_hosts(struct command *command, const char *option, unsigned first, unsigned count)
{
    const struct plan *plan = command->plan;
    char path[PATH_MAX];
    bool fits = snprintf(path, PATH_MAX, "%s/hosts-%u", plan->folder, first) < PATH_MAX;
    FILE *file = fits ? fopen(path, "we") : NULL;

    for (unsigned rank = first; file && rank < first + count; rank++)
        command->failed |= fprintf(file, "%s\n", host_of(plan, rank)) < 0;
    command->failed |= !file || fclose(file) != 0;
    add_pair(command, option, path);
}

static void speak_hydra(struct command *command)
{
    unsigned size = command->plan->terms.size;

    for (char **word = command->plan->launcher; *word; word++)
        add(command, "%s", *word);
    add_hosts(command, "-f", 0, size);
    add_pair(command, "-wdir", "/");
    add(command, "-prepend-rank");
    add_ranks(command, 0, 1);
    add_ranks(command, 1, size - 1);
}

/* Hydra passes the whole environment to other nodes; Open MPI does so only when told each name. */
static void export_environment(struct command *command)
{
    const char *users = getenv(EXPORT_LIST);
    struct bytes list = {0};

    for (char **entry = environ; *entry; entry++) {
        int length = (int)strspn(*entry, NAME_CHARACTERS);

        /* It passes its own anyway, and TMPDIR is a folder on this machine. */
        if (length && (*entry)[length] == '=' && fnmatch("OMPI_*", *entry, 0) != 0 &&
            fnmatch("TMPDIR=*", *entry, 0) != 0)
            bytes_printf(&list, ";%.*s", length, *entry);
    }
    if (users && *users)
        bytes_printf(&list, ";%s", users);
    command->failed |= list.failed || (list.size && setenv(EXPORT_LIST, list.data + 1, 1) != 0);
    bytes_fini(&list);
}

static void speak_open_mpi(struct command *command)
{
    const struct plan *plan = command->plan;

    /* The site's -x would reach the first rank alone, and is refused beside the list. */
    for (char **word = plan->launcher; *word; word++) {
        if (strcmp(*word, "-x") != 0 || !word[1])
            add(command, "%s", *word);
        else if (strchr(*++word, '='))
            command->failed |= putenv(*word) != 0;
    }
    add(command, "--tag-output");
    if (plan->hosts)
        export_environment(command);
    /* It reorders a list of hosts, so each rank is placed by itself. */
    for (unsigned rank = 0; rank < plan->terms.size; rank++) {
        add_hosts(command, "--hostfile", rank, 1);
        add_pair(command, "--wdir", "/");
        add_ranks(command, rank, 1);
    }
}

static void (*const dialects[])(struct command *command) = {
    [FLAVOUR_MPICH] = speak_hydra,
    [FLAVOUR_OPEN_MPI] = speak_open_mpi,
};

bool command_build(const struct plan *plan, string_array *words)
{
    struct command command = {.plan = plan, .words = words};

    dialects[built_flavour](&command);
    return !command.failed && ARRAY_PUSH(words, NULL);
}
