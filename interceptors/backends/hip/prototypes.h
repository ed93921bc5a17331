/* The HIP functions to wrap. */
#ifndef HIP_PROTOTYPES_H
#define HIP_PROTOTYPES_H

#define __HIP_PLATFORM_AMD__
#include <stdbool.h>

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

/* Exports of HIP 5.2 to 7.2 that a C compiler finds in no header, or not in every release's. A header's own
 * prototype wins. Where 5.2 lacks a type, one that is passed in the same way stands in for it: `void *` for
 * a pointer or handle, `int` for an enum. */

/* What the compiler calls. */
void **missing___hipRegisterFatBinary(const void *data);
void missing___hipUnregisterFatBinary(void **modules);
void missing___hipRegisterFunction(void **modules, const void *hostFunction, char *deviceFunction,
                                   const char *deviceName, unsigned threadLimit, void *tid, void *bid,
                                   dim3 *blockDim, dim3 *gridDim, int *wSize);
void missing___hipRegisterVar(void **modules, void *var, char *hostVar, char *deviceVar, int ext, size_t size,
                              int constant, int global);
void missing___hipRegisterManagedVar(void *hipModule, void **pointer, void *init_value, const char *name,
                                     size_t size, unsigned align);
void missing___hipRegisterSurface(void **modules, void *var, char *hostVar, char *deviceVar, int type,
                                  int ext);
void missing___hipRegisterTexture(void **modules, void *var, char *hostVar, char *deviceVar, int type,
                                  int norm, int ext);
void missing___hipGetPCH(const char **pch, unsigned *size);

/* What tools call. */
hipError_t missing_hipRegisterApiCallback(uint32_t id, void *fun, void *arg);
hipError_t missing_hipRemoveApiCallback(uint32_t id);
hipError_t missing_hipRegisterActivityCallback(uint32_t id, void *fun, void *arg);
hipError_t missing_hipRemoveActivityCallback(uint32_t id);
void missing_hipInitActivityCallback(void *id_callback, void *op_callback, void *arg);
bool missing_hipEnableActivityCallback(unsigned op, bool enable);
const char *missing_hipGetCmdName(unsigned op);
void missing_hipRegisterTracerCallback(void *function);

/* Devices and errors. From 6.0, headers turn the two plain names into the R0600 ones. */
hipError_t missing_hipGetDeviceProperties(void *prop, int deviceId);
hipError_t missing_hipGetDevicePropertiesR0000(void *prop, int deviceId);
hipError_t missing_hipGetDevicePropertiesR0600(void *prop, int deviceId);
hipError_t missing_hipChooseDevice(int *device, const void *prop);
hipError_t missing_hipChooseDeviceR0000(int *device, const void *prop);
hipError_t missing_hipChooseDeviceR0600(int *device, const void *prop);
hipError_t missing_hipDeviceSetLimit(enum hipLimit_t limit, size_t value);
hipError_t missing_hipSetValidDevices(int *device_arr, int len);
hipError_t missing_hipStreamGetDevice(hipStream_t stream, hipDevice_t *device);
hipError_t missing_hipDrvGetErrorName(hipError_t hipError, const char **errorString);
hipError_t missing_hipDrvGetErrorString(hipError_t hipError, const char **errorString);
hipError_t missing_hipExtGetLastError(void);
hipError_t missing_hipDeviceGetTexture1DLinearMaxWidth(size_t *max_width, const hipChannelFormatDesc *desc,
                                                       int device);

/* Streams and events */
hipError_t missing_hipStreamGetId(hipStream_t stream, unsigned long long *streamId);
hipError_t missing_hipStreamGetAttribute(hipStream_t stream, int attr, void *value_out);
hipError_t missing_hipStreamSetAttribute(hipStream_t stream, int attr, const void *value);
hipError_t missing_hipStreamCopyAttributes(hipStream_t dst, hipStream_t src);
hipError_t missing_hipStreamBatchMemOp(hipStream_t stream, unsigned count, void *paramArray, unsigned flags);
hipError_t missing_hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned flags);

