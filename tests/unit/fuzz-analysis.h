#ifndef FUZZ_ANALYSIS_H
#define FUZZ_ANALYSIS_H

#include <stddef.h>
#include <stdint.h>

/* Writes the report and the timeline of the run that the bytes spell. Returns the --max-slices that they
 * chose, or -1 if the analysis failed. */
int64_t analyse_bytes(const uint8_t *data, size_t bytes, const char *report, const char *timeline);

#endif
