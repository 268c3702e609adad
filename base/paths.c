#include "base/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The tree as configured. Only the way from one of its folders to another is used. */
static const char *const configured[] = {
    [PATH_LIBRARY] = CLSPAN_LIBDIR "/libclspan.so",
    [PATH_LOADER_FOLDER] = CLSPAN_LIBDIR "/clspan",
    [PATH_VENDORS] = CLSPAN_PKGDATADIR "/vendors",
    [PATH_SUPERVISOR] = CLSPAN_PKGLIBEXECDIR "/clspan-supervisor",
    [PATH_GATEWAY] = CLSPAN_PKGLIBEXECDIR "/clspan-gateway",
    [PATH_WORKER] = CLSPAN_PKGLIBEXECDIR "/clspan-worker",
    [PATH_PROGRAMS] = CLSPAN_PKGLIBEXECDIR,
};

static void drop_last_name(char *path)
{
    char *slash = strrchr(path, '/');

    if (slash)
        *slash = '\0';
}

/* Puts the folder of the file that holds this code in `folder`, and returns the name that the
 * folder has in the configured tree. */
static const char *find_own_folder(char folder[PATH_MAX])
{
    struct link_map *self;
    Dl_info info;

    if (dladdr1(configured, &info, (void **)&self, RTLD_DL_LINKMAP) && self->l_name[0]) {
        /* The name may be relative to a folder that the program has left; the origin is not. */
        char origin[PATH_MAX];
        char *file;

        if (dlinfo(self, RTLD_DI_ORIGIN, origin) != 0) {
            errno = ENOENT;
            return NULL;
        }
        if (asprintf(&file, "%s/%s", origin, basename(self->l_name)) < 0)
            return NULL;
        bool found = realpath(file, folder);
        free(file);
        if (!found)
            return NULL;
        drop_last_name(folder);
        return CLSPAN_LIBDIR;
    }
    if (!realpath("/proc/self/exe", folder))
        return NULL;
    drop_last_name(folder);
    return strcmp(basename(folder), basename(CLSPAN_PKGLIBEXECDIR)) == 0 ? CLSPAN_PKGLIBEXECDIR
                                                                         : CLSPAN_BINDIR;
}

/* Steps over the next name in `*path`, and returns its length. */
static size_t skip_name(const char **path)
{
    *path += strspn(*path, "/");
    size_t length = strcspn(*path, "/");
    *path += length;
    return length;
}

char *paths_find(enum path which)
{
    char folder[PATH_MAX];
    const char *from = find_own_folder(folder);
    const char *to = configured[which];
    char *path;

    if (!from)
        return NULL;
    for (;;) {
        const char *from_rest = from;
        const char *to_rest = to;
        size_t length = skip_name(&from_rest);

        if (!length || skip_name(&to_rest) != length ||
            memcmp(from_rest - length, to_rest - length, length) != 0)
            break;
        from = from_rest;
        to = to_rest;
    }
    while (skip_name(&from))
        drop_last_name(folder);
    return asprintf(&path, "%s%s", folder, to) < 0 ? NULL : path;
}
