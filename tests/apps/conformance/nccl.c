/* The conformance subject of NCCL. */
#include "prototypes.h"
#include "subject.h"

#ifdef PROBE
#pragma weak ncclAllReduce

bool subject_is_present(void)
{
    return ncclAllReduce;
}
#else
void subject_start(void)
{
}

bool subject_call(void *function)
{
    __typeof__(&ncclGetVersion) call = function ? (__typeof__(call))function : ncclGetVersion;
    int version = 0;
    return call(&version) == ncclSuccess && version;
}
#endif
