/* Folds a block into totals. The recorder, the launcher (for unsent tails) and the analysis (when a run has
 * no totals) all use this one definition, so they agree to the nanosecond. */
#ifndef IPROF_FOLD_H
#define IPROF_FOLD_H

#include "iprof/block.h"
#include "iprof/totals.h"

/* Returns the values of a key, zeroed if it is new. They must stay in place until the fold is over. */
typedef uint64_t *iprof_total_finder(void *totals, struct iprof_total_key key);

struct iprof_fold {
    iprof_total_finder *find;
    void *totals;
    /* Neighbouring calls are mostly alike, so the last look-ups are remembered. */
    uint32_t row_key;
    uint32_t first_bucket;
    uint64_t *row;
    uint64_t *buckets;
};

__attribute__((always_inline)) static inline uint64_t *
iprof_fold_call(struct iprof_fold *fold, struct iprof_record record, uint64_t duration_ns)
{
    struct iprof_total_key key = {IPROF_TOTAL_CALLS, record.function, record.caller, 0};
    uint32_t row_key = (uint32_t)record.function << 4 | record.caller;
    if (row_key != fold->row_key) {
        fold->row_key = row_key;
        fold->row = fold->find(fold->totals, key);
        fold->first_bucket = UINT32_MAX;
    }
    iprof_total_add_time(fold->row, duration_ns);

    uint32_t bucket = iprof_histogram_bucket(duration_ns);
    uint32_t first_bucket = bucket - bucket % IPROF_TOTAL_VALUES;
    if (first_bucket != fold->first_bucket) {
        fold->first_bucket = first_bucket;
        fold->buckets = fold->find(
            fold->totals, (struct iprof_total_key){IPROF_TOTAL_HISTOGRAM, key.a, key.b, first_bucket});
    }
    fold->buckets[bucket - first_bucket]++;

    if (__builtin_expect(record.flags & (IPROF_RECORD_FAILED | IPROF_RECORD_ABANDONED), 0)) {
        fold->row[IPROF_ABANDONED] += !!(record.flags & IPROF_RECORD_ABANDONED);
        if (record.flags & IPROF_RECORD_FAILED) {
            fold->row[IPROF_FAILED]++;
            uint64_t *errors =
                fold->find(fold->totals, (struct iprof_total_key){IPROF_TOTAL_ERRORS, key.a, key.b,
                                                                  (uint32_t)record.status});
            errors[IPROF_COUNT]++;
            errors[IPROF_TIME] += duration_ns;
        }
    }
    return fold->row;
}

/* The duration of a DONE record. Cycle counters of two cores can differ by a few ticks. */
static inline uint64_t iprof_record_duration_ns(struct iprof_block_clock clock, struct iprof_record record)
{
    if (record.end <= record.start)
        return 0;
    return iprof_block_ns(clock, record.end) - iprof_block_ns(clock, record.start);
}

/* Adds every call that ended in the block. Safe on damaged records. */
__attribute__((always_inline)) static inline void iprof_fold_block(const struct iprof_record *records,
                                                                   uint32_t count,
                                                                   struct iprof_block_clock clock,
                                                                   iprof_total_finder *find, void *totals)
{
    struct iprof_fold fold = {.find = find, .totals = totals, .row_key = UINT32_MAX};
    /* rows[d + 1] is the row of the latest call at depth d, if that call began and ended here. A parent that
     * did not brings its nested time in its late end. */
    uint64_t *rows[IPROF_MAX_DEPTH + 1] = {0};

    for (uint32_t slot = 0; slot < count; slot++) {
        struct iprof_record record = records[slot];
        unsigned depth = record.depth % IPROF_MAX_DEPTH;
        if (__builtin_expect(record.flags & IPROF_RECORD_LATE, 0)) {
            struct iprof_late_end late;
            if (!iprof_read_late_end(records, count, slot, &late))
                return;
            slot += IPROF_LATE_SLOTS - 1;
            uint64_t duration_ns = late.end_ns > late.start_ns ? late.end_ns - late.start_ns : 0;
            iprof_fold_call(&fold, record, duration_ns)[IPROF_NESTED] += late.nested_ns;
        } else if (record.flags & IPROF_RECORD_DONE) {
            uint64_t duration_ns = iprof_record_duration_ns(clock, record);
            rows[depth + 1] = iprof_fold_call(&fold, record, duration_ns);
            if (rows[depth])
                rows[depth][IPROF_NESTED] += duration_ns;
        } else {
            rows[depth + 1] = NULL;
        }
    }
}

#endif
