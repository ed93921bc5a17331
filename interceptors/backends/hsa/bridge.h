/* What the HIP and OpenCL wrappers ask of the HSA library, which sees the device's side of their calls. The
 * functions are weak, since HSA may be left out. Call them from a hook. Needs no vendor header. */
#ifndef HSA_BRIDGE_H
#define HSA_BRIDGE_H

#include "core/device/device.h"

#define BRIDGE(name) SHARED(name) __attribute__((weak))

/* What the call in progress on a thread is asking the device to do. */
struct intent {
    struct origin origin;
    uint32_t stream;
    enum iprof_direction direction; /* of a copy or fill */
    uint64_t bytes;
    uint32_t source_device, target_device; /* of a copy from one GPU to another; else 0 */
};

/* Holds for the packets and copies that the calling thread submits from now on; NULL ends it. */
void hsa_intend(const struct intent *intent) BRIDGE(hsa_intend);

/* Puts what has finished into the totals now, so that it survives whatever the program does next. */
void hsa_collect(void) BRIDGE(hsa_collect);

/* Whether ROCr allocated the memory at an address. Then *device is its GPU's id, or 0 for host memory. */
bool hsa_locate(const void *address, uint32_t *device) BRIDGE(hsa_locate);

/* The id of a GPU, by its place among ROCr's or, unless that is NULL, its UUID; 0 if there is none. */
uint32_t hsa_gpu_device(uint32_t index, const char *uuid) BRIDGE(hsa_gpu_device);

/* The same by PCI bus, device and function, packed into 16 bits. GPUs in different domains can share those:
 * then it is the one at `index`, if that is among them. */
uint32_t hsa_gpu_device_at(uint32_t location, uint32_t index) BRIDGE(hsa_gpu_device_at);

/* Sets the property `key` to the version in the file name of an API's library, and checks it: see
 * device_check_version(). */
void hsa_define_version(unsigned api, const char *key, const char *runtime, const char *newest_tested)
    BRIDGE(hsa_define_version);

#endif
