/* The program of the launch tests. It starts a job from the usual settings, then carries out the
 * steps that its arguments name, in order. A fault prints "fault RANK: TEXT" and exits with 1. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "tests/launch/client.h"

#define BULK_TAG 7
#define WORKERS_MAX 8

static uint64_t number(const char *text)
{
    return strtoull(text, NULL, 10);
}

static uint64_t next_random(uint64_t *state)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state >> 24;
}

static void describe(char **arguments)
{
    (void)arguments;
    for (unsigned rank = 1; rank <= client_workers; rank++) {
        struct echo_description self;

        memcpy(&self, echo_payload(client_ask(rank, ECHO_DESCRIBE, 0, "")), sizeof(self));
        REQUIRE(self.rank == rank && self.size == client_workers + 1);
        printf("worker %u %s %d %d %" PRIu64 " %s\n", rank, self.host, self.process, self.cores,
               self.placed, self.folder);
    }
}

static void get_variable(char **arguments)
{
    const struct echo *answer = client_ask(client_workers, ECHO_GETENV, 0, arguments[0]);

    printf("%s%s%s\n", arguments[0], answer->value ? "=" : " is unset", echo_payload(answer));
}

/* Each pair of first and last worker is a route that keeps its order. A frame's payload is its
 * route and then numbers from that route's own sequence. */
struct routes {
    uint64_t sent[WORKERS_MAX * WORKERS_MAX], received[WORKERS_MAX * WORKERS_MAX];
    uint64_t outstanding;
};

static bool check_one(struct routes *routes)
{
    unsigned rank = 0;
    const struct echo *frame = client_try_receive(&rank);

    if (!frame)
        return false;

    const uint64_t *words = (const uint64_t *)echo_payload(frame);
    REQUIRE(words[0] < COUNT_OF(routes->received) && words[0] % WORKERS_MAX + 1 == rank);
    REQUIRE(words[1] == frame->size);
    for (size_t i = 2; i < (frame->size - sizeof(*frame)) / 8; i++)
        REQUIRE(words[i] == routes->received[words[0]]++);
    routes->outstanding--;
    return true;
}

/* Frames of every size and tag, over every route, checked for content and order. */
static void mix(char **arguments)
{
    static const size_t largest[] = {64, 64, 64, 64, 256, 256, 1024, 9 * KIB, 70 * KIB, FRAME_MAX};
    const size_t smallest = sizeof(struct echo) + 3 * sizeof(uint64_t);
    struct routes routes = {0};
    uint64_t seed = 1;

    REQUIRE(client_workers <= WORKERS_MAX);
    for (uint64_t left = number(arguments[0]); left; left--) {
        size_t limit = largest[next_random(&seed) % COUNT_OF(largest)];
        size_t size = next_random(&seed) % 8 ? next_random(&seed) % limit / 8 * 8 : limit;
        unsigned first = next_random(&seed) % client_workers;
        unsigned last = next_random(&seed) % client_workers;
        unsigned tag = next_random(&seed) % 4 ? FRAME_CONTROL : FRAME_TAG_MAX - left % 2;
        struct echo header = {MAX(size, smallest), first == last ? ECHO_RETURN : ECHO_RELAY, tag,
                              last + 1};
        struct echo *frame;

        for (uint64_t since = clock_now(); !(frame = client_try_reserve(first + 1, header));)
            if (!check_one(&routes))
                client_pause(since);

        uint64_t *words = (uint64_t *)echo_payload(frame);
        words[0] = first * WORKERS_MAX + last;
        words[1] = header.size;
        for (size_t i = 2; i < (header.size - sizeof(header)) / 8; i++)
            words[i] = routes.sent[words[0]]++;
        job_commit(client_job);
        routes.outstanding++;
        /* The last frames go unflushed, and must arrive all the same. */
        if (left > 10 && next_random(&seed) % 16 == 0)
            job_flush(client_job);
        check_one(&routes);
    }
    for (uint64_t since = clock_now(); routes.outstanding;)
        if (check_one(&routes))
            since = clock_now();
        else
            client_pause(since);
}

static struct echo sized(enum echo_action action, const char *size)
{
    return (struct echo){number(size), action, number(size) > 8 * KIB ? BULK_TAG : FRAME_CONTROL,
                         0};
}

static void print_rate(const char *name, uint64_t count, uint64_t size, uint64_t start)
{
    double time = (double)(clock_now() - start);

    printf("%s: %.2f us a frame, %.2f GB/s\n", name, time / MICROSECONDS / (double)count,
           (double)(count * size) / time);
}

static void ping(char **arguments)
{
    uint64_t start = clock_now();

    for (uint64_t i = 0; i < number(arguments[0]); i++)
        REQUIRE(client_ask(1, ECHO_RETURN, i, "")->value == i);
    print_rate("ping", number(arguments[0]), 0, start);
}

static void upload(char **arguments)
{
    uint64_t count = number(arguments[0]);
    struct echo header = sized(ECHO_DROP, arguments[1]);
    uint64_t before = client_ask(1, ECHO_COUNT, 0, "")->value;
    uint64_t start = clock_now();

    for (uint64_t i = 0; i < count; i++) {
        client_reserve(1, header);
        job_commit(client_job);
    }
    REQUIRE(client_ask(1, ECHO_COUNT, 0, "")->value == before + count);
    print_rate("upload", count, header.size, start);
}

static void request(char **arguments)
{
    struct echo header = sized(ECHO_FLOOD, arguments[1]);
    uint32_t size = header.size;

    header.size = sizeof(header) + 8;
    header.value = number(arguments[0]);
    memcpy(echo_payload(client_reserve(1, header)), &size, sizeof(size));
    job_commit(client_job);
}

