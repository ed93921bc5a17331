/* A stand-in for libcuda.so.1, with two devices and just the functions that cu-app and the tracer call.
 * Kernels do nothing, and all work is over at once. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaProfiler.h>
#undef __CUDA_API_VERSION_INTERNAL

#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* A graph is one kernel, several times. */
struct CUgraph_st {
    struct stand_in_work work;
};

struct CUstream_st {
    CUgraph capture;
};

void (*stand_in_tool)(const struct stand_in_work *work);
static __thread int current_device;
static __thread CUcontext current_context;

static CUresult run(struct stand_in_work work)
{
    work.device = current_device;
    if (stand_in_tool)
        stand_in_tool(&work);
    return CUDA_SUCCESS;
}

/* Defines a function whose whole work is one expression. */
#define SIMPLE(head, expression) \
    CUresult head                \
    {                            \
        expression;              \
        return CUDA_SUCCESS;     \
    }

SIMPLE(cuInit(unsigned flags), (void)0)
SIMPLE(cuProfilerStart(void), (void)0)
SIMPLE(cuProfilerStop(void), (void)0)
SIMPLE(cuCtxSynchronize(void), (void)0)
SIMPLE(cuDriverGetVersion(int *version), *version = 13000)
SIMPLE(cuDeviceGetCount(int *count), *count = 2)
SIMPLE(cuDeviceGetName(char *name, int length, CUdevice device), snprintf(name, (size_t)length, "Stand-in"))
SIMPLE(cuDeviceTotalMem_v2(size_t *bytes, CUdevice device), *bytes = 1 << 30)
SIMPLE(cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device), *context = (CUcontext)(device + 1L))
SIMPLE(cuCtxSetCurrent(CUcontext context),
       (current_context = context, current_device = context ? (int)(long)context - 1 : 0))
SIMPLE(cuCtxGetCurrent(CUcontext *context), *context = current_context)
SIMPLE(cuCtxGetDevice(CUdevice *device), *device = current_device)
SIMPLE(cuModuleLoadData(CUmodule *module, const void *image), *module = (CUmodule)image)
SIMPLE(cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name),
       *function = (CUfunction)name)
SIMPLE(cuMemAlloc_v2(CUdeviceptr *address, size_t bytes), *address = (uintptr_t)malloc(bytes))
SIMPLE(cuMemFree_v2(CUdeviceptr address), free((void *)address))
SIMPLE(cuMemAllocHost_v2(void **address, size_t bytes), *address = malloc(bytes))
SIMPLE(cuMemFreeHost(void *address), free(address))
SIMPLE(cuPointerGetAttributes(unsigned count, CUpointer_attribute *which, void **values, CUdeviceptr address),
       *(unsigned *)values[0] = 0)
SIMPLE(cuStreamCreate(CUstream *stream, unsigned flags), *stream = calloc(1, sizeof **stream))
SIMPLE(cuStreamDestroy_v2(CUstream stream), free(stream))
SIMPLE(cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode),
       stream->capture = calloc(1, sizeof *stream->capture))
SIMPLE(cuStreamEndCapture(CUstream stream, CUgraph *graph),
       (*graph = stream->capture, stream->capture = NULL))
SIMPLE(cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *result),
       result->result = CU_GRAPH_EXEC_UPDATE_SUCCESS)
SIMPLE(cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count), *count = graph->work.repeats)
SIMPLE(cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType *type), *type = CU_GRAPH_NODE_TYPE_KERNEL)
SIMPLE(cuGraphLaunch(CUgraphExec executable, CUstream stream), run(((CUgraph)executable)->work))

/* Uses the linker, as the real one does to load its compiler. Under STAND_IN_TELLS, it prints where it ran.
 */
CUresult cuGraphInstantiateWithFlags(CUgraphExec *executable, CUgraph graph, unsigned long long flags)
{
    dlclose(dlopen("libc.so.6", RTLD_NOW));
    if (getenv("STAND_IN_TELLS"))
        printf("instantiated on %s thread, device %d, flags %llu\n",
               gettid() == getpid() ? "main" : "another", current_context ? current_device : -1, flags);
    if (!graph)
        return CUDA_ERROR_INVALID_VALUE;
    (void)*(volatile char *)graph;
    *executable = (CUgraphExec)graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithParams(CUgraphExec *executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS *parameters)
{
    parameters->result_out = graph ? CUDA_GRAPH_INSTANTIATE_SUCCESS : CUDA_GRAPH_INSTANTIATE_ERROR;
    return cuGraphInstantiateWithFlags(executable, graph, parameters->flags);
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device)
{
    *value = which == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID                 ? 0x3a + device
             : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9
                                                                     : 0;
    return CUDA_SUCCESS;
}

/* With `extra`, it blocks as if the queue were full: from one wait at the barrier in there until the next. */
static CUresult launch(CUfunction function, unsigned blocks, unsigned threads, CUstream stream, void **extra)
{
    for (int i = 0; extra && i < 2; i++)
        pthread_barrier_wait(extra[0]);
    CUgraph capture = (uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD ? stream->capture : NULL;
    struct stand_in_work work = {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
                                 CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
                                 blocks && !capture,
                                 .kernel = (const char *)function,
                                 blocks,
                                 threads};
    run(work);
    if (capture) {
        work.function = CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch;
        work.repeats = capture->work.repeats + 1;
        capture->work = work;
    }
    return blocks ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

#define LAUNCH(name)                                                                                        \
    CUresult name(CUfunction function, unsigned blocks, unsigned grid_y, unsigned grid_z, unsigned threads, \
                  unsigned block_y, unsigned block_z, unsigned shared, CUstream stream, void **parameters,  \
                  void **extra)                                                                             \
    {                                                                                                       \
        return launch(function, blocks, threads, stream, extra);                                            \
    }
LAUNCH(cuLaunchKernel)
LAUNCH(cuLaunchKernel_ptsz)

static void copy(CUpti_ActivityKind kind, CUpti_ActivityMemcpyKind direction, size_t bytes)
{
    run((struct stand_in_work){CUPTI_DRIVER_TRACE_CBID_cuMemcpy, kind, 1, .direction = direction,
                               .bytes = bytes});
}

SIMPLE(cuMemcpyHtoD_v2(CUdeviceptr target, const void *source, size_t bytes),
       copy(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, bytes))
SIMPLE(cuMemcpyDtoHAsync_v2(void *target, CUdeviceptr source, size_t bytes, CUstream stream),
       copy(CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, bytes))
SIMPLE(cuMemcpyPeer(CUdeviceptr target, CUcontext to, CUdeviceptr source, CUcontext from, size_t bytes),
       copy(CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_MEMCPY_KIND_PTOP, bytes))
SIMPLE(cuMemsetD32_v2(CUdeviceptr target, unsigned value, size_t count),
       copy(CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_MEMCPY_KIND_UNKNOWN, count * 4))

CUresult cuGetProcAddress_v2(const char *name, void **found, int version, cuuint64_t flags,
                             CUdriverProcAddressQueryResult *status)
{
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    *found = !strcmp(name, "cuGetProcAddress")     ? (void *)cuGetProcAddress_v2
             : !strcmp(name, "cuGraphInstantiate") ? (void *)cuGraphInstantiateWithFlags
             : strcmp(name, "cuLaunchKernel") != 0 ? NULL
             : per_thread                          ? (void *)cuLaunchKernel_ptsz
                                                   : (void *)cuLaunchKernel;
    return CUDA_SUCCESS;
}
