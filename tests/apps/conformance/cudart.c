/* The conformance subject of the CUDA runtime. */
#include <cuda_runtime_api.h>
#include <string.h>

#include "subject.h"

#ifdef PROBE
#pragma weak cudaGetDeviceCount

/* Many programs look only at the count. */
bool subject_is_present(void)
{
    int devices = cudaGetDeviceCount ? 1 : 0;
    return devices && (cudaGetDeviceCount(&devices) == cudaSuccess || devices);
}
#else
void subject_start(void)
{
}

bool subject_call(void *function)
{
    __typeof__(&cudaGetErrorName) call = function ? (__typeof__(call))function : cudaGetErrorName;
    return strcmp(call(cudaErrorNotReady), "cudaErrorNotReady") == 0;
}
#endif
