/* --counters: lets one dispatch at a time run on a GPU, between packets that start and stop its counters. */
#include "hardware/counters.h"

#include <stdlib.h>

#include "bridge.h"
#include "core/guest/map.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/totals.h"
#include "iprof/clock.h"
#include "timing/queues.h"

/* A launching thread is held back beyond this many counter slots, or this share of its queue: each has
 * buffers in pinned memory, and takes six packets of the ring. */
#define MAX_COUNTER_SLOTS 64
#define QUEUE_SLOTS_PER_COUNTER_SLOT 16

#define BARRIER_BIT (1 << HSA_PACKET_HEADER_BARRIER)
#define BARRIER_HEADER (HSA_PACKET_TYPE_BARRIER_AND << HSA_PACKET_HEADER_TYPE | BARRIER_BIT)
#define VENDOR_HEADER (HSA_PACKET_TYPE_VENDOR_SPECIFIC << HSA_PACKET_HEADER_TYPE | BARRIER_BIT)
#define RELEASE_TO_HOST (HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)

struct counter_slot {
    struct counter_slot *next;
    hsa_signal_t over; /* the next slot waits for it */
    struct counter_buffer *counter_buffer;
    _Atomic bool awaits_record;
    uint32_t queue; /* its number */
    uint32_t name, device;
    uint64_t key;
};

struct counting {
    pthread_mutex_t lock;
    struct counter_set *set;
    struct counter_slot *oldest, *newest, *spare;
    unsigned counter_slots; /* from oldest to newest */
    bool is_stalled;        /* waiting for the GPU did not help, and nothing has finished since */
};

static uint32_t pass;
static uint64_t kept_bytes, max_kept_bytes;

static uint64_t number_setting(const char *key)
{
    const char *text = process_setting(key, NULL);
    return text ? strtoull(text, NULL, 10) : 0;
}

void counters_load(void)
{
    /* aqlprofile stays loaded and keeps the first runtime's agents. It crashes when it is given another. */
    static bool has_counted;
    if (has_counted) {
        define_warning(IPROF_LOSS_TOTALS,
                       "--counters: the program shut the HSA runtime down and started it again, "
                       "which aqlprofile does not survive. Later kernels are not counted.");
        return;
    }
    pass = (uint32_t)number_setting("counter-pass");
    max_kept_bytes = number_setting("counter-bytes");
    for (uint32_t i = 0; i < gpu_count(); i++) {
        struct gpu *gpu = gpu_at(i);
        struct counter_set *set = counter_set_new(gpu);
        has_counted |= set != NULL;
        gpu->counting = set ? malloc(sizeof *gpu->counting) : NULL;
        if (gpu->counting)
            *gpu->counting = (struct counting){PTHREAD_MUTEX_INITIALIZER, set};
        else
            counter_set_free(set);
    }
}

static void free_counter_slots(struct counter_slot *counter_slot)
{
    for (struct counter_slot *next; counter_slot; counter_slot = next) {
        next = counter_slot->next;
        rocr.hsa_signal_destroy(counter_slot->over);
        counter_buffer_free(counter_slot->counter_buffer);
        free(counter_slot);
    }
}

void counters_unload(void)
{
    for (uint32_t i = 0; i < gpu_count(); i++) {
        struct counting *counting = gpu_at(i)->counting;
        if (!counting)
            continue;
        gpu_at(i)->counting = NULL;
        free_counter_slots(counting->oldest);
        free_counter_slots(counting->spare);
        counter_set_free(counting->set);
        free(counting);
    }
}

bool counter_slot_is_over(const struct counter_slot *counter_slot)
{
    return signal_value(counter_slot->over) < 1;
}

/* A signal can be armed again only when the slot that waited for it is over too. */
static void recycle(struct counting *counting)
{
    for (struct counter_slot *counter_slot;
         (counter_slot = counting->oldest) && counter_slot->next && counter_slot_is_over(counter_slot) &&
         counter_slot_is_over(counter_slot->next) &&
         !atomic_load_explicit(&counter_slot->awaits_record, memory_order_acquire);) {
        counting->oldest = counter_slot->next;
        counter_slot->next = counting->spare;
        counting->spare = counter_slot;
        counting->counter_slots--;
        counting->is_stalled = false;
    }
}

