#include "remote/transport/region.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    FAULT_NONE,
    FAULT_CLAIMED,
    FAULT_POSTED
};

static const struct job_fault supervisor_gone = {0, "the supervisor on this machine was killed"};

struct region *region_map(int fd, bool populated)
{
    void *region = mmap(NULL, sizeof(struct region), PROT_READ | PROT_WRITE,
                        MAP_SHARED | (populated ? MAP_POPULATE : 0), fd, 0);

    return region == MAP_FAILED ? NULL : region;
}

void region_post_fault(struct region *region, const struct job_fault *fault)
{
    int state = FAULT_NONE;

    if (!atomic_compare_exchange_strong(&region->fault_state, &state, FAULT_CLAIMED))
        return;
    region->fault = *fault;
    atomic_store(&region->fault_state, FAULT_POSTED);
    bell_ring(&region->program_bell);
}

bool region_read_fault(struct region *region, struct job_fault *fault)
{
    bool supervised = region_check_supervisor(region);

    if (atomic_load(&region->fault_state) == FAULT_POSTED)
        *fault = region->fault;
    else if (!supervised) /* whoever claimed the fault may have died while writing it */
        *fault = supervisor_gone;
    else
        return false;
    return true;
}

bool region_check_supervisor(struct region *region)
{
    int status = pthread_mutex_trylock(&region->supervisor_alive);

    if (status == EBUSY)
        return true;
    if (status == EOWNERDEAD)
        pthread_mutex_consistent(&region->supervisor_alive);
    if (status == EOWNERDEAD || status == 0)
        pthread_mutex_unlock(&region->supervisor_alive);
    region_post_fault(region, &supervisor_gone);
    return false;
}
