/* The parts that write the files of --csv. */
#ifndef EXPORT_ROCPROF_FILES_H
#define EXPORT_ROCPROF_FILES_H

#include "export/common/export.h"
#include "export/common/vocabulary.h"

extern const struct export_part trace_files, stats_files, info_files, hardware_files;

/* The sheet STEM + `suffix` of an API. */
struct csv_file *api_sheet(struct exporter *exporter, const char *stem, const char *suffix,
                           const char *header);

/* Adds that sheet for each API of the trace, so that an earlier run's is replaced also if no call was made.
 */
void add_api_sheets(struct exporter *exporter, const char *suffix, const char *header);

#endif
