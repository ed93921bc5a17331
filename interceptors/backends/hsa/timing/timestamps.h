/* Turns the time stamps of a finished operation into an interval on the trace's clock. Under the collector's
 * lock. */
#ifndef HSA_TIMING_TIMESTAMPS_H
#define HSA_TIMING_TIMESTAMPS_H

#include "timing/operations.h"

struct interval {
    uint64_t start_ns, end_ns;
};

/* The latest operation of a queue: when its stamps said that it ended, and where it was put. */
struct previous_stamps {
    uint64_t stamped_end_ns, end_ns;
};

/* False if the stamps are missing or cannot be this operation's. `now_ns` is a time after it finished. */
bool timestamps_read(const struct submitted_op *operation, uint64_t now_ns,
                     struct previous_stamps *previous_stamps, struct interval *interval);

/* From ROCr's clock to ours. Under the collector's lock. */
uint64_t timestamps_convert(uint64_t ticks, uint64_t now_ns);

#endif
