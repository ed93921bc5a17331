/* What the outputs of --page-faults, --pc-sampling and --counters share. After run_link(). */
#ifndef AMD_COMMON_H
#define AMD_COMMON_H

#include "model/run.h"
#include "write/json.h"

#define EXPERIMENTAL "experimental: not yet run on hardware"

/* Whether any part was recorded with that flag. */
bool hardware_was_asked(const struct run *run, enum iprof_flags flag);

/* Whether --include, --exclude or --range leave something out. */
bool hardware_is_selective(const struct run *run);

/* For an option that gave nothing: adds the warning "OPTION: REASON", unless the trace has one for that
 * option, or the reason is that no AMD GPU was used. */
void hardware_explain_absence(struct run *run, const char *option, const char *reason);

/* A kernel as the tally names it, or NULL if --include or --exclude leave it out. */
struct name *hardware_kernel(struct run *run, const struct part *part, struct name *symbol);

/* The members "device" and "host". */
void hardware_json_device(struct json *json, const struct device *device);

/* The largest of the values over their mean: 1 if the XCCs do the same. NAN if there is nothing to compare.
 */
double hardware_imbalance(const double *values, unsigned count);

#endif
