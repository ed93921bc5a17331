/* The less common ways to move bytes and to name a stream. */
#include "hip_app.h"

#include <dlfcn.h>
#include <hip/hiprtc.h>
#include <stdbool.h>
#include <stdlib.h>

enum {
    ROW = 256,
    PITCH = 512,
    LAYERS = 3
};

/* Prints `value FUNCTION:DIRECTION BYTES`. */
#define MOVE(direction, bytes, function, ...)                    \
    do {                                                         \
        CHECK(function(__VA_ARGS__));                            \
        report_value(#function ":" direction, (int64_t)(bytes)); \
    } while (0)

static bool is_hip_6(void)
{
    int version;
    CHECK(hipRuntimeGetVersion(&version));
    return version >= 60000000;
}

static void copy_with_driver_structs(void *device, size_t rows)
{
    void *host = calloc(rows * LAYERS, PITCH);
    CHECK(!host);
    /* The runtime may be newer than our headers: HIP 6 renumbered the types and widened HIP_MEMCPY3D. */
    int host_type = is_hip_6();
    hip_Memcpy2D plane = {.srcMemoryType = host_type,
                          .srcHost = host,
                          .srcPitch = PITCH,
                          .dstMemoryType = host_type + 1,
                          .dstDevice = device,
                          .dstPitch = PITCH,
                          .WidthInBytes = ROW,
                          .Height = rows};
    MOVE("H2D", ROW * rows, hipMemcpyParam2D, &plane);

    HIP_MEMCPY3D volume = {.srcMemoryType = host_type + 1,
                           .srcDevice = device,
                           .srcPitch = PITCH,
                           .srcHeight = rows,
                           .dstMemoryType = host_type,
                           .dstHost = host,
                           .dstPitch = PITCH,
                           .dstHeight = rows,
                           .WidthInBytes = ROW,
                           .Height = rows,
                           .Depth = LAYERS};
    size_t wide[] = {0,
                     0,
                     0,
                     0,
                     host_type + 1,
                     0,
                     (size_t)device,
                     0,
                     PITCH,
                     rows,
                     0,
                     0,
                     0,
                     0,
                     host_type,
                     (size_t)host,
                     0,
                     0,
                     PITCH,
                     rows,
                     ROW,
                     rows,
                     LAYERS};
    MOVE("D2H", ROW * rows * LAYERS, hipDrvMemcpy3D, host_type ? (const void *)wide : &volume);
    free(host);
}

void mode_shapes(unsigned n)
{
    size_t rows = n, bytes = PITCH * rows * LAYERS;
    void *host, *device, *other;
    hipStream_t stream;
    CHECK(hipHostMalloc(&host, bytes, 0));
    CHECK(hipMalloc(&device, bytes));
    CHECK(hipMalloc(&other, bytes));
    CHECK(hipStreamCreate(&stream));

    MOVE("H2D", rows + 1, hipMemcpyHtoD, device, host, rows + 1);
    MOVE("D2H", rows + 2, hipMemcpyDtoH, host, device, rows + 2);
    MOVE("D2D", rows + 3, hipMemcpyDtoD, other, device, rows + 3);
    MOVE("H2D", rows + 4, hipMemcpyHtoDAsync, device, host, rows + 4, stream);
    MOVE("D2H", rows + 5, hipMemcpyDtoHAsync, host, device, rows + 5, stream);
    MOVE("D2D", rows + 6, hipMemcpyDtoDAsync, other, device, rows + 6, stream);
    MOVE("H2D", rows + 7, hipMemcpyWithStream, device, host, rows + 7, hipMemcpyDefault, stream);
    MOVE("H2H", rows + 8, hipMemcpy, (char *)host + PITCH * rows, host, rows + 8, hipMemcpyDefault);
    MOVE("D2D", rows + 9, hipMemcpyPeerAsync, other, 0, device, 0, rows + 9, stream);
    MOVE("H2D", ROW * rows, hipMemcpy2D, device, PITCH, host, PITCH, ROW, rows, hipMemcpyHostToDevice);
    MOVE("D2H", ROW * rows, hipMemcpy2DAsync, host, PITCH, device, PITCH, ROW, rows, hipMemcpyDefault,
         stream);

    hipExtent extent = {ROW, rows, LAYERS};
    hipPitchedPtr pitched = {device, PITCH, ROW, rows};
    struct hipMemcpy3DParms volume = {.srcPtr = {host, PITCH, ROW, rows},
                                      .dstPtr = pitched,
                                      .extent = extent,
                                      .kind = hipMemcpyHostToDevice};
    MOVE("H2D", ROW * rows * LAYERS, hipMemcpy3D, &volume);
    copy_with_driver_structs(device, rows);

    MOVE("fill", rows + 1, hipMemsetD8, (char *)device + 1, 1, rows + 1);
    MOVE("fill", rows * 2, hipMemsetD16Async, device, 1, rows, stream);
    MOVE("fill", ROW * rows, hipMemset2D, device, PITCH, 1, ROW, rows);
    MOVE("fill", ROW * rows * LAYERS, hipMemset3DAsync, pitched, 1, extent, stream);
    report_value("failed_copy", hipMemcpyAsync(NULL, host, rows, hipMemcpyHostToDevice, stream));

    CHECK(hipDeviceSynchronize());
    CHECK(hipStreamDestroy(stream));
    CHECK(hipFree(other));
    CHECK(hipFree(device));
    CHECK(hipHostFree(host));
}

void mode_symbols(unsigned n)
{
    char host[TABLE_BYTES];
    void *device;
    CHECK(hipMalloc(&device, TABLE_BYTES));
    write_pattern(host, n, 1);
    MOVE("H2D", n, hipMemcpyToSymbol, table_symbol(), host, n, 8, hipMemcpyHostToDevice);
    write_pattern(host, n, 2);
    MOVE("D2H", n - 1, hipMemcpyFromSymbol, host, table_symbol(), n - 1, 8, hipMemcpyDeviceToHost);
    expect_pattern(host, n - 1, 1);
    MOVE("D2D", n - 2, hipMemcpyToSymbolAsync, table_symbol(), device, n - 2, 0, hipMemcpyDeviceToDevice,
         NULL);
    MOVE("D2D", n - 3, hipMemcpyFromSymbolAsync, device, table_symbol(), n - 3, 0, hipMemcpyDeviceToDevice,
         NULL);
    CHECK(hipDeviceSynchronize());
    CHECK(hipFree(device));
}

void mode_arrays(unsigned n)
{
    enum {
        ELEMENT = 16
    };
    const hipChannelFormatDesc float4 = {32, 32, 32, 32, hipChannelFormatKindFloat};
    hipExtent extent = {ROW / ELEMENT, n, LAYERS};
    hipArray_t plane, volume;
    void *host;
    CHECK(hipHostMalloc(&host, ROW * n * LAYERS, 0));
    CHECK(hipMallocArray(&plane, &float4, extent.width, n, 0));
    CHECK(hipMalloc3DArray(&volume, &float4, extent, 0));
    MOVE("H2D", ROW * n, hipMemcpy2DToArray, plane, 0, 0, host, ROW, ROW, n, hipMemcpyHostToDevice);
    MOVE("D2H", ROW * n, hipMemcpy2DFromArray, host, ROW, plane, 0, 0, ROW, n, hipMemcpyDeviceToHost);
    struct hipMemcpy3DParms copy = {
        .srcPtr = {host, ROW, ROW, n}, .dstArray = volume, .extent = extent, .kind = hipMemcpyHostToDevice};
    MOVE("H2D", ROW * n * LAYERS, hipMemcpy3D, &copy);
    CHECK(hipFreeArray(plane));
    CHECK(hipFreeArray(volume));
    CHECK(hipHostFree(host));
}

/* hiprtc is a library of its own from HIP 6. */
#define RTC(function) ((__typeof__(&function))dlsym(library, #function))

static void compile(const char *header, const char *option, const char *instance)
{
    void *library = is_hip_6() ? dlopen("libhiprtc.so", RTLD_NOW) : RTLD_DEFAULT;
    const char *source = "#include \"own.h\"\ntemplate <int N> __global__ void set(int *a) { *a = N + M; }";
    hiprtcProgram program;
    CHECK(RTC(hiprtcCreateProgram)(&program, source, "set.hip", 1, &header, (const char *[]){"own.h"}));
    CHECK(RTC(hiprtcAddNameExpression)(program, instance));
    CHECK(RTC(hiprtcCompileProgram)(program, 1, &option));
    CHECK(RTC(hiprtcDestroyProgram)(&program));
}

void mode_compile(unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        compile("#define M 1\n", "-O1", "set<1>");
    compile("#define M 2\n", "-O1", "set<1>");
    compile("#define M 1\n", "-O0", "set<1>");
    compile("#define M 1\n", "-O1", "set<2>");
}

void mode_capture(unsigned n)
{
    enum {
        BYTES = 1 << 20
    };
    void *host, *device[2];
    hipStream_t streams[2];
    hipEvent_t events[2];
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipHostMalloc(&host, BYTES, 0));
    for (int i = 0; i < 2; i++) {
        CHECK(hipMalloc(&device[i], BYTES));
        CHECK(hipStreamCreate(&streams[i]));
        CHECK(hipEventCreate(&events[i]));
    }
    CHECK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
    CHECK(hipMemsetAsync(device[0], 7, BYTES, streams[0]));
    CHECK(hipEventRecord(events[0], streams[0]));
    CHECK(hipStreamWaitEvent(streams[1], events[0], 0));
    CHECK(hipMemcpyAsync(device[1], device[0], BYTES, hipMemcpyDeviceToDevice, streams[1]));
    CHECK(hipEventRecord(events[1], streams[1]));
    CHECK(hipStreamWaitEvent(streams[0], events[1], 0));
    CHECK(hipMemcpyAsync(host, device[1], BYTES, hipMemcpyDeviceToHost, streams[0]));
    CHECK(hipStreamEndCapture(streams[0], &graph));

    CHECK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    for (unsigned i = 0; i < n; i++)
        CHECK(hipGraphLaunch(executable, streams[0]));
    CHECK(hipStreamSynchronize(streams[0]));
    expect_filled(host, BYTES, 0x07070707);

    /* The capture is over for the stream that joined it too, though HIP 5 forgets to tell that one. */
    hipStream_t stream = streams[is_hip_6()];
    MOVE("H2D", BYTES, hipMemcpyAsync, device[0], host, BYTES, hipMemcpyHostToDevice, stream);
    CHECK(hipStreamSynchronize(stream));
}

static void launch_on_own_stream(unsigned thread, unsigned n)
{
    uint64_t ns = 10 * US;
    for (unsigned i = 0; i < n; i++) {
        launch(TIMED_SHORT, ns, thread + 1, hipStreamPerThread);
        CHECK(hipLaunchKernel_spt(kernel_function(TIMED_SHORT), (dim3){thread + 1, 1, 1},
                                  (dim3){BLOCK_THREADS, 1, 1}, (void *[]){&ns}, 0, NULL));
    }
    CHECK(hipStreamSynchronize(hipStreamPerThread));
}

void mode_per_thread(unsigned n)
{
    run_threads(2, launch_on_own_stream, n);
    report_launched(kernel_name(TIMED_SHORT), 4 * n);
}
