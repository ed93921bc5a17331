#include <hip/hip_runtime.h>
#include <hsa/hsa.h>

#include <stdlib.h>

#include "../rocm/busy.h"
#include "gpu.h"

extern "C" {
#include "prototypes.h"
}

#pragma clang diagnostic ignored "-Wdeprecated-declarations"

#define TIMED_KERNEL(name)                       \
    extern "C" __global__ void name(uint64_t ns) \
    {                                            \
        STAY_BUSY(ns);                           \
    }

TIMED_KERNEL(timed_outside)
TIMED_KERNEL(timed_outer)
TIMED_KERNEL(timed_inner)
TIMED_KERNEL(timed_late)
TIMED_KERNEL(timed_shared)

static hipStream_t stream;

static void check(hipError_t status)
{
    if (status != hipSuccess)
        abort();
}

void gpu_start(void)
{
    roctxNameHipDevice("workhorse", 0);
    check(hipStreamCreate(&stream));
    roctxNameHipStream("compute", stream);
}

/* In one function, the compiler would merge these calls into one, which is on no line. */
static void (*const launches[])() = {
    [] { timed_outside<<<1, 64, 0, stream>>>(10000); }, // site: timed_outside
    [] { timed_outer<<<2, 64, 0, stream>>>(20000); },   // site: timed_outer
    [] { timed_inner<<<3, 64, 0, stream>>>(30000); },   // site: timed_inner
    [] { timed_late<<<4, 64, 0, stream>>>(50000000); }, // site: timed_late
    [] { timed_shared<<<5, 64, 0, stream>>>(40000); },  // site: timed_shared
};

void gpu_launch(enum kernel kernel)
{
    launches[kernel]();
    check(hipGetLastError());
}

void gpu_wait(void)
{
    check(hipStreamSynchronize(stream));
}

/* They fail with hipErrorNotSupported, traced or not. */
void gpu_record(int on)
{
    (void)(on ? hipProfilerStart() : hipProfilerStop());
    (void)hipGetLastError();
}

static hsa_status_t name_if_gpu(hsa_agent_t agent, void *name)
{
    hsa_device_type_t type;
    if (hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type) || type != HSA_DEVICE_TYPE_GPU)
        return HSA_STATUS_SUCCESS;
    roctxNameHsaAgent(static_cast<const char *>(name), &agent);
    return HSA_STATUS_INFO_BREAK;
}

void gpu_rename(const char *name)
{
    hsa_iterate_agents(name_if_gpu, const_cast<char *>(name));
}

void gpu_finish(void)
{
    check(hipStreamDestroy(stream));
}
