/* What a subcommand of clspan provides. The command has one thread. */
#ifndef CLSPAN_TOOLS_COMMAND_H
#define CLSPAN_TOOLS_COMMAND_H

#include "base/settings.h"

/* For a bad option or setting. */
#define EXIT_USAGE 2

/* An option that only one subcommand has. */
struct command_option {
    const char *name;     /* without dashes; NULL ends a table */
    const char *argument; /* what the help calls the value; NULL for a switch */
    const char *help;
    const char **value; /* set if the option is given; to "" for a switch */
};

struct command {
    const char *name;
    const char *operands; /* for the help; NULL if it takes none */
    const char *summary;
    const struct command_option *options; /* may be NULL */
    /* The settings are valid, and already in the environment. `operands` ends with NULL. Returns
     * the exit status. */
    int (*main)(const struct settings *settings, char **operands);
};

extern const struct command run_command;
extern const struct command devices_command;
extern const struct command bench_command;

/* Sets the variables by which the programs that this one starts get libclspan as their OpenCL.
 * Prints the cause of a failure. */
bool run_enter_library(void);

#endif
