/* The executors that the library talks to: its own, and one in each worker. All calls are under
 * the runtime's lock. */
#ifndef CLSPAN_INTERCEPT_CORE_NODE_H
#define CLSPAN_INTERCEPT_CORE_NODE_H

#include "base/list.h"
#include "remote/executor/executor.h"
#include "remote/transport/job.h"

/* What commands and calls fail with when their node or their data is gone. */
#define STATUS_LOST CL_OUT_OF_RESOURCES

struct tally {
    uint64_t kernels, round_trips, bytes_sent, bytes_received;
};

/* A node lasts as long as the process. After a loss, a new job gets new nodes. */
struct node {
    struct link link;
    unsigned number; /* as users see it: 0 in process, and workers from 1 */
    unsigned rank;   /* in its job; 0 in process */
    bool is_lost;
    struct bytes hello, assembly;
    struct tally tally;
};

struct cluster {
    struct executor *executor;
    struct job *job;
    struct list nodes;            /* of every job so far */
    ARRAY(struct node *) by_rank; /* of this job; the first is the in-process node, or NULL */
    struct job_fault fault;       /* why the last job ended */
    bool is_running;              /* every worker of this job has said hello */
};

extern struct cluster cluster;

static inline bool node_is_remote(const struct node *node)
{
    return node->rank != 0;
}

/* NULL when out of memory. */
struct node *node_create(unsigned number, unsigned rank);
bool node_open_executor(void);
/* The node's first message, or false if it has yet to come. */
bool node_hello(const struct node *node, union any_message *hello);
const char *node_name(const struct node *node);

/* Drops the message if the node is lost. Returns what executor_handle does, or CL_SUCCESS. */
cl_int node_send(struct node *node, const struct message *message);

/* A question whose answer a caller will wait for. */
struct request {
    struct link link;
    uint64_t id;
    struct node *node;
    bool is_answered;
    cl_int status;
    struct bytes answer; /* the caller's to free */
};

/* Returns the id to put in the message. */
uint64_t request_open(struct request *request, struct node *node);
/* It waits. */
cl_int request_wait(struct request *request);
/* Asks and waits. `answer` may be NULL. */
cl_int node_ask(struct node *node, struct message_query query, struct bytes *answer);

/* Each is true if anything moved. */
bool nodes_poll_executor(void);
bool nodes_poll_job(void);
bool nodes_read_inbox(void);
void nodes_flush(void);
/* Notices if the job has failed. It costs a system call. */
void nodes_check(void);
/* Ends the job, and fails all that needed it. Once the job was running, the user is told. */
void nodes_lose(const struct job_fault *fault);
void nodes_disown(void);
void nodes_print_stats(void);

#endif
