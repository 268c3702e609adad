#include "remote/supervisor/command.h"

#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "remote/transport/flavour.h"
#include "remote/transport/region.h"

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

/* One line a rank. */
static void write_hosts(struct command *command, char path[PATH_MAX])
{
    const struct plan *plan = command->plan;
    FILE *file =
        snprintf(path, PATH_MAX, "%s/hosts", plan->folder) < PATH_MAX ? fopen(path, "we") : NULL;

    for (unsigned rank = 0; file && rank < plan->terms.size; rank++)
        command->failed |=
            fprintf(file, "%s\n", rank && plan->hosts ? plan->hosts[rank - 1] : "localhost") < 0;
    command->failed |= !file || fclose(file) != 0;
}

static void place_for_hydra(struct command *command, const char *hosts)
{
    add_pair(command, "-f", hosts);
    add_pair(command, "-wdir", "/");
}

static void place_for_open_mpi(struct command *command, const char *hosts)
{
    add_pair(command, "--default-hostfile", hosts);
    add(command, "--mca");
    add_pair(command, "rmaps", "seq");
}

/* Hydra passes the whole environment to other nodes; Open MPI does so only when told each name. */
static void begin_ranks_for_open_mpi(struct command *command)
{
    add_pair(command, "--wdir", "/");
    /* Open MPI refuses -x beside the user's own list. */
    if (!command->plan->hosts || getenv("OMPI_MCA_mca_base_env_list"))
        return;
    for (char **entry = environ; *entry; entry++) {
        int length = (int)strspn(
            *entry, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz" TEXT_DIGITS);

        if (length && (*entry)[length] == '=' && strncmp(*entry, "OMPI_", strlen("OMPI_")) != 0) {
            add(command, "-x");
            add(command, "%.*s", length, *entry);
        }
    }
}

static const struct dialect {
    void (*place)(struct command *command, const char *hosts);
    void (*begin_ranks)(struct command *command);
} dialects[] = {
    [FLAVOUR_MPICH] = {place_for_hydra, NULL},
    [FLAVOUR_OPEN_MPI] = {place_for_open_mpi, begin_ranks_for_open_mpi},
};

static void add_ranks(struct command *command, unsigned count, const char *program)
{
    const struct terms *terms = &command->plan->terms;

    if (dialects[built_flavour].begin_ranks)
        dialects[built_flavour].begin_ranks(command);
    add(command, "-n");
    add(command, "%u", count);
    add_pair(command, program, TERMS_VERSION);
    add(command, "%u", terms->size);
    add(command, "%" PRIu64, terms->start_timeout);
    add(command, "%" PRIu64, terms->link_timeout);
}

bool command_build(const struct plan *plan, string_array *words)
{
    struct command command = {.plan = plan, .words = words};
    char hosts[PATH_MAX];

    write_hosts(&command, hosts);
    for (char **word = plan->launcher; *word; word++)
        add(&command, "%s", *word);
    dialects[built_flavour].place(&command, hosts);
    add_ranks(&command, 1, plan->gateway);
    add(&command, "/proc/%d/fd/%d", getpid(), SUPERVISOR_REGION_FD);
    add(&command, ":");
    add_ranks(&command, plan->terms.size - 1, plan->worker);
    return !command.failed && ARRAY_PUSH(words, NULL);
}
