/* Folds a block into totals. The recorder, the launcher (for unsent tails) and the analysis (when a run has
 * no totals) all use this one definition, so they agree to the nanosecond. */
#ifndef IPROF_FOLD_H
#define IPROF_FOLD_H

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "iprof/block.h"
#include "iprof/totals.h"

/* Returns the values of a key, zeroed if it is new. They must stay in place until the fold is over. */
typedef uint64_t *iprof_total_finder(void *totals, struct iprof_total_key key);

#define IPROF_FOLD_INLINE __attribute__((always_inline)) static inline
#define IPROF_FOLD_MEMORY 128 /* these are powers of two */
#define IPROF_FOLD_BATCHES 128
#define IPROF_FOLD_MOST_MISSES 32 /* of the batches, beyond one in four records */
#define IPROF_FOLD_STEP 16        /* records that are worked out together */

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
    uint32_t place = (record.function * 19u + record.caller * 41u + group) % IPROF_FOLD_MEMORY;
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

/* A call that succeeded, is inside no other, and began and ended in this block. */
IPROF_FOLD_INLINE bool iprof_record_is_usual(const struct iprof_record *record)
{
    return record->flags == IPROF_RECORD_DONE && !record->depth;
}

/* Calls so short that their cost to us matters have few distinct durations. So like calls are only counted at
 * first, and added to the totals a batch at a time. */
struct iprof_batches {
    uint64_t keys[IPROF_FOLD_BATCHES]; /* a record's tag, above a duration */
    /* Two counters take turns, so that an increment need not wait for the previous one to be stored. */
    uint16_t calls[IPROF_FOLD_BATCHES][2];
    uint32_t misses;
};

/* A record's function, depth, flags and caller. */
IPROF_FOLD_INLINE uint32_t iprof_record_tag(const struct iprof_record *record)
{
    uint32_t tag;
    memcpy(&tag, &record->function, sizeof tag);
    return tag;
}

IPROF_FOLD_INLINE void iprof_fold_batch(struct iprof_fold *fold, struct iprof_batches *batches,
                                        uint32_t place)
{
    uint16_t *calls = batches->calls[place];
    if (!(calls[0] | calls[1]))
        return;
    struct iprof_record record = {0};
    memcpy(&record.function, &(uint32_t){batches->keys[place] >> 32}, sizeof(uint32_t));
    iprof_fold_like_calls(fold, record, (uint32_t)batches->keys[place], calls[0] + calls[1]);
    calls[0] = calls[1] = 0;
}

IPROF_FOLD_INLINE void iprof_batch_call(struct iprof_fold *fold, struct iprof_batches *batches,
                                        const struct iprof_record *record, uint32_t duration_ns)
{
    uint32_t tag = iprof_record_tag(record);
    uint64_t key = (uint64_t)tag << 32 | duration_ns;
    uint32_t place = (tag * 33 + duration_ns) % IPROF_FOLD_BATCHES;
    if (__builtin_expect(batches->keys[place] != key, 0)) {
        iprof_fold_batch(fold, batches, place);
        batches->keys[place] = key;
        batches->misses++;
    }
    batches->calls[place][0]++;
}

#ifdef __SSE2__
/* The upper 32 bits of each of four `ticks` times `scale`, in the order 0, 2, 1, 3. */
IPROF_FOLD_INLINE __m128i iprof_four_ns(__m128i ticks, __m128i scale)
{
    __m128 even = _mm_castsi128_ps(_mm_mul_epu32(ticks, scale));
    __m128 odd = _mm_castsi128_ps(_mm_mul_epu32(_mm_srli_epi64(ticks, 32), scale));
    return _mm_castps_si128(_mm_shuffle_ps(even, odd, _MM_SHUFFLE(3, 1, 3, 1)));
}

