/* The counters and derived metrics that a trace defines, and their values. */
#ifndef AMD_METRIC_H
#define AMD_METRIC_H

#include "model/run.h"

#define MAX_PASSES 256
#define WHOLE_DEVICE (-1) /* in place of an XCC */

/* What one pass counted, in one dispatch or in several: see the `counts` event. */
struct reading {
    uint64_t dispatches, time_ns;
    uint32_t xccs, counters;
    uint64_t values[];
};

/* An array of struct reading by pass, from pass 1. Those that are missing are NULL. */
GPtrArray *readings_new(void);

/* Adds to a pass. Each value is one of the dispatches in turn, so clocks add up here too. */
void readings_add(GPtrArray *readings, uint32_t pass, const struct reading *sums, iprof_words values);
void readings_merge(GPtrArray *readings, const GPtrArray *more);

/* How many XCCs all the passes tell apart. */
unsigned readings_xccs(const GPtrArray *readings);

struct metric {
    struct iprof_metric info; /* its texts are interned */
    GArray *steps;
    uint32_t passes; /* the last that it needs */
};

/* NULL if the event is damaged. */
struct metric *metric_new(struct run *run, const struct iprof_metric *event);
void metric_free(void *metric);

/* Always worked out from the counters of that XCC or of the device. NAN where there is no answer: a pass is
 * missing, the passes saw different numbers of dispatches, or a divisor is zero. */
double metric_value(const struct metric *metric, const GPtrArray *readings, const struct device *device,
                    int xcc);

#endif
