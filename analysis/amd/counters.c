/* Sums the counters' readings by kernel and by dispatch, across passes. */
#include "amd/counters.h"

#include <inttypes.h>
#include <string.h>

#include "amd/common.h"
#include "model/compare.h"

struct counters {
    struct run *run;
    bool with_dispatches;
    GHashTable *metrics; /* by part, architecture and place: a definition may come twice */
    GHashTable *sets;    /* by part and architecture */
    GArray *sums;        /* struct iprof_kernel_counts, with values of its own */
    GHashTable *by_key;  /* the readings of a dispatch */
    GHashTable *by_dispatch;
    GHashTable *by_kernel;
    GPtrArray *kernels;
};

static void free_set(void *data)
{
    struct metric_set *set = data;
    g_ptr_array_unref(set->shown);
    g_ptr_array_unref(set->roofs);
    g_free(set);
}

static void free_counted(void *data)
{
    g_ptr_array_unref(((struct counted *)data)->readings);
    g_free(data);
}

static void clear_sum(void *data)
{
    g_free((void *)((struct iprof_kernel_counts *)data)->values.items);
}

static GHashTable *table_of(GDestroyNotify free_value)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static char *pair_key(uint64_t a, uint64_t b)
{
    return g_strdup_printf("%" PRIx64 " %" PRIx64, a, b);
}

struct counters *counters_new(struct run *run, bool with_dispatches)
{
    struct counters counters = {.run = run,
                                .with_dispatches = with_dispatches || run->options->is_narrowed,
                                .metrics = table_of(metric_free),
                                .sets = table_of(free_set),
                                .sums = g_array_new(false, false, sizeof(struct iprof_kernel_counts)),
                                .by_key = table_of((GDestroyNotify)g_ptr_array_unref),
                                .by_dispatch = table_of(NULL),
                                .by_kernel = table_of(NULL),
                                .kernels = g_ptr_array_new_with_free_func(free_counted)};
    g_array_set_clear_func(counters.sums, clear_sum);
    return g_memdup2(&counters, sizeof counters);
}

void counters_free(struct counters *counters)
{
    GHashTable *tables[] = {counters->metrics, counters->sets, counters->by_key, counters->by_dispatch,
                            counters->by_kernel};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        g_hash_table_unref(tables[i]);
    g_array_unref(counters->sums);
    g_ptr_array_unref(counters->kernels);
    g_free(counters);
}

static void take_counts(struct counters *counters, const struct iprof_counts *counts)
{
    char *key = pair_key(iprof_part_of(counts->process), counts->key);
    GPtrArray *readings = g_hash_table_lookup(counters->by_key, key);
    if (readings)
        g_free(key);
    else
        g_hash_table_insert(counters->by_key, key, readings = readings_new());
    if (counts->pass && (counts->pass > readings->len || !readings->pdata[counts->pass - 1]))
        readings_add(readings, counts->pass, &(struct reading){1, counts->time_ns, counts->xccs},
                     counts->values);
    if (counts->pass == 1)
        g_hash_table_insert(counters->by_dispatch, pair_key(counts->process, counts->dispatch), readings);
}

void counters_event(struct counters *counters, enum iprof_event kind, const union iprof_any_event *event)
{
    struct run *run = counters->run;
    if (kind == IPROF_EVENT_counts && counters->with_dispatches) {
        take_counts(counters, &event->counts);
    } else if (kind == IPROF_EVENT_kernel_counts) {
        struct iprof_kernel_counts sum = event->kernel_counts;
        sum.symbol = names_intern(run->names, sum.symbol)->text;
        sum.device = names_intern(run->names, sum.device)->text;
        sum.values.items = g_memdup2(sum.values.items, sum.values.count * sizeof *sum.values.items);
        g_array_append_val(counters->sums, sum);
    } else if (kind == IPROF_EVENT_metric) {
        struct metric *metric = metric_new(run, &event->metric);
        if (metric)
            g_hash_table_insert(counters->metrics,
                                g_strdup_printf("%" PRIx64 " %p %u", event->metric.process,
                                                metric->info.architecture, metric->info.place),
                                metric);
        else
            run_warn(run, IPROF_LOSS_NONE,
                     "--counters: the definition of a metric is damaged, and is left out.");
    }
}

static int compare_places(const void *left, const void *right)
{
    RETURN_IF_DIFFERENT(((const struct metric *)left)->info.place,
                        ((const struct metric *)right)->info.place);
    return 0;
}

