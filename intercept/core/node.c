#include "intercept/core/node.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/log.h"
#include "intercept/core/runtime.h"
#include "intercept/graph/lane.h"
#include "intercept/memory/shipment.h"
#include "remote/protocol/fragment.h"

/* Enough to make a poll worth its cost, and few enough to let other threads have the lock. */
#define FRAMES_A_POLL 16

struct cluster cluster;

/* The in-process executor's messages wait here, so that it is never re-entered. */
static struct bytes inbox, inbox_in_hand;
static struct list requests;
/* Faults come to light deep inside other work, and are acted on when that is done. */
static bool job_has_failed, executor_has_failed, is_forked;

struct node *node_create(unsigned number, unsigned rank)
{
    struct node *node = calloc(1, sizeof(*node));

    if (!node || !ARRAY_RESERVE(&cluster.by_rank, rank + 1)) {
        free(node);
        return NULL;
    }
    node->number = number;
    node->rank = rank;
    while (cluster.by_rank.count <= rank)
        cluster.by_rank.items[cluster.by_rank.count++] = NULL;
    cluster.by_rank.items[rank] = node;
    list_append(&cluster.nodes, &node->link);
    return node;
}

bool node_hello(const struct node *node, union any_message *hello)
{
    return message_read(&(struct reader){node->hello.data, node->hello.size}, hello);
}

const char *node_name(const struct node *node)
{
    union any_message hello;

    if (node->number && runtime.settings.hosts.count)
        return runtime.settings.hosts.items[node->number - 1];
    return node_hello(node, &hello) ? hello.hello.host : "localhost";
}

static void fail_job(unsigned rank, const char *cause)
{
    if (job_has_failed)
        return;
    job_has_failed = true;
    cluster.fault.rank = rank;
    (void)snprintf(cluster.fault.text, sizeof(cluster.fault.text), "%s: %s",
                   node_name(cluster.by_rank.items[rank]), cause);
}

void nodes_check(void)
{
    if (cluster.job && !job_has_failed)
        job_has_failed = job_failed(cluster.job, &cluster.fault);
}

/* ---- Sending ---- */

/* The gateway drains the ring whatever this process does, so the wait needs no polling. */
static void *reserve(unsigned rank, unsigned tag, size_t size)
{
    struct backoff backoff = {0};

    while (cluster.job && !job_has_failed) {
        void *room = job_reserve(cluster.job, rank, tag, size);

        if (room)
            return room;
        job_flush(cluster.job);
        if (backoff_delay(&backoff))
            nodes_check();
        backoff_pause(&backoff);
    }
    return NULL;
}

static void send_to_rank(void *unused, unsigned rank, const struct message *message)
{
    size_t size = message_size(message);

    if (size > FRAME_MAX) {
        if (!fragments_send(message, send_to_rank, unused, rank))
            fail_job(rank, "out of memory for a message");
        return;
    }
    void *room = reserve(rank, FRAME_CONTROL, size);
    if (room) {
        message_encode(message, room);
        job_commit(cluster.job);
    }
}

cl_int node_send(struct node *node, const struct message *message)
{
    if (node->is_lost)
        return CL_SUCCESS;
    if (!node_is_remote(node))
        return executor_has_failed ? CL_SUCCESS
                                   : executor_handle(cluster.executor, message, NULL, false);
    send_to_rank(NULL, node->rank, message);
    return CL_SUCCESS;
}

void nodes_flush(void)
{
    if (cluster.job)
        job_flush(cluster.job);
}

/* ---- The in-process executor's port ---- */

static void port_fail(const char *cause)
{
    if (!executor_has_failed)
        log_message("the devices in this process are lost: %s", cause);
    executor_has_failed = true;
}

static void port_send(unsigned rank, const struct message *message)
{
    if (rank)
        send_to_rank(NULL, rank, message);
    else
        message_append(&inbox, message);
    if (inbox.failed)
        port_fail("out of memory");
}

static void port_send_bulk(unsigned rank, unsigned tag, struct packet *packet)
{
    size_t size = ((const struct message *)packet->data)->size;
    void *room = rank ? reserve(rank, tag, size) : bytes_extend(&inbox, size);

    if (room)
        memcpy(room, packet->data, size);
    if (room && rank)
        job_commit(cluster.job);
    if (inbox.failed)
        port_fail("out of memory");
    packet_release(packet);
}

bool node_open_executor(void)
{
    static const struct executor_port port = {
        .send = port_send, .send_bulk = port_send_bulk, .fail = port_fail, .lock = &runtime.lock};

    if (node_create(0, 0))
        cluster.executor = executor_create(&port, runtime.settings.vendors);
    return cluster.executor;
}

/* ---- Requests ---- */

uint64_t request_open(struct request *request, struct node *node)
{
    *request = (struct request){
        .id = runtime_ids(1), .node = node, .is_answered = node->is_lost, .status = STATUS_LOST};
    list_append(&requests, &request->link);
    return request->id;
}

static bool is_answered(const void *request)
{
    return ((const struct request *)request)->is_answered;
}

cl_int request_wait(struct request *request)
{
    request->node->tally.round_trips += node_is_remote(request->node);
    runtime_wait(is_answered, request);
    list_remove(&requests, &request->link);
    return request->answer.failed ? CL_OUT_OF_HOST_MEMORY : request->status;
}

