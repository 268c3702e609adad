/* mpiexec -n 2 clspan-floor times the rows named on stdin. It ignores its arguments, so that the
 * command line which starts clspan's own job starts it too. */
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "bench/floor/floor.h"

/* MPI_Finalize can hang over TCP on MPICH 4.0. */
#define FINALIZE_SECONDS 1

void floor_wait(int count, MPI_Request *requests)
{
    for (int i = 0; i < count;) {
        int done;

        MPI_Test(&requests[i], &done, MPI_STATUS_IGNORE);
        if (done)
            i++;
        else
            sched_yield();
    }
}

void floor_send(const void *data, int size, int rank)
{
    MPI_Request request;

    MPI_Isend(data, size, MPI_BYTE, rank, TAG_CONTROL, MPI_COMM_WORLD, &request);
    floor_wait(1, &request);
}

void floor_receive(void *data, int size, int rank)
{
    MPI_Request request;

    MPI_Irecv(data, size, MPI_BYTE, rank, TAG_CONTROL, MPI_COMM_WORLD, &request);
    floor_wait(1, &request);
}

static void give_up(int signal)
{
    (void)signal;
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    int rank, size;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size != 2) {
        log_message("bench: the floor needs 2 ranks and has %d; is the launcher from the MPI that "
                    "clspan was built with?",
                    size);
        return EXIT_FAILURE;
    }
    if (rank == CLIENT)
        client_run();
    else
        server_run();
    (void)signal(SIGALRM, give_up);
    alarm(FINALIZE_SECONDS);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
