/* A program that uses MPI itself: rank R squares R + 2 on its device, and rank 0 prints the sum. */
#include <mpi.h>
#include <stdio.h>

#include "tests/programs/square.h"

int main(int argc, char **argv)
{
    struct setup setup;
    int rank, size, sum;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    setup_init(&setup, SQUARE_SOURCE);
    int own = square(&setup, rank + 2);
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Finalize();

    /* The device must outlast the program's own MPI. */
    int squared = square(&setup, sum);
    if (rank == 0)
        printf("ranks %d, sum %d, squared %d\n", size, sum, squared);
    setup_fini(&setup);
    return 0;
}
