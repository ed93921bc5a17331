/* Gives each dispatch a completion signal of ours, in which the GPU leaves its start and end. */
#include <stdlib.h>
#include <string.h>

#include "core/device/sampling.h"
#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "hardware/page_faults.h"
#include "hardware/pc_sampling.h"
#include "iprof/clock.h"
#include "timing/kernels.h"
#include "timing/queues.h"
#include "timing/signals.h"

/* The formats of AMD's own packets. */
#define FORMAT_COMMANDS 1
#define FORMAT_BARRIER_VALUE 2
#define FORMAT_CLUSTERED_DISPATCH 3
#define FORMAT_MARKER 0xfe

/* PC sampling may put a barrier before a dispatch, and a marker after it. */
#define SAMPLING_PACKETS 2

/* How hsa_amd_ext_kernel_dispatch_packet_t begins. It differs from a plain dispatch only in how it gives its
 * grid. */
struct clustered_dispatch {
    uint16_t header;
    uint8_t format, setup;
    uint16_t workgroup_size[3], reserved;
    uint32_t clusters_x;
    uint16_t clusters_y, clusters_z;
    uint8_t workgroups_in_cluster[3];
};

/* Every kind has its header first and its completion signal last. */
union packet {
    hsa_kernel_dispatch_packet_t dispatch;
    struct clustered_dispatch clustered;
    hsa_barrier_and_packet_t barrier;
};

/* What the GPU gets for one packet of the program's. */
struct rewrite {
    union packet *packets; /* with room for MAX_REWRITE and SAMPLING_PACKETS */
    unsigned count;
};

#define HEADER_FIELD(name) (((1 << HSA_PACKET_HEADER_WIDTH_##name) - 1) << HSA_PACKET_HEADER_##name)

static unsigned packet_type(uint16_t header)
{
    return (header & HEADER_FIELD(TYPE)) >> HSA_PACKET_HEADER_TYPE;
}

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

static void add_geometry(struct iprof_operation *operation, const union packet *either)
{
    const hsa_kernel_dispatch_packet_t *packet = &either->dispatch;
    if (likely(packet_type(packet->header) == HSA_PACKET_TYPE_KERNEL_DISPATCH)) {
        operation->grid_x = packet->grid_size_x;
        operation->grid_y = packet->grid_size_y;
        operation->grid_z = packet->grid_size_z;
    } else {
        const struct clustered_dispatch *grid = &either->clustered;
        operation->grid_x =
            (uint64_t)grid->clusters_x * grid->workgroups_in_cluster[0] * grid->workgroup_size[0];
        operation->grid_y =
            (uint64_t)grid->clusters_y * grid->workgroups_in_cluster[1] * grid->workgroup_size[1];
        operation->grid_z =
            (uint64_t)grid->clusters_z * grid->workgroups_in_cluster[2] * grid->workgroup_size[2];
    }
    operation->workgroup_x = packet->workgroup_size_x;
    operation->workgroup_y = packet->workgroup_size_y;
    operation->workgroup_z = packet->workgroup_size_z;
    operation->lds_bytes = packet->group_segment_size;
    operation->scratch_bytes = packet->private_segment_size;
}

/* False if the dispatch is filtered out. */
static bool describe(struct queue *queue, const union packet *packet, const struct reservation *reservation,
                     struct submission *submission, struct kernel *described)
{
    const struct intent *intent = &reservation->intent;
    struct kernel kernel = kernel_at(packet->dispatch.kernel_object, queue->gpu);
    enum iprof_kind kind = kernel.operation.kind;
    uint64_t bytes = 0;

