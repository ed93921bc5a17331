/* The driver as a whole: its start, its devices, who uses it, and its profiler switch. */
#include <stdio.h>
#include <string.h>

#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "cupti/session.h"
#include "labels.h"
#include "state.h"

#define NEWEST_TESTED "13.0"

static _Atomic int version;
static _Atomic unsigned device_count;
static uint32_t device_ids[MAX_DEVICES];

int driver_version(void)
{
    return version;
}

unsigned driver_device_count(void)
{
    return device_count;
}

uint32_t driver_device(unsigned ordinal)
{
    return ordinal < device_count ? device_ids[ordinal] : 0;
}

uint32_t cuda_device_id(int ordinal)
{
    return driver_device((unsigned)ordinal);
}

uint32_t driver_current_device(void)
{
    CUdevice device = 0;
    if (device_count <= 1)
        return driver_device(0);
    struct guest guest = guest_enter();
    CUresult result = REAL(cuCtxGetDevice)(&device);
    guest_leave(guest);
    return result == CUDA_SUCCESS ? driver_device((unsigned)device) : 0;
}

static unsigned attribute(CUdevice device, CUdevice_attribute which)
{
    int value;
    return REAL(cuDeviceGetAttribute)(&value, which, device) == CUDA_SUCCESS ? (unsigned)value : 0;
}

static uint32_t define_gpu(CUdevice device)
{
    char identity[32], architecture[32], product[256] = "";
    size_t memory_bytes = 0;
    snprintf(identity, sizeof identity, "%04x:%02x:%02x.0",
             attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
             attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
             attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    snprintf(architecture, sizeof architecture, "sm_%u%u",
             attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    REAL(cuDeviceGetName)(product, sizeof product - 1, device);
    REAL(cuDeviceTotalMem_v2)(&memory_bytes, device);
    return define_device((struct iprof_device){
        .api = THIS_API,
        .index = (uint32_t)device,
        .identity = identity,
        .name = architecture,
        .product = product,
        .is_gpu = true,
        .apu = attribute(device, CU_DEVICE_ATTRIBUTE_INTEGRATED) ? IPROF_YES : IPROF_NO,
        .compute_units = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
        .clock_mhz = attribute(device, CU_DEVICE_ATTRIBUTE_CLOCK_RATE) / 1000,
        .memory_bytes = memory_bytes,
    });
}

static void describe_driver(void)
{
    int found_version = 0, count = 0;
    REAL(cuDriverGetVersion)(&found_version);
    REAL(cuDeviceGetCount)(&count);
    char text[32];
    snprintf(text, sizeof text, "%d.%d", found_version / 1000, found_version % 1000 / 10);
    DEFINE(property, .key = "runtime.cuda", .value = text);
    device_check_version("CUDA", text, NEWEST_TESTED);
    for (int ordinal = 0; ordinal < count && ordinal < MAX_DEVICES; ordinal++) {
        device_ids[ordinal] = define_gpu(ordinal);
        device_count++;
    }
    version = found_version;
}

void cuda_start_after(struct call *call, struct cuda_start *facts)
{
    (void)facts;
    static _Atomic bool started;
    if (call->failed || atomic_exchange(&started, true))
        return;
    describe_driver();
    if (device_is_timed())
        session_start();
}

/* Only the CUDA runtime asks for this table. */
static bool is_the_runtimes_table(const CUuuid *table)
{
    static const unsigned char id[sizeof table->bytes] = {0x6b, 0xd5, 0xfb, 0x6c, 0x5b, 0xf4, 0xe7, 0x4a,
                                                          0x89, 0x87, 0xd9, 0x39, 0x12, 0xfd, 0x9d, 0xf9};
    return memcmp(table->bytes, id, sizeof id) == 0;
}

void cuda_private_table_after(struct call *call, struct cuda_private_table *facts)
{
    struct module asker;
    if (call->failed || call->caller != IPROF_CALLER_PROGRAM || !is_the_runtimes_table(facts->table) ||
        !module_at(call->return_address, &asker))
        return;
    define_warning(
        IPROF_LOSS_NONE,
        "%s has the CUDA runtime linked in statically, so its cuda* calls show as the driver calls "
        "that they make. Link it with `nvcc -cudart shared` to see them by name",
        asker.path[0] ? basename(asker.path) : program_invocation_short_name);
}

void cuda_switch_after(struct call *call, struct cuda_switch *facts)
{
    (void)call;
    process_pause(facts->pauses);
}
