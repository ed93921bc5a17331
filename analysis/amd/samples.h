/* The PC samples of a run, by kernel and instruction. */
#ifndef AMD_SAMPLES_H
#define AMD_SAMPLES_H

#include "model/run.h"

struct hits {
    uint64_t all;
    uint64_t of_xcc[IPROF_MAX_XCCS];
};

/* Texts are interned, and empty where unknown. */
struct hot_spot {
    const char *symbol, *file, *text;
    uint64_t address, offset;
    uint32_t line;
    struct hits hits;
};

/* A kernel, or a function that kernels call, on one device. */
struct sampled {
    const struct name *kernel;
    const struct device *device;
    unsigned xccs; /* of the device */
    struct hits hits;
    GPtrArray *spots; /* struct hot_spot, the hottest first */
};

struct samples {
    struct run *run;
    GArray *totals;
    GHashTable *instructions;

    /* Set by samples_finish(). */
    GPtrArray *kernels; /* struct sampled, the hottest first */
    uint64_t count;     /* in those */
    uint64_t lost, stray, interval_us;
    uint64_t started, flushed; /* samplers */
};

struct samples *samples_new(struct run *run);
void samples_free(struct samples *samples);

/* While decoding. */
void samples_event(struct samples *samples, enum iprof_event kind, const union iprof_any_event *event);

/* Once, after run_link(). */
void samples_finish(struct samples *samples);

#endif
