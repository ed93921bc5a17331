/* Tells a program's warm-up from its main loop. Frameworks load and compile kernels as they first use them,
 * so the first step can take longer than all the others, and it comes after the first kernel. */
#ifndef REPORT_BREAKDOWN_WARM_UP_H
#define REPORT_BREAKDOWN_WARM_UP_H

#include "report/breakdown/sweep.h"

/* Kernels with no delay for a first use between them, from the start of the first to that of the last. */
struct stretch {
    uint64_t kernels, start_ns, end_ns;
    struct time_parts before, until_end;
};

/* Of one device. All zeros is empty. */
struct warm_up {
    struct stretch latest, largest; /* the largest of those before the latest, by its number of kernels */
};

/* After the sweep has taken a kernel. */
void warm_up_add(struct warm_up *warm_up, const struct idle_gap *idle_gap);

/* The stretch that has most of the device's kernels. NULL if there is none, or if it is not much shorter than
 * the time from the first kernel to the last. */
const struct stretch *warm_up_main_loop(const struct warm_up *warm_up, const struct device_time *device);

struct time_parts stretch_times(const struct stretch *stretch);

/* "--from 14.034 --to 14.172". Free it with g_free(). */
char *stretch_options(const struct stretch *stretch);

#endif
