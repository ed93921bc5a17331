/* Launches of the kernels of kernels.cu, as nvcc compiles <<< >>>. */
#ifndef KERNELS_H
#define KERNELS_H

#include <cuda_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* count(unsigned *): 4 blocks of 64 threads with 128 bytes of shared memory, which add 1 to the counter. */
void launch_count(unsigned *counter, cudaStream_t stream);
const void *count_kernel(void);
/* spin(...): lasts so long by the GPU's clock, then adds 1 to the counter, if there is one. */
void launch_spin(unsigned long long ns, unsigned *counter, cudaStream_t stream);
/* touch<float>(...): adds 1 to each item. */
void launch_touch(float *items, unsigned count, cudaStream_t stream);
void launch_empty(cudaStream_t stream);

#ifdef __cplusplus
}
#endif
#endif
