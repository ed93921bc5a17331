/* The parts that write the files of --csv and --rocprofv3. */
#ifndef EXPORT_ROCPROF_FILES_H
#define EXPORT_ROCPROF_FILES_H

#include "export/common/export.h"
#include "export/common/vocabulary.h"

extern const struct export_part trace_files, stats_files, info_files, hardware_files, rocpd_tables;

/* The first four of those. */
extern const struct export_part *const csv_parts[];

/* Writes the cell "Agent 1", or as rocprofv3's --agent-index asks. NULL is the host. */
void csv_agent(const struct exporter *exporter, struct csv_file *sheet, const struct device *device);

/* An API's file, whose name is `stem` and `suffix`. */
struct csv_file *api_sheet(struct exporter *exporter, const char *stem, const char *suffix,
                           const char *header);

/* Adds that file for every API of the trace, so that an earlier run's is replaced even if no call was made.
 */
void add_api_sheets(struct exporter *exporter, const char *suffix, const char *header);

#endif
