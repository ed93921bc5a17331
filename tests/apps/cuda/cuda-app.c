/* cuda-app MODE [NUMBER...]: uses the CUDA runtime on a real GPU, and prints lines of "KEY VALUE..." that say
 * what it did. It is linked once with the static runtime and once with the shared one. */
#include <cuda_profiler_api.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../bench/turns.h"
#include "iprof/clock.h"
#include "kernels.h"

#define CHECK(call) check(call, #call)

/* What --default-stream per-thread makes of two functions. */
cudaError_t cudaMemsetAsync_ptsz(void *target, int value, size_t bytes, cudaStream_t stream);
cudaError_t cudaStreamSynchronize_ptsz(cudaStream_t stream);

static long first, second;

static void check(cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return;
    fprintf(stderr, "%s: %s\n", call, cudaGetErrorName(error));
    exit(1);
}

static unsigned *new_counter(void)
{
    void *counter;
    CHECK(cudaHostAlloc(&counter, sizeof(unsigned), cudaHostAllocMapped));
    return memset(counter, 0, sizeof(unsigned));
}

static cudaStream_t new_stream(void)
{
    cudaStream_t stream;
    CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void print_count(const unsigned *counter)
{
    CHECK(cudaDeviceSynchronize());
    printf("counted %u\n", *counter);
}

static cudaGraphExec_t end_capture(cudaStream_t stream, cudaGraph_t *graph)
{
    cudaGraphExec_t executable;
    CHECK(cudaStreamEndCapture(stream, graph));
    CHECK(cudaGraphInstantiateWithFlags(&executable, *graph, 0));
    return executable;
}

/* FIRST times in each of three ways, and one launch that fails. */
static void launch(void)
{
    unsigned *counter = new_counter();
    void *arguments[] = {&counter};
    cudaLaunchConfig_t config = {{4, 1, 1}, {64, 1, 1}, 128};
    for (long i = 0; i < first; i++) {
        launch_count(counter, NULL);
        CHECK(cudaLaunchKernelExC(&config, count_kernel(), arguments));
        CHECK(cudaLaunchCooperativeKernel(count_kernel(), config.gridDim, config.blockDim, arguments, 128,
                                          NULL));
    }
    config.blockDim.x = 1 << 20;
    printf("refused %d\n", cudaLaunchKernelExC(&config, count_kernel(), arguments) != cudaSuccess);
    printf("last_error %d\n", cudaGetLastError());
    print_count(counter);
    struct cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, count_kernel()));
    printf("registers %d\n", attributes.numRegs);
}

/* FIRST kernels of SECOND microseconds. */
static void spin(void)
{
    for (long i = 0; i < first; i++)
        launch_spin((unsigned long long)second * 1000, NULL, NULL);
    CHECK(cudaDeviceSynchronize());
}

/* A fill, a copy and FIRST kernels on each of two branches, replayed SECOND times: directly, as a child
 * graph, and with one kernel switched off. */