static void add_to_set(struct counters *counters, struct metric *metric)
{
    g_autofree char *key = pair_key(metric->info.process, (uintptr_t)metric->info.architecture);
    struct metric_set *set = g_hash_table_lookup(counters->sets, key);
    if (!set) {
        set = g_memdup2(&(struct metric_set){g_ptr_array_new(), g_ptr_array_new(), 0, ""}, sizeof *set);
        g_hash_table_insert(counters->sets, g_steal_pointer(&key), set);
    }
    g_ptr_array_add(metric->info.role == IPROF_METRIC_SHOWN ? set->shown : set->roofs, metric);
    set->passes = MAX(set->passes, metric->passes);
    g_autofree char *text = g_strjoin("\n", set->signature, metric->info.name, metric->info.formula, NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    set->signature = names_intern(counters->run->names, digest)->text;
}

static const struct metric_set *set_of(const struct counters *counters, uint64_t part,
                                       const struct device *device)
{
    g_autofree char *key = pair_key(part, (uintptr_t)device->info.name);
    return g_hash_table_lookup(counters->sets, key);
}

/* The readings of the kernel's row, which is added if it is new. */
static GPtrArray *readings_of(struct counters *counters, struct counted wanted)
{
    g_autofree char *key =
        g_strdup_printf("%u %u %s", wanted.kernel->index, wanted.device->index, wanted.set->signature);
    struct counted *row = g_hash_table_lookup(counters->by_kernel, key);
    if (!row) {
        row = g_memdup2(
            &(struct counted){wanted.kernel, wanted.symbol, wanted.device, wanted.set, readings_new()},
            sizeof *row);
        g_hash_table_insert(counters->by_kernel, g_steal_pointer(&key), row);
        g_ptr_array_add(counters->kernels, row);
    }
    return row->readings;
}

static void add_sum(struct counters *counters, const struct iprof_kernel_counts *sum)
{
    struct run *run = counters->run;
    const struct part *part = run_part(run, sum->process);
    struct name *symbol = names_intern(run->names, sum->symbol);
    struct counted row = {hardware_kernel(run, part, symbol), symbol};
    for (guint i = 0; i < run->devices->len; i++) {
        const struct device *device = run->devices->pdata[i];
        if (device->info.identity == sum->device && device->process->part->begin.host == part->begin.host)
            row.device = device;
    }
    if (row.kernel && row.device && (row.set = set_of(counters, part->id, row.device)))
        readings_add(readings_of(counters, row), sum->pass,
                     &(struct reading){sum->dispatches, sum->time_ns, sum->xccs}, sum->values);
}

unsigned counters_begin(struct counters *counters)
{
    g_autoptr(GList) metrics = g_list_sort(g_hash_table_get_values(counters->metrics), compare_places);
    for (const GList *item = metrics; item; item = item->next)
        add_to_set(counters, item->data);
    for (guint i = 0; i < counters->sums->len && !counters->run->options->is_narrowed; i++)
        add_sum(counters, &g_array_index(counters->sums, struct iprof_kernel_counts, i));
    return g_hash_table_size(counters->by_dispatch) ? SPAN_BIT(SPAN_DEVICE_OP) : 0;
}

bool counters_span(struct counters *counters, const struct span *span, struct counted *dispatch)
{
    if (span->type != SPAN_DEVICE_OP || !g_hash_table_size(counters->by_dispatch))
        return false;
    const struct span_device_op *op = &span->op;
    g_autofree char *key = pair_key(span->process->id, op->dispatch);
    *dispatch = (struct counted){.kernel = op->operation->name,
                                 .symbol = op->operation->symbol,
                                 .device = op->queue->device,
                                 .set = set_of(counters, span->process->part->id, op->queue->device),
                                 .readings = g_hash_table_lookup(counters->by_dispatch, key),
                                 .dispatches = 1,
                                 .time_ns = span_duration_ns(span),
                                 .process = span->process,
                                 .dispatch = op->dispatch};
    if (!dispatch->set || !dispatch->readings)
        return false;
    if (counters->run->options->is_narrowed)
        readings_merge(readings_of(counters, *dispatch), dispatch->readings);
    return true;
}

static int compare_kernels(const void *left, const void *right)
{
    const struct counted *a = *(struct counted *const *)left, *b = *(struct counted *const *)right;
    RETURN_IF_DIFFERENT(b->time_ns, a->time_ns);
    RETURN_IF_DIFFERENT(a->device->index, b->device->index);
    RETURN_IF_ORDERED(strcmp(a->kernel->text, b->kernel->text));
    return strcmp(a->set->signature, b->set->signature);
}

const GPtrArray *counters_kernels(struct counters *counters)
{
    for (guint i = 0; i < counters->kernels->len; i++) {
        struct counted *kernel = counters->kernels->pdata[i];
        const struct reading *first = kernel->readings->len ? kernel->readings->pdata[0] : NULL;
        kernel->dispatches = first ? first->dispatches : 0;
        kernel->time_ns = first ? first->time_ns : 0;
    }
    g_ptr_array_sort(counters->kernels, compare_kernels);
    return counters->kernels;
}

double counted_imbalance(const struct counted *counted, const struct metric *metric)
{
    double values[IPROF_MAX_XCCS];
    unsigned xccs = readings_xccs(counted->readings);
    for (unsigned xcc = 0; xcc < xccs; xcc++)
        values[xcc] = counted_value(counted, metric, (int)xcc);
    return hardware_imbalance(values, xccs);
}

bool counted_is_whole(const struct counted *counted)
{
    for (guint pass = 0; pass < counted->set->passes; pass++) {
        const struct reading *reading = pass < counted->readings->len ? counted->readings->pdata[pass] : NULL;
        if (!reading || reading->dispatches != counted->dispatches)
            return false;
    }
    return true;
}
