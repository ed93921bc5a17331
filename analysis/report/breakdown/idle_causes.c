/* Asks the sweep, at the moment of each CPU sample, which devices are idle for no call's sake. */
#include "report/breakdown/idle_causes.h"

#include <string.h>

#include "model/compare.h"
#include "model/cpu.h"
#include "model/frame_owner.h"

/* The samples of one thread at one line, in the current gap. */
struct gap_entry {
    const struct cpu_thread *thread;
    const struct stack_frame *frame;
    bool waiting;
    uint64_t time_ns;
};

static guint hash_entry(const void *data)
{
    const struct gap_entry *entry = data;
    return g_direct_hash(entry->thread) * 31 + g_direct_hash(entry->frame->label) + entry->waiting;
}

static gboolean same_entry(const void *left, const void *right)
{
    const struct gap_entry *a = left, *b = right;
    return a->thread == b->thread && a->frame->label == b->frame->label && a->waiting == b->waiting;
}

void idle_causes_init(struct idle_causes *causes, const struct run *run, struct sweep *sweep)
{
    if (!run->cpu->rate_hz)
        return;
    *causes = (struct idle_causes){sweep, g_new0(struct device_causes, sweep->device_count + 1),
                                   g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
                                   g_array_new(false, false, sizeof(struct span)), UINT64_MAX};
    for (unsigned i = 0; i < sweep->device_count; i++)
        causes->devices[i] =
            (struct device_causes){.causes = g_array_new(false, false, sizeof(struct idle_cause)),
                                   .places = g_hash_table_new(NULL, NULL),
                                   .gap = g_hash_table_new_full(hash_entry, same_entry, g_free, NULL)};
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        GPtrArray *hosts = g_hash_table_lookup(causes->hosts_of_parts, process->part);
        if (!hosts)
            g_hash_table_insert(causes->hosts_of_parts, process->part, hosts = g_ptr_array_new());
        if (sweep->host_of[i] && !g_ptr_array_find(hosts, sweep->host_of[i], NULL))
            g_ptr_array_add(hosts, sweep->host_of[i]);
    }
}

void idle_causes_clear(struct idle_causes *causes)
{
    if (!causes->devices)
        return;
    for (struct device_causes *device = causes->devices; device->causes; device++) {
        g_array_unref(device->causes);
        g_hash_table_unref(device->places);
        g_hash_table_unref(device->gap);
    }
    g_free(causes->devices);
    g_hash_table_unref(causes->hosts_of_parts);
    g_array_unref(causes->pending);
}

static void sample_host(struct idle_causes *causes, struct host *host, struct gap_entry sample,
                        uint64_t now_ns)
{
    host_advance(host, MAX(now_ns, host->now_ns));
    if (host->active != 1u << ACTIVITY_OWN)
        return;
    for (guint i = 0; i < host->devices->len; i++) {
        const struct device_time *device = host->devices->pdata[i];
        GHashTable *gap = causes->devices[device->device->index].gap;
        struct gap_entry *entry = device->idle ? g_hash_table_lookup(gap, &sample) : NULL;
        if (entry)
            entry->time_ns += sample.time_ns;
        else if (device->idle)
            g_hash_table_add(gap, g_memdup2(&sample, sizeof sample));
    }
}

/* Takes the first of a span's samples off it. */
static void take_sample(struct idle_causes *causes, struct span *span)
{
    struct span_cpu *cpu = &span->cpu;
    struct gap_entry sample = {cpu->thread, cpu->stack->site, cpu->waiting, cpu->time_ns / cpu->count};
    const struct process *process = cpu->thread->traced ? cpu->thread->traced->process : span->process;
    struct host *own = process ? causes->sweep->host_of[process->index] : NULL;
    /* A process without a device, such as a data loader's, may be working for any of its part's. */
    const GPtrArray *hosts = own ? NULL : g_hash_table_lookup(causes->hosts_of_parts, cpu->thread->part);
    if (own)
        sample_host(causes, own, sample, span->start_ns);
    for (guint i = 0; hosts && i < hosts->len; i++)
        sample_host(causes, hosts->pdata[i], sample, span->start_ns);
    span->start_ns += span_duration_ns(span) / cpu->count--;
    cpu->time_ns -= sample.time_ns;
}

