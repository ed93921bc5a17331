/* The API's side of the stand-in driver. See stand-in.h. */
#include <level_zero/ze_ddi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "stand-in.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

#define OK ZE_RESULT_SUCCESS
#define NEW(handle) (*(handle) = create(sizeof **(handle)))
#define EVENTS ze_event_handle_t signal, uint32_t wait_count, ze_event_handle_t *waits
#define APPEND(...) append(list, (struct command){__VA_ARGS__}, signal, wait_count, waits)

struct _ze_command_queue_handle_t {
    struct object object;
    struct engine *engine;
};

struct _ze_command_list_handle_t {
    struct object object;
    struct engine *engine; /* if it is immediate */
    bool only_copies, is_in_order, is_synchronous, is_closed;
    struct command *commands;
    size_t count;
};

struct _ze_kernel_handle_t {
    struct object object;
    char *name;
    void *target;
    uint32_t microseconds;
};

static _Atomic long objects;

static void *create(size_t bytes)
{
    objects++;
    return calloc(1, bytes);
}

static ze_result_t destroy(void *handle)
{
    struct object *object = handle;
    pthread_mutex_lock(&lock);
    check_alive(object, "an object was destroyed");
    object->is_dead = true;
    objects--;
    pthread_mutex_unlock(&lock);
    return OK;
}

static ze_result_t succeed(void)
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
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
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

/* Memory has a header, and is listed so that any address can be told. */
struct block {
    struct block *older;
    size_t bytes;
    ze_memory_type_t type;
    _Alignas(64) char data[];
};
static struct block *blocks;

static ze_result_t allocate(size_t bytes, ze_memory_type_t type, void **address)
{
    struct block *block;
    if (bytes > 1u << 30 || posix_memalign((void **)&block, 64, sizeof *block + bytes) != 0)
        return ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY;
    pthread_mutex_lock(&lock);
    *block = (struct block){blocks, bytes, type};
    blocks = block;
    objects++;
    pthread_mutex_unlock(&lock);
    *address = memset(block->data, 0, bytes);
    return OK;
}

static ze_result_t allocate_device(void *context, const void *description, size_t bytes, size_t alignment,
                                   void *device, void **address)
{
    return allocate(bytes, ZE_MEMORY_TYPE_DEVICE, address);
}

static ze_result_t allocate_shared(void *context, const void *description, const void *host, size_t bytes,
                                   size_t alignment, void *device, void **address)
{
    return allocate(bytes, ZE_MEMORY_TYPE_SHARED, address);
}

static ze_result_t allocate_host(void *context, const void *description, size_t bytes, size_t alignment,
                                 void **address)
{
    return allocate(bytes, ZE_MEMORY_TYPE_HOST, address);
}

static struct block *block_at(const char *address)
{
    pthread_mutex_lock(&lock);
    struct block *block = blocks;
    while (block && (address < block->data || address >= block->data + block->bytes))
        block = block->older;
    pthread_mutex_unlock(&lock);
    return block;
}

static ze_result_t free_memory(void *context, void *address)
{
    struct block *block = block_at(address);
    if (!block)
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    block->bytes = 0;
    objects--;
    return OK;
}

static ze_result_t memory_properties(void *context, const void *address,
                                     ze_memory_allocation_properties_t *properties)
{
    const struct block *block = block_at(address);
    properties->type = block ? block->type : ZE_MEMORY_TYPE_UNKNOWN;
    return OK;
}

static ze_result_t create_kernel(void *module, const ze_kernel_desc_t *description,
                                 ze_kernel_handle_t *kernel)
{
    NEW(kernel)->name = strdup(description->pKernelName);
    return OK;
}

static ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t bytes, const void *value)
{
    memcpy(index ? (void *)&kernel->microseconds : &kernel->target, value, bytes);
    return OK;
}

