/* Gives each dispatch a completion signal of ours, in which the GPU leaves its start and end. */
#include <string.h>

#include "core/record/intern.h"
#include "hardware/page_faults.h"
#include "hardware/pc_sampling.h"
#include "iprof/clock.h"
#include "timing/kernels.h"
#include "timing/queues.h"
#include "timing/signals.h"

/* Every kind has its header first and its completion signal last. */
union packet {
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
};

/* What the GPU gets for one packet of the program's. */
struct rewrite {
    union packet *packets; /* with room for MAX_REWRITE */
    unsigned count;
};

#define HEADER_FIELD(name) (((1 << HSA_PACKET_HEADER_WIDTH_##name) - 1) << HSA_PACKET_HEADER_##name)

/* HIP may use several kernels for one copy or fill, and the packets do not say how it divided the bytes. The
 * first gets them all. */
static uint64_t take_bytes(struct queue *queue, const struct reservation *reservation)
{
    uint64_t *charged = &queue->charged[reservation->intent.origin.thread % CHARGED_THREADS];
    if (*charged == reservation->intent_id)
        return 0;
    *charged = reservation->intent_id;
    return reservation->intent.bytes;
}

static void add_geometry(struct iprof_operation *operation, const hsa_kernel_dispatch_packet_t *packet)
{
    operation->grid_x = packet->grid_size_x;
    operation->grid_y = packet->grid_size_y;
    operation->grid_z = packet->grid_size_z;
    operation->workgroup_x = packet->workgroup_size_x;
    operation->workgroup_y = packet->workgroup_size_y;
    operation->workgroup_z = packet->workgroup_size_z;
    operation->lds_bytes = packet->group_segment_size;
    operation->scratch_bytes = packet->private_segment_size;
}

/* False if the dispatch is filtered out. */
static bool describe(struct queue *queue, const hsa_kernel_dispatch_packet_t *packet, uint64_t index,
                     struct submission *submission, struct kernel *described)
{
    static const struct reservation unknown;
    const struct reservation *reservation = reservation_of(queue, index);
    if (!reservation)
        reservation = &unknown;
    const struct intent *intent = &reservation->intent;
    struct kernel kernel = kernel_at(packet->kernel_object, queue->gpu);
    enum iprof_kind kind = kernel.operation.kind;
    uint64_t bytes = 0;

    if (kind != IPROF_KIND_COPY && kind != IPROF_KIND_FILL) {
        add_geometry(&kernel.operation, packet);
    } else if (intent->direction &&
               (intent->direction == IPROF_DIRECTION_FILL) == (kind == IPROF_KIND_FILL)) {
        kernel = kernel_of_transfer(intent->direction);
        bytes = take_bytes(queue, reservation);
    }
    if (!kernel.is_selected)
        return false;
    *described = kernel;
    *submission = (struct submission){
        .origin = intent->origin,
        .operation = intern_operation(&kernel.operation),
        .queue = intern_queue(queue->gpu->device, queue->number, intent->stream),
        .bytes = bytes,
        .submit_ns = iprof_now_ns(),
    };
    return true;
}

/* The program's signal moves to a barrier behind the kernel, so the GPU still completes it, and in order. */
static void swap_signal(struct rewrite *rewrite, struct submitted_op *operation)
{
    hsa_kernel_dispatch_packet_t *dispatch = &rewrite->packets[0].dispatch;
    if (dispatch->completion_signal.handle) {
        signal_stand_in(dispatch->completion_signal, operation);
        rewrite->packets[rewrite->count++].barrier = (hsa_barrier_and_packet_t){
            .header = HSA_PACKET_TYPE_BARRIER_AND << HSA_PACKET_HEADER_TYPE | HEADER_FIELD(BARRIER) |
                      (dispatch->header & HEADER_FIELD(SCRELEASE_FENCE_SCOPE)),
            .completion_signal = dispatch->completion_signal,
        };
    }
    dispatch->completion_signal = operation->signal;
}

