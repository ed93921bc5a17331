/* rocprofv3's input file: pmc lines, or a list of jobs in JSON or YAML. */
#ifndef ROCPROF_V3_INPUT_H
#define ROCPROF_V3_INPUT_H

#include "rocprof/v3_options.h"

/* Appends a struct v3_job for each pmc line or job. An error names the file and the line. */
bool v3_input_read(const char *path, GPtrArray *jobs, GError **error);

/* Appends a job that reads these counters. */
void v3_input_add_pmc(GPtrArray *jobs, const char *counters, const char *spelling, const char *subdirectory);

#endif
