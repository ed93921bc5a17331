/* See common.h. */
#include "common.h"

ze_driver_handle_t driver;
ze_device_handle_t device;
ze_context_handle_t context;
ze_module_handle_t module;

void check(ze_result_t status, const char *call)
{
    if (status == ZE_RESULT_SUCCESS)
        return;
    fprintf(stderr, "%s gave %#x\n", call, status);
    exit(1);
}

ze_module_handle_t new_module(void)
{
    ze_module_desc_t description = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                    .inputSize = spirv_bytes,
                                    .pInputModule = (const uint8_t *)spirv};
    ze_module_handle_t built;
    CHECK(zeModuleCreate(context, device, &description, &built, NULL));
    return built;
}

void open_device(void)
{
    uint32_t one = 1;
    if (!driver) {
        CHECK(zeInit(ZE_INIT_FLAG_GPU_ONLY));
        CHECK(zeDriverGet(&one, &driver));
    }
    CHECK(zeDeviceGet(driver, &one, &device));
    CHECK(zeContextCreate(driver, &(ze_context_desc_t){.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
    module = new_module();
}

void close_device(void)
{
    CHECK(zeModuleDestroy(module));
    CHECK(zeContextDestroy(context));
}

ze_kernel_handle_t new_kernel(const char *name, void *out)
{
    ze_kernel_handle_t kernel;
    CHECK(zeKernelCreate(
        module, &(ze_kernel_desc_t){.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name}, &kernel));
    CHECK(zeKernelSetGroupSize(kernel, 8, 2, 1));
    if (out)
        CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof out, &out));
    return kernel;
}

void launch(ze_command_list_handle_t list, ze_kernel_handle_t kernel, uint32_t n, ze_event_handle_t signal)
{
    CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof n, &n));
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, (&(ze_group_count_t){3, 1, 1}), signal, 0, NULL));
}

static ze_command_queue_desc_t queue_description(uint32_t ordinal, ze_command_queue_flags_t flags)
{
    return (ze_command_queue_desc_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                     .ordinal = ordinal,
                                     .flags = flags,
                                     .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
}

ze_command_list_handle_t new_immediate_list(uint32_t ordinal, ze_command_queue_flags_t flags)
{
    ze_command_queue_desc_t description = queue_description(ordinal, flags);
    ze_command_list_handle_t list;
    CHECK(zeCommandListCreateImmediate(context, device, &description, &list));
    return list;
}

ze_command_list_handle_t new_regular_list(uint32_t ordinal, ze_command_list_flags_t flags)
{
    ze_command_list_desc_t description = {ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC, NULL, ordinal, flags};
    ze_command_list_handle_t list;
    CHECK(zeCommandListCreate(context, device, &description, &list));
    return list;
}

ze_command_queue_handle_t new_queue(uint32_t ordinal)
{
    ze_command_queue_desc_t description = queue_description(ordinal, 0);
    ze_command_queue_handle_t queue;
    CHECK(zeCommandQueueCreate(context, device, &description, &queue));
    return queue;
}

ze_event_pool_handle_t new_pool(ze_event_pool_flags_t flags)
{
    ze_event_pool_desc_t description = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL,
                                        ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags, 1};
    ze_event_pool_handle_t pool;
    CHECK(zeEventPoolCreate(context, &description, 1, &device, &pool));
    return pool;
}

ze_event_handle_t new_event(ze_event_pool_handle_t pool)
{
    ze_event_desc_t description = {.stype = ZE_STRUCTURE_TYPE_EVENT_DESC, .signal = ZE_EVENT_SCOPE_FLAG_HOST};
    ze_event_handle_t event;
    CHECK(zeEventCreate(pool, &description, &event));
    return event;
}

void *new_memory(ze_memory_type_t type, size_t bytes)
{
    ze_device_mem_alloc_desc_t on_device = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t on_host = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *address;
    if (type == ZE_MEMORY_TYPE_DEVICE)
        CHECK(zeMemAllocDevice(context, &on_device, bytes, 64, device, &address));
    else if (type == ZE_MEMORY_TYPE_SHARED)
        CHECK(zeMemAllocShared(context, &on_device, &on_host, bytes, 64, device, &address));
    else
        CHECK(zeMemAllocHost(context, &on_host, bytes, 64, &address));
    return address;
}

void finish(ze_command_list_handle_t list)
{
    ze_event_pool_handle_t pool = new_pool(0);
    ze_event_handle_t event = new_event(pool);
    CHECK(zeCommandListAppendBarrier(list, event, 0, NULL));
    CHECK(zeEventHostSynchronize(event, FOR_EVER));
    CHECK(zeEventDestroy(event));
    CHECK(zeEventPoolDestroy(pool));
}
