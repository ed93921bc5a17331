/* Reads the definitions of counters and derived metrics: counters.conf, which explains the form, and the
 * files of --metrics. */
#ifndef AMD_METRICS_H
#define AMD_METRICS_H

#include "amd/definitions.h"
#include "cli/options.h"

/* An array of struct architecture. An error names the file and the line. */
GPtrArray *metrics_load(const struct options *options, GError **error);

/* Those that this machine's GPUs have, as an array that does not own them; all if it has none of them.
 * `are_present` says which. */
GPtrArray *metrics_of_this_machine(GPtrArray *architectures, bool *are_present);

/* The action --list-counters. */
int metrics_list(const struct options *options, GError **error);

#endif
