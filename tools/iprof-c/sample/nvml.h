/* The load, memory and power of NVIDIA GPUs, from the driver's management library. */
#ifndef SAMPLE_NVML_H
#define SAMPLE_NVML_H

#include <glib.h>

/* NULL if there is no such library or GPU. It lasts as long as the process. */
struct nvml *nvml_open(void);

/* `device` is a PCI address. A gauge that a GPU does not have is left out. */
typedef void nvml_taker(void *data, const char *device, const char *name, double value);
void nvml_sample(const struct nvml *nvml, nvml_taker *take, void *data);

#endif