/* NULL if it is not timed. */
static struct submitted_op *time_dispatch(struct queue *queue, uint64_t index, struct rewrite *rewrite,
                                          struct kernel *kernel)
{
    struct submission submission;
    if (!describe(queue, &rewrite->packets[0].dispatch, index, &submission, kernel))
        return NULL;
    struct submitted_op *operation = operation_take(ROUTE_DISPATCH);
    if (!operation) {
        device_submitted(&submission);
        device_untimed(&submission);
        return NULL;
    }
    operation->agent = queue->gpu->agent;
    operation->submission = submission;
    if (unlikely(process_records(IPROF_RECORD_PAGE_FAULTS))) {
        device_submitted(&operation->submission);
        page_faults_note_arguments(&operation->submission, rewrite->packets[0].dispatch.kernarg_address,
                                   kernel->argument_bytes);
    }
    swap_signal(rewrite, operation);
    return operation;
}

/* The program's signal stays last, so the counters are ready when it sees the kernel finished. */
static void take_counter_slot(struct queue *queue, struct submitted_op *counted, const struct kernel *kernel,
                              struct rewrite *rewrite)
{
    struct counter_slot_packets counter_slot;
    if (!counter_slot_take(queue->gpu, queue->handle->size, counted, kernel, &counter_slot))
        return;
    union packet own[TIMED_REWRITE];
    unsigned own_count = rewrite->count;
    memcpy(own, rewrite->packets, own_count * sizeof *own);
    own[0].dispatch.header |= HEADER_FIELD(BARRIER);
    rewrite->count = 0;
    for (unsigned i = 0; i < counter_slot.before_count; i++)
        rewrite->packets[rewrite->count++].barrier = counter_slot.before[i];
    rewrite->packets[rewrite->count++] = own[0];
    for (unsigned i = 0; i < counter_slot.after_count; i++)
        rewrite->packets[rewrite->count++].barrier = counter_slot.after[i];
    for (unsigned i = 1; i < own_count; i++)
        rewrite->packets[rewrite->count++] = own[i];
}

static void rewrite_packet(struct queue *queue, uint64_t index, struct rewrite *rewrite)
{
    const hsa_kernel_dispatch_packet_t *packet = &rewrite->packets[0].dispatch;
    if (packet->completion_signal.handle)
        signal_is_reused(packet->completion_signal);
    if ((packet->header & HEADER_FIELD(TYPE)) != HSA_PACKET_TYPE_KERNEL_DISPATCH)
        return;
    if (unlikely(process_records(IPROF_RECORD_PC_SAMPLES)))
        pc_sampling_note_dispatch();
    struct kernel kernel;
    struct submitted_op *operation = device_is_timed() ? time_dispatch(queue, index, rewrite, &kernel) : NULL;
    if (unlikely(queue->gpu->counting))
        take_counter_slot(queue, operation && kernel.operation.kind == IPROF_KIND_KERNEL ? operation : NULL,
                          &kernel, rewrite);
    if (operation)
        lane_add(queue->lane, operation);
}

/* Several packets come at once only from another tool, for the one packet of the program's that has `index`.
 * `write` may be called only once. */
void packets_handle(const void *packets, uint64_t count, uint64_t index, void *data, packet_writer write)
{
    if (unlikely(!rocr_is_up)) {
        write(packets, count);
        return;
    }
    struct queue *queue = data;
    union packet out[count * MAX_REWRITE + 1];
    unsigned used = 0;
    struct guest guest = guest_enter();
    for (uint64_t i = 0; i < count; i++) {
        struct rewrite rewrite = {&out[used], 1};
        out[used] = ((const union packet *)packets)[i];
        rewrite_packet(queue, index, &rewrite);
        used += rewrite.count;
    }
    atomic_store_explicit(&queue->handled, index, memory_order_release);
    used += pacing_admit(&queue->pacing, used, &out[used].barrier);
    guest_leave(guest);
    write(out, used);
}
