/* clspan-measure: the benchmark's rows as a plain OpenCL program, for any platform.
 *
 *     clspan-measure             times the rows named on stdin
 *     clspan-measure --list      prints the devices' names */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/log.h"
#include "bench/trial.h"
#include "bench/work.h"

/* Temporary buffers are copied side by side, to be checked afterwards, and wrap around here. */
#define TEMPORARY_SPAN (16 * MIB)

struct measure {
    struct work work;
    cl_uint launches; /* since the cells were cleared */
    bool chain_broke;
    size_t copied; /* bytes, through temporary buffers */
    char *host;    /* BULK_BYTES from malloc */
    uint64_t seed; /* of the newest random data */
};

static void finish(struct measure *measure)
{
    MUST(clFinish(measure->work.device.queue));
}

static void launches_prepare(void *state)
{
    struct measure *measure = state;

    work_clear_cells(&measure->work);
    measure->launches = 0;
}

static void launch_and_finish(struct measure *measure, unsigned count)
{
    while (count--)
        work_launch(&measure->work, measure->launches++);
    finish(measure);
}

static void launch_run(void *state)
{
    launch_and_finish(state, 1);
}

static void stream_run(void *state)
{
    launch_and_finish(state, STREAM_LAUNCHES);
}

static bool launches_check(void *state)
{
    struct measure *measure = state;

    return work_check_launches(&measure->work, measure->launches);
}

/* Each result is overwritten by the next, so it is compared here, in a few nanoseconds. */
static void chain_run(void *state)
{
    struct measure *measure = state;
    struct work *work = &measure->work;
    cl_uint value = measure->launches++;
    struct cells cells = {0}, found;

    cells_stir(&cells, ~value);
    device_write(&work->device, work->cells, &cells, sizeof(cells));
    work_launch(work, value);
    device_read(&work->device, work->cells, &found, sizeof(found));
    cells_stir(&cells, value);
    measure->chain_broke |= memcmp(&found, &cells, sizeof(cells)) != 0;
}

static bool chain_check(void *state)
{
    return !((struct measure *)state)->chain_broke;
}

static void temporary_prepare(void *state)
{
    struct measure *measure = state;

    random_fill(measure->host, TEMPORARY_SPAN, ++measure->seed);
    measure->copied = 0;
}

static void temporary_run(void *state)
{
    struct measure *measure = state;
    struct work *work = &measure->work;
    const size_t size = sizeof(struct cells);

    for (unsigned i = 0; i < TEMPORARY_BUFFERS; i++, measure->copied += size) {
        size_t offset = measure->copied % TEMPORARY_SPAN;
        cl_mem buffer = device_buffer(&work->device, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size,
                                      measure->host + offset);

        MUST(clEnqueueCopyBuffer(work->device.queue, buffer, work->bulk, 0, offset, size, 0, NULL,
                                 NULL));
        MUST(clReleaseMemObject(buffer));
    }
    finish(measure);
}

static bool temporary_check(void *state)
{
    struct measure *measure = state;

    return work_bulk_matches(&measure->work, MIN(measure->copied, TEMPORARY_SPAN), measure->seed);
}

static void write_prepare(void *state)
{
    struct measure *measure = state;

    random_fill(measure->host, BULK_BYTES, ++measure->seed);
}

/* A blocking write promises only that its source is free again, hence the finish. */
static void write_run(void *state)
{
    struct measure *measure = state;

    device_write(&measure->work.device, measure->work.bulk, measure->host, BULK_BYTES);
    finish(measure);
}

static bool write_check(void *state)
{
    struct measure *measure = state;

    return work_bulk_matches(&measure->work, BULK_BYTES, measure->seed);
}

static void read_prepare(void *state)
{
    struct measure *measure = state;

    work_fill_bulk(&measure->work, ++measure->seed);
}

static void read_run(void *state)
{
    struct measure *measure = state;

    device_read(&measure->work.device, measure->work.bulk, measure->host, BULK_BYTES);
}

static bool read_check(void *state)
{
    struct measure *measure = state;

    return random_matches(measure->host, BULK_BYTES, measure->seed);
}

static const struct trial trials[ROW_COUNT] = {
    [ROW_LAUNCH] = {launches_prepare, launch_run, launches_check, .once = false},
    [ROW_STREAM] = {launches_prepare, stream_run, launches_check, .once = false},
    [ROW_CHAIN] = {NULL, chain_run, chain_check, .once = false},
    [ROW_TEMPORARY] = {temporary_prepare, temporary_run, temporary_check, .once = false},
    [ROW_WRITE] = {write_prepare, write_run, write_check, .once = true},
    [ROW_READ] = {read_prepare, read_run, read_check, .once = true},
};

/* Moves the requests off stdin and leaves there a pipe that stays silent. PoCL-Remote's client
 * needs one: it hangs when its stdin is at an end. */
static FILE *take_requests(void)
{
    int requests = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0), silent[2];

    if (requests < 0 || pipe2(silent, O_CLOEXEC) || dup2(silent[0], STDIN_FILENO) < 0)
        return NULL;
    return fdopen(requests, "r");
}

int main(int argc, char **argv)
{
    static struct measure measure;
    const struct device_identity *identity = &measure.work.device.identity;

    if (argc == 2 && !strcmp(argv[1], "--list")) {
        device_list();
        return EXIT_SUCCESS;
    }
    if (argc > 1) {
        log_message("usage: clspan-measure [--list], with a row's name on each input line");
        return EXIT_FAILURE;
    }
    FILE *requests = take_requests();
    if (!requests) {
        log_message("bench: cannot read requests: %m");
        return EXIT_FAILURE;
    }
    bool found = work_init(&measure.work);
    if (found)
        measure.host = random_allocate(BULK_BYTES);
    trial_greet(found ? identity : NULL);
    if (found) {
        trial_serve(requests, trials, &measure);
        free(measure.host);
        work_fini(&measure.work);
    }
    (void)fclose(requests);
    return found ? EXIT_SUCCESS : EXIT_FAILURE;
}
