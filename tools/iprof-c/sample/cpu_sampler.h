/* --cpu: samples the program's threads and children from a thread of the launcher. It has to be the launcher,
 * because many systems let a process read the memory of its descendants only. No signal is sent, and nothing
 * is stopped. */
#ifndef SAMPLE_CPU_SAMPLER_H
#define SAMPLE_CPU_SAMPLER_H

#include "record/part.h"

#define CPU_MAX_RATE_HZ 10000

struct cpu_sampler;

/* Call before child_prepare(), so that the process that writes the detail is not taken for the program's.
 * Leaves *sampler NULL without --cpu. The functions below take NULL too. Signals must be held. */
bool cpu_sampler_new(struct cpu_sampler **sampler, const struct recording *part, const char *lttng_home,
                     GError **error);

/* Call before child_release(). The launcher must not fork from then until cpu_sampler_finish(). */
void cpu_sampler_start(struct cpu_sampler *sampler, pid_t program);

/* Takes the last samples, and frees the sampler. */
void cpu_sampler_finish(struct cpu_sampler *sampler);

#endif
