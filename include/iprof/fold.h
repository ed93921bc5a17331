/* Folds a block into totals. The recorder, the launcher (for unsent tails) and the analysis (when a run has
 * no totals) all use this one definition, so they agree to the nanosecond. */
#ifndef IPROF_FOLD_H
#define IPROF_FOLD_H

#include "iprof/block.h"
#include "iprof/totals.h"

/* Returns the values of a key, zeroed if it is new. They must stay in place until the fold is over. */
typedef uint64_t *iprof_total_finder(void *totals, struct iprof_total_key key);

#define IPROF_FOLD_INLINE __attribute__((always_inline)) static inline
#define IPROF_FOLD_MEMORY 32 /* a power of two */
#define IPROF_FOLD_BATCH 64

struct iprof_fold {
    iprof_total_finder *find;
    void *totals;
    /* A block has few distinct functions and durations, so look-ups are remembered. */
    uint32_t keys[IPROF_FOLD_MEMORY];
    uint64_t *values[IPROF_FOLD_MEMORY];
};

/* The record's row if `group` is 0, else the histogram's group - 1. */
IPROF_FOLD_INLINE uint64_t *iprof_fold_find(struct iprof_fold *fold, struct iprof_record record,
                                            uint32_t group)
{
    uint32_t key = 1u << 31 | (uint32_t)record.function << 12 | (uint32_t)record.caller << 8 | group;
    uint32_t place = (record.function * 7u + group) % IPROF_FOLD_MEMORY;
    if (__builtin_expect(fold->keys[place] != key, 0)) {
        struct iprof_total_key total = {IPROF_TOTAL_CALLS, record.function, record.caller, 0};
        if (group) {
            total.kind = IPROF_TOTAL_HISTOGRAM;
            total.c = (group - 1) * IPROF_TOTAL_VALUES;
        }
        fold->keys[place] = key;
        fold->values[place] = fold->find(fold->totals, total);
    }
    return fold->values[place];
}

IPROF_FOLD_INLINE void iprof_fold_bucket(struct iprof_fold *fold, struct iprof_record record, uint32_t bucket)
{
    iprof_fold_find(fold, record, bucket / IPROF_TOTAL_VALUES + 1)[bucket % IPROF_TOTAL_VALUES]++;
}

/* Adds one call, and returns its row. */
IPROF_FOLD_INLINE uint64_t *iprof_fold_call(struct iprof_fold *fold, struct iprof_record record,
                                            uint64_t duration_ns)
{
    uint64_t *row = iprof_fold_find(fold, record, 0);
    iprof_total_add_time(row, duration_ns);
    iprof_fold_bucket(fold, record, iprof_histogram_bucket(duration_ns));
    if (__builtin_expect(record.flags & (IPROF_RECORD_FAILED | IPROF_RECORD_ABANDONED), 0)) {
        row[IPROF_ABANDONED] += !!(record.flags & IPROF_RECORD_ABANDONED);
        if (record.flags & IPROF_RECORD_FAILED) {
            row[IPROF_FAILED]++;
            uint64_t *errors =
                fold->find(fold->totals, (struct iprof_total_key){IPROF_TOTAL_ERRORS, record.function,
                                                                  record.caller, (uint32_t)record.status});
            errors[IPROF_COUNT]++;
            errors[IPROF_TIME] += duration_ns;
        }
    }
    return row;
}

/* The duration of a DONE record. Cycle counters of two cores can differ by a few ticks. */
static inline uint64_t iprof_record_duration_ns(struct iprof_block_clock clock, struct iprof_record record)
{
    if (record.end <= record.start)
        return 0;
    return iprof_block_ns(clock, record.end) - iprof_block_ns(clock, record.start);
}

/* Function, depth, flags and caller at once. */
static inline uint32_t iprof_record_tag(const struct iprof_record *record)
{
    uint32_t tag;
    memcpy(&tag, &record->function, sizeof tag);
    return tag;
}

/* Adds the successful calls that are like the first, up to a batch: a polling loop is thousands of them.
 * Their sums stay in registers, and their buckets are worked out before any is counted. Returns how many
 * there were. */
IPROF_FOLD_INLINE uint32_t iprof_fold_run(struct iprof_fold *fold, const struct iprof_record *records,
                                          uint32_t count, struct iprof_block_clock clock, uint64_t *row,
                                          uint64_t *time_ns)
{
    uint16_t buckets[IPROF_FOLD_BATCH];
    uint32_t tag = iprof_record_tag(records);
    uint32_t calls = 0;
    uint64_t sum_ns = 0;
    uint64_t least_ns = UINT64_MAX;
    uint64_t most_ns = 0;
    if (count > IPROF_FOLD_BATCH)
        count = IPROF_FOLD_BATCH;
    for (; calls < count && iprof_record_tag(&records[calls]) == tag; calls++) {
        uint64_t duration_ns = iprof_record_duration_ns(clock, records[calls]);
        sum_ns += duration_ns;
        least_ns = duration_ns < least_ns ? duration_ns : least_ns;
        most_ns = duration_ns > most_ns ? duration_ns : most_ns;
        buckets[calls] = (uint16_t)iprof_histogram_bucket(duration_ns);
    }
    for (uint32_t i = 0; i < calls; i++)
        iprof_fold_bucket(fold, records[0], buckets[i]);
    row[IPROF_COUNT] += calls;
    row[IPROF_TIME] += *time_ns = sum_ns;
    iprof_total_extremes(row, least_ns);
    iprof_total_extremes(row, most_ns);
    return calls;
}

/* Adds every call that ended in the block. Safe on damaged records. */
IPROF_FOLD_INLINE void iprof_fold_block(const struct iprof_record *records, uint32_t count,
                                        struct iprof_block_clock clock, iprof_total_finder *find,
                                        void *totals)
{
    struct iprof_fold fold = {.find = find, .totals = totals};
    /* rows[d + 1] is the row of the latest call at depth d, if that call began and ended here. A parent that
     * did not brings its nested time in its late end. */
    uint64_t *rows[IPROF_MAX_DEPTH + 1] = {0};

    for (uint32_t slot = 0; slot < count; slot++) {
        struct iprof_record record = records[slot];
        unsigned depth = record.depth % IPROF_MAX_DEPTH;
        uint64_t time_ns = 0;
        if (__builtin_expect(record.flags & IPROF_RECORD_LATE, 0)) {
            struct iprof_late_end late;
            if (!iprof_read_late_end(records, count, slot, &late))
                return;
            slot += IPROF_LATE_SLOTS - 1;
            uint64_t duration_ns = late.end_ns > late.start_ns ? late.end_ns - late.start_ns : 0;
            iprof_fold_call(&fold, record, duration_ns)[IPROF_NESTED] += late.nested_ns;
        } else if (!(record.flags & IPROF_RECORD_DONE)) {
            rows[depth + 1] = NULL;
        } else if (record.flags == IPROF_RECORD_DONE && slot + 1 < count &&
                   iprof_record_tag(&records[slot + 1]) == iprof_record_tag(&records[slot])) {
            rows[depth + 1] = iprof_fold_find(&fold, record, 0);
            slot += iprof_fold_run(&fold, &records[slot], count - slot, clock, rows[depth + 1], &time_ns) - 1;
        } else {
            time_ns = iprof_record_duration_ns(clock, record);
            rows[depth + 1] = iprof_fold_call(&fold, record, time_ns);
        }
        if (rows[depth])
            rows[depth][IPROF_NESTED] += time_ns;
    }
}

#endif