static void collect(char **arguments)
{
    uint64_t start = clock_now();
    unsigned rank = 0;

    for (uint64_t i = 0; i < number(arguments[0]); i++) {
        const struct echo *frame = client_receive(&rank);

        REQUIRE(rank == 1 && frame->value == i && frame->size == number(arguments[1]));
    }
    print_rate("download", number(arguments[0]), number(arguments[1]), start);
}

/* Sends without waiting for an answer, and so needs no room in the up ring. */
static void drop(char **arguments)
{
    for (uint64_t i = 0; i < number(arguments[0]); i++) {
        client_reserve(1, sized(ECHO_DROP, arguments[1]));
        job_commit(client_job);
    }
}

/* Sends until the ring has been full for 300 ms, and prints how many bytes that took. */
static void fill(char **arguments)
{
    struct echo header = sized(ECHO_DROP, arguments[0]);
    uint64_t total = 0;

    for (uint64_t since = clock_now(); clock_now() - since < 300 * MILLISECONDS && total < GIB;) {
        if (!client_try_reserve(1, header)) {
            client_pause(since);
            continue;
        }
        job_commit(client_job);
        total += header.size;
        since = clock_now();
    }
    printf("filled %" PRIu64 "\n", total);
}

static void stall(char **arguments)
{
    client_ask(1, ECHO_STALL, number(arguments[0]), "");
}

static void fail(char **arguments)
{
    client_send(client_workers, ECHO_FAIL, 0, arguments[0], strlen(arguments[0]) + 1);
}

static void crash(char **arguments)
{
    client_send(client_workers, ECHO_CRASH, 0, arguments[0], strlen(arguments[0]) + 1);
}

static void sleep_for(char **arguments)
{
    clock_sleep(number(arguments[0]) * MILLISECONDS);
}

/* Says so, and waits for a line. */
static void hold(char **arguments)
{
    char line[16];

    (void)arguments;
    puts("holding");
    REQUIRE(fgets(line, sizeof(line), stdin));
}

/* Sleeps on the bell alone, which must ring for a frame and for a fault. */
static void sleep_on_bell(bool frame_wanted)
{
    struct bell *bell = job_bell(client_job);
    struct job_fault fault;
    unsigned rank = 0;

    job_poll_end(client_job);
    for (;;) {
        unsigned seen = bell_read(bell);

        if (job_failed(client_job, &fault))
            client_die("fault %u: %s", fault.rank, fault.text);
        if (frame_wanted && client_try_receive(&rank))
            break;
        bell_wait(bell, seen, 30 * SECONDS);
        REQUIRE(bell_read(bell) != seen);
    }
    job_poll_begin(client_job);
}

static void await_fault(char **arguments)
{
    (void)arguments;
    puts("waiting");
    sleep_on_bell(false);
}

static void ping_asleep(char **arguments)
{
    for (uint64_t i = 0; i < number(arguments[0]); i++) {
        client_send(1, ECHO_RETURN, i, "", 0);
        sleep_on_bell(true);
    }
}

static void require_no_child(char **arguments)
{
    (void)arguments;
    REQUIRE(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && errno == ECHILD);
}

static void close_descriptors(char **arguments)
{
    (void)arguments;
    for (int fd = STDERR_FILENO + 1; fd < 64; fd++)
        REQUIRE(fcntl(fd, F_GETFD) < 0); /* the job has left none to close */
    closefrom(STDERR_FILENO + 1);
}

/* A child that lives for so many milliseconds, and prints its process id. */
static void fork_child(char **arguments)
{
    pid_t child = fork();

    REQUIRE(child >= 0);
    if (child) {
        printf("child %d\n", child);
        return;
    }
    job_disown(client_job);
    close(STDOUT_FILENO);
    sleep_for(arguments);
    _exit(EXIT_SUCCESS);
}

static void exec_cat(char **arguments)
{
    (void)arguments;
    puts("holding");
    execlp("cat", "cat", NULL);
    client_die("cannot run cat");
}

static void end(char **arguments)
{
    struct bell *bell = job_bell(client_job);

    (void)arguments;
    job_end(client_job);
    bell_ring(bell);
}

static void start(char **arguments)
{
    (void)arguments;
    client_start();
}

static const struct step {
    const char *name;
    int arguments;
    void (*run)(char **arguments);
} steps[] = {
    {"describe", 0, describe},
    {"getenv", 1, get_variable},
    {"mix", 1, mix},
    {"ping", 1, ping},
    {"ping-asleep", 1, ping_asleep},
    {"upload", 2, upload},
    {"request", 2, request},
    {"collect", 2, collect},
    {"drop", 2, drop},
    {"fill", 1, fill},
    {"stall", 1, stall},
    {"fail", 1, fail},
    {"crash", 1, crash},
    {"sleep", 1, sleep_for},
    {"hold", 0, hold},
    {"await-fault", 0, await_fault},
    {"no-child", 0, require_no_child},
    {"close", 0, close_descriptors},
    {"fork", 1, fork_child},
    {"exec", 0, exec_cat},
    {"end", 0, end},
    {"start", 0, start},
};

int main(int argc, char **argv)
{
    REQUIRE(setvbuf(stdout, NULL, _IOLBF, 0) == 0);
    client_start();
    for (int at = 1; at < argc;) {
        const struct step *step = steps;

        while (strcmp(step->name, argv[at]) != 0)
            REQUIRE(++step < steps + COUNT_OF(steps));
        REQUIRE(at + step->arguments < argc);
        step->run(argv + at + 1);
        at += 1 + step->arguments;
    }
    return EXIT_SUCCESS;
}
