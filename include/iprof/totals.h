/* The totals: what the tally is made of. Part of the trace format. */
#ifndef IPROF_TOTALS_H
#define IPROF_TOTALS_H

#include <stdbool.h>
#include <stdint.h>

/* A total is a key and eight values. Totals with one key, from any thread or process, combine with
 * iprof_total_merge(). Ids in a key are those of the process's definition events. */
#define IPROF_TOTAL_VALUES 8

struct iprof_total_key {
    uint32_t kind;
    uint32_t a, b, c;
};

enum iprof_total_kind {
    /* The keys a, b, c, and the values in use. */
    IPROF_TOTAL_CALLS = 1, /* function, caller: COUNT, TIME, NESTED, FAILED, ABANDONED, MAX, NOT_MIN */
    IPROF_TOTAL_HISTOGRAM, /* function, caller, first bucket: the calls in eight buckets */
    IPROF_TOTAL_ERRORS,    /* function, caller, status: COUNT, TIME */
    IPROF_TOTAL_SUBMITTED, /* operation, launching function or 0: COUNT handed to the device; FAILED are over
                              but gave no times. The rest, if not in IPROF_TOTAL_DEVICE, is unfinished. */
    IPROF_TOTAL_DEVICE,    /* operation, queue, launching thread or 0: COUNT, TIME, BYTES, MAX, NOT_MIN */
    IPROF_TOTAL_TRAFFIC,   /* function, caller, direction: COUNT, BYTES, MAX, NOT_MIN (of bytes) */
    IPROF_TOTAL_MARKERS,   /* name: COUNT begun; TIME, MAX, NOT_MIN of those that ended; OPEN, OPEN_SINCE.
                              Ranges still open at `end` add OPEN x end - OPEN_SINCE, modulo 2^64. */
    IPROF_TOTAL_CONTEXT,   /* context: COUNT and TIME of the device operations launched in it */
    IPROF_TOTAL_SITE,      /* stack, function: COUNT and TIME of the calls, DEVICE_TIME that they caused */
    IPROF_TOTAL_EVENTS,    /* enum iprof_event: COUNT of those detail events that happened, emitted or not */
    IPROF_TOTAL_PAGING,   /* enum iprof_paging_kind, device: COUNT, TIME, BYTES; FAILED lack a start or end */
    IPROF_TOTAL_SAMPLER,  /* device: COUNT started, FLUSHED at their end; LOST and STRAY samples; MAX: the
                             interval in microseconds */
    IPROF_TOTAL_PC,       /* code object, address in its file, XCC: COUNT of samples */
    IPROF_TOTAL_COUNTER,  /* kernel's name, device, place x IPROF_COUNTER_COLUMNS + column: COUNT and TIME of
                             the dispatches, and their VALUE. Column 0 is the device's, 1 + n that of XCC n. */
    IPROF_TOTAL_LAUNCHES, /* function: COUNT of the kernels that its successful calls launched, by the
                             wrapper's account; PASSED were seen and left untimed by choice. With function 0,
                             API: PASSED kernels came from its runtime for an unknown call. */
    IPROF_TOTAL_DROPPED,  /* API: COUNT of the records of device operations that its runtime dropped */
    IPROF_TOTAL_DURATIONS, /* operation, 0, first bucket: the timed operations in eight buckets */
    /* --sample-kernels. A size class is the histogram bucket of an operation's bytes, divided by 8. */
    IPROF_TOTAL_PASSED_OVER, /* operation, queue, size class: COUNT and BYTES of those that were not timed */
    IPROF_TOTAL_SAMPLED,     /* operation, size class, enum iprof_sampled: those that were */
    IPROF_TOTAL_MESSAGES,    /* function, peer, iprof_message_key(): COUNT, BYTES */
    /* --sample-kernels, where only the timing describes an operation. A launch has a placeholder operation,
     * which is what IPROF_TOTAL_PASSED_OVER counts, and this says what the timed launches turned out to be.
     */
    IPROF_TOTAL_PLACEHOLDER, /* placeholder, operation, IPROF_SIZE_CLASSES x the placeholder's size class +
                                the operation's: COUNT, BYTES. With operation 0: COUNT of the timed launches.
                              */
};

