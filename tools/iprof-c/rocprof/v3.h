/* Takes rocprofv3's command line. */
#ifndef ROCPROF_V3_H
#define ROCPROF_V3_H

#include "cli/options.h"

/* `words` are those after the tool's name. They may ask for several runs of the program, which rocprofv3
 * calls jobs. This function then returns once for each, in turn: in a child process, and for the last in this
 * one. If a job fails, this process ends as that child did. */
bool v3_parse(struct options *options, char *const *words, GError **error);

void v3_help(void);

#endif
