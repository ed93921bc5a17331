/* How much of each process's communication ran beside its other kernels, and so cost nothing. Communication
 * is the time of the calls that communicate and of the kernels that those launch. */
#ifndef REPORT_COMMUNICATION_OVERLAP_H
#define REPORT_COMMUNICATION_OVERLAP_H

#include "model/span.h"

struct overlap {
    struct process_overlap *processes; /* by index */
    guint process_count;
    uint64_t kernels;                    /* that did not communicate */
    uint64_t time_ns, beside_kernels_ns; /* of all processes, after overlap_finish() */
};

void overlap_init(struct overlap *overlap, const struct run *run);
void overlap_clear(struct overlap *overlap);

/* A device operation, or a call that communicates. */
void overlap_take(struct overlap *overlap, const struct span *span);
void overlap_finish(struct overlap *overlap);

#endif
