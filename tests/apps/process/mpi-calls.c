/* mpi-calls COUNT [FAILING_RANK]: rank R calls clGetPlatformIDs (R + 1) x COUNT times. Then the failing rank
 * exits with 3, and leaves the others waiting for it. */
#include <mpi.h>
#include <unistd.h>

#include "common.h"

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (long i = 0; i < (rank + 1) * atol(argv[1]); i++) {
        cl_uint platforms;
        CHECK(clGetPlatformIDs(0, NULL, &platforms));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 2 && rank == atoi(argv[2]))
        return 3;
    if (argc > 2)
        pause();
    MPI_Finalize();
    return 0;
}
