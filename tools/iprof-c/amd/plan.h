/* Which counters are read in which run of the program, for each architecture that it may meet. */
#ifndef AMD_PLAN_H
#define AMD_PLAN_H

#include "cli/options.h"

struct plan;

/* From --counters, --roofline and --metrics. */
struct plan *plan_new(const struct options *options, GError **error);
void plan_free(struct plan *plan);

/* Fails as plan_new() does if --counters has names that no architecture defines. */
bool plan_check_names(const struct options *options, GError **error);

/* For an architecture, or with NULL the most for any GPU of this machine; 0 if there is none. */
unsigned plan_passes(const struct plan *plan, const char *architecture);

/* The values of the setting "counter-plan" for a pass, from 1. To be freed with g_strfreev(). */
char **plan_settings(const struct plan *plan, unsigned pass);

/* Appends the `metric` events to an event_list.h. */
void plan_describe(const struct plan *plan, uint64_t part, GByteArray *events);

#endif