static ze_result_t create_pool(void *context, const ze_event_pool_desc_t *description, uint32_t device_count,
                               void *devices, ze_event_pool_handle_t *pool)
{
    NEW(pool)->flags = description->flags;
    return OK;
}

static ze_result_t pool_flags(ze_event_pool_handle_t pool, ze_event_pool_flags_t *flags)
{
    *flags = pool->flags;
    return OK;
}

static ze_result_t create_event(ze_event_pool_handle_t pool, const void *description,
                                ze_event_handle_t *event)
{
    NEW(event)->has_stamps = pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    event_reset(*event);
    return OK;
}

static ze_result_t create_counter_event(void *context, void *device,
                                        const struct flags_description *description, ze_event_handle_t *event)
{
    NEW(event)->has_stamps = description->flags & COUNTER_FLAG_STAMPS;
    (*event)->is_counter_based = true;
    return OK;
}

static ze_result_t wait_for_event(ze_event_handle_t event, uint64_t timeout)
{
    pthread_mutex_lock(&lock);
    while (timeout && !event_is_signalled(event))
        pthread_cond_wait(&changed, &lock);
    bool is_signalled = event_is_signalled(event);
    pthread_mutex_unlock(&lock);
    return is_signalled ? OK : ZE_RESULT_NOT_READY;
}

static ze_result_t query_event(ze_event_handle_t event)
{
    return wait_for_event(event, 0);
}

static ze_result_t signal_event(ze_event_handle_t event)
{
    pthread_mutex_lock(&lock);
    event->is_signalled = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return OK;
}

static ze_result_t reset_event(ze_event_handle_t event)
{
    pthread_mutex_lock(&lock);
    event_reset(event);
    pthread_mutex_unlock(&lock);
    return OK;
}

static void check_stamps(ze_event_handle_t event)
{
    if (!event->has_stamps)
        log_line("misuse an event without stamps was asked for them\n");
}

static ze_result_t query_stamps(ze_event_handle_t event, ze_kernel_timestamp_result_t *result)
{
    check_stamps(event);
    pthread_mutex_lock(&lock);
    bool is_signalled = event_is_signalled(event);
    if (is_signalled)
        *result = (ze_kernel_timestamp_result_t){event->stamps, {3, 4}};
    pthread_mutex_unlock(&lock);
    return is_signalled ? OK : ZE_RESULT_NOT_READY;
}

static ze_result_t create_queue(void *context, void *device, const void *description,
                                ze_command_queue_handle_t *queue)
{
    NEW(queue)->engine = engine_start();
    return OK;
}

static ze_result_t wait_for_queue(ze_command_queue_handle_t queue)
{
    pthread_mutex_lock(&lock);
    while (queue->engine->unfinished)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return OK;
}

static ze_result_t create_list(void *context, void *device, const ze_command_list_desc_t *description,
                               ze_command_list_handle_t *list)
{
    NEW(list)->only_copies = description->commandQueueGroupOrdinal;
    return OK;
}

static ze_result_t create_immediate(void *context, void *device, const ze_command_queue_desc_t *description,
                                    ze_command_list_handle_t *list)
{
    NEW(list)->only_copies = description->ordinal;
    (*list)->is_in_order = description->flags & QUEUE_FLAG_IN_ORDER;
    (*list)->is_synchronous = description->mode == ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS;
    (*list)->engine = engine_start();
    return OK;
}

static ze_result_t close_list(ze_command_list_handle_t list)
{
    list->is_closed = true;
    return OK;
}

static ze_result_t reset_list(ze_command_list_handle_t list)
{
    list->is_closed = false;
    list->count = 0;
    return OK;
}

