/* Preloaded wrappers of the benchmark's calls, to compare with: the floor, which only reads the cycle counter
 * twice, or with PLAIN_PAIR an LTTng event at entry and exit. */
#include <dlfcn.h>

#include "common.h"
#include "iprof/clock.h"

#define FIND_REAL(function)              \
    static __typeof__(&(function)) real; \
    if (!real)                           \
    real = dlsym(RTLD_NEXT, #function)

#ifdef PLAIN_PAIR
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "pair_tracepoints.h"

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
    FIND_REAL(clGetDeviceInfo);
    lttng_ust_tracepoint(pair, entry, device, name, size, value, size_ret);
    cl_int status = real(device, name, size, value, size_ret);
    lttng_ust_tracepoint(pair, exit, status);
    return status;
}
#else
static __thread volatile uint64_t total_cycles __attribute__((tls_model("initial-exec")));

#define RETURN_TIMED(function, ...)         \
    FIND_REAL(function);                    \
    uint64_t start = iprof_cycles();        \
    cl_int status = real(__VA_ARGS__);      \
    total_cycles += iprof_cycles() - start; \
    return status

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
    RETURN_TIMED(clGetDeviceInfo, device, name, size, value, size_ret);
}

cl_int clGetContextInfo(cl_context context, cl_context_info name, size_t size, void *value, size_t *size_ret)
{
    RETURN_TIMED(clGetContextInfo, context, name, size, value, size_ret);
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    RETURN_TIMED(clGetPlatformIDs, capacity, platforms, count);
}
#endif
