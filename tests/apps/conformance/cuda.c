/* The conformance subject of the CUDA driver, on the stand-in. */
#include <cuda.h>

#include "subject.h"

#ifdef PROBE
#pragma weak cuInit

bool subject_is_present(void)
{
    return cuInit && cuInit(0) == CUDA_SUCCESS;
}
#else
void subject_start(void)
{
}

bool subject_call(void *function)
{
    __typeof__(&cuDeviceGetAttribute) call = function ? (__typeof__(call))function : cuDeviceGetAttribute;
    int major = 0;
    return call(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0) == CUDA_SUCCESS && major == 9;
}
#endif