static ze_result_t append(ze_command_list_handle_t list, struct command command, EVENTS)
{
    if (list->is_closed || wait_count > MOST_WAITS ||
        (list->only_copies && (command.action == RUN || command.action == QUERY))) {
        log_line("misuse a list cannot take command %d\n", command.action);
        return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    }
    for (uint32_t i = 0; i < wait_count; i++)
        command.waits[i] = waits[i];
    command.signal = signal;
    command.list = &list->object;
    command.is_in_order = list->is_in_order;
    pthread_mutex_lock(&lock);
    if (list->engine)
        engine_submit(list->engine, &command);
    else if ((list->commands = reallocarray(list->commands, list->count + 1, sizeof command)))
        list->commands[list->count++] = command;
    while (list->engine && list->is_synchronous && list->engine->unfinished)
        pthread_cond_wait(&changed, &lock);
    pthread_mutex_unlock(&lock);
    return OK;
}

static ze_result_t submit_lists(struct engine *engine, uint32_t count, ze_command_list_handle_t *lists)
{
    for (uint32_t i = 0; i < count; i++)
        if (!lists[i]->is_closed)
            return ZE_RESULT_ERROR_INVALID_ARGUMENT;
    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < count; i++)
        for (size_t k = 0; k < lists[i]->count; k++)
            engine_submit(engine, &lists[i]->commands[k]);
    pthread_mutex_unlock(&lock);
    return OK;
}

static ze_result_t execute(ze_command_queue_handle_t queue, uint32_t count, ze_command_list_handle_t *lists)
{
    return submit_lists(queue->engine, count, lists);
}

static ze_result_t barrier(ze_command_list_handle_t list, EVENTS)
{
    return APPEND(.action = BARRIER);
}

static ze_result_t append_lists(ze_command_list_handle_t list, uint32_t count,
                                ze_command_list_handle_t *lists, EVENTS)
{
    return barrier(list, NULL, wait_count, waits) ?: submit_lists(list->engine, count, lists) ?: barrier(list, signal, 0, NULL);
}

static ze_result_t launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                          const ze_group_count_t *groups, EVENTS)
{
    if (!groups)
        return ZE_RESULT_ERROR_INVALID_NULL_POINTER;
    return APPEND(.action = RUN, .name = kernel->name, .target = kernel->target,
                  .value = kernel->microseconds, .bytes = groups->groupCountX);
}

static ze_result_t launch_with_arguments(ze_command_list_handle_t list, ze_kernel_handle_t kernel,
                                         ze_group_count_t counts, struct sizes sizes, void **arguments,
                                         const void *next, EVENTS)
{
    log_line("sizes %u %u %u %u %u %u\n", counts.groupCountX, counts.groupCountY, counts.groupCountZ, sizes.x,
             sizes.y, sizes.z);
    return APPEND(.action = RUN, .name = kernel->name, .target = *(void **)arguments[0],
                  .value = *(uint32_t *)arguments[1]);
}

static ze_result_t copy(ze_command_list_handle_t list, void *target, const void *source, size_t bytes, EVENTS)
{
    return APPEND(.action = COPY, .name = "copy", .target = target, .source = source, .bytes = bytes);
}

/* Regions and images hold no data here. */
static ze_result_t copy_region(ze_command_list_handle_t list, void *target, const void *target_region,
                               uint32_t target_pitch, uint32_t target_slice, const void *source,
                               const void *source_region, uint32_t source_pitch, uint32_t source_slice,
                               EVENTS)
{
    return APPEND(.action = COPY, .name = "region");
}

static ze_result_t copy_image(ze_command_list_handle_t list, void *target, const void *source,
                              const void *region, EVENTS)
{
    return APPEND(.action = COPY, .name = "image");
}

static ze_result_t fill(ze_command_list_handle_t list, void *target, const uint8_t *pattern,
                        size_t pattern_bytes, size_t bytes, EVENTS)
{
    return APPEND(.action = FILL, .name = "fill", .target = target, .value = *pattern, .bytes = bytes);
}

static ze_result_t append_reset(ze_command_list_handle_t list, ze_event_handle_t event)
{
    return append(list, (struct command){.action = RESET, .subject = event}, NULL, 0, NULL);
}

