/* The driver API with every version of each function, and CUPTI. The headers of CUDA 12 or 13 will do. */
#ifndef CUDA_PROTOTYPES_H
#define CUDA_PROTOTYPES_H

/* Has the headers declare the superseded and the per-thread-stream forms too. */
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaEGL.h>
#include <cudaGL.h>
#include <cudaProfiler.h>
#include <vdpau/vdpau.h>

#include <cudaVDPAU.h>
#undef __CUDA_API_VERSION_INTERNAL

#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_version.h>

#define CUDA_MAJOR (CUDA_VERSION / 1000)
#define CUDA_MINOR (CUDA_VERSION % 1000 / 10)

/* Newer than CUDA 12.0, and needed to follow a program's work or its use of CUPTI. */
CUresult missing_cuCtxSynchronize_v2(CUcontext ctx);
CUresult missing_cuMemcpyBatchAsync(CUdeviceptr *dsts, CUdeviceptr *srcs, size_t *sizes, size_t count,
                                    void *attrs, size_t *attrsIdxs, size_t numAttrs, size_t *failIdx,
                                    CUstream hStream);
CUresult missing_cuMemcpyBatchAsync_v2(CUdeviceptr *dsts, CUdeviceptr *srcs, size_t *sizes, size_t count,
                                       void *attrs, size_t *attrsIdxs, size_t numAttrs, CUstream hStream);
CUresult missing_cuMemcpyWithAttributesAsync(CUdeviceptr dst, CUdeviceptr src, size_t size, void *attr,
                                             CUstream hStream);
CUresult missing_cuStreamBeginCaptureToGraph(CUstream hStream, CUgraph hGraph,
                                             const CUgraphNode *dependencies, const void *dependencyData,
                                             size_t numDependencies, CUstreamCaptureMode mode);
CUptiResult missing_cuptiSubscribe_v2(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                                      void *userdata, void *pParams);
CUptiResult missing_cuptiActivityEnableAndDump(CUpti_ActivityKind kind);

/* The driver exports these, and no header declares them. Whole words pass on whatever they take. */
#define SIX_WORDS \
    uintptr_t word1, uintptr_t word2, uintptr_t word3, uintptr_t word4, uintptr_t word5, uintptr_t word6
CUresult missing_cuEGLApiInit(SIX_WORDS);
CUresult missing_cuMemGetAttribute(SIX_WORDS);
CUresult missing_cuMemGetAttribute_v2(SIX_WORDS);

/* How a client begins to read counters or PC samples. Each takes a struct from a header of its own. */
CUptiResult missing_cuptiProfilerInitialize(void *pParams);
CUptiResult missing_cuptiPCSamplingEnable(void *pParams);
CUptiResult missing_cuptiSassMetricsEnable(void *pParams);
CUptiResult missing_cuptiEventGroupEnable(void *eventGroup);

#endif
