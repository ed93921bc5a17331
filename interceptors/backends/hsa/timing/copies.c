/* Copies that ROCr carries out itself, by DMA or on queues of its own that no tool sees. */
#include <stdlib.h>
#include <string.h>

#include "agents.h"
#include "core/device/memory.h"
#include "core/device/sampling.h"
#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "hooks.h"
#include "iprof/clock.h"
#include "submitter.h"
#include "timing/collector.h"
#include "timing/kernels.h"
#include "timing/signals.h"

static enum iprof_direction direction_between(bool from_gpu, bool to_gpu)
{
    if (from_gpu)
        return to_gpu ? IPROF_DIRECTION_D2D : IPROF_DIRECTION_D2H;
    return to_gpu ? IPROF_DIRECTION_H2D : IPROF_DIRECTION_H2H;
}

static bool is_on_gpu(const void *address)
{
    struct allocation known;
    uint32_t device;
    if (memory_find(address, &known))
        return known.memory != IPROF_MEMORY_PINNED;
    return hsa_locate(address, &device) && device;
}

/* Bytes count once, at the outermost API that is recorded. */
static bool counts_traffic(const struct call *call)
{
    return !call->failed && (call->caller == IPROF_CALLER_PROGRAM || !process_records_api(call->caller));
}

/* Sets the bytes and direction. Returns the GPU that does the work, or NULL if the host does. */
static struct gpu *examine(struct hsa_async_copy *facts)
{
    if (facts->range) {
        facts->bytes = (size_t)facts->range->x * facts->range->y * facts->range->z;
        facts->direction =
            direction_between(facts->way == hsaDeviceToHost || facts->way == hsaDeviceToDevice,
                              facts->way == hsaHostToDevice || facts->way == hsaDeviceToDevice);
        return gpu_of(facts->engine);
    }
    struct gpu *source = gpu_of(facts->source);
    struct gpu *target = gpu_of(facts->target);
    facts->direction = direction_between(source, target);
    /* OpenMP always names the GPU for both ends, and HIP does when that picks a better engine. */
    if (source && source == target)
        facts->direction = direction_between(is_on_gpu(facts->from), is_on_gpu(facts->to));
    if (source && target && source != target) {
        facts->source_device = source->device;
        facts->target_device = target->device;
    }
    return source ? source : target;
}

static struct pending_list *list_of(struct gpu *gpu, enum iprof_direction direction)
{
    struct pending_list *_Atomic *place = &gpu->pending_copies[direction];
    struct pending_list *list = *place;
    struct pending_list *none = NULL;
    if (!list && (list = pending_list_open()) && !atomic_compare_exchange_strong(place, &none, list))
        pending_list_close(list);
    return *place;
}

static bool relay(hsa_signal_value_t value, void *data)
{
    (void)value;
    struct submitted_op *operation = data;
    struct guest guest = guest_enter();
    collector_lock();
    collector_settle(operation, true);
    collector_unlock();
    hsa_signal_t target = operation->relay_to;
    operation_release(operation);
    rocr.hsa_signal_subtract_screlease(target, 1);
    guest_leave(guest);
    return false;
}

/* The program's signal stays on the copy if the copy has it to itself, as HIP's and OpenMP's always do. One
 * that several copies count down holds only the last one's times, so each of those gets a signal of ours. */
static struct submitted_op *take_operation(hsa_signal_t *signal, struct submission submission)
{
    struct submitted_op *operation = operation_take(ROUTE_WATCHED_COPY);
    if (operation) {
        operation->submission = submission;
        if (signal_watch(*signal, operation))
            return operation;
        operation_release(operation);
    }
    operation = operation_take(ROUTE_RELAYED_COPY);
    if (!operation)
        return NULL;
    operation->submission = submission;
    operation->relay_to = *signal;
    signal_stand_in(*signal, operation);
    *signal = operation->signal;
    return operation;
}

