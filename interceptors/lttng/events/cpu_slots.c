#include "iprof/cpu_slots.h"

#include <lttng/ust-getcpu.h>
#include <sched.h>

static int current_slot(void)
{
    int cpu = sched_getcpu();
    return cpu < 0 ? 0 : cpu % IPROF_CPU_SLOTS;
}

/* Before any event: those of --args are emitted only once this library is loaded. */
__attribute__((constructor)) static void fold_cpus(void)
{
    lttng_ust_getcpu_override(current_slot);
}
