/* The conformance subject of MPI: a function that may be called before MPI_Init. */
#include <mpi.h>

#include "subject.h"

#ifdef PROBE
#pragma weak MPI_Init

bool subject_is_present(void)
{
    return MPI_Init;
}
#else
void subject_start(void)
{
}

bool subject_call(void *function)
{
    __typeof__(&MPI_Finalized) call = function ? (__typeof__(call))function : MPI_Finalized;
    int flag = 1;
    return call(&flag) == MPI_SUCCESS && !flag;
}
#endif
