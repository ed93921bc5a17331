/* Where the time went: what is gathered for that section of the report, and its two forms. */
#ifndef REPORT_BREAKDOWN_BREAKDOWN_H
#define REPORT_BREAKDOWN_BREAKDOWN_H

#include "report/breakdown/gaps.h"
#include "report/breakdown/host_calls.h"
#include "report/breakdown/idle_causes.h"
#include "report/breakdown/warm_up.h"
#include "write/report.h"

/* From the start of the launching call, or else from the submission, to the start of a kernel. */
struct latency {
    const struct name *kernel;
    const struct operation *operation; /* one of that name */
    uint64_t count, sum_ns, min_ns, max_ns;
    uint64_t unqueued, unqueued_sum_ns; /* of those that found the device idle */
    uint64_t run_ns;                    /* of the kernels themselves */
};

/* The time of a smaller copy is mostly its latency, and says nothing of the link. */
#define MIN_BANDWIDTH_BYTES (64 * 1024)

struct copy_sum {
    uint64_t count, bytes, time_ns;
};

struct bandwidth {
    struct copy_sum all, large;
};

struct breakdown {
    struct run *run;
    struct stacks *stacks;
    struct sweep sweep;
    struct host_calls host_calls;
    struct gaps gaps;
    struct idle_causes idle_causes;
    GArray *latencies; /* by the index of the name; after breakdown_finish(), the largest sum first */
    struct bandwidth (*bandwidths)[IPROF_DIRECTION_COUNT]; /* by the index of the device */
    struct warm_up *warm_ups;                              /* likewise */
    unsigned busy_devices;                                 /* that had operations */
    uint64_t untimed;                                      /* operations that the trace has no times of */
};

void breakdown_init(struct breakdown *breakdown, struct run *run, struct stacks *stacks);
void breakdown_clear(struct breakdown *breakdown);

void breakdown_op(struct breakdown *breakdown, const struct span *span, struct idle_gap *idle_gap);
void breakdown_finish(struct breakdown *breakdown);

/* See warm_up_main_loop(). */
const struct stretch *breakdown_main_loop(const struct breakdown *breakdown,
                                          const struct device_time *device);

/* A kernel's name for use in a sentence: without its parameters, if they make it long. */
const struct name *breakdown_kernel_name(const struct breakdown *breakdown, const struct operation *kernel);

void breakdown_text(const struct breakdown *breakdown, struct report *report, bool long_form);
void breakdown_json(const struct breakdown *breakdown, struct json *json);

#endif
