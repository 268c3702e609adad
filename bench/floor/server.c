/* The floor's rank 1: it does what each request says, directly on the driver. */
#include <sched.h>

#include "base/clock.h"
#include "bench/floor/floor.h"
#include "bench/work.h"

#define SLOT_COUNT 8
#define RESTING_SLEEP (5 * MILLISECONDS)

/* One chunk of pinned staging, which MPI and the device use in turn. */
struct slot {
    char *data;
    MPI_Request message;
    cl_event copy;
};

struct server {
    struct work work;
    cl_mem staging;
    struct slot slots[SLOT_COUNT];
};

/* One of the two steps that every chunk of a transfer goes through. */
struct step {
    void (*start)(struct server *server, struct slot *slot, size_t offset);
    bool (*done)(struct slot *slot);
};

static void receive_start(struct server *server, struct slot *slot, size_t offset)
{
    (void)server;
    (void)offset;
    MPI_Irecv(slot->data, CHUNK_BYTES, MPI_BYTE, CLIENT, TAG_CHUNK, MPI_COMM_WORLD, &slot->message);
}

static void send_start(struct server *server, struct slot *slot, size_t offset)
{
    (void)server;
    (void)offset;
    MPI_Isend(slot->data, CHUNK_BYTES, MPI_BYTE, CLIENT, TAG_CHUNK, MPI_COMM_WORLD, &slot->message);
}

static bool message_done(struct slot *slot)
{
    int done;

    MPI_Test(&slot->message, &done, MPI_STATUS_IGNORE);
    return done;
}

static void upload_start(struct server *server, struct slot *slot, size_t offset)
{
    cl_command_queue queue = server->work.device.queue;

    MUST(clEnqueueWriteBuffer(queue, server->work.bulk, CL_FALSE, offset, CHUNK_BYTES, slot->data,
                              0, NULL, &slot->copy));
    MUST(clFlush(queue));
}

static void download_start(struct server *server, struct slot *slot, size_t offset)
{
    cl_command_queue queue = server->work.device.queue;

    MUST(clEnqueueReadBuffer(queue, server->work.bulk, CL_FALSE, offset, CHUNK_BYTES, slot->data, 0,
                             NULL, &slot->copy));
    MUST(clFlush(queue));
}

static bool copy_done(struct slot *slot)
{
    cl_int state;

    MUST(
        clGetEventInfo(slot->copy, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state), &state, NULL));
    if (state > CL_COMPLETE)
        return false;
    device_require(state, "a staged copy");
    MUST(clReleaseEvent(slot->copy));
    return true;
}

/* Moves every chunk through a slot, with both steps busy at once. */
static void pipeline(struct server *server, struct step fill, struct step drain)
{
    struct slot *slots = server->slots;

    for (size_t started = 0, filled = 0, drained = 0; drained < CHUNK_COUNT;) {
        if (filled < started && fill.done(&slots[filled % SLOT_COUNT])) {
            drain.start(server, &slots[filled % SLOT_COUNT], filled * CHUNK_BYTES);
            filled++;
        } else if (started < MIN(CHUNK_COUNT, drained + SLOT_COUNT)) {
            fill.start(server, &slots[started % SLOT_COUNT], started * CHUNK_BYTES);
            started++;
        } else if (drained < filled && drain.done(&slots[drained % SLOT_COUNT])) {
            drained++;
        } else {
            sched_yield();
        }
    }
}

static uint64_t perform(struct server *server, struct request request)
{
    struct work *work = &server->work;

    switch (request.operation) {
    case OPERATION_CLEAR_CELLS:
        work_clear_cells(work);
        break;
    case OPERATION_LAUNCH:
        work_launch(work, request.value);
        MUST(clFinish(work->device.queue));
        break;
    case OPERATION_CHECK_LAUNCHES:
        return work_check_launches(work, request.value);
    case OPERATION_WRITE:
        pipeline(server, (struct step){receive_start, message_done},
                 (struct step){upload_start, copy_done});
        break;
    case OPERATION_CHECK_BULK:
        return work_bulk_matches(work, BULK_BYTES, request.value);
    case OPERATION_FILL_BULK:
        work_fill_bulk(work, request.value);
        break;
    case OPERATION_READ:
        pipeline(server, (struct step){download_start, copy_done},
                 (struct step){send_start, message_done});
        break;
    default:
        break;
    }
    return request.value;
}

static void sleep_until_asked(void)
{
    for (int asked = 0; !asked;) {
        clock_sleep(RESTING_SLEEP);
        MPI_Iprobe(CLIENT, TAG_CONTROL, MPI_COMM_WORLD, &asked, MPI_STATUS_IGNORE);
    }
}

static void serve(struct server *server)
{
    struct request request = {OPERATION_REST, 0};

    while (request.operation != OPERATION_QUIT) {
        if (request.operation == OPERATION_REST)
            sleep_until_asked();
        floor_receive(&request, sizeof(request), CLIENT);
        uint64_t reply = perform(server, request);
        floor_send(&reply, sizeof(reply), CLIENT);
    }
}

/* A mapped buffer that the driver allocated is how OpenCL hands out pinned memory. */
static void staging_init(struct server *server)
{
    const struct device *device = &server->work.device;
    const size_t size = SLOT_COUNT * CHUNK_BYTES;
    cl_int status;

    server->staging = device_buffer(device, CL_MEM_ALLOC_HOST_PTR, size, NULL);
    char *data = clEnqueueMapBuffer(device->queue, server->staging, CL_TRUE,
                                    CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &status);
    device_require(status, "clEnqueueMapBuffer");
    for (size_t i = 0; i < SLOT_COUNT; i++)
        server->slots[i].data = data + i * CHUNK_BYTES;
}

static void staging_fini(struct server *server)
{
    cl_command_queue queue = server->work.device.queue;

    MUST(clEnqueueUnmapMemObject(queue, server->staging, server->slots[0].data, 0, NULL, NULL));
    MUST(clFinish(queue));
    MUST(clReleaseMemObject(server->staging));
}

void server_run(void)
{
    struct server server;

    if (!work_init(&server.work)) {
        floor_send(&(struct device_identity){0}, sizeof(struct device_identity), CLIENT);
        return;
    }
    staging_init(&server);
    floor_send(&server.work.device.identity, sizeof(struct device_identity), CLIENT);
    serve(&server);
    staging_fini(&server);
    work_fini(&server.work);
}
