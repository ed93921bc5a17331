/* iprof-c in the place of AMD's profilers: it takes the command line of rocprof (v1.c) or of rocprofv3
 * (v3.c), and turns it into our options. This is what main.c calls, and what the two share. */
#ifndef ROCPROF_FRONT_END_H
#define ROCPROF_FRONT_END_H

#include "cli/options.h"

/* Fills `options` from the command line. That is rocprof's or rocprofv3's if its first word is --rocprof or
 * --rocprofv3, or if the program was called through a link of such a name. Otherwise it is our own. */
bool front_end_parse(struct options *options, char **argv, GError **error);

/* Prints the help of the front end that filled `options`. False if the command line was our own. */
bool front_end_help(const struct options *options);

/* Has the launcher's messages, and the warnings of the report, say `typed` for our option. */
void front_end_rename(const struct options *options, const char *ours, const char *typed);

/* Adds a back end to a list for --backends, if this build has it. False if it has not. */
bool front_end_add_backend(GString *list, const char *name);

/* Whether a name is that of a back end of iprof, or of some build of ours. A script may ask for one of these
 * where it is missing; any other name is a mistake. */
bool front_end_knows_backend(const char *name);

/* Chooses the run directory, in `parent` or with NULL in the usual place. The ranks of a job share a run if
 * they write the same `output`, which may hold our placeholders. `is_private` says that no other rank can. */
bool front_end_set_run_dir(struct options *options, const char *parent, const char *output, bool is_private,
                           GError **error);

#endif
