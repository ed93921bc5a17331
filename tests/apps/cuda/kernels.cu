// The kernels of cuda-app.
#include "kernels.h"

__global__ void count(unsigned *counter)
{
    if (blockIdx.x == 0 && threadIdx.x == 0)
        atomicAdd(counter, 1);
}

static __device__ unsigned long long now_ns()
{
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

__global__ void spin(unsigned long long ns, unsigned *counter)
{
    for (unsigned long long start = now_ns(); now_ns() - start < ns;)
        ;
    if (counter)
        atomicAdd_system(counter, 1);
}

template <typename Item> __global__ void touch(Item *items, unsigned count)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        items[i] += 1;
}

__global__ void empty()
{
}

void launch_count(unsigned *counter, cudaStream_t stream)
{
    count<<<4, 64, 128, stream>>>(counter);
}

const void *count_kernel(void)
{
    return (const void *)count;
}

void launch_spin(unsigned long long ns, unsigned *counter, cudaStream_t stream)
{
    spin<<<1, 1, 0, stream>>>(ns, counter);
}

void launch_touch(float *items, unsigned count, cudaStream_t stream)
{
    touch<<<(count + 255) / 256, 256, 0, stream>>>(items, count);
}

void launch_empty(cudaStream_t stream)
{
    empty<<<1, 1, 0, stream>>>();
}
