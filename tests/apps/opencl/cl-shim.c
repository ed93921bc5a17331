/* A preloaded library of the user's own, which stands in for an OpenCL function and one of the C library. */
#include <dlfcn.h>
#include <unistd.h>

#include "common.h"

static long calls;

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    __typeof__(&clGetPlatformIDs) next = dlsym(RTLD_NEXT, "clGetPlatformIDs");
    calls++;
    return next(capacity, platforms, count);
}

pid_t getppid(void)
{
    pid_t (*next)(void) = dlsym(RTLD_NEXT, "getppid");
    return next();
}

__attribute__((destructor)) static void report(void)
{
    if (calls)
        printf("shim saw %ld calls and %s parent\n", calls, getppid() > 0 ? "a" : "no");
}
