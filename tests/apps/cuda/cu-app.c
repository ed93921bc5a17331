/* cu-app STEP...: uses the driver API, on a real GPU or on the stand-in. A step is a word, or WORD=VALUE.
 *
 *     launch=N      launches `tick` through the link; likewise dlsym=N, lookup=N and per-thread=N
 *     refused       a launch that fails
 *     graph=N       captures 5 launches, and replays them N times; replay=N does that again
 *     again=FLAGS   instantiates that graph again, and then no graph; `update` updates it
 *     abandon       destroys a stream that is being captured
 *     steps=N       launches `tick` twice and `tock` once, N times
 *     backward=N    launches in an NVTX range, from a thread with the name of PyTorch's and from another
 *     in-turn=N     launches `tick` on this thread and `tock` on another, in turn, N times
 *     crowd=N       launches N times on each of four threads at once
 *     grids=N       launches ten times with each of N grids
 *     block         keeps another thread inside a launch (on the stand-in), until `unblock`
 *     copies        one of each kind
 *     peer          a copy to the second device, and a launch there
 *     hang          launches a kernel that never ends (on the stand-in)
 *     gauges        waits until the stand-in for NVML has been read anew
 *     sleep=MS, wait, kill, _exit, quick_exit, exec, start, stop
 *
 * and, as a profiler of its own would, with the CUPTI that open=PATH has loaded:
 *
 *     subscribe     to the callback of cuLaunchKernel; likewise unsubscribe
 *     record        kernels, until `flush`, which prints what it has had
 *     finalize
 */
#include <cuda.h>
#include <cudaProfiler.h>
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <dlfcn.h>
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "iprof/clock.h"

#define CHECK(call) check(call, #call)
#define CUPTI(function, ...) CHECK(((__typeof__(&function))dlsym(cupti, #function))(__VA_ARGS__))

static const char code[] = ".version 7.0\n.target sm_75\n.address_size 64\n"
                           ".visible .entry tick() { ret; }\n.visible .entry tock() { ret; }\n";
static CUcontext context;
static CUmodule module;
static CUfunction tick;
static CUstream stream;
static CUgraph captured;
static CUgraphExec executable;

static void *cupti;
static CUpti_SubscriberHandle subscriber;
static _Atomic unsigned callbacks, foreign_callbacks, kernels, on_own_clock, other_records;

static void check(int status, const char *call)
{
    if (status) {
        fprintf(stderr, "%s: %d\n", call, status);
        exit(1);
    }
}

static void use_device(int device)
{
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, device));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleLoadData(&module, code));
    CHECK(cuModuleGetFunction(&tick, module, "tick"));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
}

static void launch(void *function, long count, CUstream on)
{
    for (long i = 0; i < count; i++)
        CHECK(((__typeof__(&cuLaunchKernel))function)(tick, 3, 1, 1, 32, 1, 1, 0, on, NULL, NULL));
}

/* As the runtime does: even the look-up function comes from the look-up function. */
static void *look_up(const char *name, cuuint64_t flags)
{
    __typeof__(&cuGetProcAddress) find = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    void *found;
    CHECK(find("cuGetProcAddress", (void **)&find, 12000, 0, NULL));
    CHECK(find(name, &found, 12000, flags, NULL));
    return found;
}

static void replay(long count)
{
    for (long i = 0; i < count; i++)
        CHECK(cuGraphLaunch(executable, stream));
}

static void graph(long replays)
{
    CHECK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    launch(cuLaunchKernel, 5, stream);
    CHECK(cuStreamEndCapture(stream, &captured));
    CHECK(cuGraphInstantiateWithFlags(&executable, captured, 0));
    replay(replays);
}

static void instantiate_again(long flags)
{
    CUDA_GRAPH_INSTANTIATE_PARAMS parameters = {.flags = (cuuint64_t)flags,
                                                .hUploadStream = stream,
                                                .result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE};
    executable = NULL;
    CHECK(cuGraphInstantiateWithParams(&executable, captured, &parameters));
    CHECK(parameters.result_out);
    CUgraphExec none = NULL;
    CHECK(cuGraphInstantiateWithParams(&none, NULL, &parameters) != CUDA_ERROR_INVALID_VALUE || none);
}