/* The keys and places that iprof_batch_call() would give to four records. */
IPROF_FOLD_INLINE void iprof_four_keys(const struct iprof_record *records, __m128i scale, uint64_t *keys,
                                       uint32_t *places)
{
    const __m128i *four = (const __m128i *)records;
    __m128i a = _mm_loadu_si128(four), b = _mm_loadu_si128(four + 1);
    __m128i c = _mm_loadu_si128(four + 2), d = _mm_loadu_si128(four + 3);
    __m128i times_ac = _mm_unpacklo_epi32(a, c), times_bd = _mm_unpacklo_epi32(b, d);
    __m128i durations = _mm_sub_epi32(iprof_four_ns(_mm_unpackhi_epi64(times_ac, times_bd), scale),
                                      iprof_four_ns(_mm_unpacklo_epi64(times_ac, times_bd), scale));
    __m128i tags = _mm_unpacklo_epi64(_mm_unpackhi_epi32(a, b), _mm_unpackhi_epi32(c, d));
    __m128i hashes = _mm_add_epi32(_mm_add_epi32(_mm_slli_epi32(tags, 5), tags), durations);
    _mm_storeu_si128((__m128i *)keys, _mm_unpacklo_epi32(durations, tags));
    _mm_storeu_si128((__m128i *)keys + 1, _mm_unpackhi_epi32(durations, tags));
    _mm_storeu_si128((__m128i *)places, _mm_and_si128(hashes, _mm_set1_epi32(IPROF_FOLD_BATCHES - 1)));
}

/* iprof_batch_call() for a row of usual records, in two thirds of the time. Returns the first that it leaves.
 */
IPROF_FOLD_INLINE const struct iprof_record *
iprof_batch_calls(struct iprof_fold *fold, struct iprof_batches *batches, const struct iprof_record *record,
                  const struct iprof_record *end, struct iprof_block_clock clock)
{
    if (clock.scale > UINT32_MAX)
        return record;
    for (; end - record >= IPROF_FOLD_STEP && iprof_record_is_usual(record); record += IPROF_FOLD_STEP) {
        uint64_t keys[IPROF_FOLD_STEP];
        uint32_t places[IPROF_FOLD_STEP];
        for (unsigned i = 0; i < IPROF_FOLD_STEP; i += 4)
            iprof_four_keys(&record[i], _mm_set1_epi32((int)clock.scale), &keys[i], &places[i]);
        unsigned counted = 0;
#pragma GCC unroll 16
        for (; counted < IPROF_FOLD_STEP; counted++) {
            if (__builtin_expect(batches->keys[places[counted]] != keys[counted], 0))
                break;
            batches->calls[places[counted]][counted % 2]++;
        }
        for (; counted < IPROF_FOLD_STEP; counted++) {
            if (!iprof_record_is_usual(&record[counted]))
                return &record[counted];
            iprof_batch_call(fold, batches, &record[counted],
                             iprof_record_duration_ns(clock, &record[counted]));
        }
    }
    return record;
}
#endif

/* Adds every call that ended in the block. Safe on damaged records. */
IPROF_FOLD_INLINE void iprof_fold_block(const struct iprof_record *records, uint32_t count,
                                        struct iprof_block_clock clock, iprof_total_finder *find,
                                        void *totals)
{
    struct iprof_fold fold = {.find = find, .totals = totals};
    struct iprof_batches batches = {.keys = {1}}; /* no record matches an unused place */
    /* The latest call at each depth. A parent that did not both begin and end here brings its nested time in
     * its late end. */
    const struct iprof_record *latest[IPROF_MAX_DEPTH] = {0};
    bool is_irregular = false;

    for (const struct iprof_record *record = records; record < records + count; record++) {
        uint32_t duration_ns = iprof_record_duration_ns(clock, record);
        if (__builtin_expect(iprof_record_is_usual(record), 1)) {
            /* Calls that are far apart all take different times, and batches then only cost. */
            if (batches.misses > IPROF_FOLD_MOST_MISSES + (record - records) / 4 || is_irregular) {
                is_irregular = true;
                iprof_fold_like_calls(&fold, *record, duration_ns, 1);
            } else {
                iprof_batch_call(&fold, &batches, record, duration_ns);
#ifdef __SSE2__
                record = iprof_batch_calls(&fold, &batches, record + 1, records + count, clock) - 1;
#endif
            }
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
