/* A worker that needs no driver. */
#include "tests/launch/echo.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "remote/transport/mesh.h"

#define FLOOD_AHEAD 6

static struct mesh *mesh;
static uint64_t dropped, placed;

/* Bulk frames use these in turn, as a real worker uses its staging memory. */
static struct packet pool[FLOOD_AHEAD];

static struct {
    struct echo frame;
    uint64_t count;
} flood;

static void keep(struct packet *packet)
{
    (void)packet;
}

static struct packet *take_from_pool(size_t size)
{
    for (struct packet *packet = pool; packet < pool + FLOOD_AHEAD; packet++) {
        if (packet->references)
            continue;
        *packet = (struct packet){packet->data ? packet->data : malloc(FRAME_MAX), size, 1, keep};
        return packet->data ? packet : NULL;
    }
    return NULL;
}

static struct packet *allocate(void *user, unsigned tag, size_t size)
{
    struct packet *packet = take_from_pool(size);

    (void)user, (void)tag;
    placed += packet != NULL;
    return packet;
}

static struct packet *copy(const struct echo *header, const void *payload, size_t size)
{
    struct packet *packet = packet_create(align_up(sizeof(*header) + size, 8));

    if (!packet)
        mesh_fail(mesh, "out of memory");

    struct echo *frame = (struct echo *)packet->data;
    *frame = *header;
    frame->size = (uint32_t)packet->size;
    memcpy(echo_payload(frame), payload, size);
    return packet;
}

static void answer(struct echo header, uint64_t value, const void *payload, size_t size)
{
    header.value = value;
    mesh_send(mesh, 0, header.tag, copy(&header, payload, size));
}

static void describe(const struct echo *frame)
{
    struct echo_description self = {getpid(), 0, mesh_rank(mesh), mesh_size(mesh), placed, "", ""};
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof(cores), &cores) != 0 ||
        gethostname(self.host, sizeof(self.host)) != 0 || !getcwd(self.folder, sizeof(self.folder)))
        mesh_fail(mesh, "cannot describe itself");
    self.cores = CPU_COUNT(&cores);
    answer(*frame, 0, &self, sizeof(self));
}

static void pass_on(struct packet *packet, struct echo *frame, unsigned rank)
{
    frame->action = ECHO_RETURN;
    mesh_send(mesh, rank, frame->tag,
              frame->size == packet->size
                  ? packet_retain(packet)
                  : copy(frame, echo_payload(frame), frame->size - sizeof(*frame)));
}

static void obey(struct packet *packet, struct echo *frame)
{
    const char *text = NULL;

    switch (frame->action) {
    case ECHO_RETURN:
        pass_on(packet, frame, 0);
        break;
    case ECHO_RELAY:
        pass_on(packet, frame, (unsigned)frame->value);
        break;
    case ECHO_DROP:
        dropped++;
        break;
    case ECHO_COUNT:
        answer(*frame, dropped, "", 0);
        break;
    case ECHO_FLOOD:
        flood.count = frame->value;
        flood.frame = (struct echo){.action = ECHO_FLOOD, .tag = frame->tag};
        memcpy(&flood.frame.size, echo_payload(frame), sizeof(flood.frame.size));
        break;
    case ECHO_STALL:
        answer(*frame, 0, "", 0);
        clock_sleep(frame->value * MILLISECONDS);
        break;
    case ECHO_DESCRIBE:
        describe(frame);
        break;
    case ECHO_GETENV:
        text = getenv(echo_payload(frame));
        answer(*frame, text != NULL, text ? text : "", text ? strlen(text) + 1 : 1);
        break;
    case ECHO_FAIL:
        mesh_fail(mesh, echo_payload(frame));
    default:
        (void)fprintf(stderr, "%s\n", echo_payload(frame));
        abort();
    }
}

static bool continue_flood(void)
{
    struct packet *packet =
        flood.frame.value < flood.count ? take_from_pool(flood.frame.size) : NULL;

    if (!packet)
        return false;
    memcpy(packet->data, &flood.frame, sizeof(flood.frame));
    flood.frame.value++;
    mesh_send(mesh, 0, flood.frame.tag, packet);
    return true;
}

int main(int argc, char **argv)
{
    struct backoff backoff = {0};
    unsigned rank;

    mesh = mesh_open(argc, argv);
    for (;;) {
        struct packet *packet = mesh_receive(mesh, &rank, allocate, NULL);

        for (size_t at = 0; packet && at < packet->size;) {
            struct echo *frame = (struct echo *)(packet->data + at);

            at += frame->size;
            obey(packet, frame);
        }
        bool worked = continue_flood() || packet;
        if (worked || mesh_busy(mesh))
            backoff_reset(&backoff);
        if (!worked)
            backoff_pause(&backoff);
        packet_release(packet);
    }
}
