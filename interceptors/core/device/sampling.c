/* Decides which device operations --sample-kernels times, and keeps the sums from which the rest are
 * estimated. */
#include "core/device/sampling.h"

#include <stdlib.h>

#include "core/record/definitions.h"
#include "core/record/totals.h"
#include "iprof/sample_windows.h"

#define SLOT_BITS 12 /* of the batches */

/* How often each kind was seen: a part of its hash, with the count in the lowest bits. The table's size also
 * bounds the cost of a program that keeps making up grids: a kind that finds no room is not new. */
#define SIGHTING_BITS 14
#define SIGHTING_PROBES 16
#define COUNT_MASK 15u
#define FIRST_TIMED 8

/* The operations of one kind that were timed in the latest window. */
struct batch {
    _Atomic bool is_locked;
    uint64_t key, period;
    uint64_t count, time_ns;
};

static _Atomic uint64_t known_period_ns;
static _Atomic uint32_t sightings[1 << SIGHTING_BITS];
static struct batch batches[1 << SLOT_BITS];

static uint64_t period_ns(void)
{
    uint64_t period = atomic_load_explicit(&known_period_ns, memory_order_relaxed);
    if (unlikely(!period)) {
        struct guest guest = guest_enter();
        known_period_ns = period = strtoull(process_setting(IPROF_PERIOD_PROPERTY, NULL), NULL, 10);
        guest_leave(guest);
    }
    return period;
}

/* Again in the child of a fork(), which is a process of its own in the trace. */
static void define_period(void)
{
    static _Atomic uint64_t defined_in;
    if (likely(atomic_load_explicit(&defined_in, memory_order_relaxed) == this_process.id))
        return;
    defined_in = this_process.id;
    struct guest guest = guest_enter();
    DEFINE(property, .key = IPROF_PERIOD_PROPERTY, .value = process_setting(IPROF_PERIOD_PROPERTY, NULL));
    guest_leave(guest);
}

bool sampling_window(uint64_t now_ns, uint64_t *until_ns)
{
    static THREAD_LOCAL struct {
        uint64_t from_ns, until_ns;
        bool is_inside;
    } latest;
    if (unlikely(now_ns < latest.from_ns || now_ns >= latest.until_ns)) {
        latest.from_ns = now_ns;
        latest.is_inside = iprof_in_window(period_ns(), now_ns, &latest.until_ns);
    }
    *until_ns = latest.until_ns;
    return latest.is_inside;
}

/* Two classes to a power of two. */
static uint32_t size_class(uint64_t bytes)
{
    return iprof_histogram_bucket(bytes) / 8;
}

static uint64_t with_size(uint64_t key, uint64_t bytes)
{
    return key * IPROF_SIZE_CLASSES + size_class(bytes);
}

static uint64_t hash_of(uint64_t key)
{
    key *= 0x9e3779b97f4a7c15;
    return (key ^ key >> 29) * 0xd6e8feb86659fd93;
}

bool sampling_is_new(uint64_t key, uint64_t bytes)
{
    uint64_t hash = hash_of(with_size(key, bytes));
    uint32_t tag = (uint32_t)(hash >> (32 - SIGHTING_BITS)) & ~COUNT_MASK;
    for (size_t slot = hash >> (64 - SIGHTING_BITS), end = slot + SIGHTING_PROBES; slot < end; slot++) {
        _Atomic uint32_t *entry = &sightings[slot % (1 << SIGHTING_BITS)];
        uint32_t seen = atomic_load_explicit(entry, memory_order_relaxed);
        if (seen && (seen & ~COUNT_MASK) != tag)
            continue;
        if (likely((seen & COUNT_MASK) >= FIRST_TIMED))
            return false;
        /* A count that another thread overwrites only has one more operation timed. */
        atomic_store_explicit(entry, (seen | tag) + 1, memory_order_relaxed);
        return true;
    }
    return false;
}

void sampling_pass_over(const struct submission *submission)
{
    define_period();
    uint64_t *total = totals_touch(IPROF_TOTAL_PASSED_OVER, submission->operation, submission->queue,
                                   size_class(submission->bytes));
    total[IPROF_COUNT]++;
    total[IPROF_BYTES] += submission->bytes;
    total[IPROF_DRIVER_TIME] += submission->driver_ns;
    totals_commit();
    device_passed_over(&submission->origin);
}

void sampling_describe(const struct submission *launch, uint32_t operation, uint64_t bytes)
{
    uint64_t *total = totals_touch(IPROF_TOTAL_PLACEHOLDER, launch->sampled_as, operation,
                                   size_class(launch->bytes) * IPROF_SIZE_CLASSES + size_class(bytes));
    total[IPROF_COUNT]++;
    total[IPROF_BYTES] += bytes;
    totals_commit();
}

/* Adds an operation to the batch of its window, and returns that batch as it was before. One that meets
 * another thread or another kind in its slot begins a new batch. */
static struct batch join_batch(uint64_t key, uint64_t period, uint64_t duration_ns)
{
    struct batch *batch = &batches[hash_of(key) >> (64 - SLOT_BITS)];
    struct batch before = {0};
    if (atomic_exchange_explicit(&batch->is_locked, true, memory_order_acquire))
        return before;
    if (batch->key == key && batch->period == period) {
        before.count = batch->count;
        before.time_ns = batch->time_ns;
    }
    batch->key = key;
    batch->period = period;
    batch->count = before.count + 1;
    batch->time_ns = before.time_ns + duration_ns;
    atomic_store_explicit(&batch->is_locked, false, memory_order_release);
    return before;
}

static void add_wide(uint64_t *halves, unsigned __int128 value)
{
    halves[0] += (uint32_t)value;
    halves[1] += (uint64_t)(value >> 32);
}

/* Neighbouring operations are alike, so the error of an estimate follows from how the windows differ, and the
 * sums of squares are those of whole batches. Each operation adds what it makes its batch's squares grow by.
 */
void sampling_add_time(const struct submission *submission, uint64_t duration_ns)
{
    define_period();
    uint32_t operation = submission->sampled_as, class = size_class(submission->bytes);
    uint64_t *total = totals_touch(IPROF_TOTAL_SAMPLED, operation, class,
                                   submission->in_window ? IPROF_SAMPLED_IN_WINDOWS : IPROF_SAMPLED_AS_NEW);
    total[IPROF_COUNT]++;
    total[IPROF_TIME] += duration_ns;
    if (!submission->in_window)
        return;
    struct batch batch =
        join_batch(with_size(operation, submission->bytes), submission->submit_ns / period_ns(), duration_ns);
    total[IPROF_BATCHES] += batch.count == 0;

    unsigned __int128 added_ns = duration_ns;
    total = totals_touch(IPROF_TOTAL_SAMPLED, operation, class, IPROF_SAMPLED_SQUARES);
    add_wide(&total[IPROF_TIME_BY_TIME], (2 * batch.time_ns + added_ns) * added_ns);
    add_wide(&total[IPROF_TIME_BY_COUNT], batch.time_ns + added_ns * (batch.count + 1));
    total[IPROF_COUNT_BY_COUNT] += 2 * batch.count + 1;
}
