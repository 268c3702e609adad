/* clspan run: becomes the program, so its stdin, terminal, signals and exit status are its own. */
#include <errno.h>
#include <unistd.h>

#include "base/log.h"
#include "base/paths.h"
#include "tools/command.h"

/* As a shell reports them. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* A list of the dynamic linker's. It has no way to quote a separator. */
struct linker_list {
    const char *variable, *separators;
    bool ours_first;
};

/* The user's preloads stay ahead, where a sanitizer must be and where a tracer wraps clspan. */
static const struct linker_list preloads = {"LD_PRELOAD", ": ", false};
static const struct linker_list folders = {"LD_LIBRARY_PATH", ":;", true};

/* Puts `ours` in the list once, and keeps every other entry. */
static bool list_add(const struct linker_list *list, const char *ours)
{
    const char *before = getenv(list->variable);
    struct text rest = text_of(before ? before : "");
    struct bytes after = {0};

    if (list->ours_first)
        bytes_printf(&after, ":%s", ours);
    for (bool more = rest.size; more;) {
        struct text entry = text_take_until(&rest, list->separators);

        if (entry.size != strlen(ours) || memcmp(entry.start, ours, entry.size) != 0)
            bytes_printf(&after, ":%.*s", (int)entry.size, entry.start);
        /* An empty entry counts too: it is the working directory. */
        more = rest.size;
        rest = (struct text){rest.start + more, rest.size - more};
    }
    if (!list->ours_first)
        bytes_printf(&after, ":%s", ours);
    bool ok = !after.failed && setenv(list->variable, after.data + 1, 1) == 0;
    if (!ok)
        log_message("cannot set %s: %s", list->variable, strerror(errno));
    bytes_fini(&after);
    return ok;
}

bool run_enter_library(void)
{
    char *library = paths_find(PATH_LIBRARY);
    char *folder = paths_find(PATH_LOADER_FOLDER);
    bool ok = false;

    /* The dynamic linker would only warn, and run the program on the local driver. */
    if (!library || !folder || access(library, R_OK) != 0)
        log_message("cannot find %s: %s", library ? library : "libclspan", strerror(errno));
    else if (strpbrk(folder, folders.separators))
        log_message("the dynamic linker cannot search %s: move clspan to a folder without "
                    "':' or ';' in its name",
                    folder);
    else /* A path with a space cannot be preloaded, but a name can be found in the folder. */
        ok =
            list_add(&folders, folder) &&
            list_add(&preloads, strpbrk(library, preloads.separators) ? "libOpenCL.so.1" : library);
    free(library);
    free(folder);
    return ok;
}

static int run_main(const struct settings *settings, char **operands)
{
    (void)settings;
    if (!operands[0]) {
        log_message("no program to run; see 'clspan run --help'");
        return EXIT_USAGE;
    }
    if (!run_enter_library())
        return EXIT_FAILURE;
    execvp(operands[0], operands);
    int cause = errno;
    log_message("cannot run '%s': %s", operands[0], strerror(cause));
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

const struct command run_command = {
    .name = "run",
    .operands = "[--] PROGRAM [ARGUMENT]...",
    .summary = "Run an OpenCL program on the devices of the chosen nodes.",
    .main = run_main,
};
