/* A preloaded wrapper of the benchmark's call, to compare with: the floor, which only reads the cycle counter
 * twice, or with PLAIN_PAIR an LTTng event at entry and exit. */
#include <dlfcn.h>

#include "common.h"
#include "iprof/clock.h"

#ifdef PLAIN_PAIR
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "pair_tracepoints.h"
#else
static __thread volatile uint64_t total_cycles __attribute__((tls_model("initial-exec")));
#endif

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
    static __typeof__(&clGetDeviceInfo) real;
    if (!real)
        real = dlsym(RTLD_NEXT, "clGetDeviceInfo");
#ifdef PLAIN_PAIR
    lttng_ust_tracepoint(pair, entry, device, name, size, value, size_ret);
    cl_int status = real(device, name, size, value, size_ret);
    lttng_ust_tracepoint(pair, exit, status);
#else
    uint64_t start = iprof_cycles();
    cl_int status = real(device, name, size, value, size_ret);
    total_cycles += iprof_cycles() - start;
#endif
    return status;
}
