/* What rocprofv3 calls things. Texts last as long as the run. */
#ifndef EXPORT_COMMON_VOCABULARY_H
#define EXPORT_COMMON_VOCABULARY_H

#include "model/run.h"

/* "hip_api", "opencl_api": the start of the names of an API's files. Safe in a file name. */
const char *vocabulary_stem(struct run *run, const char *backend, const char *heading);

/* "HIP_RUNTIME_API", "HSA_CORE_API", "OPENCL_API". */
const char *vocabulary_domain(struct run *run, const struct function *function);

/* "MEMORY_COPY_HOST_TO_DEVICE". */
const char *vocabulary_copy(enum iprof_direction direction);

/* Agent 0 stands for the hosts' CPUs. */
static inline uint32_t vocabulary_agent(const struct device *device)
{
    return device ? device->index + 1 : 0;
}

#endif
