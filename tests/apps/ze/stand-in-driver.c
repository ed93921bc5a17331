/* The stand-in driver's device and context, its look-up of extensions, and the tables that it leaves empty.
 */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "stand-in-entries.h"

_Atomic long objects;

void *create(size_t bytes)
{
    objects++;
    return calloc(1, bytes);
}

ze_result_t destroy(void *handle)
{
    struct object *object = handle;
    pthread_mutex_lock(&lock);
    check_alive(object, "an object was destroyed");
    object->is_dead = true;
    objects--;
    pthread_mutex_unlock(&lock);
    return OK;
}

ze_result_t succeed(void)
{
    return OK;
}

static ze_result_t create_plain(void *context, void *device, const void *description, struct object **handle)
{
    NEW(handle);
    return OK;
}

static ze_result_t list_one(uint32_t *count, void **handles, void *handle)
{
    if (handles && *count)
        *handles = handle;
    *count = 1;
    return OK;
}

static ze_result_t get_drivers(uint32_t *count, void **drivers)
{
    static struct object driver;
    return list_one(count, drivers, &driver);
}

static ze_result_t get_devices(void *driver, uint32_t *count, void **devices)
{
    static struct object device;
    return list_one(count, devices, &device);
}

static ze_result_t list_none(void *handle, uint32_t *count)
{
    *count = 0;
    return OK;
}

static ze_result_t api_version(void *driver, ze_api_version_t *version)
{
    *version = ZE_MAKE_VERSION(1, 4);
    return OK;
}

static ze_result_t device_properties(void *device, ze_device_properties_t *properties)
{
    bool is_rate = properties->stype == ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES_1_2;
    *properties = (ze_device_properties_t){
        .stype = properties->stype,
        .type = ZE_DEVICE_TYPE_GPU,
        .timerResolution = is_rate ? TICKS_PER_SECOND : 1000000000 / TICKS_PER_SECOND,
        .timestampValidBits = 36,
        .kernelTimestampValidBits = stamp_bits(),
        .name = "Stand-in GPU",
    };
    return OK;
}

static ze_result_t queue_groups(void *device, uint32_t *count, ze_command_queue_group_properties_t *groups)
{
    for (uint32_t i = 0; groups && i < *count && i < 2; i++)
        groups[i].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY |
                          (i ? 0 : ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE);
    *count = 2;
    return OK;
}

static ze_result_t global_timestamps(void *device, uint64_t *host_ns, uint64_t *ticks)
{
    static _Atomic bool was_asked;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    if (getenv("STAND_IN_INTERRUPTED") && !atomic_exchange(&was_asked, true))
        nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    *ticks = ticks_now() & ((1ull << 36) - 1);
    *host_ns = now.tv_sec * 1000000000ull + now.tv_nsec;
    return getenv("STAND_IN_NO_CLOCK") ? ZE_RESULT_ERROR_DEVICE_LOST : OK;
}

static ze_result_t create_context(void *driver, const void *description, struct object **context)
{
    NEW(context);
    return OK;
}

static ze_result_t destroy_context(void *context)
{
    destroy(context);
    if (objects)
        log_line("misuse %ld objects outlived their context\n", objects);
    return OK;
}

static ze_result_t look_up(void *driver, const char *name, void **function)
{
    *function = NULL;
    if (strcmp(name, "zexCounterBasedEventCreate2") == 0)
        *function = create_counter_event;
    else if (strcmp(name, "zeCommandListImmediateAppendCommandListsExp") == 0)
        *function = append_lists;
    else if (strcmp(name, "zexCommandListAppendMemoryFillWithParameters") == 0)
        *function = fill_with_parameters;
    else if (strstr(name, "zexDriver") || strstr(name, "GraphCaptureExp"))
        *function = succeed;
    return *function ? OK : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

#pragma GCC visibility push(default)

TABLE(Global, global)
{
    SET(Init, succeed);
    SET_NEWER(10, 1, get_drivers);
    return OK;
}

TABLE(Driver, driver)
{
    SET(Get, get_drivers);
    SET(GetApiVersion, api_version);
    SET(GetProperties, succeed);
    SET(GetExtensionProperties, list_none);
    SET(GetExtensionFunctionAddress, look_up);
    return OK;
}

TABLE(Device, device)
{
    SET(Get, get_devices);
    SET(GetSubDevices, list_none);
    SET(GetProperties, device_properties);
    SET(GetMemoryProperties, list_none);
    SET(GetCommandQueueGroupProperties, queue_groups);
    SET(GetGlobalTimestamps, global_timestamps);
    return OK;
}

TABLE(Context, context)
{
    SET(Create, create_context);
    SET(Destroy, destroy_context);
    return OK;
}

TABLE(Image, image)
{
    SET(Create, create_plain);
    SET(Destroy, destroy);
    return OK;
}

TABLE(Module, module)
{
    SET(Create, create_plain);
    SET(Destroy, destroy);
    return OK;
}

/* The loaders want every table of API 1.4. Some of these are declared in the headers, with their own types.
 */
#define EMPTY(name)                                                \
    ze_result_t empty_##name(void) __asm__(#name "ProcAddrTable"); \
    ze_result_t empty_##name(void)                                 \
    {                                                              \
        return OK;                                                 \
    }
/* clang-format off */
EMPTY(zeGetDeviceExp) EMPTY(zeGetEventExp) EMPTY(zeGetFabricEdgeExp) EMPTY(zeGetFabricVertexExp)
EMPTY(zeGetFence) EMPTY(zeGetImageExp) EMPTY(zeGetKernelExp) EMPTY(zeGetModuleBuildLog)
EMPTY(zeGetPhysicalMem) EMPTY(zeGetSampler) EMPTY(zeGetVirtualMem) EMPTY(zesGetDevice)
EMPTY(zesGetDiagnostics) EMPTY(zesGetDriver) EMPTY(zesGetEngine) EMPTY(zesGetFabricPort) EMPTY(zesGetFan)
EMPTY(zesGetFirmware) EMPTY(zesGetFrequency) EMPTY(zesGetLed) EMPTY(zesGetMemory)
EMPTY(zesGetPerformanceFactor) EMPTY(zesGetPower) EMPTY(zesGetPsu) EMPTY(zesGetRas) EMPTY(zesGetScheduler)
EMPTY(zesGetStandby) EMPTY(zesGetTemperature) EMPTY(zetGetCommandList) EMPTY(zetGetContext) EMPTY(zetGetDebug)
EMPTY(zetGetDevice) EMPTY(zetGetKernel) EMPTY(zetGetMetricGroupExp) EMPTY(zetGetMetricGroup)
EMPTY(zetGetMetric) EMPTY(zetGetMetricQueryPool) EMPTY(zetGetMetricQuery) EMPTY(zetGetMetricStreamer)
EMPTY(zetGetModule) EMPTY(zetGetTracerExp)
