#include "remote/transport/rank.h"

#include <errno.h>
#include <linux/sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/log.h"
#include "base/util.h"
#include "remote/transport/keeper.h"

/* The kernel's default of 50 us would be most of a short sleep. */
#define TIMER_SLACK MICROSECONDS

/* The shortest that Linux grants. */
#define TIME_SLICE (100 * MICROSECONDS)

/* Where Linux schedules each session as a group, a yield does not reach another session until the
 * time slice is up, and launchers put ranks in sessions of their own. With few cores a spinning
 * rank would thus hold up the one that it waits for. Kernels before 6.12 ignore the request. */
static void shorten_time_slice(void)
{
    /* The kernel's struct sched_attr, whose header clashes with libc's. */
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {0};

    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof(attributes), 0) != 0 ||
        attributes.policy != SCHED_NORMAL)
        return;
    attributes.runtime = TIME_SLICE;
    attributes.flags = SCHED_FLAG_RESET_ON_FORK; /* a driver's threads keep the usual slice */
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

static const char *launchers_rank(void)
{
    static const char *const names[] = {"PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK"};
    const char *rank = NULL;

    for (size_t i = 0; !rank && i < COUNT_OF(names); i++)
        rank = getenv(names[i]);
    return rank;
}

unsigned rank_begin(int argc, char **argv, struct terms *terms)
{
    const char *given = launchers_rank();

    if (!given || argc <= RANK_VERSION) {
        log_message("%s " TERMS_VERSION " is started by the library, through MPI's launcher",
                    program_invocation_short_name);
        exit(EXIT_FAILURE);
    }

    unsigned rank = (unsigned)strtoul(given, NULL, 10);
    keeper_start(rank);
    if (strcmp(argv[RANK_VERSION], TERMS_VERSION) != 0 || argc <= RANK_LINK_TIMEOUT)
        keeper_fail(REPORT_CAUSE, rank,
                    "is version " TERMS_VERSION ", but the library is version %s",
                    argv[RANK_VERSION]);
    *terms = (struct terms){
        .size = (unsigned)strtoul(argv[RANK_SIZE], NULL, 10),
        .start_timeout = strtoull(argv[RANK_START_TIMEOUT], NULL, 10),
        .link_timeout = strtoull(argv[RANK_LINK_TIMEOUT], NULL, 10),
    };
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK);
    shorten_time_slice();
    return rank;
}
