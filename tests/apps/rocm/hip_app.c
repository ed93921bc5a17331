/* A HIP program of known behaviour. Here: the table of modes, and those about waiting, errors and exit. */
#include "hip_app.h"

#include <signal.h>
#include <unistd.h>

uint64_t elapsed_ns(hipEvent_t start, hipEvent_t stop)
{
    float ms = 0;
    CHECK(hipEventSynchronize(stop));
    CHECK(hipEventElapsedTime(&ms, start, stop));
    return (uint64_t)(ms * 1e6 + 0.5);
}

static void mode_events(unsigned n)
{
    hipEvent_t start, stop;
    CHECK(hipEventCreate(&start));
    CHECK(hipEventCreate(&stop));
    for (unsigned i = 0; i < n; i++) {
        CHECK(hipEventRecord(start, NULL));
        launch(TIMED_LONG, (i + 1) * MS, 1, NULL);
        CHECK(hipEventRecord(stop, NULL));
        report_event_ns(kernel_name(TIMED_LONG), elapsed_ns(start, stop));
    }
    report_launched(kernel_name(TIMED_LONG), n);
    CHECK(hipEventDestroy(start));
    CHECK(hipEventDestroy(stop));
}

static void mode_poll(unsigned n)
{
    hipEvent_t done;
    CHECK(hipEventCreate(&done));
    launch(TIMED_LONG, n * MS, 1, NULL);
    CHECK(hipEventRecord(done, NULL));
    unsigned not_ready = 0;
    hipError_t status;
    for (; (status = hipEventQuery(done)) == hipErrorNotReady; not_ready++)
        usleep(200);
    CHECK(status);
    report_launched(kernel_name(TIMED_LONG), 1);
    report_value("queries", not_ready + 1);
    report_value("not_ready", not_ready);
    CHECK(hipEventDestroy(done));
}

static void mode_last_error(unsigned n)
{
    for (unsigned i = 0; i < n; i++) {
        launch(TIMED_SHORT, 5 * US, 1, NULL);
        report_value("after_launch", hipGetLastError());
        report_value("bad_device", hipSetDevice(1000));
        report_value("peeked", hipPeekAtLastError());
        report_value("taken", hipGetLastError());
        report_value("cleared", hipGetLastError());
    }
    CHECK(hipDeviceSynchronize());
    report_launched(kernel_name(TIMED_SHORT), n);
}

static void mode_long(unsigned n)
{
    launch(TIMED_LONG, n * MS, 1024, NULL);
    report_launched(kernel_name(TIMED_LONG), 1);
    CHECK(hipDeviceSynchronize());
}

static void mode_exit(unsigned n)
{
    launch(TIMED_SHORT, 5 * US, 1, NULL);
    CHECK(hipDeviceSynchronize());
    launch(TIMED_LONG, n * MS, 1, NULL);
    report_launched(kernel_name(TIMED_SHORT), 1);
    report_launched(kernel_name(TIMED_LONG), 1);
}

static void mode_die(unsigned n)
{
    if (n)
        raise((int)n);
    _exit(0);
}

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static void mode_profiler(unsigned n)
{
    launch(TIMED_SHORT, 5 * US, 1, NULL);
    report_value("started", hipProfilerStart());
    for (unsigned i = 0; i < n; i++)
        launch(TIMED_LONG, 10 * US, 1, NULL);
    report_value("stopped", hipProfilerStop());
    launch(TIMED_SHORT, 5 * US, 1, NULL);
    CHECK(hipDeviceSynchronize());
    report_launched(kernel_name(TIMED_SHORT), 2);
    report_launched(kernel_name(TIMED_LONG), n);
}

static void mode_reset(unsigned n)
{
    void *memory;
    CHECK(hipMalloc(&memory, n));
    CHECK(hipDeviceReset());
}

static const struct mode modes[] = {
    {"launch", mode_launch, 10, "<<<>>>: N short kernels and a C++ template with a 3-D grid and LDS"},
    {"module", mode_module, 10, "hipModuleLaunchKernel and hipExtModuleLaunchKernel, N times each"},
    {"reload", mode_reload, 4, "two modules loaded and unloaded in turn, N times"},
    {"ext", mode_ext, 3, "hipExtLaunchKernel with events; launch i lasts i ms"},
    {"cooperative", mode_cooperative, 3, "hipLaunchCooperativeKernel on N streams, one after another"},
    {"graph", mode_graph, 5, "a captured graph of three kernels, launched N times"},
    {"streams", mode_streams, 10, "N kernels on each of 8 streams; stream i launches i blocks"},
    {"gpus", mode_gpus, 10, "N kernels on each GPU; GPU i launches i + 1 blocks"},
    {"threads", mode_threads, 60000, "N kernels from 6 threads; thread i launches i blocks"},
    {"backlog", mode_backlog, 50000, "N kernels behind a long one; kernel i launches i % 7 + 1 blocks"},
    {"backlog-pause", mode_backlog_then_pause, 20000,
     "N kernels behind a long one, hipProfilerStop, and one more"},
    {"large-graph", mode_large_graph, 100, "a graph of 1000 kernels, launched N times behind a long kernel"},
    {"crowd", mode_crowd, 48000, "N kernels from 12 threads; thread i launches i blocks"},
    {"built-graphs", mode_built_graphs, 3, "graphs built node by node, and launches that run nothing"},
    {"copies", mode_copies, 1 << 20, "every kind of copy and fill, each of its own size from N bytes up"},
    {"peer", mode_peer, 1 << 20, "N bytes through two GPUs and back"},
    {"allocations", mode_allocations, 4, "1 to N MiB on the device at once, and 1 MiB of pinned memory"},
    {"failed-free", mode_failed_free, 1, "N MiB, a free of them that fails, 1 MiB more, and both freed"},
    {"managed", mode_managed, 64, "two kernels write to the same N pages of managed memory"},
    {"prefetched", mode_prefetched, 64, "the same after hipMemPrefetchAsync"},
    {"overlapped", mode_overlapped, 64, "GPU i touches (i + 1) N pages while another of its streams is busy"},
    {"events", mode_events, 3, "hipEventElapsedTime around N kernels; kernel i lasts i ms"},
    {"poll", mode_poll, 20, "hipEventQuery until a kernel of N ms is done"},
    {"last-error", mode_last_error, 1, "hipGetLastError after a launch and after a failure"},
    {"long", mode_long, 200, "one kernel of N ms, waited for"},
    {"exit", mode_exit, 200, "returns from main while a kernel of N ms runs"},
    {"die", mode_die, 0, "raises signal N, or with 0 calls _exit"},
    {"profiler", mode_profiler, 3, "N kernels between hipProfilerStart and hipProfilerStop, and two outside"},
    {"reset", mode_reset, 1 << 22, "hipDeviceReset with N bytes allocated"},
    {"shapes", mode_shapes, 64, "each other function that copies or fills, N rows at a time"},
    {"symbols", mode_symbols, 1000, "copies of about N bytes to and from a __device__ array"},
    {"arrays", mode_arrays, 16, "copies to and from arrays of N rows of float4"},
    {"compile", mode_compile, 4, "hiprtc compiles one program N times, and three that differ from it"},
    {"capture", mode_capture, 2,
     "a graph with a fill and two copies, captured on two streams, launched N times"},
    {"per-thread", mode_per_thread, 3,
     "2 N kernels on the own stream of each of 2 threads; thread i launches i blocks"},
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
