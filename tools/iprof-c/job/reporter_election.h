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

/* For an open run, which may be joined by any number of a job's ranks. There the ranks that have started are
 * all that are awaited, so one that starts late brings another report. This gives the number of ranks that
 * have ended, and in *missing those that have only started, such as "1, 3", or NULL. To be freed. */
unsigned reporter_count_ended(const struct run_dir *run, char **missing);

#endif
