/* Folds a block into totals. The recorder, the launcher (for unsent tails) and the analysis (when a run has
 * no totals) all use this one definition, so they agree to the nanosecond. */
#ifndef IPROF_FOLD_H
#define IPROF_FOLD_H

#include "iprof/block.h"
#include "iprof/totals.h"

/* Returns the values of a key, zeroed if it is new. They must stay in place until the fold is over. */
typedef uint64_t *iprof_total_finder(void *totals, struct iprof_total_key key);

#define IPROF_FOLD_INLINE __attribute__((always_inline)) static inline
#define IPROF_FOLD_MEMORY 32 /* these are powers of two */
#define IPROF_FOLD_BATCHES 128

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

/* Adds that many calls of one duration, and returns their row. */
IPROF_FOLD_INLINE uint64_t *iprof_fold_like_calls(struct iprof_fold *fold, struct iprof_record record,
                                                  uint64_t duration_ns, uint64_t calls)
{
    uint32_t bucket = iprof_histogram_bucket(duration_ns);
    iprof_fold_find(fold, record, bucket / IPROF_TOTAL_VALUES + 1)[bucket % IPROF_TOTAL_VALUES] += calls;
    uint64_t *row = iprof_fold_find(fold, record, 0);
    row[IPROF_COUNT] += calls;
    row[IPROF_TIME] += duration_ns * calls;
    iprof_total_extremes(row, duration_ns);
    return row;
}

/* Adds one call, however it ended, and returns its row. */
IPROF_FOLD_INLINE uint64_t *iprof_fold_call(struct iprof_fold *fold, struct iprof_record record,
                                            uint64_t duration_ns)
{
    uint64_t *row = iprof_fold_like_calls(fold, record, duration_ns, 1);
    row[IPROF_ABANDONED] += !!(record.flags & IPROF_RECORD_ABANDONED);
    if (record.flags & IPROF_RECORD_FAILED) {
        row[IPROF_FAILED]++;
        uint64_t *errors =
            fold->find(fold->totals, (struct iprof_total_key){IPROF_TOTAL_ERRORS, record.function,
                                                              record.caller, (uint32_t)record.status});
        errors[IPROF_COUNT]++;
        errors[IPROF_TIME] += duration_ns;
    }
    return row;
}

/* The difference between a DONE record's two iprof_block_ns(), modulo 2^32: no call that long ends in the
 * block that it began in. Cycle counters of two cores can differ by a few ticks. */
static inline uint32_t iprof_record_duration_ns(struct iprof_block_clock clock,
                                                const struct iprof_record *record)
{
    if (__builtin_expect(record->end < record->start, 0))
        return 0;
    return (uint32_t)(record->end * clock.scale >> 32) - (uint32_t)(record->start * clock.scale >> 32);
}

/* Calls so short that their cost to us matters have few distinct durations. So like calls are only counted at
 * first, and added to the totals a batch at a time. */
struct iprof_batches {
    uint64_t keys[IPROF_FOLD_BATCHES]; /* a record's function, depth, flags and caller, above a duration */
    uint16_t calls[IPROF_FOLD_BATCHES];
};

IPROF_FOLD_INLINE void iprof_fold_batch(struct iprof_fold *fold, struct iprof_batches *batches,
                                        uint32_t place)
{
    if (!batches->calls[place])
        return;
    struct iprof_record record = {0};
    memcpy(&record.function, &(uint32_t){batches->keys[place] >> 32}, sizeof(uint32_t));
    iprof_fold_like_calls(fold, record, (uint32_t)batches->keys[place], batches->calls[place]);
    batches->calls[place] = 0;
}

IPROF_FOLD_INLINE void iprof_batch_call(struct iprof_fold *fold, struct iprof_batches *batches,
                                        const struct iprof_record *record, uint32_t duration_ns)
{
    uint32_t tag;
    memcpy(&tag, &record->function, sizeof tag);
    uint64_t key = (uint64_t)tag << 32 | duration_ns;
    uint32_t place = (tag * 37 + duration_ns) % IPROF_FOLD_BATCHES;
    if (__builtin_expect(batches->keys[place] != key, 0)) {
        iprof_fold_batch(fold, batches, place);
        batches->keys[place] = key;
    }
    batches->calls[place]++;
}

/* Adds every call that ended in the block. Safe on damaged records. */
IPROF_FOLD_INLINE void iprof_fold_block(const struct iprof_record *records, uint32_t count,
                                        struct iprof_block_clock clock, iprof_total_finder *find,
                                        void *totals)
{
    struct iprof_fold fold = {.find = find, .totals = totals};
    struct iprof_batches batches = {0};
    /* The latest call at each depth. A parent that did not both begin and end here brings its nested time in
     * its late end. */
    const struct iprof_record *latest[IPROF_MAX_DEPTH] = {0};

    for (const struct iprof_record *record = records; record < records + count; record++) {
        uint32_t duration_ns = iprof_record_duration_ns(clock, record);
        if (__builtin_expect(record->flags == IPROF_RECORD_DONE && !record->depth, 1)) {
            iprof_batch_call(&fold, &batches, record, duration_ns);
            latest[0] = record;
            continue;
        }

        if (record->flags & IPROF_RECORD_LATE) {
            struct iprof_late_end late;
            if (!iprof_read_late_end(records, count, (uint32_t)(record - records), &late))
                break;
            uint64_t late_ns = late.end_ns > late.start_ns ? late.end_ns - late.start_ns : 0;
            iprof_fold_call(&fold, *record, late_ns)[IPROF_NESTED] += late.nested_ns;
            record += IPROF_LATE_SLOTS - 1;
            continue;
        }

        unsigned depth = record->depth % IPROF_MAX_DEPTH;
        latest[depth] = record->flags & IPROF_RECORD_DONE ? record : NULL;
        if (!latest[depth])
            continue;
        iprof_fold_call(&fold, *record, duration_ns);
        if (depth && latest[depth - 1])
            iprof_fold_find(&fold, *latest[depth - 1], 0)[IPROF_NESTED] += duration_ns;
    }
    for (uint32_t place = 0; place < IPROF_FOLD_BATCHES; place++)
        iprof_fold_batch(&fold, &batches, place);
}

#endif
