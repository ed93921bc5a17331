/* What results.c, which writes the files of rocprof, takes from the files beside it. */
#ifndef EXPORT_ROCPROF_RESULTS_H
#define EXPORT_ROCPROF_RESULTS_H

#include "export/common/export.h"

/* The SQL condition that the parameter "results-filter" puts on the columns name, gpu and kernel_index: ""
 * if there is none, NULL if it is wrong. To be freed. */
char *results_condition(const struct options *options, GError **error);

/* Those filters as text, for a message. To be freed. */
char *results_filters(const struct options *options);

/* Writes .sysinfo.txt. */
extern const struct export_part sysinfo_file;

#endif
