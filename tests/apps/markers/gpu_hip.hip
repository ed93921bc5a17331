#include <hip/hip_runtime.h>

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

void gpu_launch(enum kernel kernel)
{
    if (kernel == KERNEL_OUTSIDE)
        timed_outside<<<1, 64, 0, stream>>>(10000); // site: timed_outside
    if (kernel == KERNEL_OUTER)
        timed_outer<<<2, 64, 0, stream>>>(20000); // site: timed_outer
    if (kernel == KERNEL_INNER)
        timed_inner<<<3, 64, 0, stream>>>(30000); // site: timed_inner
    if (kernel == KERNEL_LATE)
        timed_late<<<4, 64, 0, stream>>>(50000000); // site: timed_late
    if (kernel == KERNEL_SHARED)
        timed_shared<<<5, 64, 0, stream>>>(40000); // site: timed_shared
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

void gpu_finish(void)
{
    check(hipStreamDestroy(stream));
}