/* Modules, libraries and linking */
hipError_t missing_hipModuleGetFunctionCount(unsigned *count, hipModule_t mod);
hipError_t missing_hipModuleLoadFatBinary(hipModule_t *module, const void *fatbin);
hipError_t missing_hipLibraryLoadData(void **library, const void *code, int *jitOptions,
                                      void **jitOptionsValues, unsigned numJitOptions, int *libraryOptions,
                                      void **libraryOptionValues, unsigned numLibraryOptions);
hipError_t missing_hipLibraryLoadFromFile(void **library, const char *fileName, int *jitOptions,
                                          void **jitOptionsValues, unsigned numJitOptions,
                                          int *libraryOptions, void **libraryOptionValues,
                                          unsigned numLibraryOptions);
hipError_t missing_hipLibraryUnload(void *library);
hipError_t missing_hipLibraryGetKernel(void **pKernel, void *library, const char *name);
hipError_t missing_hipLibraryGetKernelCount(unsigned *count, void *library);
hipError_t missing_hipLibraryEnumerateKernels(void **kernels, unsigned numKernels, void *library);
hipError_t missing_hipKernelGetLibrary(void **library, void *kernel);
hipError_t missing_hipKernelGetName(const char **name, void *kernel);
hipError_t missing_hipLinkCreate(unsigned numOptions, int *options, void **optionValues, void **stateOut);
hipError_t missing_hipLinkAddData(void *state, int type, void *data, size_t size, const char *name,
                                  unsigned numOptions, int *options, void **optionValues);
hipError_t missing_hipLinkAddFile(void *state, int type, const char *path, unsigned numOptions, int *options,
                                  void **optionValues);
hipError_t missing_hipLinkComplete(void *state, void **hipBinOut, size_t *sizeOut);
hipError_t missing_hipLinkDestroy(void *state);

/* Look-ups. The entry point functions came with 7.1. */
hipError_t missing_hipGetFuncBySymbol(hipFunction_t *functionPtr, const void *symbolPtr);
hipError_t missing_hipGetProcAddress(const char *symbol, void **pfn, int hipVersion, uint64_t flags,
                                     int *symbolStatus);
hipError_t missing_hipGetDriverEntryPoint(const char *symbol, void **funcPtr, unsigned long long flags,
                                          int *driverStatus);

/* Launches */
hipError_t missing_hipLaunchKernelExC(const void *config, const void *fPtr, void **args);
hipError_t missing_hipDrvLaunchKernelEx(const void *config, hipFunction_t f, void **params, void **extra);
hipError_t missing_hipOccupancyAvailableDynamicSMemPerBlock(size_t *dynamicSmemSize, const void *f,
                                                            int numBlocks, int blockSize);
hipError_t missing_hipExtModuleLaunchKernel(hipFunction_t f, uint32_t globalWorkSizeX,
                                            uint32_t globalWorkSizeY, uint32_t globalWorkSizeZ,
                                            uint32_t localWorkSizeX, uint32_t localWorkSizeY,
                                            uint32_t localWorkSizeZ, size_t sharedMemBytes,
                                            hipStream_t stream, void **kernelParams, void **extra,
                                            hipEvent_t startEvent, hipEvent_t stopEvent, uint32_t flags);
hipError_t missing_hipHccModuleLaunchKernel(hipFunction_t f, uint32_t globalWorkSizeX,
                                            uint32_t globalWorkSizeY, uint32_t globalWorkSizeZ,
                                            uint32_t localWorkSizeX, uint32_t localWorkSizeY,
                                            uint32_t localWorkSizeZ, size_t sharedMemBytes,
                                            hipStream_t stream, void **kernelParams, void **extra,
                                            hipEvent_t startEvent, hipEvent_t stopEvent);
hipError_t missing_hipModuleLaunchCooperativeKernel(hipFunction_t f, unsigned gridDimX, unsigned gridDimY,
                                                    unsigned gridDimZ, unsigned blockDimX, unsigned blockDimY,
                                                    unsigned blockDimZ, unsigned sharedMemBytes,
                                                    hipStream_t stream, void **kernelParams);
