/* bench-hip CODE_OBJECT COUNT: the CPU time of a kernel launch on the launching thread. */
#include <hip/hip_runtime_api.h>
#include <stdlib.h>

#include "measure.h"

enum {
    BATCH = 100,
    WARM_UP = 10 * BATCH
};

int main(int argc, char **argv)
{
    hipModule_t module;
    hipFunction_t function;
    if (argc != 3 || hipModuleLoad(&module, argv[1]) ||
        hipModuleGetFunction(&function, module, "timed_module"))
        return 2;

    /* The waits spin, so they stay outside the measurement. */
    long count = atol(argv[2]);
    uint64_t kernel_ns = 0;
    uint64_t cpu_ns = 0;
    for (long done = -WARM_UP; done < count; done += BATCH) {
        uint64_t start_ns = thread_cpu_ns();
        for (int i = 0; i < BATCH; i++)
            if (hipModuleLaunchKernel(function, 1, 1, 1, 64, 1, 1, 0, NULL, (void *[]){&kernel_ns}, NULL))
                return 2;
        cpu_ns += done < 0 ? 0 : thread_cpu_ns() - start_ns;
        if (hipDeviceSynchronize())
            return 2;
    }
    print_result(cpu_ns, count);
    return 0;
}
