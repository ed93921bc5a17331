/* Follows what becomes of the program's completion signals, and answers its questions about their times. */
#include "timing/signals.h"

#include "core/guest/map.h"
#include "timing/collector.h"

/* One for each handle that has been on a kernel or copy. ROCr reuses handles, which bounds their number. */
struct uses {
    struct pool_item item;
    struct submitted_op *_Atomic stand_in; /* held */
    struct submitted_op *_Atomic watched;  /* cleared under the collector's lock */
};

static struct pool all_uses = {.item_bytes = sizeof(struct uses)};
static struct map by_handle;
static _Atomic bool program_times_copies;

static struct uses *uses_of(hsa_signal_t signal)
{
    return map_get(&by_handle, signal.handle);
}

static struct uses *add_uses(hsa_signal_t signal)
{
    struct uses *uses = uses_of(signal);
    if (likely(uses))
        return uses;
    guest_lock();
    if (!(uses = uses_of(signal)) && (uses = pool_take(&all_uses)) &&
        !map_set(&by_handle, signal.handle, uses))
        uses = NULL;
    guest_unlock();
    return uses;
}

static void set_stand_in(struct uses *uses, struct submitted_op *operation)
{
    struct submitted_op *old =
        operation || uses->stand_in ? atomic_exchange(&uses->stand_in, operation) : NULL;
    if (old)
        operation_release(old);
}

static void settle_watched(struct uses *uses, bool last_chance)
{
    if (likely(!uses || !uses->watched) || !rocr_is_up)
        return;
    struct guest guest = guest_enter();
    collector_lock();
    struct submitted_op *operation = uses->watched;
    if (operation)
        collector_settle(operation, last_chance);
    collector_unlock();
    guest_leave(guest);
}

void signal_is_reused(hsa_signal_t signal)
{
    struct uses *uses = uses_of(signal);
    if (!uses)
        return;
    settle_watched(uses, false);
    set_stand_in(uses, NULL);
}

void signal_stand_in(hsa_signal_t signal, struct submitted_op *operation)
{
    struct uses *uses = add_uses(signal);
    if (!uses)
        return;
    operation_hold(operation);
    set_stand_in(uses, operation);
}

bool signal_watch(hsa_signal_t signal, struct submitted_op *operation)
{
    struct uses *uses = signal_value(signal) == 1 ? add_uses(signal) : NULL;
    struct submitted_op *none = NULL;
    operation->signal = signal;
    operation->watcher = uses ? &uses->watched : NULL;
    return uses && atomic_compare_exchange_strong(&uses->watched, &none, operation);
}

/* After a store, the value says nothing more of the copy. A sum still falls below 1 when all is done. */
#define BEFORE_CHANGE(function, last_chance)                                     \
    static void before_##function(hsa_signal_t signal, hsa_signal_value_t value) \
    {                                                                            \
        settle_watched(uses_of(signal), last_chance);                            \
        rocr.function(signal, value);                                            \
    }
/* clang-format off */
#define CHANGES(F) \
    F(hsa_signal_store_relaxed, true) F(hsa_signal_store_screlease, true) \
    F(hsa_signal_silent_store_relaxed, true) F(hsa_signal_silent_store_screlease, true) \
    F(hsa_signal_add_relaxed, false) F(hsa_signal_add_scacquire, false) \
    F(hsa_signal_add_screlease, false) F(hsa_signal_add_scacq_screl, false)
/* clang-format on */
CHANGES(BEFORE_CHANGE)

static hsa_status_t destroy_signal(hsa_signal_t signal)
{
    struct uses *uses = uses_of(signal);
    if (uses) {
        settle_watched(uses, true);
        set_stand_in(uses, NULL);
    }
    return rocr.hsa_signal_destroy(signal);
}

static hsa_signal_t stamped_signal(hsa_signal_t signal)
{
    const struct uses *uses = uses_of(signal);
    const struct submitted_op *stand_in = uses ? uses->stand_in : NULL;
    return stand_in ? stand_in->signal : signal;
}

static hsa_status_t get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                      hsa_amd_profiling_dispatch_time_t *time)
{
    return rocr.hsa_amd_profiling_get_dispatch_time(agent, stamped_signal(signal), time);
}

static hsa_status_t get_copy_time(hsa_signal_t signal, hsa_amd_profiling_async_copy_time_t *time)
{
    hsa_amd_profiling_async_copy_time_t hidden;
    if (program_times_copies || !time)
        return rocr.hsa_amd_profiling_get_async_copy_time(stamped_signal(signal), time);
    hsa_status_t status = rocr.hsa_amd_profiling_get_async_copy_time(signal, &hidden);
    return status == HSA_STATUS_SUCCESS ? HSA_STATUS_ERROR : status;
}

/* HIP turns it off again after each copy that it wants timed. */
static hsa_status_t enable_copy_times(bool enable)
{
    if (enable)
        program_times_copies = true;
    return rocr.hsa_amd_profiling_async_copy_enable(true);
}

void signals_load(void)
{
    program_times_copies = false;
    rocr.hsa_amd_profiling_async_copy_enable(true);
    ROCR_REPLACE(hsa_amd_profiling_async_copy_enable, enable_copy_times);
    ROCR_REPLACE(hsa_amd_profiling_get_async_copy_time, get_copy_time);
    ROCR_REPLACE(hsa_amd_profiling_get_dispatch_time, get_dispatch_time);
    ROCR_REPLACE(hsa_signal_destroy, destroy_signal);
#define REPLACE_CHANGE(function, last_chance) ROCR_REPLACE(function, before_##function);
    CHANGES(REPLACE_CHANGE)
}

void signals_unload(void)
{
    for (uint32_t number = 1; number <= all_uses.count; number++)
        set_stand_in(pool_item(&all_uses, number), NULL);
}
