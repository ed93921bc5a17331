/* The conformance subject of HIP. */
#include <hip/hip_runtime_api.h>
#include <string.h>

#include "subject.h"

#ifdef PROBE
#pragma weak hipGetDeviceCount

bool subject_is_present(void)
{
    int devices = 0;
    return hipGetDeviceCount && hipGetDeviceCount(&devices) == hipSuccess && devices;
}
#else
void subject_start(void)
{
}

bool subject_call(void *function)
{
    __typeof__(&hipGetErrorName) call = function ? (__typeof__(call))function : hipGetErrorName;
    return strcmp(call(hipErrorNotReady), "hipErrorNotReady") == 0;
}
#endif
