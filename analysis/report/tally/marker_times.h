/* The device time of each marker name: that of the operations launched while a range of the name was open. */
#ifndef REPORT_TALLY_MARKER_TIMES_H
#define REPORT_TALLY_MARKER_TIMES_H

#include "model/run.h"

typedef void marker_time_taker(void *data, struct name *marker, uint64_t device_ns);

/* Calls `take` with parts of each name's time in one process, which add up to it. An operation inside two
 * ranges of one name counts once. The work is linear in the contexts, however deeply they nest. */
void marker_times(struct run *run, struct process *process, marker_time_taker *take, void *data);

#endif