hipError_t missing_hipModuleLaunchCooperativeKernelMultiDevice(void *launchParamsList, unsigned numDevices,
                                                               unsigned flags);
void missing__ZN8hip_impl22hipLaunchKernelGGLImplEmRK4dim3S2_jP12ihipStream_tPPv(
    uintptr_t function_address, const dim3 *numBlocks, const dim3 *dimBlocks, uint32_t sharedMemBytes,
    hipStream_t stream, void **kernarg);

/* Memory, arrays, textures and surfaces */
hipError_t missing_hipPointerSetAttribute(const void *value, hipPointer_attribute attribute,
                                          hipDeviceptr_t ptr);
hipError_t missing_hipArray3DGetDescriptor(HIP_ARRAY3D_DESCRIPTOR *pArrayDescriptor, hipArray_t array);
hipError_t missing_hipArrayGetDescriptor(HIP_ARRAY_DESCRIPTOR *pArrayDescriptor, hipArray_t array);
hipError_t missing_hipArrayGetInfo(hipChannelFormatDesc *desc, hipExtent *extent, unsigned *flags,
                                   hipArray_t array);
hipError_t missing_hipMemcpy2DArrayToArray(hipArray_t dst, size_t wOffsetDst, size_t hOffsetDst,
                                           hipArray_const_t src, size_t wOffsetSrc, size_t hOffsetSrc,
                                           size_t width, size_t height, hipMemcpyKind kind);
hipError_t missing_hipMemcpyAtoA(hipArray_t dstArray, size_t dstOffset, hipArray_t srcArray, size_t srcOffset,
                                 size_t ByteCount);
hipError_t missing_hipMemcpyAtoD(hipDeviceptr_t dstDevice, hipArray_t srcArray, size_t srcOffset,
                                 size_t ByteCount);
hipError_t missing_hipMemcpyAtoHAsync(void *dstHost, hipArray_t srcArray, size_t srcOffset, size_t ByteCount,
                                      hipStream_t stream);
hipError_t missing_hipMemcpyDtoA(hipArray_t dstArray, size_t dstOffset, hipDeviceptr_t srcDevice,
                                 size_t ByteCount);
hipError_t missing_hipMemcpyHtoAAsync(hipArray_t dstArray, size_t dstOffset, const void *srcHost,
                                      size_t ByteCount, hipStream_t stream);
hipError_t missing_hipMemcpy3DPeer(void *p);
hipError_t missing_hipMemcpy3DPeerAsync(void *p, hipStream_t stream);
hipError_t missing_hipMemcpyBatchAsync(void **dsts, void **srcs, size_t *sizes, size_t count, void *attrs,
                                       size_t *attrsIdxs, size_t numAttrs, size_t *failIdx,
                                       hipStream_t stream);
hipError_t missing_hipMemcpy3DBatchAsync(size_t numOps, void *opList, size_t *failIdx,
                                         unsigned long long flags, hipStream_t stream);
hipError_t missing_hipMemsetD2D8(hipDeviceptr_t dst, size_t dstPitch, unsigned char value, size_t width,
                                 size_t height);
hipError_t missing_hipMemsetD2D8Async(hipDeviceptr_t dst, size_t dstPitch, unsigned char value, size_t width,
                                      size_t height, hipStream_t stream);
hipError_t missing_hipMemsetD2D16(hipDeviceptr_t dst, size_t dstPitch, unsigned short value, size_t width,
                                  size_t height);
hipError_t missing_hipMemsetD2D16Async(hipDeviceptr_t dst, size_t dstPitch, unsigned short value,
                                       size_t width, size_t height, hipStream_t stream);
hipError_t missing_hipMemsetD2D32(hipDeviceptr_t dst, size_t dstPitch, unsigned value, size_t width,
                                  size_t height);
hipError_t missing_hipMemsetD2D32Async(hipDeviceptr_t dst, size_t dstPitch, unsigned value, size_t width,
                                       size_t height, hipStream_t stream);
hipError_t missing_hipMemAdvise_v2(const void *dev_ptr, size_t count, hipMemoryAdvise advice,
                                   hipMemLocation location);
