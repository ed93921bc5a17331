/* Every output, in the order of the report. A SECTION is part of the report. An EXPORT writes the file that
 * the parameter of its name gives, and is also the sink class `sink.iprof.NAME`. */
#ifndef OUTPUTS_H
#define OUTPUTS_H

/* clang-format off */
#define OUTPUTS(SECTION, EXPORT) \
    SECTION(metadata) \
    SECTION(arguments) \
    SECTION(listing) \
    SECTION(tally) \
    SECTION(spread) \
    SECTION(communication) \
    SECTION(callsites) \
    SECTION(cpu) \
    SECTION(page_faults) \
    SECTION(pc_samples) \
    SECTION(counters) \
    SECTION(diff) \
    SECTION(site_diff) \
    SECTION(diff_verdict) \
    SECTION(explain) \
    SECTION(footer) \
    EXPORT(folded, "Write folded stacks for flame graphs") \
    EXPORT(roofline, "Write a roofline plot as SVG") \
    EXPORT(timeline, "Write a timeline for Perfetto") \
    EXPORT(sqlite, "Write an SQLite database") \
    EXPORT(csv, "Write the CSV files of rocprofv3") \
    EXPORT(results, "Write the files of rocprof") \
    SECTION(rocprofv3) \
    SECTION(html) \
    SECTION(conclusion) \
    /* end */
/* clang-format on */

#endif
