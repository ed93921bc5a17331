/* All of hip-app that needs the HIP compiler, which is slow. The rest is C. */
#pragma once

#include <hip/hip_runtime_api.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum kernel {
    TIMED_SHORT,
    TIMED_LONG,
    TIMED_EXT,
    TIMED_COOPERATIVE,
    TIMED_GRAPH_A,
    TIMED_GRAPH_B,
    TIMED_GRAPH_C,
};
enum {
    BLOCK_THREADS = 64
};

const char *kernel_name(enum kernel kernel);
const void *kernel_function(enum kernel kernel);

/* These three launch with <<<>>>, and like it they report no error. */
void launch(enum kernel kernel, uint64_t ns, unsigned blocks, hipStream_t stream);

/* demo::transpose<float>: 4 x 3 x 2 blocks of 16 x 8 x 2, with 1024 bytes of static LDS and 512 of dynamic.
 */
#define TRANSPOSE_NAME "_ZN4demo9transposeIfEEvPT_"
enum {
    TRANSPOSE_BYTES = 24 * 256 * sizeof(float)
};
void launch_transpose(float *tiles);

/* timed_touch, which writes to every page of `buffer`. */
void launch_touch(uint64_t ns, char *buffer, size_t bytes);

/* A __device__ array. */
enum {
    TABLE_BYTES = 4096
};
const void *table_symbol(void);

/* hipExtModuleLaunchKernel, which HIP 5 exports to C++ only. */
hipError_t launch_ext_module(hipFunction_t function, unsigned work_items, void **arguments, hipEvent_t start,
                             hipEvent_t stop);

#ifdef __cplusplus
}
#endif
