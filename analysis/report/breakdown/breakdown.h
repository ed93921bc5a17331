/* Where the time went: what is gathered for that section of the report, and its two forms. */
#ifndef REPORT_BREAKDOWN_BREAKDOWN_H
#define REPORT_BREAKDOWN_BREAKDOWN_H

#include "report/breakdown/gaps.h"
#include "write/report.h"

/* From the start of the launching call, or else from the submission, to the start of a kernel. */
struct latency {
    const struct name *kernel;
    uint64_t count, sum_ns, min_ns, max_ns;
    uint64_t unqueued, unqueued_sum_ns; /* of those that found the device idle */
};

struct bandwidth {
    uint64_t count, bytes, time_ns;
};

struct breakdown {
    struct run *run;
    struct stacks *stacks;
    struct sweep sweep;
    struct gaps gaps;
    GArray *latencies; /* by the index of the name; after breakdown_finish(), the largest sum first */
    struct bandwidth (*bandwidths)[IPROF_DIRECTION_COUNT]; /* by the index of the device */
    unsigned busy_devices;                                 /* that had operations */
    uint64_t untimed;                                      /* operations that the trace has no times of */
};

void breakdown_init(struct breakdown *breakdown, struct run *run, struct stacks *stacks);
void breakdown_clear(struct breakdown *breakdown);

void breakdown_op(struct breakdown *breakdown, const struct span *span, struct idle_gap *idle_gap);
void breakdown_finish(struct breakdown *breakdown);

void breakdown_text(const struct breakdown *breakdown, struct report *report, bool long_form);
void breakdown_json(const struct breakdown *breakdown, struct json *json);

#endif