#define IPROF_SIZE_CLASSES 128

/* A batch is the operations of one key that were submitted in one window. */
enum iprof_sampled {
    IPROF_SAMPLED_IN_WINDOWS, /* COUNT, TIME, BATCHES */
    IPROF_SAMPLED_AS_NEW,     /* outside the windows: COUNT, TIME */
    IPROF_SAMPLED_SQUARES, /* sums over the batches. TIME_BY_TIME and TIME_BY_COUNT each take two values, of
                              which the second counts 2^32 times. Then COUNT_BY_COUNT. */
};

#define IPROF_MAX_XCCS 16
#define IPROF_COUNTER_COLUMNS (1 + IPROF_MAX_XCCS)
#define IPROF_MAX_COUNTERS 64 /* in one pass */

enum iprof_total_value {
    IPROF_COUNT = 0,
    IPROF_TIME = 1, /* ns */
    IPROF_NESTED = 2,
    IPROF_BYTES = 2,
    IPROF_OPEN = 2,
    IPROF_DEVICE_TIME = 2,
    IPROF_VALUE = 2,
    IPROF_FLUSHED = 2,
    IPROF_PASSED = 2,
    IPROF_BATCHES = 2,
    IPROF_TIME_BY_TIME = 0,
    IPROF_TIME_BY_COUNT = 2,
    IPROF_COUNT_BY_COUNT = 4,
    IPROF_FAILED = 3,
    IPROF_DRIVER_TIME = 3, /* of DEVICE and PASSED_OVER: what the timing cost the program in the driver */
    IPROF_LOST = 3,
    IPROF_OPEN_SINCE = 3, /* the sum of the open ranges' starts */
    IPROF_ABANDONED = 4,
    IPROF_STRAY = 4, /* in no code object that the program loaded */
    IPROF_MAX = 6,
    IPROF_NOT_MIN = 7, /* ~minimum, so that an empty total is all zeros */
};

static inline void iprof_total_extremes(uint64_t *values, uint64_t sample)
{
    if (sample > values[IPROF_MAX])
        values[IPROF_MAX] = sample;
    if (~sample > values[IPROF_NOT_MIN])
        values[IPROF_NOT_MIN] = ~sample;
}

static inline void iprof_total_add_time(uint64_t *values, uint64_t duration_ns)
{
    values[IPROF_COUNT]++;
    values[IPROF_TIME] += duration_ns;
    iprof_total_extremes(values, duration_ns);
}

static inline bool iprof_total_is_histogram(uint32_t kind)
{
    return kind == IPROF_TOTAL_HISTOGRAM || kind == IPROF_TOTAL_DURATIONS;
}

static inline void iprof_total_merge(uint32_t kind, uint64_t *into, const uint64_t *from)
{
    for (int i = 0; i < IPROF_TOTAL_VALUES; i++) {
        if (i < IPROF_MAX || iprof_total_is_histogram(kind))
            into[i] += from[i];
        else if (from[i] > into[i])
            into[i] = from[i];
    }
}

/* Sixteen buckets to a power of two, so the middle of a bucket is within 3.2% of all that it holds. */
#define IPROF_HISTOGRAM_BUCKETS (61 * 16)

static inline uint32_t iprof_histogram_bucket(uint64_t duration_ns)
{
    unsigned shift = 59 - (unsigned)__builtin_clzll(duration_ns | 16);
    return shift * 16 + (uint32_t)(duration_ns >> shift);
}

static inline uint64_t iprof_histogram_middle(uint32_t bucket)
{
    if (bucket < 32)
        return bucket;
    unsigned shift = bucket / 16 - 1;
    return ((uint64_t)(bucket % 16 + 16) << shift) + ((uint64_t)1 << (shift - 1));
}

#endif
