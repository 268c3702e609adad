#include "remote/transport/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "remote/transport/region.h"
#include "remote/transport/spawn.h"

/* The program holds no descriptor, so it may close or reuse any. The job's lifeline is a file lock
 * that only a mapping keeps alive: the kernel drops it at exit and at exec, and children do not
 * inherit it. */
struct job {
    struct region *region;
    void *lifeline;
    struct ring_writer down;
    uint64_t committed; /* in the down ring */
    uint64_t consumed;  /* in the up ring */
};

/* Above the numbers that the supervisor gets its descriptors under. */
static int create_memory(const char *name, size_t size)
{
    struct rlimit limit;

    /* Going past this limit would kill the program with SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size) {
        errno = EFBIG;
        return -1;
    }

    int created = memfd_create(name, MFD_CLOEXEC);
    if (created < 0)
        return -1;
    int fd = ftruncate(created, (off_t)size) == 0
                 ? fcntl(created, F_DUPFD_CLOEXEC, SUPERVISOR_LIFELINE_FD + 1)
                 : -1;
    close(created);
    return fd;
}

static bool hold_lifeline(struct job *job, int fd)
{
    void *page = mmap(NULL, 1, PROT_NONE, MAP_SHARED, fd, 0);

    if (page == MAP_FAILED)
        return false;
    job->lifeline = page;
    return madvise(page, 1, MADV_DONTFORK) == 0 && flock(fd, LOCK_EX) == 0;
}

static void init_region(struct region *region, const struct settings *settings, bool local,
                        unsigned count)
{
    pthread_mutexattr_t attributes;

    region->terms = (struct terms){count + 1, settings->start_timeout, settings->link_timeout};
    region->program = getpid();
    region->local = local;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&region->supervisor_alive, &attributes);
    pthread_mutexattr_destroy(&attributes);
}

struct job *job_start(const struct settings *settings, const char *const *hosts, unsigned count,
                      struct job_fault *fault)
{
    struct job *job = NULL;
    int region_fd = -1;
    int lifeline_fd = -1;
    bool started = false;

    *fault = (struct job_fault){0};
    if (count == 0 || count > UINT16_MAX) {
        (void)snprintf(fault->text, sizeof(fault->text), "a job takes 1 to %u workers, not %u",
                       UINT16_MAX, count);
        return NULL;
    }
    job = calloc(1, sizeof(*job));
    region_fd = create_memory(REGION_NAME, sizeof(struct region));
    lifeline_fd = create_memory("clspan-lifeline", 0);
    if (job && region_fd >= 0 && lifeline_fd >= 0 && hold_lifeline(job, lifeline_fd))
        job->region = region_map(region_fd, true);
    if (!job || !job->region) {
        (void)snprintf(fault->text, sizeof(fault->text),
                       "cannot make shared memory on this machine: %s", strerror(errno));
        goto done;
    }
    init_region(job->region, settings, !hosts, count);
    started = spawn_supervisor(settings, hosts, count, region_fd, lifeline_fd, fault);

done:
    if (region_fd >= 0)
        close(region_fd);
    if (lifeline_fd >= 0)
        close(lifeline_fd);
    if (started)
        return job;
    if (job && job->region)
        munmap(job->region, sizeof(*job->region));
    if (job && job->lifeline)
        munmap(job->lifeline, 1);
    free(job);
    return NULL;
}

/* Frees all but the page that holds the bell, on which a thread may be asleep. */
static void release(struct job *job)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);

    munmap((char *)job->region + page, sizeof(*job->region) - page);
    free(job);
}

void job_end(struct job *job)
{
    struct region *region = job->region;
    size_t rings = align_up(offsetof(struct region, down), (size_t)sysconf(_SC_PAGESIZE));

    munmap(job->lifeline, 1);
    /* The bell's page keeps the whole file. A program that outlives a fault may start many more
     * jobs, so it gives the rings' memory back by hand. */
    if (job_failed(job, &(struct job_fault){0}))
        madvise((char *)region + rings, sizeof(*region) - rings, MADV_REMOVE);
    release(job);
}

void job_disown(struct job *job)
{
    release(job);
}

bool job_failed(struct job *job, struct job_fault *fault)
{
    return region_read_fault(job->region, fault);
}

/* The gateway announces its sleep and then reads the ring; this side writes the ring and then
 * reads the announcement. All four are sequentially consistent, so one side sees the other. */
static void wake_gateway(struct region *region)
{
    if (atomic_load(&region->gateway_asleep) && atomic_exchange(&region->gateway_asleep, false))
        bell_ring(&region->gateway_bell);
}

void *job_reserve(struct job *job, unsigned rank, unsigned tag, size_t size)
{
    job->down.cursor = job->committed;

    struct ring_frame *frame = ring_place(&job->region->down, &job->down, rank, tag, size);
    return frame ? frame->data : NULL;
}

void job_commit(struct job *job)
{
    job->committed = job->down.cursor;
    atomic_store(&job->region->down.head, job->committed);
    wake_gateway(job->region);
}

void job_flush(struct job *job)
{
    /* The gateway does not sleep while it holds frames back, so this needs no wake-up. */
    atomic_store_explicit(&job->region->down.flushed, job->committed, memory_order_release);
}

const void *job_peek(struct job *job, unsigned *rank, size_t *size)
{
    uint64_t cursor = job->consumed;
    const struct ring_frame *frame = ring_next(&job->region->up, &cursor);

    if (!frame)
        return NULL;
    *rank = frame->rank;
    *size = frame->size;
    return frame->data;
}

void job_consume(struct job *job)
{
    struct region *region = job->region;

    ring_next(&region->up, &job->consumed);
    atomic_store_explicit(&region->up.tail, job->consumed, memory_order_release);
    /* Missing this costs the gateway one short sleep, which is not worth a fence. */
    if (atomic_load_explicit(&region->gateway_starved, memory_order_relaxed))
        wake_gateway(region);
}

struct bell *job_bell(struct job *job)
{
    return &job->region->program_bell;
}

void job_poll_begin(struct job *job)
{
    atomic_fetch_add(&job->region->pollers, 1);
}

void job_poll_end(struct job *job)
{
    atomic_fetch_sub(&job->region->pollers, 1);
}
