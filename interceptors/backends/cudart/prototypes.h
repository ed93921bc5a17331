/* The runtime API of CUDA 11, 12 and 13 at once, from the headers of 12 or 13. */
#ifndef CUDART_PROTOTYPES_H
#define CUDART_PROTOTYPES_H

#include <stdint.h>

/* Each major release has changed the parameters of some functions and kept their symbols. One wrapper serves
 * all releases, so it takes as many whole words as the longest form has, and passes them on unread. The
 * headers' own declarations are moved out of the way. */
#define cudaGraphAddDependencies of_one_release_1
#define cudaGraphAddNode of_one_release_2
#define cudaGraphExecUpdate of_one_release_3
#define cudaGraphGetEdges of_one_release_4
#define cudaGraphInstantiate of_one_release_5
#define cudaGraphNodeGetDependencies of_one_release_6
#define cudaGraphNodeGetDependentNodes of_one_release_7
#define cudaGraphRemoveDependencies of_one_release_8
#define cudaMemAdvise of_one_release_9
#define cudaMemPrefetchAsync of_one_release_10
#define cudaMemcpy3DBatchAsync of_one_release_11
#define cudaMemcpyBatchAsync of_one_release_12
#define cudaStreamGetCaptureInfo of_one_release_13
#define cudaStreamUpdateCaptureDependencies of_one_release_14

#include <cuda_runtime_api.h>

#include <cuda_egl_interop.h>
#include <cuda_gl_interop.h>
#include <cuda_profiler_api.h>
#include <cuda_vdpau_interop.h>

#define CUDART_MAJOR (CUDART_VERSION / 1000)
#define CUDART_MINOR (CUDART_VERSION % 1000 / 10)

#define WORDS_4 uintptr_t word1, uintptr_t word2, uintptr_t word3, uintptr_t word4
#define WORDS_5 WORDS_4, uintptr_t word5
#define WORDS_6 WORDS_5, uintptr_t word6
#define WORDS_7 WORDS_6, uintptr_t word7
#define WORDS_9 WORDS_7, uintptr_t word8, uintptr_t word9

cudaError_t missing_cudaGraphAddDependencies(WORDS_5);
cudaError_t missing_cudaGraphAddNode(WORDS_6);
cudaError_t missing_cudaGraphExecUpdate(WORDS_4);
cudaError_t missing_cudaGraphGetEdges(WORDS_5);
cudaError_t missing_cudaGraphInstantiate(WORDS_5);
cudaError_t missing_cudaGraphNodeGetDependencies(WORDS_4);
cudaError_t missing_cudaGraphNodeGetDependentNodes(WORDS_4);
cudaError_t missing_cudaGraphRemoveDependencies(WORDS_5);
cudaError_t missing_cudaMemAdvise(WORDS_4);
cudaError_t missing_cudaMemPrefetchAsync(WORDS_5);
cudaError_t missing_cudaMemcpy3DBatchAsync(WORDS_5);
cudaError_t missing_cudaMemcpyBatchAsync(WORDS_9);
cudaError_t missing_cudaStreamGetCaptureInfo(WORDS_7);
cudaError_t missing_cudaStreamUpdateCaptureDependencies(WORDS_5);

/* What nvcc's generated code calls. Its own headers are for C++. */
void **missing___cudaRegisterFatBinary(void *fatCubin);
void missing___cudaRegisterFatBinaryEnd(void **fatCubinHandle);
void missing___cudaUnregisterFatBinary(void **fatCubinHandle);
char missing___cudaInitModule(void **fatCubinHandle);
void missing___cudaRegisterFunction(void **fatCubinHandle, const void *hostFun, void *deviceFun,
                                    const char *deviceName, int thread_limit, void *tid, void *bid,
                                    void *bDim, void *gDim, void *wSize);
void missing___cudaRegisterVar(void **fatCubinHandle, void *hostVar, void *deviceAddress,
                               const char *deviceName, int ext, size_t size, int constant, int global);
