/* Temporary folders that only the user can enter. No state. */
#ifndef CLSPAN_REMOTE_TRANSPORT_FOLDER_H
#define CLSPAN_REMOTE_TRANSPORT_FOLDER_H

#include <limits.h>
#include <stdbool.h>

/* On failure `path` is empty and errno is set. */
bool folder_create(char path[PATH_MAX]);
/* Removes the folder and all in it, following no link. Accepts an empty path. */
void folder_remove(const char *path);

#endif
