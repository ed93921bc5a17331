/* Another tool on the profiling interface. It counts sends, and sums the counts when MPI ends. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Send(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    sends++;
    return PMPI_Send(buf, count, datatype, dest, tag, comm);
}

int MPI_Finalize(void)
{
    PMPI_Allreduce(MPI_IN_PLACE, &sends, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    printf("tool: %d sends\n", sends);
    return PMPI_Finalize();
}
