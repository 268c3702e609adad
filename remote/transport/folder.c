#include "remote/transport/folder.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"

#define OPEN_FOLDERS 16
/* Open MPI puts the path, in double quotes at best, in a command for each node's shell. */
#define SHELL_ACTIVE " \t\n\"'`$\\!;&|<>(){}[]*?#"

bool folder_create(char path[PATH_MAX])
{
    /* TMPDIR comes from the program's machine, and may name nothing on this one. */
    const char *parents[] = {getenv("TMPDIR"), "/tmp"};

    for (size_t i = 0; i < COUNT_OF(parents); i++)
        if (parents[i] && parents[i][0] == '/' && !strpbrk(parents[i], SHELL_ACTIVE) &&
            snprintf(path, PATH_MAX, "%s/clspan-XXXXXX", parents[i]) < PATH_MAX && mkdtemp(path))
            return true;
    path[0] = '\0';
    return false;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    if (path[0])
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
