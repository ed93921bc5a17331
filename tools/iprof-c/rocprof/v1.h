/* Translates rocprof's command line into our options. */
#ifndef ROCPROF_V1_H
#define ROCPROF_V1_H

#include "cli/options.h"

/* `words` are those after the tool's name. */
bool v1_parse(struct options *options, char *const *words, GError **error);
void v1_help(void);

#endif
