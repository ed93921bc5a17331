/* Copies that ROCr carries out itself, by DMA or on queues of its own that no tool sees. */
#include "agents.h"
#include "core/device/memory.h"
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
    return source ? source : target;
}

static struct pending_list *lane_of(struct gpu *gpu, enum iprof_direction direction)
{
    struct pending_list *_Atomic *place = &gpu->copy_lanes[direction];
    struct pending_list *lane = *place;
    struct pending_list *none = NULL;
    if (!lane && (lane = lane_open()) && !atomic_compare_exchange_strong(place, &none, lane))
        lane_close(lane);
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

void hsa_async_copy_before(struct call *call, struct hsa_async_copy *facts)
{
    struct gpu *gpu = rocr_is_up ? examine(facts) : NULL;
    if (!rocr_is_up || !process_records(IPROF_RECORD_DEVICES) || !facts->signal->handle)
        return;
    signal_is_reused(*facts->signal);
    if (!gpu || !facts->bytes || !device_is_timed() || caller_is_opencl(call->caller))
        return;

    struct intent intent = intent_now(call->caller);
    struct kernel transfer = kernel_of_transfer(facts->direction);
    if (!transfer.is_selected)
        return;
    struct submission submission = {
        .origin = intent.origin,
        .operation = intern_operation(&transfer.operation),
        .queue = intern_queue(gpu->device, 0, intent.stream),
        .bytes = facts->bytes,
    };
    facts->lane = lane_of(gpu, facts->direction);
    submission.submit_ns = iprof_now_ns();
    facts->operation = facts->lane ? take_operation(facts->signal, submission) : NULL;
    if (!facts->operation) {
        device_submitted(&submission);
        device_untimed(&submission);
    }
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

static void follow(struct submitted_op *operation, struct pending_list *lane)
{
    bool is_relayed = operation->route == ROUTE_RELAYED_COPY;
    if (is_relayed)
        operation_hold(operation);
    /* Another thread may be settling it already, through the program's signal. */
    collector_lock();
    lane_add(lane, operation);
    collector_unlock();
    if (!is_relayed || rocr.hsa_amd_signal_async_handler(operation->signal, HSA_SIGNAL_CONDITION_LT, 1, relay,
                                                         operation) == HSA_STATUS_SUCCESS)
        return;
    /* The program's signal has to complete somehow. */
    while (signal_value(operation->signal) >= 1)
        nanosleep(&(struct timespec){.tv_nsec = 10000}, NULL);
    relay(0, operation);
}

void hsa_async_copy_after(struct call *call, struct hsa_async_copy *facts)
{
    if (facts->operation && call->failed)
        withdraw(facts->operation);
    else if (facts->operation)
        follow(facts->operation, facts->lane);

    uint64_t *bytes_left = &this_intent.intent.bytes;
    if (!call->failed)
        *bytes_left -= *bytes_left < facts->bytes ? *bytes_left : facts->bytes;
    if (counts_traffic(call))
        memory_transferred(call, facts->direction, facts->bytes, IPROF_TRANSFER_ASYNC);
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
