/* The faults that need HIP, and their mended forms. CODE_OBJECT is the path of ../rocm/kernels.cl, compiled.
 */
#include <hip/hip_runtime_api.h>

#include "faults.h"

#define BYTES (16 << 20)

#define CHECK(call)                                           \
    do {                                                      \
        hipError_t status_ = (call);                          \
        if (status_ != hipSuccess) {                          \
            fprintf(stderr, "%s: %d\n", #call, (int)status_); \
            exit(2);                                          \
        }                                                     \
    } while (0)

static hipStream_t streams[2];
static char *device, *pinned, *pageable;
static hipFunction_t kernel;

static void launch(uint64_t duration_ns, hipStream_t stream)
{
    CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, stream, (void *[]){&duration_ns}, NULL));
}

static hipFunction_t load_kernel(void)
{
    hipModule_t module;
    hipFunction_t function;
    CHECK(hipModuleLoad(&module, getenv("CODE_OBJECT")));
    CHECK(hipModuleGetFunction(&function, module, "timed_module"));
    return function;
}

static void prepare(void)
{
    CHECK(hipInit(0));
    kernel = load_kernel();
    CHECK(hipStreamCreate(&streams[0]));
    CHECK(hipStreamCreate(&streams[1]));
    CHECK(hipMalloc((void **)&device, BYTES));
    CHECK(hipHostMalloc((void **)&pinned, BYTES, 0));
    pageable = memset(malloc(BYTES), 1, BYTES);
    launch(1000, streams[0]);
    CHECK(hipDeviceSynchronize());
}

static void copy_pageable(bool mended)
{
    CHECK(hipMemcpyAsync(device, mended ? pinned : pageable, BYTES, hipMemcpyHostToDevice, streams[0]));
    launch(100000, streams[0]);
    CHECK(hipStreamSynchronize(streams[0]));
}

static void copy_both_ways(bool mended)
{
    if (!mended)
        CHECK(hipMemcpy(device, pinned, BYTES, hipMemcpyHostToDevice));
    launch(MS, NULL);
    if (!mended)
        CHECK(hipMemcpy(pinned, device, BYTES, hipMemcpyDeviceToHost));
    CHECK(hipDeviceSynchronize());
}

/* The host's work would overlap the kernel, if hipFree did not wait for it. */
static void free_while_running(bool mended)
{
    char *scratch = device;
    if (!mended)
        CHECK(hipMalloc((void **)&scratch, 1 << 20));
    launch(5 * MS, NULL);
    if (!mended)
        CHECK(hipFree(scratch));
    sleep_ns(5 * MS);
    CHECK(hipDeviceSynchronize());
}

/* No fault: a copy runs during a kernel. */
static void overlap(bool unused)
{
    (void)unused;
    launch(20 * MS, streams[0]);
    CHECK(hipMemcpyAsync(device, pinned, BYTES, hipMemcpyHostToDevice, streams[1]));
    CHECK(hipDeviceSynchronize());
    CHECK(hipMemcpy(pinned, device, BYTES, hipMemcpyDeviceToHost));
}

/* No fault: two GPUs take turns, and the waits are what orders them. */
static void take_turns(bool unused)
{
    (void)unused;
    static hipFunction_t kernels[2];
    for (int gpu = 0; gpu < 2; gpu++) {
        CHECK(hipSetDevice(gpu));
        if (!kernels[gpu])
            kernels[gpu] = load_kernel();
        kernel = kernels[gpu];
        launch(50000, NULL);
        CHECK(hipDeviceSynchronize());
    }
}

static void wait_for_each(bool mended)
{
    for (int i = 0; i < 100; i++) {
        launch(30000, streams[0]);
        if (!mended)
            CHECK(hipStreamSynchronize(streams[0]));
    }
    CHECK(hipStreamSynchronize(streams[0]));
}

static const struct fault faults[] = {
    {"pageable-async-copy", copy_pageable, 12},
    {"copy-on-apu", copy_both_ways, 12},
    {"alloc-in-loop", free_while_running, 30},
    {"sync-after-every-launch", wait_for_each, 2},
    {"turns", take_turns, 100},
    {"overlap", overlap, 4},
    {NULL},
};

int main(int argc, char **argv)
{
    return run_fault(argc, argv, faults, prepare);
}
