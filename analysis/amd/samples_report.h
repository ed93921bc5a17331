/* What the text and the JSON of --pc-sampling are made of. */
#ifndef AMD_SAMPLES_REPORT_H
#define AMD_SAMPLES_REPORT_H

#include "amd/samples.h"
#include "write/json.h"
#include "write/report.h"

/* One dispatch on one XCC, or on all. */
struct dispatch_row {
    const struct name *kernel;
    const struct device *device;
    const struct process *process;
    uint64_t dispatch, start_ns;
    int xcc;
    struct wave_states states;
};

struct source_line {
    const char *file;
    uint32_t line;
    struct wave_states states;
};

struct samples_section {
    struct samples *samples;
    bool per_xcc;
    GArray *dispatches; /* struct dispatch_row; NULL without --per-dispatch */
};

/* An `xcc` of -1 stands for all. */
struct wave_states hot_spot_states(const struct hot_spot *spot, int xcc);

/* An array of struct source_line, the hottest first. */
GArray *sampled_lines(const struct sampled *kernel, int xcc);

/* Names the commonest stall, the instruction that has it most, and what to try. NULL if no wave stalled. */
char *sampled_advice(const struct sampled *kernel);

/* `self` is a struct samples_section. */
void samples_text(void *self, struct report *report);
void samples_json(void *self, struct json *json);

#endif
