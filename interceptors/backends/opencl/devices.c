/* Describes OpenCL devices and platforms in the trace. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/hsa/bridge.h"
#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "state.h"

#define TEXT_BYTES 512
#define NVIDIA_EVENT_NS 9000 /* the benchmark's, on an H200 with driver 580 */
#define DEVICE_PCI_BUS_INFO_KHR 0x410F
#define DEVICE_TOPOLOGY_AMD 0x4037

/* Leaves the value as it is if the driver does not know it. */
#define QUERY(device, name, value) \
    (REAL(clGetDeviceInfo)(device, name, sizeof(value), &(value), NULL) == CL_SUCCESS)

/* Sub-devices are not in the platform's list, so they are numbered after its devices. */
static uint32_t index_in_platform(cl_device_id handle, cl_platform_id platform)
{
    static _Atomic uint32_t sub_devices;
    cl_device_id all[256];
    cl_uint count = 0;
    if (REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, sizeof all / sizeof *all, all, &count) !=
        CL_SUCCESS)
        count = 0;
    for (cl_uint i = 0; i < count && i < sizeof all / sizeof *all; i++)
        if (all[i] == handle)
            return i;
    return count + sub_devices++;
}

/* AMD's driver has its own way to say where a device is, which leaves the PCI domain out. */
static bool find_amd_location(cl_device_id handle, const char *extensions, uint32_t *location)
{
    struct {
        cl_uint type;
        cl_uchar unused[17], bus, device, function;
    } topology;
    if (!strstr(extensions, "cl_amd_device_attribute_query") || !QUERY(handle, DEVICE_TOPOLOGY_AMD, topology))
        return false;
    *location = (uint32_t)topology.bus << 8 | (uint32_t)topology.device << 3 | topology.function;
    return true;
}

static uint32_t describe(cl_device_id handle)
{
    char name[TEXT_BYTES] = "OpenCL device";
    char vendor[TEXT_BYTES] = "";
    char version[TEXT_BYTES] = "";
    char extensions[8192] = "";
    cl_platform_id platform = NULL;
    cl_device_type type = 0;
    cl_uint compute_units = 0;
    cl_uint clock_mhz = 0;
    cl_ulong memory_bytes = 0;
    (void)QUERY(handle, CL_DEVICE_NAME, name);
    (void)QUERY(handle, CL_DEVICE_VENDOR, vendor);
    (void)QUERY(handle, CL_DEVICE_EXTENSIONS, extensions);
    (void)QUERY(handle, CL_DEVICE_PLATFORM, platform);
    (void)QUERY(handle, CL_DEVICE_TYPE, type);
    (void)QUERY(handle, CL_DEVICE_MAX_COMPUTE_UNITS, compute_units);
    (void)QUERY(handle, CL_DEVICE_MAX_CLOCK_FREQUENCY, clock_mhz);
    (void)QUERY(handle, CL_DEVICE_GLOBAL_MEM_SIZE, memory_bytes);
    if (REAL(clGetPlatformInfo)(platform, CL_PLATFORM_VERSION, sizeof version, version, NULL) == CL_SUCCESS)
        DEFINE(property, .key = "runtime.cl", .value = version);

    uint32_t index = index_in_platform(handle, platform);
    uint32_t location;
    bool is_amd = find_amd_location(handle, extensions, &location);
    /* AMD's driver runs on HSA, whose description of the GPU is fuller. GPU_DEVICE_ORDINAL renumbers only
     * OpenCL's devices, so then the index cannot help to match them. */
    uint32_t hsa_index = getenv("GPU_DEVICE_ORDINAL") ? UINT32_MAX : index;
    uint32_t known = is_amd && hsa_gpu_device_at ? hsa_gpu_device_at(location, hsa_index) : 0;
    if (known)
        return known;

    char identity[TEXT_BYTES + 32];
    struct {
        cl_uint domain, bus, device, function;
    } pci;
    if (strstr(extensions, "cl_khr_pci_bus_info") && QUERY(handle, DEVICE_PCI_BUS_INFO_KHR, pci))
        snprintf(identity, sizeof identity, "%04x:%02x:%02x.%x", pci.domain, pci.bus, pci.device,
                 pci.function);
    else if (is_amd)
        snprintf(identity, sizeof identity, "%s #%u at %04x", name, index, location);
    else
        snprintf(identity, sizeof identity, "%s #%u", name, index);

    return define_device((struct iprof_device){
        .api = THIS_API,
        .index = index,
        .identity = identity,
        .name = name,
        .product = vendor,
        .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
        .compute_units = compute_units,
        .clock_mhz = clock_mhz,
        .memory_bytes = memory_bytes,
    });
}

static void note_driver(struct device *device)
{
    cl_platform_id platform = NULL;
    char name[TEXT_BYTES] = "";
    (void)QUERY(device->handle, CL_DEVICE_PLATFORM, platform);
    (void)REAL(clGetPlatformInfo)(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    /* PoCL enqueues a command buffer's commands one by one, and returns the event of an empty one behind
     * them. */
    device->times_replays = strcmp(name, "Portable Computing Language") != 0;
    device->event_ns = strcmp(name, "NVIDIA CUDA") == 0 ? NVIDIA_EVENT_NS : 0;
}

struct device *device_of(cl_device_id handle)
{
    static struct map devices;
    struct device *device = map_get(&devices, (uintptr_t)handle);
    if (likely(device) || !(device = calloc(1, sizeof *device)))
        return device;
    /* Two threads may both get here. The report joins their definitions by identity. */
    device->handle = handle;
    device->id = describe(handle);
    note_driver(device);
    device->clock_offset_ns = INT64_MIN;
    if (map_set(&devices, (uintptr_t)handle, device))
        return device;
    free(device);
    return NULL;
}

cl_uint extension_version(cl_device_id device, const char *extension)
{
    size_t bytes = 0;
    if (REAL(clGetDeviceInfo)(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, NULL, &bytes) != CL_SUCCESS)
        return 0;
    cl_name_version *all = malloc(bytes);
    cl_uint version = 0;
    if (all &&
        REAL(clGetDeviceInfo)(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, bytes, all, NULL) == CL_SUCCESS)
        for (size_t i = 0; i < bytes / sizeof *all; i++)
            if (strcmp(all[i].name, extension) == 0)
                version = all[i].version;
    free(all);
    return version;
}