hipError_t missing_hipMemPrefetchAsync_v2(const void *dev_ptr, size_t count, hipMemLocation location,
                                          unsigned flags, hipStream_t stream);
hipError_t missing_hipMemGetHandleForAddressRange(void *handle, hipDeviceptr_t dptr, size_t size,
                                                  int handleType, unsigned long long flags);
hipError_t missing_hipTexRefGetArray(hipArray_t *pArray, const textureReference *texRef);
hipError_t missing_hipTexRefGetBorderColor(float *pBorderColor, const textureReference *texRef);
hipError_t missing_hipCreateSurfaceObject(void **pSurfObject, const hipResourceDesc *pResDesc);
hipError_t missing_hipDestroySurfaceObject(void *surfaceObject);

/* Graphs */
hipError_t missing_hipDeviceGetGraphMemAttribute(int device, int attr, void *value);
hipError_t missing_hipDeviceSetGraphMemAttribute(int device, int attr, void *value);
hipError_t missing_hipDeviceGraphMemTrim(int device);
hipError_t missing_hipDrvGraphAddMemFreeNode(hipGraphNode_t *phGraphNode, hipGraph_t hGraph,
                                             const hipGraphNode_t *dependencies, size_t numDependencies,
                                             hipDeviceptr_t dptr);
hipError_t missing_hipDrvGraphAddMemcpyNode(hipGraphNode_t *phGraphNode, hipGraph_t hGraph,
                                            const hipGraphNode_t *dependencies, size_t numDependencies,
                                            const void *copyParams, hipCtx_t ctx);
hipError_t missing_hipDrvGraphAddMemsetNode(hipGraphNode_t *phGraphNode, hipGraph_t hGraph,
                                            const hipGraphNode_t *dependencies, size_t numDependencies,
                                            const void *memsetParams, hipCtx_t ctx);
hipError_t missing_hipDrvGraphExecMemcpyNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t hNode,
                                                      const void *copyParams, hipCtx_t ctx);
hipError_t missing_hipDrvGraphExecMemsetNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t hNode,
                                                      const void *memsetParams, hipCtx_t ctx);
hipError_t missing_hipDrvGraphMemcpyNodeGetParams(hipGraphNode_t hNode, void *nodeParams);
hipError_t missing_hipDrvGraphMemcpyNodeSetParams(hipGraphNode_t hNode, const void *nodeParams);
hipError_t missing_hipGraphAddMemAllocNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                           const hipGraphNode_t *pDependencies, size_t numDependencies,
                                           void *pNodeParams);
hipError_t missing_hipGraphAddMemFreeNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                          const hipGraphNode_t *pDependencies, size_t numDependencies,
                                          void *dev_ptr);
hipError_t missing_hipGraphAddNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                   const hipGraphNode_t *pDependencies, size_t numDependencies,
                                   void *nodeParams);
hipError_t missing_hipGraphDebugDotPrint(hipGraph_t graph, const char *path, unsigned flags);
hipError_t missing_hipGraphExecNodeSetParams(hipGraphExec_t graphExec, hipGraphNode_t node, void *nodeParams);
hipError_t missing_hipGraphInstantiateWithParams(hipGraphExec_t *pGraphExec, hipGraph_t graph,
                                                 void *instantiateParams);
hipError_t missing_hipGraphKernelNodeCopyAttributes(hipGraphNode_t hSrc, hipGraphNode_t hDst);
hipError_t missing_hipGraphMemAllocNodeGetParams(hipGraphNode_t node, void *pNodeParams);
hipError_t missing_hipGraphMemFreeNodeGetParams(hipGraphNode_t node, void *dev_ptr);
hipError_t missing_hipGraphNodeGetEnabled(hipGraphExec_t hGraphExec, hipGraphNode_t hNode,
                                          unsigned *isEnabled);
hipError_t missing_hipGraphNodeSetEnabled(hipGraphExec_t hGraphExec, hipGraphNode_t hNode,
                                          unsigned isEnabled);