void counters_trim(void)
{
    for (uint32_t i = 0; i < gpu_count(); i++) {
        struct counting *counting = gpu_at(i)->counting;
        if (!counting)
            continue;
        pthread_mutex_lock(&counting->lock);
        recycle(counting);
        struct counter_slot *last = counting->newest;
        if (last && last == counting->oldest && counter_slot_is_over(last) && !last->awaits_record) {
            free_counter_slots(last);
            free_counter_slots(counting->spare);
            counting->oldest = counting->newest = counting->spare = NULL;
            counting->counter_slots = 0;
        }
        pthread_mutex_unlock(&counting->lock);
    }
}

/* Returns with the lock. The GPU may be waiting for this very thread, so the wait is limited. */
static void make_room(struct counting *counting, uint32_t queue_size)
{
    unsigned limit = queue_size / QUEUE_SLOTS_PER_COUNTER_SLOT;
    limit = limit < 2 ? 2 : limit > MAX_COUNTER_SLOTS ? MAX_COUNTER_SLOTS : limit;
    uint64_t deadline_ns = iprof_now_ns() + EXIT_PATIENCE_MS * (uint64_t)1000000;
    pthread_mutex_lock(&counting->lock);
    for (recycle(counting); counting->counter_slots >= limit && !counting->is_stalled; recycle(counting)) {
        counting->is_stalled = iprof_now_ns() > deadline_ns;
        pthread_mutex_unlock(&counting->lock);
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        hsa_collect();
        pthread_mutex_lock(&counting->lock);
    }
}

static struct counter_slot *new_counter_slot(struct counting *counting)
{
    struct counter_slot *counter_slot = counting->spare;
    if (counter_slot) {
        counting->spare = counter_slot->next;
        counter_slot->next = NULL;
        __atomic_store_n(&signal_fields(counter_slot->over)->value, 1, __ATOMIC_RELEASE);
        return counter_slot;
    }
    counter_slot = calloc(1, sizeof *counter_slot);
    if (counter_slot && rocr.hsa_amd_signal_create(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY,
                                                   &counter_slot->over) == HSA_STATUS_SUCCESS)
        return counter_slot;
    free(counter_slot);
    return NULL;
}

/* The nth launch of a kernel with one geometry, on one GPU, in the nth process. Ids would not do: they depend
 * on the order in which threads happen to run. Under the lock. */
static uint64_t key_of(const struct gpu *gpu, const struct kernel *kernel)
{
    static struct map launches;
    const struct iprof_operation *description = &kernel->operation;
    const uint64_t facts[] = {this_process.id - iprof_part_of(this_process.id),
                              (uint64_t)(gpu - gpu_at(0)),
                              description->grid_x,
                              description->grid_y,
                              description->grid_z,
                              description->workgroup_x,
                              description->workgroup_y,
                              description->workgroup_z};
    uint64_t kind = hash_bytes(kernel->symbol_hash, facts, sizeof facts);
    uintptr_t launch = (uintptr_t)map_get(&launches, kind) + 1;
    map_set(&launches, kind, (void *)launch);
    return hash_bytes(kind, &launch, sizeof launch);
}

static void add_counter_buffer(struct counter_buffer *counter_buffer, struct counter_slot_packets *packets)
{
    const struct counter_buffer_packets *own = counter_buffer_arm(counter_buffer);
    packets->before[packets->before_count] = own->start;
    packets->before[packets->before_count++].header = VENDOR_HEADER;
    for (packets->after_count = 0; packets->after_count < own->stop_count; packets->after_count++) {
        packets->after[packets->after_count] = own->stop[packets->after_count];
        packets->after[packets->after_count].header = VENDOR_HEADER;
    }
}

bool counter_slot_take(const struct queue *queue, struct submitted_op *operation, const struct kernel *kernel,
                       struct counter_slot_packets *packets)
{
    const struct gpu *gpu = queue->gpu;
    struct counting *counting = gpu->counting;
    make_room(counting, queue->handle->size);
    struct counter_slot *counter_slot = new_counter_slot(counting);
    if (counter_slot && operation && !counter_slot->counter_buffer)
        counter_slot->counter_buffer = counter_buffer_new(counting->set);
    if (!counter_slot || (operation && !counter_slot->counter_buffer))
        define_warning(IPROF_LOSS_TOTALS, "--counters: there was no memory to count some dispatches.");
    if (!counter_slot) {
        pthread_mutex_unlock(&counting->lock);
        return false;
    }