static ze_result_t append_query(ze_command_list_handle_t list, uint32_t count, ze_event_handle_t *events,
                                ze_kernel_timestamp_result_t *results, const size_t *offsets, EVENTS)
{
    ze_result_t status = OK;
    for (uint32_t i = 0; i < count && !status; i++) {
        check_stamps(events[i]);
        if (offsets || !block_at((char *)&results[i]))
            log_line("misuse the device cannot reach the place for stamps\n");
        status = append(list, (struct command){.action = QUERY, .subject = events[i], .target = &results[i]},
                        i + 1 == count ? signal : NULL, wait_count, waits);
    }
    return status;
}

static ze_result_t look_up(void *driver, const char *name, void **function)
{
    *function = NULL;
    if (strcmp(name, "zexCounterBasedEventCreate2") == 0)
        *function = create_counter_event;
    else if (strcmp(name, "zeCommandListImmediateAppendCommandListsExp") == 0)
        *function = append_lists;
    else if (strstr(name, "zexDriver") || strstr(name, "GraphCaptureExp"))
        *function = succeed;
    return *function ? OK : ZE_RESULT_ERROR_INVALID_ARGUMENT;
}

/* The dispatch tables. A function may leave out trailing parameters. */

#pragma GCC visibility push(default)
#define TABLE(name, type) \
    ze_result_t zeGet##name##ProcAddrTable(ze_api_version_t version, ze_##type##_dditable_t *table)
#define SET(name, function) table->pfn##name = (__typeof__(table->pfn##name))(void *)(function)
/* An entry that is newer than the oldest headers, by its place. */
#define SET_NEWER(minor, place, function)     \
    if (version >= ZE_MAKE_VERSION(1, minor)) \
    ((void **)table)[place] = (void *)(function)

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

TABLE(CommandQueue, command_queue)
{
    SET(Create, create_queue);
    SET(Destroy, destroy);
    SET(ExecuteCommandLists, execute);
    SET(Synchronize, wait_for_queue);
    return OK;
}

TABLE(CommandList, command_list)
{
    SET(Create, create_list);
    SET(CreateImmediate, create_immediate);
    SET(Destroy, destroy);
    SET(Close, close_list);
    SET(Reset, reset_list);
    SET(AppendBarrier, barrier);
    SET(AppendMemoryCopy, copy);
    SET(AppendMemoryCopyRegion, copy_region);
    SET(AppendImageCopyToMemory, copy_image);
    SET(AppendImageCopyFromMemory, copy_image);
    SET(AppendMemoryFill, fill);
    SET(AppendEventReset, append_reset);
    SET(AppendQueryKernelTimestamps, append_query);
    SET(AppendLaunchKernel, launch);
    SET_NEWER(14, 37, launch_with_arguments);
    return OK;
}

TABLE(EventPool, event_pool)
{
    SET(Create, create_pool);
    SET(Destroy, destroy);
    SET_NEWER(9, 7, pool_flags);
    return OK;
}

TABLE(Event, event)
{
    SET(Create, create_event);
    SET(Destroy, destroy);
    SET(HostSignal, signal_event);
    SET(HostSynchronize, wait_for_event);
    SET(QueryStatus, query_event);
    SET(HostReset, reset_event);
    SET(QueryKernelTimestamp, query_stamps);
    SET_NEWER(15, 11, create_counter_event);
    return OK;
}

TABLE(Mem, mem)
{
    SET(AllocDevice, allocate_device);
    SET(AllocShared, allocate_shared);
    SET(AllocHost, allocate_host);
    SET(Free, free_memory);
    SET(GetAllocProperties, memory_properties);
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

TABLE(Kernel, kernel)
{
    SET(Create, create_kernel);
    SET(Destroy, destroy);
    SET(SetGroupSize, succeed);
    SET(SetArgumentValue, set_argument);
    SET(GetProperties, succeed);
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