/* Before the copy is handed to ROCr, which may get another signal for it. */
static void begin_timing(const struct call *call, struct hsa_async_copy *facts, struct gpu *gpu)
{
    if (!process_records(IPROF_RECORD_DEVICES) || !facts->signal->handle)
        return;
    signal_is_reused(*facts->signal);
    if (!gpu || !facts->bytes || !device_is_timed() || caller_is_opencl(call->caller))
        return;

    struct intent intent = intent_now(call->caller);
    struct kernel transfer = kernel_of_transfer(facts->direction);
    if (!transfer.is_selected)
        return;
    /* HIP knows where the memory is. The agents that it passes on may only choose an engine. */
    if (facts->direction == IPROF_DIRECTION_D2D) {
        transfer.operation.source_device = intent.source_device ? intent.source_device : facts->source_device;
        transfer.operation.target_device = intent.source_device ? intent.target_device : facts->target_device;
    }
    struct submission submission = {
        .origin = intent.origin,
        .operation = intern_operation(&transfer.operation),
        .queue = intern_queue(gpu->device, 0, intent.stream),
        .bytes = facts->bytes,
    };
    facts->pending_list = list_of(gpu, facts->direction);
    submission.submit_ns = iprof_now_ns();
    if (!sampling_takes(&submission))
        return;
    facts->operation = facts->pending_list ? take_operation(facts->signal, submission) : NULL;
    if (!facts->operation) {
        device_submitted(&submission);
        device_untimed(&submission);
    }
}

void hsa_async_copy_before(struct call *call, struct hsa_async_copy *facts)
{
    if (rocr_is_up)
        begin_timing(call, facts, examine(facts));
}

static void withdraw(struct submitted_op *operation)
{
    collector_lock();
    if (operation->watcher && !operation->is_settled)
        *operation->watcher = NULL;
    collector_unlock();
    if (operation->route == ROUTE_RELAYED_COPY)
        signal_is_reused(operation->relay_to);
    operation_release(operation);
}

static void follow(struct submitted_op *operation, struct pending_list *list)
{
    bool is_relayed = operation->route == ROUTE_RELAYED_COPY;
    if (is_relayed)
        operation_hold(operation);
    /* Another thread may be settling it already, through the program's signal. */
    collector_lock();
    pending_list_add(list, operation);
    collector_unlock();
    if (!is_relayed || rocr.hsa_amd_signal_async_handler(operation->signal, HSA_SIGNAL_CONDITION_LT, 1, relay,
                                                         operation) == HSA_STATUS_SUCCESS)
        return;
    /* The program's signal has to complete somehow. */
    while (signal_value(operation->signal) >= 1)
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    relay(0, operation);
}

static void continue_timing(const struct call *call, const struct hsa_async_copy *facts)
{
    if (facts->operation && call->failed)
        withdraw(facts->operation);
    else if (facts->operation)
        follow(facts->operation, facts->pending_list);

    uint64_t *bytes_left = &this_intent.intent.bytes;
    if (!call->failed)
        *bytes_left -= *bytes_left < facts->bytes ? *bytes_left : facts->bytes;
}

void hsa_async_copy_after(struct call *call, struct hsa_async_copy *facts)
{
    continue_timing(call, facts);
    if (counts_traffic(call))
        memory_transferred(call, facts->direction, facts->bytes, IPROF_TRANSFER_ASYNC);
}

/* hsa_amd_memory_copy_op_t, from after ROCr 7.2. With `entries`, the targets and their agents are lists. So
 * are the sources and the sizes, unless it is a broadcast. */
#define BATCH_VERSION 1
enum batch_type {
    BATCH_LINEAR,
    BATCH_BROADCAST,
    BATCH_SWAP,
    BATCH_LAST_INDIRECT = 5, /* from 3 to this one, the GPU reads an address from memory */
};
struct batch_operation {
    uint16_t version, type, entries, traffic_class;
    hsa_signal_t signal;
    const void *source;
    hsa_agent_t source_agent;
    union {
        hsa_agent_t target_agent;
        const hsa_agent_t *target_agents;
    };
    const void *target;
    union {
        size_t bytes;
        const size_t *sizes;
    };
    uint64_t unused[9];
};
_Static_assert(sizeof(struct batch_operation) == 128, "the runtime's layout");

static bool is_understood(const struct batch_operation *operation)
{
    return operation->version == BATCH_VERSION && operation->type <= BATCH_LAST_INDIRECT &&
           (!operation->entries ||
            (operation->source && operation->target && operation->target_agents && operation->sizes));
}

