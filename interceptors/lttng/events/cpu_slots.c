/* Maps CPUs onto the few buffers that the daemon makes for a process (iprof/cpu_slots.h). */
#include "iprof/cpu_slots.h"

#include <lttng/ust-getcpu.h>
#include <sched.h>

static int current_slot(void)
{
    int cpu = sched_getcpu();
    return cpu < 0 ? 0 : cpu % IPROF_CPU_SLOTS;
}

/* This runs before any event is emitted, since the providers of --args are loaded after this library. */
__attribute__((constructor)) static void fold_cpus(void)
{
    lttng_ust_getcpu_override(current_slot);
}
