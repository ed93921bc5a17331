/* A HIP program that uses what came with ROCm 7, and so is built with that release's headers. */
#include "app.h"
#include "hip_kernels.h"

#include <stdlib.h>

/* Stream 2 gets hipLaunchKernelExC, and stream 3 hipDrvLaunchKernelEx. One more of each goes into a graph,
 * which is launched; HIP 7.2 runs the second at once instead. */
static void mode_configured(unsigned n)
{
    hipStream_t streams[2];
    hipModule_t module;
    hipFunction_t function;
    hipGraph_t graph;
    hipGraphExec_t executable;
    uint64_t ns = 20 * US;
    CHECK(hipStreamCreate(&streams[0]));
    CHECK(hipStreamCreate(&streams[1]));
    CHECK(hipModuleLoad(&module, code_object_path("first", "gfx942")));
    CHECK(hipModuleGetFunction(&function, module, "timed_module"));

    hipLaunchConfig_t runtime_form = {
        .gridDim = {1, 1, 1}, .blockDim = {BLOCK_THREADS, 1, 1}, .stream = streams[0]};
    HIP_LAUNCH_CONFIG driver_form = {2, 1, 1, BLOCK_THREADS, 1, 1, .hStream = streams[1]};
    for (unsigned i = 0; i < n; i++) {
        CHECK(hipLaunchKernelExC(&runtime_form, kernel_function(TIMED_SHORT), (void *[]){&ns}));
        CHECK(hipDrvLaunchKernelEx(&driver_form, function, (void *[]){&ns}, NULL));
    }
    CHECK(hipDeviceSynchronize());
    CHECK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeRelaxed));
    CHECK(hipLaunchKernelExC(&runtime_form, kernel_function(TIMED_SHORT), (void *[]){&ns}));
    driver_form.hStream = streams[0];
    CHECK(hipDrvLaunchKernelEx(&driver_form, function, (void *[]){&ns}, NULL));
    CHECK(hipStreamEndCapture(streams[0], &graph));
    CHECK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    CHECK(hipGraphLaunch(executable, streams[0]));
    CHECK(hipDeviceSynchronize());
    report_launched(kernel_name(TIMED_SHORT), n + 1);
    report_launched("timed_module", n + 1);
}

static hipMemcpy3DOperand at(void *address)
{
    return (hipMemcpy3DOperand){.type = hipMemcpyOperandTypePointer, .op.ptr.ptr = address};
}

/* Each value is named FUNCTION:DIRECTION. */
static void mode_batches(unsigned n)
{
    char *host, *first, *second;
    hipStream_t stream;
    size_t failed;
    CHECK(hipHostMalloc((void **)&host, 8UL * n, 0));
    CHECK(hipMalloc((void **)&first, 8UL * n));
    CHECK(hipMalloc((void **)&second, 8UL * n));
    CHECK(hipStreamCreate(&stream));

    write_pattern(host, 3UL * n, 1);
    CHECK(hipMemcpyBatchAsync(
        (void *[]){first, first + n, second, host + 4UL * n}, (void *[]){host, host + n, first, second},
        (size_t[]){n, 2UL * n, 3UL * n, 3UL * n - 1}, 4, NULL, NULL, 0, &failed, stream));
    CHECK(hipStreamSynchronize(stream));
    expect_pattern(host + 4UL * n, 3UL * n - 1, 1);
    report_value("hipMemcpyBatchAsync:H2D", 3L * n);
    report_value("hipMemcpyBatchAsync:D2D", 3L * n);
    report_value("hipMemcpyBatchAsync:D2H", 3L * n - 1);

    hipMemcpy3DBatchOp volumes[] = {{at(host), at(first), {n, 1, 1}, hipMemcpySrcAccessOrderStream},
                                    {at(first), at(host), {n / 2, 1, 1}, hipMemcpySrcAccessOrderStream}};
    CHECK(hipMemcpy3DBatchAsync(2, volumes, &failed, 0, stream));
    report_value("hipMemcpy3DBatchAsync:H2D", n);
    report_value("hipMemcpy3DBatchAsync:D2H", n / 2);

    hipMemcpy3DPeerParms peer = {
        .srcPtr = {first, 256, 256, 4}, .dstPtr = {second, 256, 256, 4}, .extent = {256, 4, 2}};
    CHECK(hipMemcpy3DPeerAsync(&peer, stream));
    report_value("hipMemcpy3DPeerAsync:D2D", 256L * 4 * 2);
    CHECK(hipStreamSynchronize(stream));
}

/* The rows lie end to end, so that the virtual GPU carries the fills out and logs them. */
static void mode_fills(unsigned n)
{
    void *memory;
    CHECK(hipMalloc(&memory, 4096UL * n));
    CHECK(hipMemsetD2D8(memory, 256, 1, 256, n));
    CHECK(hipMemsetD2D16(memory, 512, 2, 512, n));
    CHECK(hipMemsetD2D32Async(memory, 1024, 3, 1024, n, NULL));
    CHECK(hipDeviceSynchronize());
}

static const struct mode modes[] = {
    {"configured", mode_configured, 3,
     "N launches through each of the two functions that take a configuration"},
    {"batches", mode_batches, 1 << 16, "batches of copies of about N bytes, and a 3-D copy between peers"},
    {"fills", mode_fills, 8, "2-D fills of N rows with elements of 1, 2 and 4 bytes"},
    {NULL},
};

static void set_up(void)
{
    CHECK(hipInit(0));
}

int main(int argc, char **argv)
{
    return app_main(argc, argv, modes, set_up);
}
