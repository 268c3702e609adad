/* The clspan command: finds the subcommand, and checks the settings before it runs. */
#include <errno.h>
#include <getopt.h>
#include <stdio.h>

#include "base/log.h"
#include "base/util.h"
#include "config.h"
#include "tools/options.h"

static const struct command *const commands[] = {
    &run_command,
    &devices_command,
    &bench_command,
};

static void print_overview(void)
{
    printf("Usage: clspan COMMAND [OPTION]...\n"
           "Shows OpenCL programs the CPUs and GPUs of a whole cluster.\n\nCommands:\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-10s%s\n", commands[i]->name, commands[i]->summary);
    options_print_help(NULL);
    printf(
        "\n'clspan COMMAND --help' describes a command; 'clspan --version' gives the version.\n");
}

static void print_help(const struct command *command)
{
    printf("Usage: clspan %s [OPTION]... %s\n%s\n", command->name,
           command->operands ? command->operands : "", command->summary);
    options_print_help(command->options);
}

static int start(const struct command *command, int argc, char **argv)
{
    enum options_result result = options_read(command, argc, argv);
    struct settings settings;
    struct bytes error = {0};
    int status = EXIT_USAGE;

    if (result == OPTIONS_HELP) {
        print_help(command);
        return EXIT_SUCCESS;
    }
    if (result == OPTIONS_REFUSED)
        return EXIT_USAGE;
    if (!command->operands && argv[optind]) {
        log_message("'clspan %s' takes only options, not '%s'", command->name, argv[optind]);
        return EXIT_USAGE;
    }
    if (!settings_load(&settings, &error))
        log_message("%s", bytes_text(&error));
    else if (!settings_export(&settings))
        log_message("cannot pass the settings on: %s", strerror(errno));
    else
        status = command->main(&settings, argv + optind);
    settings_fini(&settings);
    bytes_fini(&error);
    return status;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        log_message("no command given; see 'clspan --help'");
        return EXIT_USAGE;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return start(commands[i], argc - 1, argv + 1);
    if (text_is_one_of(text_of(argv[1]), "--help help") || strcmp(argv[1], "-h") == 0) {
        print_overview();
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("%s\n", PACKAGE_STRING);
        return EXIT_SUCCESS;
    }
    log_message("'%s' is not a command, which comes first; see 'clspan --help'", argv[1]);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);

    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    log_message("cannot write the output: %s", strerror(errno));
    return EXIT_FAILURE;
}
