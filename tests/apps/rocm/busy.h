/* Device code, for HIP and OpenCL C: keeps a wave busy for `ns`, by the GPU's 100 MHz counter. */
#pragma once

#define STAY_BUSY(ns)                                             \
    for (unsigned long start = __builtin_amdgcn_s_memrealtime();  \
         (__builtin_amdgcn_s_memrealtime() - start) * 10 < (ns);) \
    __builtin_amdgcn_s_sleep(1)
