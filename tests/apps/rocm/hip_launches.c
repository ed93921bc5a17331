/* Every route by which HIP puts a kernel on the GPU. */
#include "hip_app.h"

enum {
    STREAMS = 8,
    THREADS = 6
};

void mode_launch(unsigned n)
{
    void *tiles;
    CHECK(hipMalloc(&tiles, TRANSPOSE_BYTES));
    for (unsigned i = 0; i < n; i++)
        launch(TIMED_SHORT, (10 + i % 50) * US, 2, NULL);
    launch_transpose(tiles);
    CHECK(hipGetLastError());
    CHECK(hipDeviceSynchronize());
    CHECK(hipFree(tiles));
    report_launched(kernel_name(TIMED_SHORT), n);
    report_launched(TRANSPOSE_NAME, 1);
}

static hipModule_t load_module(const char *name)
{
    hipDeviceProp_t properties;
    hipModule_t module;
    CHECK(hipGetDeviceProperties(&properties, 0));
    CHECK(hipModuleLoad(&module, code_object_path(name, properties.gcnArchName)));
    return module;
}

static void launch_from(hipModule_t module, const char *name, unsigned n)
{
    hipFunction_t function;
    uint64_t ns = 20 * US;
    CHECK(hipModuleGetFunction(&function, module, name));
    for (unsigned i = 0; i < n; i++)
        CHECK(hipModuleLaunchKernel(function, 2, 1, 1, BLOCK_THREADS, 1, 1, 0, NULL, (void *[]){&ns}, NULL));
    CHECK(hipDeviceSynchronize());
    report_launched(name, n);
}

void mode_module(unsigned n)
{
    hipModule_t module = load_module("first");
    launch_from(module, "timed_module", n);

    hipFunction_t function;
    hipEvent_t start, stop;
    uint64_t ns = 300 * US;
    CHECK(hipModuleGetFunction(&function, module, "timed_ext_module"));
    CHECK(hipEventCreate(&start));
    CHECK(hipEventCreate(&stop));
    for (unsigned i = 0; i < n; i++) {
        CHECK(launch_ext_module(function, 3 * BLOCK_THREADS, (void *[]){&ns}, start, stop));
        report_event_ns("timed_ext_module", elapsed_ns(start, stop));
    }
    report_launched("timed_ext_module", n);
    CHECK(hipModuleUnload(module));
}

void mode_reload(unsigned n)
{
    for (unsigned i = 0; i < n; i++) {
        hipModule_t module = load_module(i % 2 ? "second" : "first");
        launch_from(module, i % 2 ? "timed_reload" : "timed_module", 1);
        CHECK(hipModuleUnload(module));
    }
}

void mode_ext(unsigned n)
{
    hipEvent_t start, stop;
    CHECK(hipEventCreate(&start));
    CHECK(hipEventCreate(&stop));
    for (unsigned i = 0; i < n; i++) {
        uint64_t ns = (i + 1) * MS;
        CHECK(hipExtLaunchKernel(kernel_function(TIMED_EXT), (dim3){1, 1, 1}, (dim3){BLOCK_THREADS, 1, 1},
                                 (void *[]){&ns}, 0, NULL, start, stop, 0));
        report_event_ns(kernel_name(TIMED_EXT), elapsed_ns(start, stop));
    }
    report_launched(kernel_name(TIMED_EXT), n);
}

void mode_cooperative(unsigned n)
{
    uint64_t ns = 50 * US;
    for (unsigned i = 0; i < n; i++) {
        hipStream_t stream;
        CHECK(hipStreamCreate(&stream));
        CHECK(hipLaunchCooperativeKernel(kernel_function(TIMED_COOPERATIVE), (dim3){4, 1, 1},
                                         (dim3){BLOCK_THREADS, 1, 1}, (void *[]){&ns}, 0, stream));
        CHECK(hipStreamSynchronize(stream));
        CHECK(hipStreamDestroy(stream));
    }
    report_launched(kernel_name(TIMED_COOPERATIVE), n);
}

void mode_graph(unsigned n)
{
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (enum kernel kernel = TIMED_GRAPH_A; kernel <= TIMED_GRAPH_C; kernel++)
        launch(kernel, 10 * US * (kernel - TIMED_GRAPH_A + 1), 1, stream);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    for (unsigned i = 0; i < n; i++)
        CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    for (enum kernel kernel = TIMED_GRAPH_A; kernel <= TIMED_GRAPH_C; kernel++)
        report_launched(kernel_name(kernel), n);
    CHECK(hipGraphExecDestroy(executable));
    CHECK(hipGraphDestroy(graph));
    CHECK(hipStreamDestroy(stream));
}

void mode_streams(unsigned n)
{
    hipStream_t streams[STREAMS];
    for (unsigned s = 0; s < STREAMS; s++) {
        CHECK(hipStreamCreate(&streams[s]));
        report_value("stream", (int64_t)streams[s]);
    }
    for (unsigned i = 0; i < n * STREAMS; i++)
        launch(TIMED_SHORT, 200 * US, i % STREAMS + 1, streams[i % STREAMS]);
    for (unsigned s = 0; s < STREAMS; s++) {
        CHECK(hipStreamSynchronize(streams[s]));
        CHECK(hipStreamDestroy(streams[s]));
    }
    report_launched(kernel_name(TIMED_SHORT), n * STREAMS);
}

void mode_gpus(unsigned n)
{
    int gpus;
    CHECK(hipGetDeviceCount(&gpus));
    for (int gpu = 0; gpu < gpus; gpu++) {
        CHECK(hipSetDevice(gpu));
        for (unsigned i = 0; i < n; i++)
            launch(TIMED_SHORT, 200 * US, gpu + 1, NULL);
    }
    for (int gpu = 0; gpu < gpus; gpu++) {
        CHECK(hipSetDevice(gpu));
        CHECK(hipDeviceSynchronize());
    }
    report_value("gpus", gpus);
    report_launched(kernel_name(TIMED_SHORT), n * gpus);
}

static void launch_many(unsigned thread, unsigned n)
{
    hipStream_t stream;
    CHECK(hipStreamCreate(&stream));
    for (unsigned i = thread; i < n; i += THREADS)
        launch(TIMED_SHORT, 2 * US + i % 100 * 10ULL, thread + 1, stream);
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipStreamDestroy(stream));
}

void mode_threads(unsigned n)
{
    run_threads(THREADS, launch_many, n);
    report_launched(kernel_name(TIMED_SHORT), n);
}
