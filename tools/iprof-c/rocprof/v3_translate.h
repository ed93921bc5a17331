/* Turns one job of rocprofv3 into our options. */
#ifndef ROCPROF_V3_TRANSLATE_H
#define ROCPROF_V3_TRANSLATE_H

#include "cli/options.h"
#include "rocprof/v3_options.h"

/* `options` has the command already. `number` counts the jobs from 1, and is 0 if this one's files get no
 * subdirectory. What the user should know is added to `notes`, a sentence each. Nothing is created yet: the
 * directory for the files is returned, to be freed. NULL on failure. */
char *v3_translate(struct options *options, const struct v3_job *job, unsigned number, GPtrArray *notes,
                   GError **error);

#endif
