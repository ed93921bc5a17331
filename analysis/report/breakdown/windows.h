/* The times during which each process was being recorded: all of the run, unless it was paused or --from is
 * given. */
#ifndef REPORT_BREAKDOWN_WINDOWS_H
#define REPORT_BREAKDOWN_WINDOWS_H

#include "model/span.h"

/* An array of struct span in order of start, of which only the times and the process are set. */
GArray *windows_new(const struct run *run);

#endif
