/* Turns the shared memory of a run into events: definitions, totals, unsent blocks and unfinished calls. */
#ifndef SUMMARY_READ_SHARED_H
#define SUMMARY_READ_SHARED_H

#include "iprof/events.h"
#include "iprof/shared.h"

/* Takes one event. What it points to is valid only during the call. */
typedef void collect_sink(void *data, enum iprof_event kind, const void *event);

/* Reads every process in the shared directory, dead or still running, and changes nothing there. `end_ns` is
 * the end of the processes that did not exit normally. Returns how many `process_end` events it gave. */
uint32_t collect_processes(const char *shared_dir, const struct iprof_control *control, uint64_t end_ns,
                           collect_sink *sink, void *data);

#endif
