/* Gathers the breakdown from the device operations: the sweep, the gaps, launch latencies and bandwidths. */
#include "report/breakdown/breakdown.h"

#include <string.h>

#include "model/compare.h"

#define MAX_PLAIN_NAME_BYTES 40

void breakdown_init(struct breakdown *breakdown, struct run *run, struct stacks *stacks)
{
    *breakdown = (struct breakdown){
        .run = run,
        .stacks = stacks,
        .latencies = g_array_new(false, true, sizeof(struct latency)),
        .bandwidths = g_malloc0_n(run->devices->len + 1, sizeof *breakdown->bandwidths),
        .warm_ups = g_new0(struct warm_up, run->devices->len + 1),
    };
    sweep_init(&breakdown->sweep, run,
               run->detail_end_ns ? CLAMP(run->detail_end_ns, run->from_ns, run->to_ns) : run->to_ns);
    host_calls_init(&breakdown->host_calls, run, &breakdown->sweep);
    gaps_init(&breakdown->gaps);
    idle_causes_init(&breakdown->idle_causes, run, &breakdown->sweep);
}

void breakdown_clear(struct breakdown *breakdown)
{
    sweep_clear(&breakdown->sweep);
    host_calls_clear(&breakdown->host_calls);
    gaps_clear(&breakdown->gaps);
    idle_causes_clear(&breakdown->idle_causes);
    g_clear_pointer(&breakdown->latencies, g_array_unref);
    g_free(breakdown->bandwidths);
    g_free(breakdown->warm_ups);
}

static void add_latency(struct breakdown *breakdown, const struct span *span, const struct idle_gap *idle_gap)
{
    const struct name *name = span->op.operation->name;
    if (name->index >= breakdown->latencies->len)
        g_array_set_size(breakdown->latencies, name->index + 1);
    struct latency *latency = &g_array_index(breakdown->latencies, struct latency, name->index);
    uint64_t launch_ns = MIN(span->op.launch ? span->op.launch_start_ns : span->op.submit_ns, span->start_ns);
    uint64_t delay_ns = span->start_ns - launch_ns;
    latency->kernel = name;
    latency->operation = span->op.operation;
    latency->run_ns += span_duration_ns(span);
    latency->min_ns = latency->count++ ? MIN(latency->min_ns, delay_ns) : delay_ns;
    latency->max_ns = MAX(latency->max_ns, delay_ns);
    latency->sum_ns += delay_ns;
    if (idle_gap->idle_ns && idle_gap->start_ns <= launch_ns && !idle_gap->was_compiling) {
        latency->unqueued++;
        latency->unqueued_sum_ns += delay_ns;
    }
}

static void add_copy(struct copy_sum *sum, const struct span *span)
{
    *sum =
        (struct copy_sum){sum->count + 1, sum->bytes + span->op.bytes, sum->time_ns + span_duration_ns(span)};
}

void breakdown_op(struct breakdown *breakdown, const struct span *span, struct idle_gap *idle_gap)
{
    sweep_op(&breakdown->sweep, span, idle_gap);
    gaps_add(&breakdown->gaps, idle_gap, span->start_ns, span);
    idle_causes_op(&breakdown->idle_causes, span, idle_gap);
    const struct iprof_operation *info = &span->op.operation->info;
    if (info->kind == IPROF_KIND_KERNEL) {
        add_latency(breakdown, span, idle_gap);
        warm_up_add(&breakdown->warm_ups[span->op.queue->device->index], idle_gap);
    } else if (info->direction != IPROF_DIRECTION_NONE && span->op.bytes) {
        struct bandwidth *bandwidth = &breakdown->bandwidths[span->op.queue->device->index][info->direction];
        add_copy(&bandwidth->all, span);
        if (span->op.bytes >= MIN_BANDWIDTH_BYTES)
            add_copy(&bandwidth->large, span);
    }
}

static int compare_latencies(const void *left, const void *right)
{
    const struct latency *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->sum_ns, a->sum_ns);
    return strcmp(a->kernel->text, b->kernel->text);
}

static void sort_latencies(GArray *latencies)
{
    struct latency *all = (struct latency *)latencies->data;
    guint kept = 0;
    for (guint i = 0; i < latencies->len; i++)
        if (all[i].count)
            all[kept++] = all[i];
    g_array_set_size(latencies, kept);
    g_array_sort(latencies, compare_latencies);
}

static uint64_t count_untimed(const struct run *run)
{
    uint64_t submitted = 0, timed = 0;
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        EACH_TOTAL (total, &process->totals) {
            if (total->key.kind == IPROF_TOTAL_SUBMITTED)
                submitted += total->values[IPROF_COUNT];
            else if (total->key.kind == IPROF_TOTAL_DEVICE)
                timed += total->values[IPROF_COUNT];
        }
    }
    return submitted - MIN(submitted, timed);
}

void breakdown_finish(struct breakdown *breakdown)
{
    struct sweep *sweep = &breakdown->sweep;
    for (unsigned i = 0; i < sweep->device_count; i++) {
        if (!sweep->devices[i].operations)
            continue;
        struct idle_gap idle_gap;
        sweep_finish(sweep, &sweep->devices[i], &idle_gap);
        gaps_add(&breakdown->gaps, &idle_gap, sweep->end_ns, NULL);
        breakdown->busy_devices++;
    }
    gaps_finish(&breakdown->gaps, sweep);
    idle_causes_finish(&breakdown->idle_causes);
    sort_latencies(breakdown->latencies);
    breakdown->untimed = count_untimed(breakdown->run);
}

const struct stretch *breakdown_main_loop(const struct breakdown *breakdown, const struct device_time *device)
{
    return breakdown->sweep.sees_first_uses
               ? warm_up_main_loop(&breakdown->warm_ups[device->device->index], device)
               : NULL;
}

const struct name *breakdown_kernel_name(const struct breakdown *breakdown, const struct operation *kernel)
{
    return strlen(kernel->name->text) > MAX_PLAIN_NAME_BYTES
               ? names_base(breakdown->run->names, kernel->symbol)
               : kernel->name;
}
