/* NVML comes with the driver, so it is opened at run time, and declared here: its header may not be
 * installed. */
#include "sample/nvml.h"

#include <dlfcn.h>
#include <stdbool.h>

struct pci_info {
    char short_id[16];
    unsigned domain, bus, device, product, subsystem;
    char id[32];
};

struct utilization {
    unsigned gpu_percent, memory_percent;
};

struct memory_info {
    unsigned long long total_bytes, free_bytes, used_bytes;
};

struct gpu {
    void *handle;
    char address[32];
};

/* Each function returns 0 on success. */
struct nvml {
    int (*nvmlInit_v2)(void);
    int (*nvmlDeviceGetCount_v2)(unsigned *count);
    int (*nvmlDeviceGetHandleByIndex_v2)(unsigned index, void **handle);
    int (*nvmlDeviceGetPciInfo_v3)(void *handle, struct pci_info *info);
    int (*nvmlDeviceGetUtilizationRates)(void *handle, struct utilization *utilization);
    int (*nvmlDeviceGetMemoryInfo)(void *handle, struct memory_info *info);
    int (*nvmlDeviceGetPowerUsage)(void *handle, unsigned *milliwatts);
    GArray *gpus;
};

static bool find_functions(struct nvml *nvml, void *library)
{
#define FIND(name) (nvml->name = dlsym(library, #name))
    return FIND(nvmlInit_v2) && FIND(nvmlDeviceGetCount_v2) && FIND(nvmlDeviceGetHandleByIndex_v2) &&
           FIND(nvmlDeviceGetPciInfo_v3) && FIND(nvmlDeviceGetUtilizationRates) &&
           FIND(nvmlDeviceGetMemoryInfo) && FIND(nvmlDeviceGetPowerUsage);
}

struct nvml *nvml_open(void)
{
    struct nvml nvml;
    unsigned count;
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library || !find_functions(&nvml, library) || nvml.nvmlInit_v2() != 0 ||
        nvml.nvmlDeviceGetCount_v2(&count) != 0)
        return NULL;
    nvml.gpus = g_array_new(false, false, sizeof(struct gpu));
    for (unsigned index = 0; index < count; index++) {
        struct gpu gpu;
        struct pci_info pci;
        if (nvml.nvmlDeviceGetHandleByIndex_v2(index, &gpu.handle) != 0 ||
            nvml.nvmlDeviceGetPciInfo_v3(gpu.handle, &pci) != 0)
            continue;
        g_snprintf(gpu.address, sizeof gpu.address, "%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
        g_array_append_val(nvml.gpus, gpu);
    }
    return g_memdup2(&nvml, sizeof nvml);
}

void nvml_sample(const struct nvml *nvml, nvml_taker *take, void *data)
{
    for (guint i = 0; nvml && i < nvml->gpus->len; i++) {
        const struct gpu *gpu = &g_array_index(nvml->gpus, struct gpu, i);
        struct utilization utilization;
        struct memory_info memory;
        unsigned milliwatts;
        if (nvml->nvmlDeviceGetUtilizationRates(gpu->handle, &utilization) == 0)
            take(data, gpu->address, "GPU load (%)", utilization.gpu_percent);
        if (nvml->nvmlDeviceGetMemoryInfo(gpu->handle, &memory) == 0)
            take(data, gpu->address, "GPU memory used (bytes)", (double)memory.used_bytes);
        if (nvml->nvmlDeviceGetPowerUsage(gpu->handle, &milliwatts) == 0)
            take(data, gpu->address, "GPU power (W)", milliwatts / 1000.0);
    }
}
