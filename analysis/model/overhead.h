/* Estimates how much time the tracer added to the program, from counts and unit costs. */
#ifndef MODEL_OVERHEAD_H
#define MODEL_OVERHEAD_H

#include <stdint.h>

enum overhead_cause {
    OVERHEAD_CALLS,
    OVERHEAD_DEVICE_TIMING,
    OVERHEAD_ARGUMENTS,
    OVERHEAD_STACKS,
    OVERHEAD_CAUSE_COUNT
};

/* Host time. A program that waits for its device anyway loses less than this. */
struct overhead {
    uint64_t total_ns;
    uint64_t by_cause_ns[OVERHEAD_CAUSE_COUNT];
};

struct run;

/* Sets run->overhead to that of the process that has the most, and the unit costs of each process and
 * operation. Needs a linked run that still has the recorder's own totals. */
void overhead_estimate(struct run *run);

#endif