cl_int node_ask(struct node *node, struct message_query query, struct bytes *answer)
{
    struct request request;

    query.header.type = MESSAGE_query;
    query.request = request_open(&request, node);
    node_send(node, &query.header);
    cl_int status = request_wait(&request);
    if (answer)
        *answer = request.answer;
    else
        bytes_fini(&request.answer);
    return status;
}

static void take_reply(const struct message_reply *reply)
{
    LIST_EACH (struct request, request, &requests, link) {
        if (request->id == reply->request) {
            bytes_append(&request->answer, reply->data.items, reply->data.count);
            request->status = reply->status;
            request->is_answered = runtime.has_news = true;
        }
    }
}

/* ---- Receiving ---- */

/* Straight to the descriptor, as drivers do: another thread may hold the lock of stdout. */
static void print_output(const char *text, size_t size)
{
    while (size) {
        ssize_t written = write(STDOUT_FILENO, text, size);

        if (written < 0 && errno != EINTR && errno != EAGAIN)
            return;
        text += MAX(written, 0);
        size -= MAX(written, 0);
    }
}

static bool receive(struct node *node, const union any_message *message)
{
    switch (message->header.type) {
    case MESSAGE_done:
        return lane_take_done(&message->done);
    case MESSAGE_reply:
        take_reply(&message->reply);
        return true;
    case MESSAGE_output:
        print_output(message->output.text.items, message->output.text.count);
        return true;
    case MESSAGE_hello:
        message_append(&node->hello, &message->header);
        runtime.has_news = true;
        return !node->hello.failed && message->hello.protocol == protocol_version();
    case MESSAGE_credit:
    case MESSAGE_data:
        if (shipment_take(message))
            return true;
        if (cluster.executor)
            node_send(cluster.by_rank.items[0], &message->header);
        return cluster.executor;
    default:
        return false;
    }
}

static void read_frame(struct node *node, const void *frame, size_t size)
{
    struct reader reader = {frame, size};
    union any_message message;
    bool is_sound = true;

    while (is_sound && fragments_read(&node->assembly, &reader, &message))
        is_sound = receive(node, &message);
    if (node->assembly.failed)
        fail_job(node->rank, "out of memory for a message");
    else if (!is_sound || reader.left)
        fail_job(node->rank, cluster.is_running
                                 ? "the worker sent a malformed message"
                                 : "the worker is another version of clspan than this library");
}

bool nodes_poll_executor(void)
{
    return cluster.executor && !executor_has_failed && executor_progress(cluster.executor);
}

bool nodes_poll_job(void)
{
    bool moved = false;
    const void *frame;
    unsigned rank;
    size_t size;

    for (int count = 0; cluster.job && (frame = job_peek(cluster.job, &rank, &size)); count++) {
        /* Frames left behind are announced to no one, so only a poller may leave any. */
        if (count == FRAMES_A_POLL && runtime.pollers)
            break;
        if (rank && rank < cluster.by_rank.count)
            read_frame(cluster.by_rank.items[rank], frame, size);
        job_consume(cluster.job);
        moved = true;
    }
    return moved;
}

static void lose(bool remote)
{
    LIST_EACH (struct node, node, &cluster.nodes, link)
        node->is_lost |= node_is_remote(node) == remote;
    LIST_EACH (struct request, request, &requests, link)
        request->is_answered |= request->node->is_lost;
    lanes_fail_lost();
    runtime.has_news = true;
}

void nodes_lose(const struct job_fault *fault)
{
    if (cluster.is_running)
        log_message("%s", fault->text);
    cluster.fault = *fault;
    if (cluster.job)
        job_end(cluster.job);
    cluster.job = NULL;
    cluster.is_running = job_has_failed = false;
    cluster.by_rank.count = MIN(cluster.by_rank.count, 1);
    if (cluster.executor && !executor_has_failed)
        executor_abandon_peers(cluster.executor);
    lose(true);
}

bool nodes_read_inbox(void)
{
    if (job_has_failed) {
        nodes_lose(&cluster.fault);
        return true;
    }
    if (executor_has_failed && !cluster.by_rank.items[0]->is_lost) {
        /* Workers may be waiting for its data, and only the end of the job frees them. */
        if (cluster.job)
            fail_job(0, "the workers were stopped with them");
        lose(false);
        return true;
    }
    if (!inbox.size || executor_has_failed)
        return false;
    struct bytes full = inbox;
    inbox = inbox_in_hand;
    inbox_in_hand = full;

    struct reader reader = {full.data, full.size};
    for (union any_message message; message_read(&reader, &message);)
        receive(cluster.by_rank.items[0], &message);
    bytes_clear(&inbox_in_hand);
    return true;
}

/* The child's copies of the parent's remote objects are dead, and it may start a job of its own.
 * Its other threads, and so their requests, are gone. */
void nodes_disown(void)
{
    is_forked = true;
    requests = (struct list){0};
    if (!cluster.job)
        return;
    job_disown(cluster.job);
    cluster.job = NULL;
    cluster.is_running = false;
    job_has_failed = true;
}

void nodes_print_stats(void)
{
    LIST_EACH (struct node, node, &cluster.nodes, link) {
        char label[32] = "in process";

        if (!runtime.settings.stats || is_forked)
            return;
        if (node->number)
            (void)snprintf(label, sizeof(label), "worker %u", node->number);
        log_message("stats: %s (%s): %" PRIu64 " kernels, %" PRIu64 " round trips, %" PRIu64
                    " bytes sent, %" PRIu64 " bytes received",
                    label, node_name(node), node->tally.kernels, node->tally.round_trips,
                    node->tally.bytes_sent, node->tally.bytes_received);
    }
}
