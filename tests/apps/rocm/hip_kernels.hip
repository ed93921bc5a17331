#include <hip/hip_runtime.h>

#include <hip/hip_ext.h>

#include "busy.h"
#include "hip_kernels.h"

#define TIMED_KERNEL(name)                       \
    extern "C" __global__ void name(uint64_t ns) \
    {                                            \
        STAY_BUSY(ns);                           \
    }

TIMED_KERNEL(timed_short)
TIMED_KERNEL(timed_long)
TIMED_KERNEL(timed_ext)
TIMED_KERNEL(timed_cooperative)
TIMED_KERNEL(timed_graph_a)
TIMED_KERNEL(timed_graph_b)
TIMED_KERNEL(timed_graph_c)

extern "C" __global__ void timed_touch(uint64_t ns, char *buffer, size_t bytes)
{
    for (size_t offset = threadIdx.x * 4096; offset < bytes; offset += BLOCK_THREADS * 4096)
        buffer[offset] = 1;
    STAY_BUSY(ns);
}

__device__ char device_table[TABLE_BYTES];

const void *table_symbol(void)
{
    return device_table;
}

namespace demo
{
template <typename T> __global__ void transpose(T *tiles)
{
    __shared__ T tile[16][16];
    unsigned row = threadIdx.z * 8 + threadIdx.y, column = threadIdx.x;
    T *element = &tiles[((blockIdx.z * 3 + blockIdx.y) * 4 + blockIdx.x) * 256 + row * 16 + column];
    tile[row][column] = *element;
    __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "workgroup"); // __syncthreads needs more of the device library
    __builtin_amdgcn_s_barrier();
    *element = tile[column][row];
}
} // namespace demo

static const struct {
    const char *name;
    void (*function)(uint64_t);
} kernels[] = {
    {"timed_short", timed_short},     {"timed_long", timed_long},
    {"timed_ext", timed_ext},         {"timed_cooperative", timed_cooperative},
    {"timed_graph_a", timed_graph_a}, {"timed_graph_b", timed_graph_b},
    {"timed_graph_c", timed_graph_c},
};

const char *kernel_name(enum kernel kernel)
{
    return kernels[kernel].name;
}

const void *kernel_function(enum kernel kernel)
{
    return reinterpret_cast<const void *>(kernels[kernel].function);
}

void launch(enum kernel kernel, uint64_t ns, unsigned blocks, hipStream_t stream)
{
    kernels[kernel].function<<<blocks, BLOCK_THREADS, 0, stream>>>(ns);
}

void launch_transpose(float *tiles)
{
    demo::transpose<<<dim3(4, 3, 2), dim3(16, 8, 2), 512>>>(tiles);
}

void launch_touch(uint64_t ns, char *buffer, size_t bytes)
{
    timed_touch<<<1, BLOCK_THREADS>>>(ns, buffer, bytes);
}

hipError_t launch_ext_module(hipFunction_t function, unsigned work_items, void **arguments, hipEvent_t start,
                             hipEvent_t stop)
{
    return hipExtModuleLaunchKernel(function, work_items, 1, 1, BLOCK_THREADS, 1, 1, 0, nullptr, arguments,
                                    nullptr, start, stop, 0);
}
