/* A PMPI tool that times MPI_Allreduce from below the tracer. With the program's own time from above, that
 * bounds what the tracer may report. */
#include <mpi.h>

double allreduce_seconds; /* of the latest */

int MPI_Allreduce(const void *sent, void *received, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm)
{
    double start = PMPI_Wtime();
    int status = PMPI_Allreduce(sent, received, count, type, op, comm);
    allreduce_seconds = PMPI_Wtime() - start;
    return status;
}