static void abandon_capture(void)
{
    CUstream doomed;
    CHECK(cuStreamCreate(&doomed, CU_STREAM_NON_BLOCKING));
    CHECK(cuStreamBeginCapture(doomed, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(cuStreamDestroy(doomed));
}

static void steps(long count)
{
    CUfunction tock;
    CHECK(cuModuleGetFunction(&tock, module, "tock"));
    for (long i = 0; i < count; i++) {
        launch(cuLaunchKernel, 2, stream);
        CHECK(cuLaunchKernel(tock, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    }
}

static long thread_launches;

static void *launch_as(void *name)
{
    pthread_setname_np(pthread_self(), name);
    CHECK(cuCtxSetCurrent(context));
    launch(cuLaunchKernel, thread_launches, stream);
    return NULL;
}

static void backward(long count)
{
    thread_launches = count;
    nvtxRangePushA("step");
    nvtxRangePushA("backward");
    for (int i = 0; i < 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, launch_as, i ? "loader" : "pt_autograd_0");
        pthread_join(thread, NULL);
    }
    nvtxRangePop();
    nvtxRangePop();
}

static pthread_barrier_t turn;

static void *launch_tock_in_turn(void *unused)
{
    CUfunction tock;
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuModuleGetFunction(&tock, module, "tock"));
    for (long i = 0; i < thread_launches; i++) {
        pthread_barrier_wait(&turn);
        CHECK(cuLaunchKernel(tock, 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static void launch_in_turn(long count)
{
    pthread_t thread;
    thread_launches = count;
    CHECK(pthread_barrier_init(&turn, NULL, 2));
    CHECK(pthread_create(&thread, NULL, launch_tock_in_turn, NULL));
    for (long i = 0; i < count; i++) {
        launch(cuLaunchKernel, 1, stream);
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
    }
    CHECK(pthread_join(thread, NULL));
}

static void crowd(long count)
{
    pthread_t threads[4];
    thread_launches = count;
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, launch_as, "crowd"));
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL));
}

static void grids(long count)
{
    for (long i = 0; i < 10 * count; i++)
        CHECK(cuLaunchKernel(tick, (unsigned)(i / 10 + 1), 1, 1, 32, 1, 1, 0, stream, NULL, NULL));
}

static pthread_barrier_t blocked;
static pthread_t blocked_thread;

static void *launch_blocked(void *unused)
{
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuLaunchKernel(tick, 3, 1, 1, 32, 1, 1, 0, NULL, NULL, (void *[]){&blocked}));
    return unused;
}

static void block(void)
{
    CHECK(pthread_barrier_init(&blocked, NULL, 2));
    CHECK(pthread_create(&blocked_thread, NULL, launch_blocked, NULL));
    pthread_barrier_wait(&blocked);
}

static void unblock(void)
{
    pthread_barrier_wait(&blocked);
    CHECK(pthread_join(blocked_thread, NULL));
}

static void copies(void)
{
    static char pageable[4096];
    CUdeviceptr buffer;
    void *pinned;
    CHECK(cuMemAlloc(&buffer, 4096));
    CHECK(cuMemAllocHost(&pinned, 2048));
    CHECK(cuMemcpyHtoD(buffer, pageable, 1001));
    CHECK(cuMemcpyDtoHAsync(pinned, buffer, 1002, stream));
    CHECK(cuMemcpyDtoHAsync(pageable, buffer, 1003, stream));
    CHECK(cuMemsetD32(buffer, 7, 251));
    CHECK(cuCtxSynchronize());
    CHECK(cuMemFreeHost(pinned));
    CHECK(cuMemFree(buffer));
}

static void peer(void)
{
    CUdeviceptr here, there;
    CUcontext first = context;
    CHECK(cuMemAlloc(&here, 4096));
    use_device(1);
    CHECK(cuMemAlloc(&there, 8192));
    CHECK(cuMemcpyPeer(there, context, here, first, 1005));
    launch(cuLaunchKernel, 1, stream);
}

/* Of three rounds of readings, the first may have ended and the second begun before this call. */
static void await_gauges(void)
{
    const char *asked = getenv("STAND_IN_NVML_ASKED");
    for (int rounds = 0; asked && rounds < 3; usleep(1000))
        rounds += unlink(asked) == 0;
}

static void on_callback(void *userdata, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data)
{
    (void)data;
    bool is_own = userdata == &subscriber && domain == CUPTI_CB_DOMAIN_DRIVER_API &&
                  id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel;
    callbacks += is_own;
    foreign_callbacks += !is_own;
}

static void request(uint8_t **buffer, size_t *bytes, size_t *max_records)
{
    *buffer = malloc(*bytes = 1 << 16);
    *max_records = 0;
}

static void complete(CUcontext unused, uint32_t stream_id, uint8_t *buffer, size_t bytes, size_t valid_bytes)
{
    (void)unused, (void)stream_id, (void)bytes;
    __typeof__(&cuptiActivityGetNextRecord) next = dlsym(cupti, "cuptiActivityGetNextRecord");
    for (CUpti_Activity *record = NULL; next(buffer, valid_bytes, &record) == CUPTI_SUCCESS;) {
        bool is_kernel = record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
        kernels += is_kernel;
        other_records += !is_kernel;
        on_own_clock +=
            is_kernel &&
            llabs((long long)(iprof_clock_ns(CLOCK_REALTIME) - ((CUpti_ActivityKernel9 *)record)->start)) <
                600000000000;
    }
    free(buffer);
}

static void flush(void)
{
    uint64_t now_ns;
    CHECK(cuCtxSynchronize());
    CUPTI(cuptiActivityDisable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    CUPTI(cuptiActivityFlushAll, CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    CUPTI(cuptiGetTimestamp, &now_ns);
    printf("kernels %u on_own_clock %u other_records %u clock_is_real %d\n", kernels, on_own_clock,
           other_records, iprof_clock_ns(CLOCK_REALTIME) - now_ns < 600000000000);
}

#define IS(word) (strcmp(step, word) == 0)

static bool take_profiler_step(const char *step, const char *value)
{
    if (IS("open")) {
        CHECK(!(cupti = dlopen(value, RTLD_NOW)));
    } else if (IS("subscribe")) {
        CUPTI(cuptiSubscribe, &subscriber, on_callback, &subscriber);
        CUPTI(cuptiEnableCallback, 1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API,
              CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel);
    } else if (IS("unsubscribe")) {
        CUPTI(cuptiUnsubscribe, subscriber);
        printf("callbacks %u foreign_callbacks %u\n", callbacks, foreign_callbacks);
    } else if (IS("record")) {
        CUPTI(cuptiActivityRegisterCallbacks, request, complete);
        CUPTI(cuptiActivityEnable, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    } else if (IS("flush")) {
        flush();
    } else if (IS("finalize")) {
        CUPTI(cuptiFinalize);
    } else {
        return false;
    }
    return true;
}

static void take_step(const char *step, long count)
{
    if (!context)
        use_device(0);
    if (IS("launch"))
        launch(cuLaunchKernel, count, stream);
    else if (IS("dlsym"))
        launch(dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel"), count, stream);
    else if (IS("lookup"))
        launch(look_up("cuLaunchKernel", 0), count, NULL);
    else if (IS("per-thread"))
        launch(look_up("cuLaunchKernel", CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM), count, NULL);
    else if (IS("refused"))
        CHECK(!cuLaunchKernel(tick, 0, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    else if (IS("graph"))
        graph(count);
    else if (IS("replay"))
        replay(count);
    else if (IS("again"))
        instantiate_again(count);
    else if (IS("update"))
        CHECK(cuGraphExecUpdate(executable, captured, &(CUgraphExecUpdateResultInfo){0}));
    else if (IS("abandon"))
        abandon_capture();
    else if (IS("steps"))
        steps(count);
    else if (IS("backward"))
        backward(count);
    else if (IS("in-turn"))
        launch_in_turn(count);
    else if (IS("crowd"))
        crowd(count);
    else if (IS("grids"))
        grids(count);
    else if (IS("block"))
        block();
    else if (IS("unblock"))
        unblock();
    else if (IS("copies"))
        copies();
    else if (IS("peer"))
        peer();
    else if (IS("hang"))
        CHECK(cuLaunchKernel((CUfunction) "hang", 1, 1, 1, 1, 1, 1, 0, stream, NULL, NULL));
    else if (IS("gauges"))
        await_gauges();
    else if (IS("sleep"))
        usleep((useconds_t)count * 1000);
    else if (IS("wait"))
        CHECK(cuCtxSynchronize());
    else if (IS("kill"))
        raise(SIGKILL);
    else if (IS("_exit"))
        _exit(0);
    else if (IS("quick_exit"))
        quick_exit(0);
    else if (IS("exec"))
        CHECK(execlp("true", "true", NULL));
    else if (IS("start") || IS("stop"))
        CHECK(IS("start") ? cuProfilerStart() : cuProfilerStop());
    else
        check(1, step);
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        char step[32];
        size_t length = strcspn(argv[i], "=");
        const char *value = argv[i] + length + (argv[i][length] != '\0');
        snprintf(step, sizeof step, "%.*s", (int)length, argv[i]);
        if (!take_profiler_step(step, value))
            take_step(step, strtol(value, NULL, 10));
    }
    return 0;
}
