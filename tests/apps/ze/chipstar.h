/* The few HIP functions of the stand-in for chipStar, with HIP's ABI. */
#ifndef CHIPSTAR_H
#define CHIPSTAR_H

#include <stddef.h>

struct dim3 {
    unsigned x, y, z;
};

enum {
    TO_DEVICE = 1,
    TO_HOST = 2
};

void **__hipRegisterFatBinary(const void *data);
void __hipUnregisterFatBinary(void **module);
int hipMalloc(void **address, size_t bytes);
int hipFree(void *address);
int hipMemcpy(void *target, const void *source, size_t bytes, int kind);
/* Every `function` is the kernel `store`, of a pointer and a number. */
int hipLaunchKernel(const void *function, struct dim3 grid, struct dim3 block, void **arguments,
                    size_t shared_bytes, void *stream);
int hipDeviceSynchronize(void);

#endif
