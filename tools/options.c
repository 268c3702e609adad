#include "tools/options.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdio.h>

#include "base/log.h"

#define HELP_COLUMN 26

/* getopt_long's tables. An option's code is its letter or, past all letters, its place. */
struct parser {
    ARRAY(struct option) options;
    struct bytes letters;
    size_t first_own;
};

static bool add_option(struct parser *parser, const char *name, char letter, const char *argument)
{
    int code = letter ? letter : UCHAR_MAX + 1 + (int)parser->options.count;

    if (letter)
        bytes_printf(&parser->letters, "%c%s", letter, argument ? ":" : "");
    return ARRAY_PUSH(&parser->options, (struct option){name, argument != NULL, NULL, code}) &&
           !parser->letters.failed;
}

static bool parser_init(struct parser *parser, const struct command_option *own)
{
    /* Stop at the first operand, since the rest is the program's, and report errors quietly. */
    bytes_printf(&parser->letters, "+:");
    bool ok = add_option(parser, "help", 0, NULL);
    for (const struct setting *setting = settings_table; setting->variable; setting++)
        ok = ok && (!setting->option ||
                    add_option(parser, setting->option, setting->letter, setting->argument));
    parser->first_own = parser->options.count;
    for (; own && own->name; own++)
        ok = ok && add_option(parser, own->name, 0, own->argument);
    return ok && add_option(parser, NULL, 0, NULL);
}

/* `named_workers` is whether an option has already said where the workers run. */
static bool apply_setting(const char *option, const char *value, bool *named_workers)
{
    const struct setting *setting = settings_table;

    while (!setting->option || strcmp(setting->option, option) != 0)
        setting++;
    if (setting->names_workers) {
        if (*named_workers) {
            log_message("give one of -H, --hostfile and -n, once; a list of hosts takes commas");
            return false;
        }
        *named_workers = true;
        for (const struct setting *other = settings_table; other->variable; other++)
            if (other->names_workers)
                unsetenv(other->variable);
    }
    if (setenv(setting->variable, value ? value : setting->fixed, 1) == 0)
        return true;
    log_message("cannot set %s: %s", setting->variable, strerror(errno));
    return false;
}

static enum options_result read_all(const struct parser *parser, const struct command *command,
                                    int argc, char **argv)
{
    bool named_workers = false;

    for (;;) {
        const char *word = argv[optind];
        int code = getopt_long(argc, argv, parser->letters.data, parser->options.items, NULL);
        size_t place = 0;

        if (code == -1)
            return OPTIONS_READ;
        while (place < parser->options.count && parser->options.items[place].val != code)
            place++;
        /* -h only by itself: mpiexec's -hosts must not pass for a call for help. */
        if (place == 0 || strcmp(word, "-h") == 0)
            return OPTIONS_HELP;
        if (code == '?') {
            log_message("unknown option '%s'; see 'clspan %s --help'", word, command->name);
            return OPTIONS_REFUSED;
        }
        if (code == ':' || (optarg && (!*optarg || strcmp(optarg, "--") == 0))) {
            log_message("option '%s' needs a value", word);
            return OPTIONS_REFUSED;
        }
        if (place >= parser->first_own)
            *command->options[place - parser->first_own].value = optarg ? optarg : "";
        else if (!apply_setting(parser->options.items[place].name, optarg, &named_workers))
            return OPTIONS_REFUSED;
    }
}

enum options_result options_read(const struct command *command, int argc, char **argv)
{
    enum options_result result = OPTIONS_REFUSED;
    struct parser parser = {0};

    if (parser_init(&parser, command->options))
        result = read_all(&parser, command, argc, argv);
    else
        log_message("out of memory");
    ARRAY_FINI(&parser.options);
    bytes_fini(&parser.letters);
    return result;
}

/* Ends a line of which `used` columns are printed. */
static void print_help_text(int used, const char *help)
{
    if (used >= HELP_COLUMN)
        used = printf("\n") - 1;
    printf("%*s%s\n", HELP_COLUMN - used, "", help);
}

static void print_option(char letter, const char *name, const char *argument, const char *help)
{
    int used = letter ? printf("  -%c, ", letter) : printf("      ");

    print_help_text(used + printf("--%s %s", name, argument ? argument : ""), help);
}

static int print_variable(int indent, const struct setting *setting)
{
    return printf("%*s%s=%s", indent, "", setting->variable,
                  setting->argument ? setting->argument : setting->fixed);
}

void options_print_help(const struct command_option *own)
{
    printf("\nOptions, and the variables that they set:\n");
    for (const struct setting *setting = settings_table; setting->variable; setting++) {
        if (setting->option) {
            print_option(setting->letter, setting->option, setting->argument, setting->help);
            print_variable(HELP_COLUMN, setting);
            printf("\n");
        }
    }
    for (; own && own->name; own++)
        print_option(0, own->name, own->argument, own->help);
    print_option('h', "help", NULL, "print this help");

    printf("\nOther variables:\n");
    for (const struct setting *setting = settings_table; setting->variable; setting++)
        if (!setting->option)
            print_help_text(print_variable(2, setting), setting->help);
}
