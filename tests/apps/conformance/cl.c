/* The conformance subject of OpenCL. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include "subject.h"

#ifdef PROBE
#pragma weak clGetPlatformIDs

bool subject_is_present(void)
{
    cl_uint platforms = 0;
    return clGetPlatformIDs && clGetPlatformIDs(0, NULL, &platforms) == CL_SUCCESS && platforms;
}
#else
static cl_platform_id platform;

void subject_start(void)
{
    clGetPlatformIDs(1, &platform, NULL);
}

bool subject_call(void *function)
{
    __typeof__(&clGetPlatformInfo) call = function ? (__typeof__(call))function : clGetPlatformInfo;
    size_t bytes = 0;
    return call(platform, CL_PLATFORM_NAME, 0, NULL, &bytes) == CL_SUCCESS && bytes;
}
#endif
