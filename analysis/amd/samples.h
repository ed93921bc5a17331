/* The PC samples of a run, by kernel and instruction. */
#ifndef AMD_SAMPLES_H
#define AMD_SAMPLES_H

#include "amd/sample_detail.h"
#include "amd/wave_states.h"
#include "iprof/pc_sample.h"
#include "model/span.h"

struct hits {
    uint64_t all;
    uint64_t of_xcc[IPROF_MAX_XCCS];
};

/* The samples of one instruction that have one state, which includes the XCC. */
struct state_count {
    uint32_t state;
    uint64_t samples, waves;
};

/* Texts are interned, and empty where unknown. */
struct hot_spot {
    const char *symbol, *file, *text;
    uint64_t address, offset;
    uint32_t line;
    struct hits hits;
    GArray *states; /* struct state_count */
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
    struct sample_detail *detail; /* NULL unless single samples are needed */
    bool is_narrowed;             /* the totals are made of the samples of the dispatches that are selected */

    /* Set by samples_finish(). */
    GPtrArray *kernels; /* struct sampled, the hottest first */
    uint64_t count;     /* in those */
    uint64_t lost, stray, invalid;
    enum iprof_pc_method method;
    uint64_t interval;         /* in the method's unit */
    uint64_t started, flushed; /* samplers */
};

/* Only `with_detail`, or with --range, --from or --to, does its memory grow with the number of samples. */
struct samples *samples_new(struct run *run, bool with_detail);
void samples_free(struct samples *samples);

/* While decoding. */
void samples_event(struct samples *samples, enum iprof_event kind, const union iprof_any_event *event);

/* After run_link(). Returns the SPAN_BITs that samples_span() must be given. */
unsigned samples_begin(struct samples *samples);

/* The samples of a dispatch, in order of time. Returns their number, which is 0 for any other span. */
size_t samples_span(struct samples *samples, const struct span *span, const struct pc_sample **first);

/* Once, after the spans. */
void samples_finish(struct samples *samples);

/* Calls `take` for each sample that no span has brought. In a narrowed run there are none. */
void samples_each_unassigned(const struct samples *samples,
                             void (*take)(void *data, const struct pc_sample *sample), void *data);

/* Where a sample fell. NULL if that is not known, or if --include or --exclude leave its kernel out. */
const struct iprof_instruction *samples_instruction(const struct samples *samples,
                                                    const struct pc_sample *sample,
                                                    const struct name **kernel);

/* Adds an instruction's samples on one XCC, or with -1 on all. */
void hot_spot_add_states(const struct hot_spot *spot, int xcc, struct wave_states *states);
struct wave_states sampled_states(const struct sampled *kernel, int xcc);

#endif
