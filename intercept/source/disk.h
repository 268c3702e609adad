/* All that bundling asks of the file system. No shared state. */
#ifndef CLSPAN_INTERCEPT_SOURCE_DISK_H
#define CLSPAN_INTERCEPT_SOURCE_DISK_H

#include <stddef.h>
#include <stdint.h>

enum disk_kind {
    DISK_NOTHING,
    DISK_FILE,
    DISK_FOLDER
};

struct disk_entry {
    enum disk_kind kind; /* a pipe or a device counts as nothing */
    uint64_t identity;   /* the same through every link */
    uint64_t size;
};

struct disk_entry disk_look(const char *path);
/* Reads at most `size` bytes of a regular file. Gives how many, or -1 with errno set. */
ptrdiff_t disk_read(const char *path, char *data, size_t size);

#endif