void idle_causes_add(struct idle_causes *causes, const struct span *span)
{
    const struct span_cpu *cpu = &span->cpu;
    if (!causes->devices || !cpu->stack || stack_is_in_tracer(cpu->stack) ||
        (!cpu->thread->traced && (cpu->waiting || cpu->stack->site->owner != OWNER_USER)))
        return;
    struct span rest = *span;
    take_sample(causes, &rest);
    if (rest.cpu.count) {
        g_array_append_val(causes->pending, rest);
        causes->due_ns = MIN(causes->due_ns, rest.start_ns);
    }
}

void idle_causes_advance(struct idle_causes *causes, uint64_t now_ns)
{
    while (causes->devices && causes->pending->len && causes->due_ns <= now_ns) {
        uint64_t due_ns = causes->due_ns;
        causes->due_ns = UINT64_MAX;
        for (guint i = causes->pending->len; i-- > 0;) {
            struct span *span = &g_array_index(causes->pending, struct span, i);
            if (span->start_ns == due_ns)
                take_sample(causes, span);
            if (span->cpu.count)
                causes->due_ns = MIN(causes->due_ns, span->start_ns);
            else
                g_array_remove_index_fast(causes->pending, i);
        }
    }
}

static void add_gap(struct recurring *recurring, uint64_t gap_ns)
{
    recurring->sum_ns += gap_ns;
    recurring->second_ns = MAX(recurring->second_ns, MIN(recurring->longest_ns, gap_ns));
    recurring->longest_ns = MAX(recurring->longest_ns, gap_ns);
}

static void add_cause(struct device_causes *device, struct idle_cause added, bool may_recur)
{
    /* Labels are interned, and allocated further apart than there are states. */
    const char *key = added.frame->label + added.state;
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(device->places, key));
    if (!place) {
        g_array_append_val(device->causes, ((struct idle_cause){added.state, added.frame}));
        g_hash_table_insert(device->places, (void *)key, GUINT_TO_POINTER(place = device->causes->len));
    }
    struct idle_cause *cause = &g_array_index(device->causes, struct idle_cause, place - 1);
    cause->idle_ns += added.idle_ns;
    if (may_recur)
        add_gap(&cause->recurring, added.idle_ns);
}

static bool is_launcher(const struct cpu_thread *thread, const struct thread *launcher)
{
    return launcher ? thread->traced == launcher : thread->traced && thread->tid == thread->pid;
}

/* Without a known `launcher`, main threads stand in for it. */
static void close_gap(struct device_causes *device, const struct thread *launcher, bool may_recur)
{
    if (!g_hash_table_size(device->gap))
        return;
    g_autoptr(GList) entries = g_hash_table_get_keys(device->gap);
    uint64_t launcher_ns[2] = {0}; /* running, and waiting */
    for (const GList *it = entries; it; it = it->next) {
        const struct gap_entry *entry = it->data;
        if (is_launcher(entry->thread, launcher))
            launcher_ns[entry->waiting] += entry->time_ns;
    }
    double waiting_share =
        launcher_ns[0] ? (double)launcher_ns[1] / (double)(launcher_ns[0] + launcher_ns[1]) : 1;
    for (const GList *it = entries; it; it = it->next) {
        const struct gap_entry *entry = it->data;
        struct idle_cause cause = {entry->waiting ? CAUSE_WAITING : CAUSE_RUNNING, entry->frame,
                                   entry->time_ns};
        if (!is_launcher(entry->thread, launcher)) {
            /* A library's threads may only be spinning. */
            bool counts = !entry->waiting && entry->frame->owner == OWNER_USER;
            cause.state = CAUSE_ELSEWHERE;
            cause.idle_ns = counts ? (uint64_t)((double)entry->time_ns * waiting_share) : 0;
        }
        if (cause.idle_ns)
            add_cause(device, cause, may_recur);
    }
    g_hash_table_remove_all(device->gap);
}

