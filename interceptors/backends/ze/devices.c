/* Describes Level Zero devices in the trace. */
#include <stdio.h>
#include <stdlib.h>

#include "core/record/intern.h"
#include "timing.h"

#define MOST_GROUPS 64
#define MOST_MEMORIES 16

/* Each device's place in the driver's list, from 1. A sub-device has its parent's. */
static struct map places;

void ze_devices_after(struct call *call, struct ze_devices *facts)
{
    for (uintptr_t i = 0; !call->failed && facts->devices && i < *facts->count; i++)
        map_set(&places, (uintptr_t)facts->devices[i],
                facts->parent ? map_get(&places, (uintptr_t)facts->parent) : (void *)(i + 1));
}

static uint64_t memory_bytes(ze_device_handle_t handle)
{
    ze_device_memory_properties_t all[MOST_MEMORIES];
    for (size_t i = 0; i < MOST_MEMORIES; i++)
        all[i] = (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    uint32_t count = MOST_MEMORIES;
    uint64_t bytes = 0;
    if (REAL(zeDeviceGetMemoryProperties)(handle, &count, all) == ZE_RESULT_SUCCESS)
        for (uint32_t i = 0; i < count && i < MOST_MEMORIES; i++)
            bytes += all[i].totalSize;
    return bytes;
}

static uint64_t copy_engines(ze_device_handle_t handle)
{
    ze_command_queue_group_properties_t all[MOST_GROUPS];
    for (size_t i = 0; i < MOST_GROUPS; i++)
        all[i] =
            (ze_command_queue_group_properties_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
    uint32_t count = MOST_GROUPS;
    uint64_t bits = UINT64_MAX;
    if (REAL(zeDeviceGetCommandQueueGroupProperties)(handle, &count, all) == ZE_RESULT_SUCCESS)
        for (uint32_t i = 0; i < count && i < MOST_GROUPS; i++)
            if (all[i].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
                bits &= ~((uint64_t)1 << i);
    return bits;
}

static uint64_t mask_of(uint32_t bits)
{
    return bits && bits < 64 ? ((uint64_t)1 << bits) - 1 : UINT64_MAX;
}

static void describe_timer(struct device *device, const ze_device_properties_t *properties)
{
    /* Asked with this structure type, a driver of API 1.2 or later gives ticks per second; an older one,
     * nanoseconds per tick. */
    double resolution = (double)properties->timerResolution;
    device->tick_ns = resolution > 100000 ? 1e9 / resolution : resolution;
    device->tick_mask = mask_of(properties->kernelTimestampValidBits);
    device->clock_mask = device->tick_mask & mask_of(properties->timestampValidBits);
    device->clock_lock = TIMING_LOCK;
    device->copy_engines = copy_engines(device->handle);
}

static void describe(struct device *device)
{
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2,
                                         .name = "Level Zero device"};
    REAL(zeDeviceGetProperties)(device->handle, &properties);
    if (timing_is_on())
        describe_timer(device, &properties);

    /* The tiles of one card share its PCI address, and only their UUIDs tell them apart. */
    char identity[2 * ZE_MAX_DEVICE_UUID_SIZE + 1];
    for (size_t i = 0; i < ZE_MAX_DEVICE_UUID_SIZE; i++)
        snprintf(identity + 2 * i, 3, "%02x", properties.uuid.id[i]);
    char name[ZE_MAX_DEVICE_NAME + 32];
    snprintf(name, sizeof name,
             properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE ? "%.*s, tile %u" : "%.*s",
             ZE_MAX_DEVICE_NAME, properties.name, properties.subdeviceId);
    uint32_t place = (uint32_t)(uintptr_t)map_get(&places, (uintptr_t)device->handle);
    device->id = define_device((struct iprof_device){
        .api = THIS_API,
        .index = place ? place - 1 : 0,
        .identity = identity,
        .name = name,
        .is_gpu = properties.type == ZE_DEVICE_TYPE_GPU,
        .apu = properties.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED ? IPROF_YES : IPROF_NO,
        .compute_units =
            properties.numSlices * properties.numSubslicesPerSlice * properties.numEUsPerSubslice,
        .clock_mhz = properties.coreClockRate,
        .memory_bytes = memory_bytes(device->handle),
    });
}

struct device *device_of(ze_device_handle_t handle)
{
    static struct map devices;
    struct device *device = map_get(&devices, (uintptr_t)handle);
    if (likely(device) || !handle || !(device = calloc(1, sizeof *device)))
        return device;
    /* Two threads may both get here. The report joins their definitions by identity. */
    device->handle = handle;
    describe(device);
    guest_lock();
    struct device *first = map_get(&devices, (uintptr_t)handle);
    bool is_kept = !first && map_set(&devices, (uintptr_t)handle, device);
    guest_unlock();
    if (is_kept)
        return device;
    free(device);
    return first;
}
