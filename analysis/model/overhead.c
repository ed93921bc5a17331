/* Multiplies each process's counts by the unit costs that it recorded. */
#include "model/overhead.h"

#include "model/run.h"

/* What does not depend on a driver is a multiple of the cost of a call, which each process measures. The
 * multiples are the benchmark's. */
#define ARGUMENTS_IN_CALLS 16
#define STACK_IN_CALLS 20
#define TIMED_OPERATION_IN_CALLS 14
#define COUNTED_OPERATION_IN_CALLS 8

/* A call's cost is measured in a tight loop. The more a program does between its calls, the less of our code
 * and data is still in the caches: in a PyTorch step, a call costs four times as much. */
#define MOST_COLD_IN_CALLS 3
#define SPACING_PER_COLD_NS 8

#define MAX_UNIT_NS 1000000

static uint64_t times(uint64_t count, uint64_t unit_ns)
{
    return unit_ns && count > RUN_MAX_NS / unit_ns ? RUN_MAX_NS : count * unit_ns;
}

static void add(uint64_t *sum_ns, uint64_t more_ns)
{
    *sum_ns = MIN(*sum_ns + MIN(more_ns, RUN_MAX_NS), RUN_MAX_NS);
}

static uint64_t driver_cost_ns(const struct total *total)
{
    return MIN(total->values[IPROF_DRIVER_TIME] / MAX(total->values[IPROF_COUNT], 1), MAX_UNIT_NS);
}

/* Threads make their calls side by side or in turns, as PyTorch's two do, and nothing tells which: beside the
 * busiest, the others count for at most half as much again. Drivers take launches one at a time, so
 * those of all threads add up. `thread_calls` is scratch space, by the index of a thread. */
static struct overhead overhead_of(struct run *run, struct process *process, uint64_t *thread_calls)
{
    struct overhead overhead = {0};
    const char *unit = run_property(process->properties, IPROF_CALL_COST_PROPERTY, 0);
    if (!unit)
        return overhead;
    uint64_t call_ns = MIN(g_ascii_strtoull(unit, NULL, 10), MAX_UNIT_NS), calls = 0, all_calls = 0,
             stacks = 0;
    uint64_t *device_ns = &overhead.by_cause_ns[OVERHEAD_DEVICE_TIMING];
    EACH_TOTAL (total, &process->totals) {
        uint64_t count = total->values[IPROF_COUNT];
        if (total->key.kind == IPROF_TOTAL_CALLS && total->thread) {
            thread_calls[total->thread->index] += count;
            calls = MAX(calls, thread_calls[total->thread->index]);
            all_calls += count;
        } else if (total->key.kind == IPROF_TOTAL_SITE) {
            stacks += count;
        } else if (total->key.kind == IPROF_TOTAL_PASSED_OVER) {
            add(device_ns, times(count, COUNTED_OPERATION_IN_CALLS * call_ns + driver_cost_ns(total)));
        } else if (total->key.kind == IPROF_TOTAL_DEVICE && count) {
            uint64_t each_ns = TIMED_OPERATION_IN_CALLS * call_ns + driver_cost_ns(total);
            struct operation *operation = run_operation(run, process, total->key.a);
            operation->overhead_ns = MAX(operation->overhead_ns, each_ns);
            add(device_ns, times(count, each_ns));
        }
    }
    calls = MIN(all_calls, calls + calls / 2);
    uint64_t cold_ns = MIN(run->wall_ns / MAX(calls, 1) / SPACING_PER_COLD_NS, MOST_COLD_IN_CALLS * call_ns);
    overhead.by_cause_ns[OVERHEAD_CALLS] = times(calls, call_ns + cold_ns);
    if (process->part->begin.flags & IPROF_RECORD_ARGS)
        overhead.by_cause_ns[OVERHEAD_ARGUMENTS] = times(calls, ARGUMENTS_IN_CALLS * call_ns);
    if (all_calls)
        overhead.by_cause_ns[OVERHEAD_STACKS] = times(
            (uint64_t)((long double)MIN(stacks, all_calls) * calls / all_calls), STACK_IN_CALLS * call_ns);
    for (unsigned i = 0; i < OVERHEAD_CAUSE_COUNT; i++)
        add(&overhead.total_ns, overhead.by_cause_ns[i]);
    process->call_overhead_ns = (overhead.total_ns - *device_ns) / MAX(all_calls, 1);
    return overhead;
}

void overhead_estimate(struct run *run)
{
    uint64_t *thread_calls = g_new0(uint64_t, run->threads->len + 1);
    run->overhead = (struct overhead){0};
    for (guint i = 0; i < run->processes->len; i++) {
        struct overhead overhead = overhead_of(run, run->processes->pdata[i], thread_calls);
        if (overhead.total_ns > run->overhead.total_ns)
            run->overhead = overhead;
    }
    g_free(thread_calls);
    run->overhead.total_ns = MIN(run->overhead.total_ns, run->wall_ns);
}
