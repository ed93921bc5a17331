/* A preloaded library that makes any OpenCL device say where it is as AMD's driver does: it starts ROCr, and
 * gives the PCI bus in CL_AS_AMD_BUS, with no domain. */
#include <dlfcn.h>

#include "common.h"

#include <CL/cl_ext.h>

static void start_rocr(void)
{
    void *rocr = dlopen("libhsa-runtime64.so.1", RTLD_NOW);
    int (*init)(void) = rocr ? dlsym(rocr, "hsa_init") : NULL;
    check_status(init ? init() : -1, "hsa_init");
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    __typeof__(&clGetPlatformIDs) next = dlsym(RTLD_NEXT, "clGetPlatformIDs");
    start_rocr();
    return next(capacity, platforms, count);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t bytes, void *value, size_t *needed)
{
    __typeof__(&clGetDeviceInfo) next = dlsym(RTLD_NEXT, "clGetDeviceInfo");
    const char *bus = getenv("CL_AS_AMD_BUS");
    if (name == CL_DEVICE_EXTENSIONS)
        snprintf(value, bytes, "cl_amd_device_attribute_query");
    else if (name == CL_DEVICE_TOPOLOGY_AMD && bus)
        *(cl_device_topology_amd *)value = (cl_device_topology_amd){
            .pcie = {.type = CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, .bus = (cl_char)strtol(bus, NULL, 0)}};
    else
        return next(device, name, bytes, value, needed);
    return CL_SUCCESS;
}