static void graph(void)
{
    unsigned *counter = new_counter(), *landing = new_counter();
    char *buffer;
    CHECK(cudaMalloc((void **)&buffer, 8192));
    cudaStream_t stream = new_stream(), branch = new_stream();
    cudaEvent_t forked, joined;
    CHECK(cudaEventCreate(&forked));
    CHECK(cudaEventCreate(&joined));
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    CHECK(cudaMemsetAsync(buffer, 1, 4096, stream));
    CHECK(cudaMemcpyAsync(landing, buffer, 4, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaEventRecord(forked, stream));
    CHECK(cudaStreamWaitEvent(branch, forked, 0));
    for (long i = 0; i < first; i++) {
        launch_count(counter, stream);
        launch_count(counter, branch);
    }
    CHECK(cudaEventRecord(joined, branch));
    CHECK(cudaStreamWaitEvent(stream, joined, 0));
    cudaGraph_t captured, parent;
    cudaGraphExec_t direct = end_capture(stream, &captured), nested;
    cudaGraphNode_t child, nodes[8];
    CHECK(cudaGraphCreate(&parent, 0));
    CHECK(cudaGraphAddChildGraphNode(&child, parent, NULL, 0, captured));
    CHECK(cudaGraphInstantiateWithFlags(&nested, parent, 0));
    for (long i = 0; i < second; i++) {
        CHECK(cudaGraphLaunch(direct, stream));
        CHECK(cudaGraphLaunch(nested, stream));
    }

    size_t count = 8, kernel = 0;
    enum cudaGraphNodeType type;
    CHECK(cudaGraphGetNodes(captured, nodes, &count));
    while (CHECK(cudaGraphNodeGetType(nodes[kernel], &type)), type != cudaGraphNodeTypeKernel)
        kernel++;
    CHECK(cudaGraphNodeSetEnabled(direct, nodes[kernel], 0));
    for (long i = 0; i < second; i++)
        CHECK(cudaGraphLaunch(direct, stream));
    print_count(counter);
}

#define MOVE(direction, bytes, host, function, ...) \
    (CHECK(function(__VA_ARGS__)), printf("moved %s %s %d %s\n", #function, direction, bytes, host))

/* Each has a size of its own. */
static void copies(void)
{
    enum {
        BYTES = 1 << 20
    };
    char *device, *other, *pooled, *pinned, *pageable = calloc(1, BYTES);
    cudaStream_t stream = new_stream();
    cudaArray_t array;
    CHECK(cudaMalloc((void **)&device, BYTES));
    CHECK(cudaMalloc((void **)&other, BYTES));
    CHECK(cudaMallocHost((void **)&pinned, BYTES));
    CHECK(cudaMallocAsync((void **)&pooled, 300000, stream));
    CHECK(cudaMallocArray(&array, &(struct cudaChannelFormatDesc){32, 0, 0, 0, cudaChannelFormatKindFloat},
                          64, 32, 0));

    MOVE("H2D", 1001, "pageable", cudaMemcpy, device, pageable, 1001, cudaMemcpyHostToDevice);
    MOVE("D2H", 1002, "pinned", cudaMemcpy, pinned, device, 1002, cudaMemcpyDeviceToHost);
    MOVE("D2D", 1003, "-", cudaMemcpy, other, device, 1003, cudaMemcpyDeviceToDevice);
    MOVE("H2D", 200004, "pinned", cudaMemcpyAsync, pooled, pinned, 200004, cudaMemcpyDefault, stream);
    MOVE("D2H", 200005, "pageable", cudaMemcpyAsync, pageable, device, 200005, cudaMemcpyDefault, stream);
    MOVE("H2D", 600, "pinned", cudaMemcpy2D, device, 512, pinned, 256, 100, 6, cudaMemcpyHostToDevice);
    MOVE("H2D", 1792, "pageable", cudaMemcpy2DToArray, array, 0, 0, pageable, 256, 256, 7,
         cudaMemcpyHostToDevice);
    MOVE("D2D", 1008, "-", cudaMemcpyPeer, other, 0, device, 0, 1008);
    MOVE("fill", 1009, "-", cudaMemset, device, 1, 1009);
    MOVE("fill", 1010, "-", cudaMemsetAsync, pooled, 1, 1010, stream);
    MOVE("fill", 1100, "-", cudaMemset2D, device, 512, 1, 100, 11);
    CHECK(cudaFreeAsync(pooled, stream));
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaFreeArray(array));
    CHECK(cudaFreeHost(pinned));
    CHECK(cudaFree(other));
    CHECK(cudaFree(device));
    free(pageable);
}

static void *launch_on_own_stream(void *counter)
{
    void *buffer;
    CHECK(cudaMalloc(&buffer, 64));
    CHECK(cudaMemsetAsync_ptsz(buffer, 0, 64, NULL));
    for (long i = 0; i < first; i++)
        launch_count(counter, cudaStreamPerThread);
    CHECK(cudaStreamSynchronize_ptsz(NULL));
    CHECK(cudaFree(buffer));
    return NULL;
}

/* FIRST launches by each of four threads, and as many in a range on a named stream. */
static void threads(void)
{
    unsigned *counter = new_counter();
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, launch_on_own_stream, counter);
    cudaStream_t stream = new_stream();
    nvtxNameCudaStreamA(stream, "solver");
    nvtxNameCudaDeviceA(0, "first");
    nvtxRangePushA("named");
    for (long i = 0; i < first; i++)
        launch_count(counter, stream);
    nvtxRangePop();
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
    print_count(counter);
}

/* Keeps up to SECOND kernels of FIRST microseconds queued for a second, and is killed. */
static void killed(void)
{
    volatile unsigned *finished = new_counter();
    unsigned launched = 0;
    launch_spin(0, NULL, NULL);
    CHECK(cudaDeviceSynchronize());
    for (uint64_t until_ns = iprof_now_ns() + 1000000000; iprof_now_ns() < until_ns;) {
        if (launched - *finished < second) {
            launch_spin((unsigned long long)first * 1000, (unsigned *)finished, NULL);
            launched++;
        }
    }
    printf("launched %u\nfinished %u\n", launched + 1, *finished + 1);
    fflush(stdout);
    raise(SIGKILL);
}

/* FIRST kernels, a pause, SECOND more, and one that writes to an address that is not mapped. */
static void fault(void)
{
    unsigned *counter = new_counter();
    for (long i = 0; i < first + second; i++) {
        launch_count(counter, NULL);
        if (i == first - 1) {
            CHECK(cudaDeviceSynchronize());
            usleep(100000);
        }
    }
    launch_touch((float *)16, 1, NULL);
    printf("error %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}

/* Ends with FIRST kernels of a millisecond queued, and as many in a graph; with SECOND, after a reset. */
static void leave(void)
{
    cudaStream_t stream = new_stream();
    cudaGraph_t captured;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (long i = 0; i < first; i++)
        launch_spin(1000000, NULL, stream);
    cudaGraphExec_t executable = end_capture(stream, &captured);
    for (long i = 0; i < first; i++)
        launch_spin(1000000, NULL, stream);
    CHECK(cudaGraphLaunch(executable, stream));
    if (second)
        CHECK(cudaDeviceReset());
}

static void print_resident(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (file && fscanf(file, "%*d %ld", &pages) == 1)
        printf("resident_kib %ld\n", pages * sysconf(_SC_PAGESIZE) / 1024);
    if (file)
        fclose(file);
}

/* Of 100 kernels, the graph has all but SECOND. */
static cudaGraphExec_t make_graph(cudaStream_t stream)
{
    cudaGraph_t captured;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    for (long i = second; i < 100; i++)
        launch_empty(stream);
    return end_capture(stream, &captured);
}

/* FIRST kernels, in that graph and one by one. Prints its memory after each tenth. */
static void launch_many(cudaGraphExec_t executable, cudaStream_t stream)
{
    for (long step = 1; step <= first / 100; step++) {
        CHECK(cudaGraphLaunch(executable, stream));
        for (long i = 0; i < second; i++)
            launch_empty(stream);
        if (step % 100 == 0)
            CHECK(cudaDeviceSynchronize());
        if (step % (first / 1000) == 0)
            print_resident();
    }
    CHECK(cudaDeviceSynchronize());
}

static void many(void)
{
    cudaStream_t stream = new_stream();
    launch_many(make_graph(stream), stream);
}

/* FIRST MiB of managed memory go to the GPU and back. */
static void managed(void)
{
    unsigned count = (unsigned)(first << 20) / sizeof(float);
    float *items, sum = 0;
    CHECK(cudaMallocManaged((void **)&items, count * sizeof *items, cudaMemAttachGlobal));
    memset(items, 0, count * sizeof *items);
    launch_touch(items, count, NULL);
    CHECK(cudaDeviceSynchronize());
    for (unsigned i = 0; i < count; i += 1024)
        sum += items[i];
    printf("sum %.0f\n", sum);
    CHECK(cudaFree(items));
}

/* FIRST launches before, SECOND between and FIRST after cudaProfilerStart and cudaProfilerStop. */
static void profiler(void)
{
    unsigned *counter = new_counter();
    for (long i = 0; i < 2 * first + second; i++) {
        if (i == first)
            CHECK(cudaProfilerStart());
        if (i == first + second)
            CHECK(cudaProfilerStop());
        launch_count(counter, NULL);
    }
    print_count(counter);
}

/* Two workers, forked before CUDA starts, make FIRST launches each and end as Python's do. */
static void workers(void)
{
    for (int worker = 0; worker < 2; worker++) {
        if (fork())
            continue;
        unsigned *counter = new_counter();
        for (long i = 0; i < first; i++)
            launch_count(counter, NULL);
        CHECK(cudaDeviceSynchronize());
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        printf("status %d\n", status);
}

/* FIRST children, forked between launches, end by exit(). */
static void forks(void)
{
    unsigned *counter = new_counter();
    int failures = 0;
    for (long i = 0; i < first; i++) {
        for (int j = 0; j < 100; j++)
            launch_count(counter, NULL);
        int status;
        if (!fork())
            exit(0);
        failures += wait(&status) < 0 || status;
    }
    printf("failures %d\n", failures);
    print_count(counter);
}

static void ask_for_device(long count)
{
    for (int device; count > 0; count--)
        CHECK(cudaGetDevice(&device));
}

static void call_turns(void)
{
    CHECK(cudaSetDevice(0));
    serve_turns(ask_for_device);
}

static void launch_and_wait(long count)
{
    static cudaStream_t stream;
    if (!stream)
        stream = new_stream();
    for (; count > 0; count--)
        launch_empty(stream);
    CHECK(cudaDeviceSynchronize());
}

static void launch_turns(void)
{
    serve_turns(launch_and_wait);
}

int main(int argc, char **argv)
{
#define MODE(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {MODE(launch),   MODE(spin),    MODE(graph), MODE(copies),     MODE(threads),
                 MODE(killed),   MODE(fault),   MODE(leave), MODE(many),       MODE(managed),
                 MODE(profiler), MODE(workers), MODE(forks), MODE(call_turns), MODE(launch_turns)};
    first = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    second = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            return 0;
        }
    }
    fprintf(stderr, "usage: cuda-app MODE [NUMBER...]\n");
    return 2;
}
