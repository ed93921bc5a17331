/* NVTX's declarations, without the implementation that its headers put into every program. */
#ifndef NVTX_PROTOTYPES_H
#define NVTX_PROTOTYPES_H

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>

#endif
