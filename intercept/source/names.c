#include "intercept/source/names.h"

#include <string.h>

#define LINE_DIRECTIVE "#line "

const struct source_file *source_bundle_find(const struct source_bundle *bundle, const char *name,
                                             size_t *size)
{
    const char *at = name;
    size_t folder_size = strlen(bundle->folder);

    if (!strncmp(at, bundle->folder, folder_size) && at[folder_size] == '/')
        at += folder_size + 1;
    if (strncmp(at, BUNDLE_PREFIX, strlen(BUNDLE_PREFIX)) != 0)
        return NULL;
    size_t number = strtoul(at + strlen(BUNDLE_PREFIX), NULL, 10);
    if (!number || number > bundle->files.count)
        return NULL;
    const struct source_file *file = &bundle->files.items[number - 1];
    const char *own_name = file->path + folder_size + 1;
    *size = at - name + strlen(own_name);
    return strncmp(at, own_name, strlen(own_name)) ? NULL : file;
}

/* Turns a line of one of the bundle's files into the line that its #line directives make it. */
static size_t restore_line(const struct bytes *text, size_t line)
{
    const char *at = text->data, *end = at + text->size;
    size_t restored = 1;

    for (; line > 1 && at; line--) {
        if (strncmp(at, LINE_DIRECTIVE, strlen(LINE_DIRECTIVE)) == 0)
            restored = strtoul(at + strlen(LINE_DIRECTIVE), NULL, 10);
        else
            restored++;
        at = memchr(at, '\n', end - at);
        at = at ? at + 1 : NULL;
    }
    return restored;
}

/* Appends the user's name for a file, and for the :LINE that `rest` may start with. Gives what is
 * left of `rest`. */
static const char *restore_place(const struct source_file *file, const char *rest,
                                 struct bytes *out)
{
    const char *origin = strchr(file->text.data, '"') + 1;
    char *end;

    bytes_append(out, origin, strcspn(origin, "\""));
    if (rest[0] != ':' || rest[1] < '0' || rest[1] > '9')
        return rest;
    bytes_printf(out, ":%zu", restore_line(&file->text, strtoul(rest + 1, &end, 10)));
    return end;
}

/* Each file starts with a #line, but not every driver heeds those in its messages. */
void source_bundle_restore_log(const struct source_bundle *bundle, const char *log,
                               struct bytes *out)
{
    for (const char *at; (at = strstr(log, BUNDLE_PREFIX));) {
        size_t size;
        const struct source_file *file = source_bundle_find(bundle, at, &size);

        bytes_append(out, log, at - log);
        if (file) {
            log = restore_place(file, at + size, out);
        } else if (!strncmp(at, ABSENT, strlen(ABSENT))) {
            log = at + strlen(ABSENT);
        } else {
            bytes_append(out, at, 1);
            log = at + 1;
        }
    }
    bytes_append(out, log, strlen(log));
}