hipError_t missing_hipGraphReleaseUserObject(hipGraph_t graph, void *object, unsigned count);
hipError_t missing_hipGraphRetainUserObject(hipGraph_t graph, void *object, unsigned count, unsigned flags);
hipError_t missing_hipGraphUpload(hipGraphExec_t graphExec, hipStream_t stream);
hipError_t missing_hipGraphAddBatchMemOpNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                             const hipGraphNode_t *pDependencies, size_t numDependencies,
                                             const void *nodeParams);
hipError_t missing_hipGraphBatchMemOpNodeGetParams(hipGraphNode_t hNode, void *params_out);
hipError_t missing_hipGraphBatchMemOpNodeSetParams(hipGraphNode_t hNode, const void *nodeParams);
hipError_t missing_hipGraphExecBatchMemOpNodeSetParams(hipGraphExec_t hGraphExec, hipGraphNode_t hNode,
                                                       const void *nodeParams);
hipError_t missing_hipGraphAddExternalSemaphoresSignalNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                                           const hipGraphNode_t *pDependencies,
                                                           size_t numDependencies, const void *nodeParams);
hipError_t missing_hipGraphExternalSemaphoresSignalNodeGetParams(hipGraphNode_t hNode, void *params_out);
hipError_t missing_hipGraphExternalSemaphoresSignalNodeSetParams(hipGraphNode_t hNode,
                                                                 const void *nodeParams);
hipError_t missing_hipGraphExecExternalSemaphoresSignalNodeSetParams(hipGraphExec_t hGraphExec,
                                                                     hipGraphNode_t hNode,
                                                                     const void *nodeParams);
hipError_t missing_hipGraphAddExternalSemaphoresWaitNode(hipGraphNode_t *pGraphNode, hipGraph_t graph,
                                                         const hipGraphNode_t *pDependencies,
                                                         size_t numDependencies, const void *nodeParams);
hipError_t missing_hipGraphExternalSemaphoresWaitNodeGetParams(hipGraphNode_t hNode, void *params_out);
hipError_t missing_hipGraphExternalSemaphoresWaitNodeSetParams(hipGraphNode_t hNode, const void *nodeParams);
hipError_t missing_hipGraphExecExternalSemaphoresWaitNodeSetParams(hipGraphExec_t hGraphExec,
                                                                   hipGraphNode_t hNode,
                                                                   const void *nodeParams);
hipError_t missing_hipGraphExecGetFlags(hipGraphExec_t graphExec, unsigned long long *flags);
hipError_t missing_hipGraphNodeSetParams(hipGraphNode_t node, void *nodeParams);
hipError_t missing_hipStreamBeginCaptureToGraph(hipStream_t stream, hipGraph_t graph,
                                                const hipGraphNode_t *dependencies,
                                                const void *dependencyData, size_t numDependencies,
                                                hipStreamCaptureMode mode);
hipError_t missing_hipUserObjectCreate(void **object_out, void *ptr, hipHostFn_t destroy,
                                       unsigned initialRefcount, unsigned flags);
hipError_t missing_hipUserObjectRelease(void *object, unsigned count);
hipError_t missing_hipUserObjectRetain(void *object, unsigned count);

/* Run-time compilation */
hiprtcResult missing_hiprtcGetBitcode(hiprtcProgram prog, char *bitcode);
hiprtcResult missing_hiprtcGetBitcodeSize(hiprtcProgram prog, size_t *bitcode_size);
hiprtcResult missing_hiprtcLinkCreate(unsigned num_options, int *option_ptr, void **option_vals_pptr,
                                      void **hip_link_state_ptr);
hiprtcResult missing_hiprtcLinkAddData(void *hip_link_state, int input_type, void *image, size_t image_size,
                                       const char *name, unsigned num_options, int *options_ptr,
                                       void **option_values);
hiprtcResult missing_hiprtcLinkAddFile(void *hip_link_state, int input_type, const char *file_path,
                                       unsigned num_options, int *options_ptr, void **option_values);
hiprtcResult missing_hiprtcLinkComplete(void *hip_link_state, void **bin_out, size_t *size_out);
hiprtcResult missing_hiprtcLinkDestroy(void *hip_link_state);

#endif