static struct hsa_async_copy batch_entry(const struct batch_operation *operation, unsigned index)
{
    struct hsa_async_copy entry = {.from = operation->source,
                                   .source = operation->source_agent,
                                   .to = operation->target,
                                   .target = operation->target_agent,
                                   .bytes = operation->bytes};
    if (operation->entries) {
        entry.to = ((const void *const *)operation->target)[index];
        entry.target = operation->target_agents[index];
    }
    if (operation->entries && operation->type != BATCH_BROADCAST) {
        entry.from = ((const void *const *)operation->source)[index];
        entry.bytes = operation->sizes[index];
    }
    return entry;
}

/* An operation has one pair of stamps, so it is timed as one copy. That has a direction only if all of its
 * entries have the same. Adds the entries' bytes to `traffic`, and returns the GPU that does the work. */
static struct gpu *examine_operation(const struct batch_operation *operation, struct hsa_async_copy *whole,
                                     uint64_t traffic[IPROF_DIRECTION_COUNT])
{
    struct gpu *gpu = NULL;
    unsigned sides = operation->type == BATCH_SWAP ? 2 : 1;
    for (unsigned i = 0; i < (operation->entries ? operation->entries : 1) * sides; i++) {
        struct hsa_async_copy entry = batch_entry(operation, i / sides);
        if (i % sides)
            entry = (struct hsa_async_copy){.from = entry.to,
                                            .source = entry.target,
                                            .to = entry.from,
                                            .target = entry.source,
                                            .bytes = entry.bytes};
        struct gpu *engine = examine(&entry);
        gpu = gpu ? gpu : engine;
        traffic[entry.direction] += entry.bytes;
        whole->bytes += entry.bytes;
        whole->direction =
            i == 0 || whole->direction == entry.direction ? entry.direction : IPROF_DIRECTION_NONE;
    }
    return gpu;
}

void hsa_batch_copy_before(struct call *call, struct hsa_batch_copy *facts)
{
    if (!rocr_is_up || !*facts->operations || !facts->count)
        return;
    struct batch_operation *operations = calloc(facts->count, sizeof *operations);
    facts->copies = operations ? calloc(facts->count, sizeof *facts->copies) : NULL;
    if (!facts->copies) {
        free(operations);
        define_warning(IPROF_LOSS_TOTALS,
                       "there was no memory to follow some batches of copies: they are missing");
        return;
    }
    facts->given = *facts->operations;
    *facts->operations = memcpy(operations, facts->given, facts->count * sizeof *operations);
    for (uint32_t i = 0; i < facts->count; i++) {
        facts->copies[i].signal = &operations[i].signal;
        if (is_understood(&operations[i]))
            begin_timing(call, &facts->copies[i],
                         examine_operation(&operations[i], &facts->copies[i], facts->traffic));
        else
            facts->has_unknown = true;
    }
}

void hsa_batch_copy_after(struct call *call, struct hsa_batch_copy *facts)
{
    if (!facts->copies)
        return;
    for (uint32_t i = 0; i < facts->count; i++)
        continue_timing(call, &facts->copies[i]);
    for (enum iprof_direction direction = 0; direction < IPROF_DIRECTION_COUNT && counts_traffic(call);
         direction++)
        if (facts->traffic[direction])
            memory_transferred(call, direction, facts->traffic[direction], IPROF_TRANSFER_ASYNC);
    if (facts->has_unknown && !call->failed && device_is_timed())
        define_warning(IPROF_LOSS_TOTALS,
                       "a batch of copies had operations of an unknown kind: they are missing");
    free(facts->copies);
    free((void *)*facts->operations);
    *facts->operations = facts->given;
}

/* ROCr keeps the signal of these to itself, so they have bytes but no device time. */
void hsa_blocking_copy_after(struct call *call, struct hsa_blocking_copy *facts)
{
    if (!call->recorded || !counts_traffic(call))
        return;
    enum iprof_direction direction = IPROF_DIRECTION_FILL;
    if (facts->source)
        direction = direction_between(is_on_gpu(facts->source), is_on_gpu(facts->target));
    memory_transferred(call, direction, facts->bytes, 0);
}
