/* The limits of `ulimit`: which are too low to record under, and which to name when something fails. */
#ifndef OS_RESOURCE_LIMITS_H
#define OS_RESOURCE_LIMITS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Fails, naming the limit, if one is too low for the totals. With `lttng_cpus`, the number of CPUs that LTTng
 * makes buffers for, also if it is too low for those. */
bool limits_check(unsigned lttng_cpus, GError **error);

/* Whether any limit is near enough for LTTng to run into it. */
bool limits_are_tight(void);

/* Adds a sentence that names those limits to *error, if it is set. */
void limits_explain(GError **error);

/* The size of the largest file that we may write. */
uint64_t limits_file_bytes(void);

/* Gives this process, which is about to become one of LTTng's, the soft limits that suit it. */
void limits_fit_to_lttng(void);

#endif
