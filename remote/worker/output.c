#include "remote/worker/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "remote/worker/outbox.h"

/* A file in memory, because a full pipe would block the driver that the reader is waiting for. */
static int file = -1;
static off_t forwarded;

bool output_capture(void)
{
    file = memfd_create("clspan-output", MFD_CLOEXEC);
    return file >= 0 && fcntl(file, F_SETFL, O_APPEND) == 0 && dup2(file, STDOUT_FILENO) >= 0;
}

void output_forward(void)
{
    off_t start = forwarded;
    char text[32 * KIB];
    ssize_t size;

    (void)fflush(stdout);
    while ((size = pread(file, text, sizeof(text), forwarded)) > 0) {
        outbox_send(0, MESSAGE_OF(output, .text = {text, size}));
        forwarded += size;
    }
    /* Truncating could lose what another queue's kernel is writing just now. */
    if (forwarded > start)
        (void)fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, forwarded);
}
