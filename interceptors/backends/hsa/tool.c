/* Starts and ends our work inside ROCr: at the first hsa_init(), and at the hsa_shut_down() that matches it.
 * A program may do both several times. ROCr calls OnLoad() and OnUnload() because HSA_TOOLS_LIB names this
 * library. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "agents.h"
#include "bridge.h"
#include "core/link/linker.h"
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

#define NEWEST_TESTED_ROCR "1.18"
#define AFTER_NEWEST_TESTED_ROCR "1.19 or later"

static bool is_timing;
static void *our_table;        /* while rocr_is_up */
static _Atomic int open_count; /* calls of hsa_init() without their hsa_shut_down() */

void hsa_define_version(unsigned api, const char *key, const char *runtime, const char *newest_tested)
{
    struct module library;
    char *path = module_of_api(api, 0, &library) ? realpath(library.path, NULL) : NULL;
    const char *suffix = path ? strstr(strrchr(path, '/'), ".so.") : NULL;
    if (suffix) {
        DEFINE(property, .key = key, .value = suffix + strlen(".so."));
        device_check_version(runtime, suffix + strlen(".so."), newest_tested);
    }
    free(path);
}

/* The child has none of the driver's mappings, and none of our threads. */
static void forked(void)
{
    rocr_is_up = is_timing = false;
    collector_forget();
    windows_forget();
}

static hsa_status_t count_init(void)
{
    hsa_status_t status = rocr.hsa_init();
    open_count += status == HSA_STATUS_SUCCESS;
    return status;
}

/* From 7.2, ROCr refuses every call during OnUnload(), so whatever needs one is done before. The count misses
 * an hsa_init() that raced with the first, so the runtime may stay up: nothing here keeps us from going on.
 */
static hsa_status_t prepare_shut_down(void)
{
    if (rocr_is_up && --open_count <= 0) {
        struct guest guest = guest_enter();
        if (is_timing)
            collector_drain();
        pc_sampling_unload();
        if (is_timing) {
            queues_trim();
            signals_unload();
            operations_trim();
            counters_trim();
        }
        guest_leave(guest);
    }
    return rocr.hsa_shut_down();
}

static bool start(void *table)
{
    static struct process_hooks hooks = {.forked = forked};
    static bool has_hooks;
    if (rocr_is_up && table == our_table)
        return true;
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

    /* Python's wheels have no version in their file names. */
    if (rocr_age == ROCR_AFTER_7_2)
        device_check_version("ROCr", AFTER_NEWEST_TESTED_ROCR, NEWEST_TESTED_ROCR);
    hsa_define_version(THIS_API, "runtime.hsa", "ROCr", NEWEST_TESTED_ROCR);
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
    ROCR_REPLACE(hsa_init, count_init);
    ROCR_REPLACE(hsa_shut_down, prepare_shut_down);
    open_count = 1;
    our_table = table;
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
    if (is_timing)
        collector_unload();
    pc_sampling_unload(); /* it reads signals of ours, which are destroyed below */
    if (is_timing) {
        queues_unload();
        signals_unload();
        operations_unload();
        counters_unload();
    }
    rocr_is_up = is_timing = false;
    guest_leave(guest);
}

#define REGISTER_NO_TOOLS 1 /* ROCP_REG_NO_TOOLS */

INTERPOSED int rocprofiler_register_library_api_table(const char *name, void *import_function,
                                                      uint32_t version, void **tables, uint64_t table_count,
                                                      void *id);

/* AMD's builds of ROCr offer their table to rocprofiler-sdk through this, just before they call OnLoad(). We
 * start first, so that the SDK builds on our entries. Then our handler is the last before the GPU. Otherwise
 * the SDK would move our signal from the kernel to a barrier, and we would read the barrier's times. */
int rocprofiler_register_library_api_table(const char *name, void *import_function, uint32_t version,
                                           void **tables, uint64_t table_count, void *id)
{
    static const char *const symbol = "rocprofiler_register_library_api_table";
    if (name && strcmp(name, "hsa") == 0 && tables && table_count == 1)
        OnLoad(tables[0], version, 0, NULL);

    /* The caller's own copy, which may be in no global scope. */
    struct guest guest = linker_enter();
    struct module caller;
    void *real = module_at(__builtin_return_address(0), &caller) && *caller.path
                     ? linker_symbol_in(&caller, symbol)
                     : NULL;
    if (!real)
        real = linker_symbol(RTLD_NEXT, symbol);
    linker_leave(guest);
    if (!real)
        return REGISTER_NO_TOOLS;
    return ((__typeof__(&rocprofiler_register_library_api_table))real)(name, import_function, version, tables,
                                                                       table_count, id);
}
