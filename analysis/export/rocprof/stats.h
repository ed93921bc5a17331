/* A row of rocprofv3's statistics, which its *_stats.csv files and its summary share. */
#ifndef EXPORT_ROCPROF_STATS_H
#define EXPORT_ROCPROF_STATS_H

#include <math.h>

#include "export/common/export.h"

struct stats_line {
    const char *stem, *domain, *name; /* as in kernel, KERNEL_DISPATCH and the kernel's name */
    uint64_t count, total_ns, min_ns, max_ns;
    uint64_t spans;      /* how many of `count` the detail had */
    long double squares; /* the sum over those of the duration squared */
};

/* The standard deviation, or NAN if the detail lacks some of the durations. */
static inline double stats_deviation_ns(const struct stats_line *line)
{
    if (line->spans != line->count)
        return NAN;
    long double mean = (long double)line->total_ns / line->count;
    return line->count > 1 ? sqrt(MAX(line->squares - mean * line->total_ns, 0) / (line->count - 1)) : 0;
}

/* Prints or writes the summaries that rocprofv3's settings ask for, if any. `lines` holds struct stats_line.
 */
void summary_write(struct exporter *exporter, const GArray *lines);

#endif
