/* A real MPI job on the fake CUPTI. Rank 1 is slow, and the others wait for it in each step. */
#include <mpi.h>
#include <time.h>

#include "fake_cupti.h"

enum { STEPS = 20 };

static __attribute__((noinline)) void prepare(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 40000000}, NULL); /* the slow line */
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    int rank;
    double residual = 1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    fake_init();
    for (int step = 0; step < STEPS; step++) {
        if (rank == 1)
            prepare();
        fake_call("cudaLaunchKernel", "relax");
        fake_call("cudaStreamSynchronize", NULL);
        MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    }
    return MPI_Finalize();
}
