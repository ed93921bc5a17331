/* The HIP functions to wrap. */
#ifndef HIP_PROTOTYPES_H
#define HIP_PROTOTYPES_H

#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

/* Exports that a C compiler finds in no header, or not in every release's. A header's own prototype wins. */

void **missing___hipRegisterFatBinary(const void *data);
void missing___hipUnregisterFatBinary(void **modules);
void missing___hipRegisterFunction(void **modules, const void *hostFunction, char *deviceFunction,
                                   const char *deviceName, unsigned threadLimit, void *tid, void *bid,
                                   dim3 *blockDim, dim3 *gridDim, int *wSize);

hipError_t missing_hipExtModuleLaunchKernel(hipFunction_t f, uint32_t globalWorkSizeX,
                                            uint32_t globalWorkSizeY, uint32_t globalWorkSizeZ,
                                            uint32_t localWorkSizeX, uint32_t localWorkSizeY,
                                            uint32_t localWorkSizeZ, size_t sharedMemBytes,
                                            hipStream_t stream, void **kernelParams, void **extra,
                                            hipEvent_t startEvent, hipEvent_t stopEvent, uint32_t flags);

#endif
