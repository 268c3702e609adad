#include "remote/transport/region.h"

#include <errno.h>
#include <sys/mman.h>

struct region *region_map(int fd, bool populated)
{
    void *region = mmap(NULL, sizeof(struct region), PROT_READ | PROT_WRITE,
                        MAP_SHARED | (populated ? MAP_POPULATE : 0), fd, 0);

    return region == MAP_FAILED ? NULL : region;
}

void region_post_fault(struct region *region, const struct job_fault *fault)
{
    if (!atomic_load(&region->faulted)) {
        region->fault = *fault;
        atomic_store(&region->faulted, true);
    }
    bell_ring(&region->program_bell);
}

static bool is_supervised(struct region *region)
{
    int status = pthread_mutex_trylock(&region->supervisor_alive);

    if (status == EOWNERDEAD)
        pthread_mutex_consistent(&region->supervisor_alive);
    if (status == EOWNERDEAD || status == 0)
        pthread_mutex_unlock(&region->supervisor_alive);
    return status == EBUSY;
}

bool region_read_fault(struct region *region, struct job_fault *fault)
{
    /* In this order, since the supervisor posts a fault and then exits. */
    bool supervised = is_supervised(region);

    if (atomic_load(&region->faulted))
        *fault = region->fault;
    else if (!supervised)
        *fault = (struct job_fault){0, "on this machine, the supervisor was killed"};
    else
        return false;
    return true;
}