void idle_causes_op(struct idle_causes *causes, const struct span *span, const struct idle_gap *idle_gap)
{
    if (!causes->devices)
        return;
    struct device_causes *device = &causes->devices[idle_gap->device->device->index];
    /* The sweep has counted this operation already. */
    bool may_recur = idle_gap->device->kernels > (span->op.operation->info.kind == IPROF_KIND_KERNEL);
    close_gap(device, span->thread, may_recur);
    if (may_recur && idle_gap->by_activity_ns[ACTIVITY_OWN]) {
        add_gap(&device->recurring, idle_gap->by_activity_ns[ACTIVITY_OWN]);
        device->gaps++;
    }
}

static int compare_functions(const struct idle_cause *a, const struct idle_cause *b)
{
    RETURN_IF_DIFFERENT(a->state, b->state);
    RETURN_IF_ORDERED(strcmp(a->frame->name, b->frame->name));
    RETURN_IF_ORDERED(strcmp(a->frame->file, b->frame->file));
    return strcmp(a->frame->module, b->frame->module);
}

static int compare_lengths(const void *left, const void *right)
{
    const struct idle_cause *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->idle_ns, a->idle_ns);
    RETURN_IF_ORDERED(compare_functions(a, b));
    return strcmp(a->frame->label, b->frame->label);
}

static int compare_lines(const void *left, const void *right)
{
    RETURN_IF_ORDERED(compare_functions(left, right));
    return compare_lengths(left, right);
}

/* The top level of a Python script holds its imports and its main loop alike, so its lines stay apart. */
static bool is_function(const struct stack_frame *frame)
{
    return strcmp(frame->name, "<module>") != 0;
}

static void merge_lines(GArray *causes)
{
    g_array_sort(causes, compare_lines);
    struct idle_cause *all = (struct idle_cause *)causes->data;
    guint kept = 0;
    for (guint i = 0; i < causes->len; i++) {
        if (!kept || compare_functions(&all[kept - 1], &all[i]) != 0 || !is_function(all[i].frame)) {
            all[kept++] = all[i];
            continue;
        }
        all[kept - 1].idle_ns += all[i].idle_ns;
        all[kept - 1].recurring.sum_ns += recurring_ns(all[i].recurring);
    }
    g_array_set_size(causes, kept);
}

/* A sample stands for a whole period, so by chance they may add up to more than was measured. */
static void fit_to(GArray *causes, uint64_t own_ns)
{
    struct idle_cause *all = (struct idle_cause *)causes->data;
    uint64_t sum_ns = 0;
    for (guint i = 0; i < causes->len; i++)
        sum_ns += all[i].state == CAUSE_ELSEWHERE ? 0 : all[i].idle_ns;
    for (guint i = 0; sum_ns > own_ns && i < causes->len; i++) {
        double scale = all[i].state == CAUSE_ELSEWHERE ? 1 : (double)own_ns / (double)sum_ns;
        all[i].idle_ns = (uint64_t)((double)all[i].idle_ns * scale);
    }
}

void idle_causes_finish(struct idle_causes *causes)
{
    for (unsigned i = 0; causes->devices && i < causes->sweep->device_count; i++) {
        const struct device_time *time = &causes->sweep->devices[i];
        struct device_causes *device = &causes->devices[i];
        close_gap(device, NULL, false);
        merge_lines(device->causes);
        fit_to(device->causes, time->times.idle_ns[ACTIVITY_OWN]);
        g_array_sort(device->causes, compare_lengths);
    }
}
