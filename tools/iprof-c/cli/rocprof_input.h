/* Reads rocprof's input file: lines of `key: values`. */
#ifndef CLI_ROCPROF_INPUT_H
#define CLI_ROCPROF_INPUT_H

#include "cli/options.h"

/* Sets "counters" once for each pmc line, and "results-filter" for the others. An error names the line. */
bool rocprof_input_read(struct options *options, const char *path, GError **error);

#endif
