/* Drives the pool of completion signals and their collector as the packet handler and the waits do. The
 * sanitizer cannot follow ROCr's own synchronization, so a signal here is only its public struct, and the
 * threads complete each other's. In the mode `exit`, exit() is called in the middle of a reading, as by a
 * signal handler. */
#include <stdlib.h>

#include "backends/hsa/bridge.h"
#include "backends/hsa/hardware/counters.h"
#include "backends/hsa/timing/collector.h"
#include "backends/hsa/timing/signals.h"
#include "core/record/intern.h"
#include "harness.h"
#include "iprof/clock.h"

enum {
    IN_FLIGHT = 100,
    OWN_SIGNALS = 7,
};

struct api test_api = {API};
struct rocr rocr;
_Atomic bool rocr_is_up;

static struct pending_list *shared_list;
static amd_signal_t *_Atomic running[IN_FLIGHT];
static _Atomic bool exits_while_reading;
static __thread bool is_worker;

void rocr_replace(const void *member, void *replacement)
{
    (void)member, (void)replacement;
}

bool counter_slot_is_over(const struct counter_slot *counter_slot)
{
    return !counter_slot;
}

void counter_slot_record(struct counter_slot *counter_slot, const struct submission *submission,
                         const struct interval *interval)
{
    (void)counter_slot, (void)submission, (void)interval;
    require(false, "nothing is counted here");
}

static hsa_status_t create_signal(hsa_signal_value_t value, uint32_t count, const hsa_agent_t *consumers,
                                  uint64_t attributes, hsa_signal_t *signal)
{
    (void)count, (void)consumers, (void)attributes;
    amd_signal_t *fields = aligned_alloc(_Alignof(amd_signal_t), sizeof *fields);
    require(fields, "no memory");
    *fields = (amd_signal_t){.value = value};
    signal->handle = (uintptr_t)fields;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t get_clock(hsa_system_info_t what, void *value)
{
    *(uint64_t *)value = what == HSA_SYSTEM_INFO_TIMESTAMP ? iprof_now_ns() : 1000000000;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t get_times(hsa_agent_t agent, hsa_signal_t signal, hsa_amd_profiling_dispatch_time_t *time)
{
    (void)agent;
    if (is_worker && atomic_exchange(&exits_while_reading, false))
        exit(3);
    *time =
        (hsa_amd_profiling_dispatch_time_t){signal_fields(signal)->start_ts, signal_fields(signal)->end_ts};
    return HSA_STATUS_SUCCESS;
}

static void complete(amd_signal_t *signal)
{
    if (!signal)
        return;
    signal->start_ts = signal->end_ts = iprof_now_ns();
    require(__atomic_fetch_sub(&signal->value, 1, __ATOMIC_RELEASE) == 1, "a signal was on two packets");
}

static void dispatch(struct pending_list *list, hsa_signal_t programs, unsigned round)
{
    struct submitted_op *operation = operation_take(ROUTE_DISPATCH);
    require(operation, "no signal");
    operation->submission = (struct submission){
        .operation = intern_operation(&(struct iprof_operation){.name = intern_name("kernel", 6)}),
        .submit_ns = iprof_now_ns(),
    };
    if (programs.handle) {
        signal_is_reused(programs);
        signal_stand_in(programs, operation);
    }
    amd_signal_t *signal = signal_fields(operation->signal);
    pending_list_add(list, operation);
    complete(atomic_exchange(&running[round % IN_FLIGHT], signal));
}

void *work(void *unused)
{
    struct guest guest = guest_enter();
    is_worker = true;
    struct pending_list *own_list = pending_list_open();
    for (unsigned round = 0; round < ROUNDS; round++) {
        dispatch(round % 2 ? own_list : shared_list, (hsa_signal_t){round % OWN_SIGNALS}, round);
        if (round % 50 == 0)
            hsa_collect();
    }
    guest_leave(guest);
    return unused;
}

void set_up(void)
{
    rocr.hsa_amd_signal_create = create_signal;
    rocr.hsa_system_get_info = get_clock;
    rocr.hsa_amd_profiling_get_dispatch_time = get_times;
    rocr_is_up = true;
    exits_while_reading = strcmp(mode, "exit") == 0;
    atexit(hsa_collect); /* as the hook of a wait in an exit handler would */
    require(process_attach() && (shared_list = pending_list_open()), "cannot start");
}

struct sums wind_up(uint64_t rounds)
{
    for (int i = 0; i < IN_FLIGHT; i++)
        complete(running[i]);
    collector_unload();
    return (struct sums){0, rounds, 1};
}