    counter_slot->queue = queue->number;
    *packets = (struct counter_slot_packets){{{BARRIER_HEADER}}, {{BARRIER_HEADER}}, 1, 1};
    if (counting->newest)
        packets->before[0].dep_signal[0] = counting->newest->over;
    if (operation && counter_slot->counter_buffer) {
        add_counter_buffer(counter_slot->counter_buffer, packets);
        counter_slot->name = kernel->operation.name;
        counter_slot->device = gpu->device;
        counter_slot->key = key_of(gpu, kernel);
        counter_slot->awaits_record = true;
        operation->counter_slot = counter_slot;
    }
    packets->after[packets->after_count - 1].header |= RELEASE_TO_HOST;
    packets->after[packets->after_count - 1].completion_signal = counter_slot->over;

    *(counting->newest ? &counting->newest->next : &counting->oldest) = counter_slot;
    counting->newest = counter_slot;
    counting->counter_slots++;
    pthread_mutex_unlock(&counting->lock);
    return true;
}

void counter_slots_cancel(const struct queue *queue)
{
    struct counting *counting = queue->gpu->counting;
    if (!counting)
        return;
    uint64_t first_nap_ns = 0;
    pthread_mutex_lock(&counting->lock);
    for (struct counter_slot *counter_slot = counting->oldest, *before = NULL; counter_slot;
         before = counter_slot, counter_slot = counter_slot->next) {
        if (counter_slot->queue != queue->number)
            continue;
        /* The kernel after it would otherwise start beside the one before it, and both be miscounted. */
        while (before && !counter_slot_is_over(before) && guest_nap(&first_nap_ns, EXIT_PATIENCE_MS))
            ;
        __atomic_store_n(&signal_fields(counter_slot->over)->value, 0, __ATOMIC_RELEASE);
        counter_slot->awaits_record = false;
    }
    pthread_mutex_unlock(&counting->lock);
}

static void record_reading(const struct counter_slot *counter_slot, const struct reading *reading,
                           uint64_t dispatch, uint64_t duration_ns)
{
    uint32_t columns = 1 + reading->xccs;
    struct iprof_counts event = {.pass = pass,
                                 .key = counter_slot->key,
                                 .dispatch = dispatch,
                                 .time_ns = duration_ns,
                                 .xccs = reading->xccs,
                                 .values = {reading->values, reading->counters * columns}};
    for (uint32_t i = 0; i < event.values.count; i++) {
        uint64_t *total = totals_touch(IPROF_TOTAL_COUNTER, counter_slot->name, counter_slot->device,
                                       i / columns * IPROF_COUNTER_COLUMNS + i % columns);
        total[IPROF_COUNT]++;
        total[IPROF_TIME] += duration_ns;
        total[IPROF_VALUE] += reading->values[i];
    }
    if (pass == 1) {
        emit_counted(IPROF_EVENT_counts, &event, sizeof event + event.values.count * sizeof(uint64_t));
        return;
    }
    /* A later pass has no LTTng session. The launcher takes its events from shared memory. */
    totals_commit();
    if (kept_bytes < max_kept_bytes)
        kept_bytes += define_event(IPROF_EVENT_counts, &event);
    else if (max_kept_bytes)
        define_warning(IPROF_LOSS_DETAIL,
                       "--counters: the budget ran out, so the last dispatches lack values "
                       "of their own. Those of the kernels are whole.");
}

void counter_slot_record(struct counter_slot *counter_slot, const struct submission *submission,
                         const struct interval *interval)
{
    static struct reading reading; /* too large for a stack of the program's */
    if (interval && counter_slot_is_over(counter_slot) &&
        counter_buffer_read(counter_slot->counter_buffer, &reading))
        record_reading(counter_slot, &reading, submission->dispatch, interval->end_ns - interval->start_ns);
    atomic_store_explicit(&counter_slot->awaits_record, false, memory_order_release);
}
