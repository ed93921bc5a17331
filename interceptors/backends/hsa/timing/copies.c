/* Copies that ROCr carries out itself, by DMA or on queues of its own that no tool sees. */
#include "timing/copies.h"

#include "core/device/memory.h"
#include "core/device/sampling.h"
#include "core/record/intern.h"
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

bool copy_counts_traffic(const struct call *call)
{
    return !call->failed && (call->caller == IPROF_CALLER_PROGRAM || !process_records_api(call->caller));
}

struct gpu *copy_examine(struct hsa_async_copy *facts)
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

void copy_begin_timing(const struct call *call, struct hsa_async_copy *facts, struct gpu *gpu)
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
        copy_begin_timing(call, facts, copy_examine(facts));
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

void copy_continue_timing(const struct call *call, const struct hsa_async_copy *facts)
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
    copy_continue_timing(call, facts);
    if (copy_counts_traffic(call))
        memory_transferred(call, facts->direction, facts->bytes, IPROF_TRANSFER_ASYNC);
}

/* ROCr keeps the signal of these to itself, so they have bytes but no device time. */
void hsa_blocking_copy_after(struct call *call, struct hsa_blocking_copy *facts)
{
    if (!call->recorded || !copy_counts_traffic(call))
        return;
    enum iprof_direction direction = IPROF_DIRECTION_FILL;
    if (facts->source)
        direction = direction_between(is_on_gpu(facts->source), is_on_gpu(facts->target));
    memory_transferred(call, direction, facts->bytes, 0);
}
