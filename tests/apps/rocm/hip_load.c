/* Modes of hip-app that keep the runtime under load, or that make it hard to tell how many kernels to expect.
 */
#include "hip_app.h"

enum {
    GRAPH_NODES = 1000,
    CROWD_THREADS = 12,
    GRID_CYCLE = 7
};

void mode_backlog(unsigned n)
{
    launch(TIMED_LONG, 300 * MS, 1, NULL);
    for (unsigned i = 0; i < n; i++)
        launch(TIMED_SHORT, 2 * US + i % 100 * 10ULL, i % GRID_CYCLE + 1, NULL);
    CHECK(hipDeviceSynchronize());
    report_launched(kernel_name(TIMED_LONG), 1);
    report_launched(kernel_name(TIMED_SHORT), n);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
void mode_backlog_then_pause(unsigned n)
{
    launch(TIMED_LONG, 500 * MS, 1, NULL);
    for (unsigned i = 0; i < n; i++)
        launch(TIMED_SHORT, 2 * US, 1, NULL);
    (void)hipProfilerStop();
    launch(TIMED_EXT, 2 * US, 1, NULL);
    CHECK(hipDeviceSynchronize());
}

void mode_large_graph(unsigned n)
{
    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipStreamCreate(&stream));
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (unsigned i = 0; i < GRAPH_NODES; i++)
        launch(TIMED_GRAPH_A, 2 * US + i % 100 * 10ULL, i % GRID_CYCLE + 1, stream);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    launch(TIMED_LONG, 300 * MS, 1, stream);
    for (unsigned i = 0; i < n; i++)
        CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    report_launched(kernel_name(TIMED_LONG), 1);
    report_launched(kernel_name(TIMED_GRAPH_A), n * GRAPH_NODES);
}

static void launch_share(unsigned thread, unsigned n)
{
    hipStream_t stream;
    CHECK(hipStreamCreate(&stream));
    for (unsigned i = thread; i < n; i += CROWD_THREADS)
        launch(TIMED_SHORT, 2 * US + i % 100 * 10ULL, thread + 1, stream);
    CHECK(hipStreamSynchronize(stream));
}

void mode_crowd(unsigned n)
{
    run_threads(CROWD_THREADS, launch_share, n);
    report_launched(kernel_name(TIMED_SHORT), n);
}

static hipGraphNode_t add_kernel(hipGraph_t graph)
{
    uint64_t ns = 5 * US;
    hipKernelNodeParams parameters = {.func = (void *)kernel_function(TIMED_GRAPH_B),
                                      .gridDim = {1, 1, 1},
                                      .blockDim = {BLOCK_THREADS, 1, 1},
                                      .kernelParams = (void *[]){&ns}};
    hipGraphNode_t node;
    CHECK(hipGraphAddKernelNode(&node, graph, NULL, 0, &parameters));
    return node;
}

static void run_and_destroy(hipGraph_t graph, hipStream_t stream, unsigned kernels)
{
    hipGraphExec_t executable;
    CHECK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    CHECK(hipGraphExecDestroy(executable));
    CHECK(hipGraphDestroy(graph));
    report_launched(kernel_name(TIMED_GRAPH_B), kernels);
}

void mode_built_graphs(unsigned n)
{
    hipStream_t stream;
    hipGraph_t graph, clone;
    hipGraphNode_t node;
    CHECK(hipStreamCreate(&stream));

    CHECK(hipGraphCreate(&graph, 0));
    for (unsigned i = 0; i < n; i++)
        add_kernel(graph);
    CHECK(hipGraphClone(&clone, graph));
    run_and_destroy(clone, stream, n);
    run_and_destroy(graph, stream, n);

    CHECK(hipGraphCreate(&graph, 0));
    CHECK(hipGraphAddEmptyNode(&node, graph, NULL, 0));
    run_and_destroy(graph, stream, 0);

    CHECK(hipGraphCreate(&graph, 0));
    add_kernel(graph);
    CHECK(hipGraphDestroyNode(add_kernel(graph)));
    run_and_destroy(graph, stream, 1);

    /* Neither a launch that fails nor one without work-items runs a kernel, whatever it returns. */
    uint64_t ns = 5 * US;
    const void *function = kernel_function(TIMED_GRAPH_B);
    (void)hipLaunchKernel(function, (dim3){0, 1, 1}, (dim3){BLOCK_THREADS, 1, 1}, (void *[]){&ns}, 0, stream);
    (void)hipLaunchKernel(function, (dim3){1, 1, 1}, (dim3){1 << 20, 1, 1}, (void *[]){&ns}, 0, stream);
    (void)hipGetLastError();
    CHECK(hipStreamSynchronize(stream));
}
