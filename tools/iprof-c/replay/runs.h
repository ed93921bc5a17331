/* The runs in the default directory: --runs, and which runs are not worth keeping there. */
#ifndef REPLAY_RUNS_H
#define REPLAY_RUNS_H

#include "cli/options.h"

/* The action --runs. Returns the exit status. */
int runs_list(const struct options *options, GError **error);

/* Whether the run can be read, and its report would have no warning. */
bool runs_has_no_warning(const char *run);

#endif
