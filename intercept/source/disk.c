#include "intercept/source/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "intercept/source/key.h"

struct disk_entry disk_look(const char *path)
{
    struct stat status;

    if (stat(path, &status) || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
        return (struct disk_entry){.kind = DISK_NOTHING};
    return (struct disk_entry){S_ISREG(status.st_mode) ? DISK_FILE : DISK_FOLDER,
                               key_of_pair(status.st_dev, status.st_ino), status.st_size};
}

ptrdiff_t disk_read(const char *path, char *data, size_t size)
{
    /* It may have become a pipe since it was looked at. */
    int file = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    size_t done = 0;
    ssize_t count = 1;

    if (file < 0)
        return -1;
    while (done < size && (count = TEMP_FAILURE_RETRY(read(file, data + done, size - done))) > 0)
        done += count;
    int error = errno;
    close(file);
    errno = error;
    return count < 0 ? -1 : (ptrdiff_t)done;
}
