/* The stand-in driver's queues and command lists, and the kernels that are appended to them. */
#include <stdlib.h>
#include <string.h>

#include "stand-in-entries.h"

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
    (*list)->is_in_order = description->flags & LIST_FLAG_IN_ORDER;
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

static ze_result_t clone_list(ze_command_list_handle_t list, ze_command_list_handle_t *clone)
{
    *NEW(clone) = *list;
    (*clone)->commands = calloc(list->count, sizeof *list->commands);
    for (size_t i = 0; i < list->count; i++) {
        (*clone)->commands[i] = list->commands[i];
        (*clone)->commands[i].list = &(*clone)->object;
    }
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
        (signal && signal->is_counter_based && !list->is_in_order) ||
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

ze_result_t append_lists(ze_command_list_handle_t list, uint32_t count, ze_command_list_handle_t *lists,
                         EVENTS)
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

ze_result_t fill_with_parameters(ze_command_list_handle_t list, void *target, const uint8_t *pattern,
                                 size_t pattern_bytes, size_t bytes, const void *next, EVENTS)
{
    return fill(list, target, pattern, pattern_bytes, bytes, signal, wait_count, waits);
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
        if (offsets || !is_allocated(&results[i]))
            log_line("misuse the device cannot reach the place for stamps\n");
        status = append(list, (struct command){.action = QUERY, .subject = events[i], .target = &results[i]},
                        i + 1 == count ? signal : NULL, wait_count, waits);
    }
    return status;
}

#pragma GCC visibility push(default)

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

/* The oldest headers lack this table. */
ze_result_t newer_list_table(ze_api_version_t version,
                             void *table) __asm__("zeGetCommandListExpProcAddrTable");
ze_result_t newer_list_table(ze_api_version_t version, void *table)
{
    SET_NEWER(9, 0, clone_list);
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
