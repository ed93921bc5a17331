/* The counters of a run, by kernel and by dispatch, with all passes put together. */
#ifndef AMD_COUNTERS_H
#define AMD_COUNTERS_H

#include "amd/metric.h"
#include "model/span.h"

/* What was asked for on one architecture. Both arrays hold struct metric. */
struct metric_set {
    GPtrArray *shown, *roofs;
    uint32_t passes;
    const char *signature; /* interned: the same for ranks that asked for the same */
};

/* A kernel on one device, or one dispatch of it. */
struct counted {
    const struct name *kernel, *symbol;
    const struct device *device;
    const struct metric_set *set;
    GPtrArray *readings;
    uint64_t dispatches, time_ns; /* in the first pass */
    /* Of a dispatch. */
    const struct process *process;
    uint64_t dispatch;
};

struct counters;

/* Only `with_dispatches`, or with --range, does its memory grow with their number. */
struct counters *counters_new(struct run *run, bool with_dispatches);
void counters_free(struct counters *counters);

/* While decoding. */
void counters_event(struct counters *counters, enum iprof_event kind, const union iprof_any_event *event);

/* After run_link(). Returns the SPAN_BITs that counters_span() must be given. */
unsigned counters_begin(struct counters *counters);

/* True for a dispatch that was counted. What `dispatch` points to lasts as long as `counters`. */
bool counters_span(struct counters *counters, const struct span *span, struct counted *dispatch);

/* After the spans: an array of struct counted, the longest kernel first. */
const GPtrArray *counters_kernels(struct counters *counters);

static inline double counted_value(const struct counted *counted, const struct metric *metric, int xcc)
{
    return metric_value(metric, counted->readings, counted->device, xcc);
}

/* See hardware_imbalance(). */
double counted_imbalance(const struct counted *counted, const struct metric *metric);

/* Whether all passes are there, and saw as many dispatches. */
bool counted_is_whole(const struct counted *counted);

#endif
