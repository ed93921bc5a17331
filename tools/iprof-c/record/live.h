/* What another iprof-c can do with a run that is in progress. */
#ifndef RECORD_LIVE_H
#define RECORD_LIVE_H

#include "cli/options.h"
#include "iprof/shared.h"
#include "os/scratch.h"

/* If parts of the run are live on this host, gives a temporary run to read instead: their totals so far, and
 * links to everything else. Otherwise leaves *snapshot NULL. */
bool live_snapshot(const char *run, struct scratch **snapshot, GError **error);

/* The actions --pause and --resume. Returns the exit status. */
int live_switch(const struct options *options, GError **error);

/* Applies a --pause or --resume that was given on another host. *last is the request seen before, or NULL. */
void live_obey_other_hosts(const char *job_dir, struct iprof_control *control, char **last);

#endif
