/* A HIP program for the stand-in for chipStar: a copy in, ten kernels, a copy out. */
#include <stdio.h>

#include "chipstar.h"

static void **module;

/* As the compiler adds to each HIP source file. */
__attribute__((constructor)) static void register_module(void)
{
    module = __hipRegisterFatBinary("");
}

__attribute__((destructor)) static void unregister_module(void)
{
    __hipUnregisterFatBinary(module);
}

int main(void)
{
    static unsigned host[256];
    void *data;
    hipMalloc(&data, sizeof host);
    hipMemcpy(data, host, sizeof host, TO_DEVICE);
    for (unsigned i = 1; i <= 10; i++)
        hipLaunchKernel(main, (struct dim3){4, 1, 1}, (struct dim3){2, 1, 1}, (void *[]){&data, &i}, 0, NULL);
    hipDeviceSynchronize();
    hipMemcpy(host, data, 16, TO_HOST);
    hipFree(data);
    printf("%u\n", host[0]);
    return 0;
}