void missing___cudaRegisterManagedVar(void **fatCubinHandle, void *hostVarPtrAddress, void *deviceAddress,
                                      const char *deviceName, int ext, size_t size, int constant, int global);
unsigned missing___cudaPushCallConfiguration(dim3 gridDim, dim3 blockDim, size_t sharedMem,
                                             cudaStream_t stream);
cudaError_t missing___cudaPopCallConfiguration(dim3 *gridDim, dim3 *blockDim, size_t *sharedMem,
                                               cudaStream_t *stream);
cudaError_t missing___cudaGetKernel(void **kernel, const void *entryFuncAddr);
cudaError_t missing___cudaLaunchKernel(void *kernel, dim3 gridDim, dim3 blockDim, void **args,
                                       size_t sharedMem, cudaStream_t stream);

/* CUDA 12 has these, and CUDA 13 does not. */
cudaError_t missing_cudaEventElapsedTime_v2(float *ms, cudaEvent_t start, cudaEvent_t end);
cudaError_t missing_cudaGetDeviceProperties(struct cudaDeviceProp *prop, int device);
cudaError_t missing_cudaGetDeviceProperties_v2(struct cudaDeviceProp *prop, int device);
cudaError_t missing_cudaGraphAddDependencies_v2(WORDS_5);
cudaError_t missing_cudaGraphAddNode_v2(WORDS_6);
cudaError_t missing_cudaGraphGetEdges_v2(WORDS_5);
cudaError_t missing_cudaGraphNodeGetDependencies_v2(WORDS_4);
cudaError_t missing_cudaGraphNodeGetDependentNodes_v2(WORDS_4);
cudaError_t missing_cudaGraphRemoveDependencies_v2(WORDS_5);
cudaError_t missing_cudaLaunchCooperativeKernelMultiDevice(void *launchParamsList, unsigned numDevices,
                                                           unsigned flags);
cudaError_t missing_cudaMemAdvise_v2(WORDS_4);
cudaError_t missing_cudaMemPrefetchAsync_v2(WORDS_5);
cudaError_t missing_cudaSetDoubleForDevice(double *d);
cudaError_t missing_cudaSetDoubleForHost(double *d);
cudaError_t missing_cudaSignalExternalSemaphoresAsync(const cudaExternalSemaphore_t *extSemArray,
                                                      const void *paramsArray, unsigned numExtSems,
                                                      cudaStream_t stream);
cudaError_t missing_cudaSignalExternalSemaphoresAsync_v2(const cudaExternalSemaphore_t *extSemArray,
                                                         const void *paramsArray, unsigned numExtSems,
                                                         cudaStream_t stream);
cudaError_t missing_cudaStreamGetCaptureInfo_v2(WORDS_6);
cudaError_t missing_cudaStreamGetCaptureInfo_v3(WORDS_7);
cudaError_t missing_cudaStreamUpdateCaptureDependencies_v2(WORDS_5);
cudaError_t missing_cudaThreadExit(void);
cudaError_t missing_cudaThreadGetCacheConfig(enum cudaFuncCache *pCacheConfig);
cudaError_t missing_cudaThreadGetLimit(size_t *pValue, enum cudaLimit limit);
cudaError_t missing_cudaThreadSetCacheConfig(enum cudaFuncCache cacheConfig);
cudaError_t missing_cudaThreadSetLimit(enum cudaLimit limit, size_t value);
cudaError_t missing_cudaThreadSynchronize(void);
cudaError_t missing_cudaWaitExternalSemaphoresAsync(const cudaExternalSemaphore_t *extSemArray,
                                                    const void *paramsArray, unsigned numExtSems,
                                                    cudaStream_t stream);
cudaError_t missing_cudaWaitExternalSemaphoresAsync_v2(const cudaExternalSemaphore_t *extSemArray,
                                                       const void *paramsArray, unsigned numExtSems,
                                                       cudaStream_t stream);

#endif
