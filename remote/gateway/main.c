/* clspan-gateway: rank 0, which carries frames between the program's rings and MPI. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "remote/gateway/down.h"
#include "remote/gateway/up.h"
#include "remote/transport/keeper.h"
#include "remote/transport/rank.h"

/* Launchers pass no descriptors on, so `path` is the supervisor's own, under /proc. */
static struct region *open_region(const char *path)
{
    static const char expected[] = "/memfd:" REGION_NAME;
    char target[sizeof(expected)] = "";

    if (!path || readlink(path, target, sizeof(target) - 1) < 0 || strcmp(target, expected) != 0)
        keeper_fail(REPORT_CAUSE, 0, "was not started on the program's machine, as its user");

    int fd = open(path, O_RDWR | O_CLOEXEC);
    struct region *region = fd < 0 ? NULL : region_map(fd, true);
    if (!region)
        keeper_fail(REPORT_CAUSE, 0, "cannot map the program's rings: %s", strerror(errno));
    close(fd);
    return region;
}

/* The program can end the sleep; MPI has no way to, which is why it is short. */
static void doze(struct region *region, const struct down *down, uint64_t duration)
{
    unsigned seen = bell_read(&region->gateway_bell);

    atomic_store(&region->gateway_asleep, true);
    if (!down_has_news(down))
        bell_wait(&region->gateway_bell, seen, duration);
    atomic_store(&region->gateway_asleep, false);
}

int main(int argc, char **argv)
{
    struct terms terms;
    unsigned rank = rank_begin(argc, argv, &terms);
    struct region *region = open_region(argv[RANK_REGION]);
    struct wire *wire = wire_open(rank, &terms, false);
    struct up up = {.region = region, .wire = wire};
    struct backoff backoff = {0};
    uint64_t next_tick = 0;
    struct down down;

    down_init(&down, region, wire);
    for (;;) {
        uint64_t now = clock_now();

        if (now >= next_tick) {
            if (wire_tick(wire))
                atomic_fetch_add(&region->gateway_ticks, 1);
            next_tick = now + TERMS_TICK;
        }

        bool worked = down_step(&down, now);
        wire_progress(wire);
        worked |= up_step(&up);
        if (worked || down.open.first || wire_busy(wire))
            backoff_reset(&backoff);
        if (worked)
            continue;

        uint64_t delay = backoff_delay(&backoff);
        if (delay)
            doze(region, &down, delay);
        else
            backoff_yield();
    }
}