    if (kind != IPROF_KIND_COPY && kind != IPROF_KIND_FILL) {
        add_geometry(&kernel.operation, packet);
    } else if (intent->direction &&
               (intent->direction == IPROF_DIRECTION_FILL) == (kind == IPROF_KIND_FILL)) {
        kernel = kernel_of_transfer(intent->direction);
        kernel.operation.source_device = intent->source_device;
        kernel.operation.target_device = intent->target_device;
        bytes = take_bytes(queue, reservation);
    }
    if (!kernel.is_selected) {
        if (reservation->intent_id)
            device_passed_over(&intent->origin);
        return false;
    }
    *described = kernel;
    *submission = (struct submission){
        .origin = intent->origin,
        .operation = intern_operation(&kernel.operation),
        .queue = intern_queue(queue->gpu->device, queue->number, intent->stream),
        .bytes = bytes,
        .submit_ns = iprof_now_ns(),
    };
    submission->origin.is_timed =
        reservation->intent_id; /* only then does it count towards its call's launches */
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
static struct submitted_op *time_dispatch(struct queue *queue, const struct reservation *reservation,
                                          struct rewrite *rewrite, struct kernel *kernel)
{
    struct submission submission;
    if (!describe(queue, &rewrite->packets[0], reservation, &submission, kernel) ||
        !sampling_takes(&submission))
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
    if (!counter_slot_take(queue, counted, kernel, &counter_slot))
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

static const union packet *program_packet(const struct queue *queue, uint64_t index)
{
    return (const union packet *)queue->handle->base_address + (index & (queue->handle->size - 1));
}

bool packet_is_written(const struct queue *queue, uint64_t index)
{
    uint16_t header = __atomic_load_n(&program_packet(queue, index)->dispatch.header, __ATOMIC_ACQUIRE);
    return packet_type(header) != HSA_PACKET_TYPE_INVALID;
}

static bool is_dispatch(const union packet *packet)
{
    unsigned type = packet_type(packet->dispatch.header);
    return type == HSA_PACKET_TYPE_KERNEL_DISPATCH ||
           (type == HSA_PACKET_TYPE_VENDOR_SPECIFIC && packet->clustered.format == FORMAT_CLUSTERED_DISPATCH);
}

/* A tool that runs before us may add packets, drop them, or pass a batch on in pieces. So a dispatch is
 * looked up among those of the batch in the program's ring. NULL if it is the tool's own, or was reserved out
 * of our sight. */
static const struct reservation *find_reservation(struct queue *queue,
                                                  const hsa_kernel_dispatch_packet_t *dispatch)
{
    for (uint64_t index = queue->unmatched, end = RELAXED(queue->batch_end); index < end; index++) {
        const union packet *original = program_packet(queue, index);
        if (is_dispatch(original) && original->dispatch.kernel_object == dispatch->kernel_object &&
            original->dispatch.kernarg_address == dispatch->kernarg_address) {
            queue->unmatched = index + 1;
            return reservation_of(queue, index);
        }
    }
    return NULL;
}

static void insert_packet(struct rewrite *rewrite, unsigned place, const union packet *packet)
{
    union packet *at = &rewrite->packets[place];
    memmove(at + 1, at, (rewrite->count++ - place) * sizeof *at);
    *at = *packet;
}

/* `operation` is NULL if the dispatch is not timed. */
static void add_sampling_packets(struct queue *queue, bool is_recorded, struct submitted_op *operation,
                                 struct rewrite *rewrite)
{
    union packet packet;
    if (operation && pc_sampling_marker(queue, operation, &packet)) {
        unsigned dispatch = 0;
        while (!is_dispatch(&rewrite->packets[dispatch]))
            dispatch++;
        insert_packet(rewrite, dispatch + 1, &packet);
    }
    if (pc_sampling_barrier(queue, is_recorded, &packet.barrier))
        insert_packet(rewrite, 0, &packet);
}

static void rewrite_dispatch(struct queue *queue, struct rewrite *rewrite)
{
    struct reservation unknown;
    const struct reservation *reservation = find_reservation(queue, &rewrite->packets[0].dispatch);
    if (!reservation) {
        unknown = (struct reservation){.intent.origin.is_timed = device_is_timed()};
        reservation = &unknown;
    }
    /* Outside a HIP call that submits work, all that is certain is which runtime made the queue. */
    if (unlikely(!reservation->intent_id) && queue->creator != IPROF_CALLER_PROGRAM &&
        kernel_at(rewrite->packets[0].dispatch.kernel_object, queue->gpu).operation.kind == IPROF_KIND_KERNEL)
        device_unattributed(queue->creator);

    /* A pause holds from the launch on: under a backlog, the packet reaches us much later. */
    struct kernel kernel;
    struct submitted_op *operation =
        reservation->intent.origin.is_timed ? time_dispatch(queue, reservation, rewrite, &kernel) : NULL;
    if (unlikely(queue->gpu->counting))
        take_counter_slot(queue, operation && kernel.operation.kind == IPROF_KIND_KERNEL ? operation : NULL,
                          &kernel, rewrite);
    if (unlikely(process_records(IPROF_RECORD_PC_SAMPLES)))
        add_sampling_packets(queue, reservation->intent.origin.is_timed, operation, rewrite);
    if (operation)
        pending_list_add(queue->pending_list, operation);
}

static void warn_if_unknown(const union packet *packet)
{
    unsigned type = packet_type(packet->dispatch.header), format = packet->clustered.format;
    if (type == HSA_PACKET_TYPE_BARRIER_AND || type == HSA_PACKET_TYPE_BARRIER_OR || !device_is_timed())
        return;
    if (type != HSA_PACKET_TYPE_VENDOR_SPECIFIC)
        define_warning(IPROF_LOSS_TOTALS,
                       "the GPU was given packets of the unknown type %u: their work is missing", type);
    else if (format != FORMAT_COMMANDS && format != FORMAT_BARRIER_VALUE && format != FORMAT_MARKER)
        define_warning(IPROF_LOSS_TOTALS,
                       "the GPU was given packets of AMD's unknown format %u: their work is missing", format);
}

static void rewrite_packet(struct queue *queue, struct rewrite *rewrite)
{
    const union packet *packet = &rewrite->packets[0];
    if (packet->dispatch.completion_signal.handle)
        signal_is_reused(packet->dispatch.completion_signal);
    if (is_dispatch(packet))
        rewrite_dispatch(queue, rewrite);
    else
        warn_if_unknown(packet);
}

/* Of our handlers, the first to hear of a batch has it as ROCr took it. */
static void note_batch(struct queue *queue, uint64_t index, uint64_t count)
{
    if (index < RELAXED(queue->batch_end))
        return;
    queue->unmatched = index;
    atomic_store_explicit(&queue->batch_start, index, memory_order_release);
    atomic_store_explicit(&queue->batch_end, index + count, memory_order_release);
    if (queue->window)
        window_move(queue->window, index + count);
}

void packets_count(const void *packets, uint64_t count, uint64_t index, void *data, packet_writer write)
{
    if (likely(rocr_is_up)) {
        struct guest guest = guest_enter();
        note_batch(data, index, count);
        guest_leave(guest);
    }
    write(packets, count);
}

bool packets_make_room(struct queue *queue, uint64_t count)
{
    /* The last is for a checkpoint. */
    uint64_t needed = count * ((queue->gpu->counting ? MAX_REWRITE : TIMED_REWRITE) + SAMPLING_PACKETS) + 1;
    if (likely(needed <= queue->rewritten_capacity))
        return true;
    void *larger = realloc(queue->rewritten, needed * sizeof(union packet));
    if (!larger)
        return false;
    queue->rewritten = larger;
    queue->rewritten_capacity = needed;
    return true;
}

/* `write` may be called only once, since ROCr can put only one rewrite aside. */
void packets_handle(const void *packets, uint64_t count, uint64_t index, void *data, packet_writer write)
{
    if (unlikely(!rocr_is_up)) {
        write(packets, count);
        return;
    }
    struct queue *queue = data;
    struct guest guest = guest_enter();
    note_batch(queue, index, count);
    if (unlikely(!packets_make_room(queue, count))) {
        define_warning(IPROF_LOSS_TOTALS, "there was no memory to time some kernels: they are missing");
        guest_leave(guest);
        write(packets, count);
        return;
    }
    union packet *out = queue->rewritten;
    unsigned used = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct rewrite rewrite = {&out[used], 1};
        out[used] = ((const union packet *)packets)[i];
        rewrite_packet(queue, &rewrite);
        used += rewrite.count;
    }
    used += pacing_admit(&queue->pacing, used, &out[used].barrier);
    guest_leave(guest);
    write(out, used);
}
