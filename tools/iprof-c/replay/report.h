/* Turns the reporting options into a run of the graph. */
#ifndef REPLAY_REPORT_H
#define REPLAY_REPORT_H

#include "cli/options.h"
#include "job/job.h"

/* Finds out before a long run, not after it, that an output cannot be written. */
bool report_check_outputs(const struct options *options, const struct job *job, GError **error);

/* Reports on the run that has just been recorded. `rescued` is NULL, or a directory with a summary that did
 * not fit into the run. Says itself what went wrong. */
bool report_recorded(const struct options *options, const struct job *job, const char *run,
                     const char *rescued);

/* The same for a run that is about to be removed: it gets no timeline, and the report does not name it. */
bool report_discarded(const struct options *options, const struct job *job, const char *run);

/* The actions -r and --diff. They return the exit status. */
int report_replay(const struct options *options, GError **error);
int report_diff(const struct options *options, GError **error);

#endif
