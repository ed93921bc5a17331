/* The two functions that ROCr calls in a library named in HSA_TOOLS_LIB: at the first hsa_init(), and at the
 * hsa_shut_down() that matches it. A program may do both several times. */
#include <stdlib.h>
#include <string.h>

#include "agents.h"
#include "bridge.h"
#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "generated-hsa.h"
#include "hardware/counters.h"
#include "hardware/page_faults.h"
#include "hardware/pc_sampling.h"
#include "timing/collector.h"
#include "timing/kernels.h"
#include "timing/queues.h"
#include "timing/signals.h"

static bool is_timing;

void hsa_define_version(unsigned api, const char *key)
{
    struct module library;
    char *path = module_of_api(api, 0, &library) ? realpath(library.path, NULL) : NULL;
    const char *suffix = path ? strstr(strrchr(path, '/'), ".so.") : NULL;
    if (suffix)
        DEFINE(property, .key = key, .value = suffix + strlen(".so."));
    free(path);
}

/* The child has none of the driver's mappings, and none of our threads. */
static void forked(void)
{
    rocr_is_up = is_timing = false;
    collector_forget();
}

static bool start(void *table)
{
    static struct process_hooks hooks = {.forked = forked};
    static bool has_hooks;
    if (rocr_is_up) {
        define_warning(IPROF_LOSS_TOTALS,
                       "a second copy of the HSA runtime was started: its work is not timed");
        return false;
    }
    if (!rocr_read_table(table))
        return false;
    if (!has_hooks)
        process_add_hooks(&hooks);
    has_hooks = true;

    hsa_define_version(THIS_API, "runtime.hsa");
    agents_load();
    is_timing = process_records(IPROF_RECORD_DEVICES);
    if (process_records(IPROF_RECORD_PC_SAMPLES))
        pc_sampling_load();
    if (process_records(IPROF_RECORD_PAGE_FAULTS))
        page_faults_load();
    if (process_records(IPROF_RECORD_COUNTERS))
        counters_load();
    if (is_timing || process_records(IPROF_RECORD_PC_SAMPLES))
        kernels_load();
    if (is_timing) {
        signals_load();
        queues_load();
    }
    rocr_is_up = true;
    return true;
}

INTERPOSED bool OnLoad(void *table, uint64_t version, uint64_t failed_count, const char *const *failed_names);
INTERPOSED void OnUnload(void);

bool OnLoad(void *table, uint64_t version, uint64_t failed_count, const char *const *failed_names)
{
    (void)version;
    (void)failed_count;
    (void)failed_names;
    struct guest guest = guest_enter();
    bool started = process_attach() && start(table);
    guest_leave(guest);
    return started;
}

void OnUnload(void)
{
    struct guest guest = guest_enter();
    if (is_timing) {
        collector_unload();
        queues_unload();
        signals_unload();
        operations_unload();
        counters_unload();
    }
    pc_sampling_unload();
    rocr_is_up = is_timing = false;
    guest_leave(guest);
}
