/* How long ranks waited for the last one to join a collective, and which one that was.
 *
 * No rank leaves such a collective before all have joined, so the one that spent the least time in it came
 * last. What the others spent beyond that, they waited. That compares only durations, and so needs no aligned
 * clocks. Where ranks kept no detail, the same comparison of their totals gives a lower bound. */
#ifndef REPORT_COMMUNICATION_WAITS_H
#define REPORT_COMMUNICATION_WAITS_H

#include "model/messages.h"
#include "report/advice/site.h"

/* Of one function. */
struct function_wait {
    uint64_t wait_ns; /* of all ranks together */
    bool is_lower_bound;
};

struct late_rank {
    struct process *process; /* NULL if none stands out */
    uint64_t wait_ns;        /* that each of the others waited for it, on average */
    uint64_t collectives;    /* that it joined last, or 0 if only totals tell */
    struct site site;        /* where most of that waiting was */
};

struct waits *waits_new(struct run *run);
void waits_free(struct waits *waits);

/* A call that communicates. */
void waits_take(struct waits *waits, const struct span *span);

/* After the last span, if there are any, and before the two below. */
void waits_finish(struct waits *waits);

/* NULL if the function's waiting cannot be told from its transfer. */
const struct function_wait *waits_of(const struct waits *waits, const struct name *function);
struct late_rank waits_late_rank(const struct waits *waits);

#endif
