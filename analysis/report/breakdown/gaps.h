/* The longest times for which a device was idle, and what the host was in meanwhile. */
#ifndef REPORT_BREAKDOWN_GAPS_H
#define REPORT_BREAKDOWN_GAPS_H

#include "report/advice/site.h"
#include "report/breakdown/sweep.h"

#define GAPS_KEPT 10

struct gap {
    const struct device_time *device;
    uint64_t start_ns, end_ns, idle_ns;
    uint64_t by_activity_ns[ACTIVITY_COUNT];
    enum activity mostly;
    const struct operation *next; /* NULL at the end of the run */
    struct site launch;           /* of `next` */
    /* Set by gaps_finish(): the innermost that cover half of the gap, if any. */
    const struct name *range;
    struct site call;
};

struct gaps {
    struct gap longest[GAPS_KEPT]; /* the longest first */
    unsigned count;
    GArray *covers;        /* the longest calls and ranges, up to a fixed number */
    uint64_t min_cover_ns; /* shorter ones are of no interest */
};

void gaps_init(struct gaps *gaps);
void gaps_clear(struct gaps *gaps);

/* A call of the program or a range that lasts at least min_cover_ns. */
void gaps_add_cover(struct gaps *gaps, const struct span *span);

/* `next` is the operation that ended the gap at `end_ns`, or NULL. */
void gaps_add(struct gaps *gaps, const struct idle_gap *idle_gap, uint64_t end_ns, const struct span *next);

void gaps_finish(struct gaps *gaps, const struct sweep *sweep);

#endif
