/* Decides which rank of a job reports, and when. The rank that finds all parts in place reports. In case that
 * never happens, the first rank to end well stays, for as long as any other gives signs of life. */
#ifndef JOB_REPORTER_ELECTION_H
#define JOB_REPORTER_ELECTION_H

#include <stdbool.h>
#include <stdint.h>

#include "record/run_dir.h"

/* How often a rank calls reporter_heartbeat(), given --job-wait. Less often in large jobs, to spare the file
 * system.
 */
uint64_t reporter_heartbeat_interval_ns(const struct run_dir *run, uint64_t patience_ns);
void reporter_heartbeat(const struct run_dir *run);

/* Call once the own part is published. True in at most one rank, which must then report. A rank that
 * `may_wait` can be kept here until the others end or are silent for `patience_ns`, or until it is told to
 * terminate; those signals must be blocked. */
bool reporter_elect(const struct run_dir *run, const struct job *job, bool may_wait, uint64_t patience_ns);

#endif
