/* A subcommand's options and their help, from the settings table and its own. One thread. */
#ifndef CLSPAN_TOOLS_OPTIONS_H
#define CLSPAN_TOOLS_OPTIONS_H

#include "tools/command.h"

enum options_result {
    OPTIONS_READ,
    OPTIONS_HELP,    /* the user asked for help */
    OPTIONS_REFUSED, /* and the cause is printed */
};

/* Turns the options into variables, and leaves `optind` at the first operand. argv[0] is the
 * subcommand's name. */
enum options_result options_read(const struct command *command, int argc, char **argv);

/* `own` may be NULL. */
void options_print_help(const struct command_option *own);

#endif
