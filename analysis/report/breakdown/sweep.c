/* Follows each device and its host through the spans, and sums what they were doing. */
#include "report/breakdown/sweep.h"

#include <string.h>

#include "iprof/sample_windows.h"
#include "model/backend_text.h"
#include "model/extrapolation.h"

/* An operation that starts this long after its submission has waited for others. */
#define QUEUED_NS 1000000
/* A kernel that takes this long to start on an idle device, the first time that it runs, was being compiled.
 */
#define MIN_COMPILATION_NS 10000000

const struct activity_name activity_names[ACTIVITY_UNSEEN] = {
    [ACTIVITY_BUILD] = {"building", "building programs"},
    [ACTIVITY_SETUP] = {"setting_up", "setting up"},
    [ACTIVITY_ALLOC] = {"allocating", "allocating"},
    [ACTIVITY_LAUNCH] = {"launching", "launching"},
    [ACTIVITY_COPY] = {"copying", "in copy calls"},
    [ACTIVITY_WAIT] = {"waiting", "waiting"},
    [ACTIVITY_COMMUNICATE] = {"communicating", "communicating"},
    [ACTIVITY_OTHER] = {"other_calls", "in other calls"},
    [ACTIVITY_OWN] = {"own_code", "in its own code"},
    [ACTIVITY_TRACER] = {"tracer", "held up by iprof-c"},
};

#define ACTIVITY_OF(enumerator, name, traits, activity) ACTIVITY_##activity,
const uint8_t activity_of_class[IPROF_CLASS_COUNT] = {IPROF_CLASSES(ACTIVITY_OF)};

static void free_host(void *data)
{
    struct host *host = data;
    g_ptr_array_unref(host->devices);
    g_free(host);
}

static struct host *add_host(struct sweep *sweep, uint64_t from_ns)
{
    struct host *host = g_new0(struct host, 1);
    host->now_ns = from_ns;
    host->next_idle_ns = UINT64_MAX;
    host->devices = g_ptr_array_new();
    g_ptr_array_add(sweep->hosts, host);
    return host;
}

static unsigned root_of(unsigned *parents, unsigned node)
{
    while (parents[node] != node)
        node = parents[node] = parents[parents[node]];
    return node;
}

/* A host is a connected part of the graph whose nodes are the devices, then the processes, and whose edges
 * are the queues. So one rank's calls do not explain the idleness of another rank's device. */
static void find_hosts(struct sweep *sweep, const struct run *run)
{
    unsigned nodes = sweep->device_count + run->processes->len;
    unsigned *parents = g_new0(unsigned, nodes + 1);
    struct host **host_of_root = g_new0(struct host *, nodes + 1);
    for (unsigned node = 0; node < nodes; node++)
        parents[node] = node;
    for (guint i = 0; i < run->queues->len; i++) {
        const struct queue *queue = run->queues->pdata[i];
        unsigned root = root_of(parents, queue->device->index);
        parents[root_of(parents, sweep->device_count + queue->process->index)] = root;
    }
    for (unsigned i = 0; i < sweep->device_count; i++) {
        struct host **host = &host_of_root[root_of(parents, i)];
        if (!*host)
            *host = add_host(sweep, run->from_ns);
        sweep->devices[i] = (struct device_time){.device = run->devices->pdata[i],
                                                 .host = *host,
                                                 .idle = true,
                                                 .copies_until_ns = run->from_ns,
                                                 .now_ns = run->from_ns};
        g_ptr_array_add((*host)->devices, &sweep->devices[i]);
    }
    for (guint i = 0; i < run->processes->len; i++)
        if ((sweep->host_of[i] = host_of_root[root_of(parents, sweep->device_count + i)]))
            sweep->host_of[i]->processes++;
    g_free(host_of_root);
    g_free(parents);
}

void sweep_init(struct sweep *sweep, const struct run *run, uint64_t end_ns)
{
    *sweep = (struct sweep){.end_ns = end_ns,
                            .hosts = g_ptr_array_new_with_free_func(free_host),
                            .host_of = g_new0(struct host *, run->processes->len + 1),
                            .devices = g_new0(struct device_time, run->devices->len + 1),
                            .device_count = run->devices->len,
                            .operations = g_hash_table_new(NULL, NULL),
                            .sees_first_uses = !*run->options->ranges && !run->from_ns};
    find_hosts(sweep, run);
    sweep->period_of = g_new0(uint64_t, run->processes->len + 1);
    for (guint i = 0; i < run->processes->len; i++)
        if ((sweep->period_of[i] = sampling_period_ns(run->processes->pdata[i])) && sweep->host_of[i])
            sweep->host_of[i]->is_sampled = true;
}

void sweep_clear(struct sweep *sweep)
{
    g_clear_pointer(&sweep->hosts, g_ptr_array_unref);
    g_clear_pointer(&sweep->operations, g_hash_table_unref);
    g_free(sweep->host_of);
    g_free(sweep->period_of);
    g_free(sweep->devices);
}

static uint64_t busy_until_ns(const struct device_time *device)
{
    return MAX(device->kernels_until_ns, device->copies_until_ns);
}

/* next_idle_ns may be too early, since later operations keep a device busy, but is never too late. */
void host_settle_devices(struct host *host, uint64_t now_ns)
{
    for (;;) {
        struct device_time *first = NULL;
        for (guint i = 0; i < host->devices->len; i++) {
            struct device_time *device = host->devices->pdata[i];
            if (!device->idle && (!first || busy_until_ns(device) < busy_until_ns(first)))
                first = device;
        }
        host->next_idle_ns = first ? busy_until_ns(first) : UINT64_MAX;
        if (!first || host->next_idle_ns > now_ns)
            return;
        host_spend(host, host->next_idle_ns);
        memcpy(first->idle_from_ns, host->spent_ns, sizeof host->spent_ns);
        first->idle_from_overhead_ns = host->calls_overhead_ns;
        first->idle = true;
    }
}

static void advance_device(struct device_time *device, uint64_t now_ns, struct idle_gap *idle_gap)
{
    uint64_t kernels_ns = CLAMP(device->kernels_until_ns, device->now_ns, now_ns) - device->now_ns;
    uint64_t copies_ns = CLAMP(device->copies_until_ns, device->now_ns, now_ns) - device->now_ns;
    uint64_t both_ns = MIN(kernels_ns, copies_ns);
    device->times.both_ns += both_ns;
    device->times.kernels_ns += kernels_ns - both_ns;
    device->times.copies_ns += copies_ns - both_ns;
    device->now_ns = now_ns;

    host_advance(device->host, now_ns);
    idle_gap->device = device;
    idle_gap->start_ns = MIN(busy_until_ns(device), now_ns);
    idle_gap->previous = device->latest;
    idle_gap->is_novel = idle_gap->was_compiling = false;
    for (unsigned i = 0; i < ACTIVITY_COUNT; i++) {
        idle_gap->by_activity_ns[i] = device->idle ? device->host->spent_ns[i] - device->idle_from_ns[i] : 0;
        device->times.idle_ns[i] += idle_gap->by_activity_ns[i];
    }
    idle_gap->idle_ns = now_ns - idle_gap->start_ns - idle_gap->by_activity_ns[ACTIVITY_UNSEEN];
}

static void note_kernel(struct device_time *device)
{
    device->before_last_kernel = device->times;
    if (device->kernels++)
        return;
    device->first_kernel_ns = device->now_ns;
    device->before_first_kernel = device->before_last_kernel;
}

uint64_t sweep_window_end_ns(const struct sweep *sweep, const struct process *process, uint64_t time_ns)
{
    uint64_t period_ns = sweep->period_of[process->index], until_ns;
    if (!period_ns)
        return UINT64_MAX;
    bool is_inside = iprof_in_window(period_ns, time_ns - (uint64_t)process->part->shift_ns, &until_ns);
    return is_inside ? run_time(process->part, until_ns) : 0;
}

/* Files up to `most_ns` of a gap under another activity, and returns how much that was. */
static uint64_t refile(struct device_time *device, struct idle_gap *idle_gap, enum activity from,
                       enum activity to, uint64_t most_ns)
{
    uint64_t moved_ns = MIN(idle_gap->by_activity_ns[from], most_ns);
    idle_gap->by_activity_ns[from] -= moved_ns;
    idle_gap->by_activity_ns[to] += moved_ns;
    device->times.idle_ns[from] -= moved_ns;
    device->times.idle_ns[to] += moved_ns;
    idle_gap->idle_ns -= to == ACTIVITY_UNSEEN ? moved_ns : 0;
    return moved_ns;
}

/* Before a window's first operation, the device may have been busy with untimed ones: while the host waited
 * for it, and all along if that operation had to queue. */
static void doubt_gap(struct device_time *device, struct idle_gap *idle_gap, bool was_queued)
{
    for (unsigned i = 0; i < ACTIVITY_UNSEEN; i++)
        if (was_queued || i == ACTIVITY_WAIT || i == ACTIVITY_COPY)
            refile(device, idle_gap, i, ACTIVITY_UNSEEN, UINT64_MAX);
    idle_gap->previous = (struct past_op){0};
}

/* The price of timing an operation is paid inside the launch and the wait. That of recording the gap's calls
 * is paid just outside them, and by processes side by side. */
static void deduct_overhead(struct device_time *device, struct idle_gap *idle_gap, uint64_t timing_ns)
{
    static const enum activity for_timing[] = {ACTIVITY_LAUNCH, ACTIVITY_COPY, ACTIVITY_WAIT, ACTIVITY_OWN};
    static const enum activity for_calls[] = {ACTIVITY_OWN, ACTIVITY_OTHER, ACTIVITY_LAUNCH};
    const struct host *host = device->host;
    uint64_t calls_ns = (host->calls_overhead_ns - device->idle_from_overhead_ns) / MAX(host->processes, 1);
    for (size_t i = 0; i < G_N_ELEMENTS(for_calls) && calls_ns; i++)
        calls_ns -= refile(device, idle_gap, for_calls[i], ACTIVITY_TRACER, calls_ns);
    for (size_t i = 0; i < G_N_ELEMENTS(for_timing) && timing_ns; i++)
        timing_ns -= refile(device, idle_gap, for_timing[i], ACTIVITY_TRACER, timing_ns);
}

/* Some runtimes compile a kernel on a thread of theirs when it is first launched, while the program waits. */
static void find_compilation(struct device_time *device, struct idle_gap *idle_gap, const struct span *kernel)
{
    uint64_t ready_ns = MAX(kernel->op.submit_ns, device->host->busy_until_ns);
    if (kernel->start_ns < ready_ns + MIN_COMPILATION_NS || !kernel->op.launch ||
        !backend_text(kernel->op.launch->api->name, "compiles-at-launch"))
        return;
    idle_gap->was_compiling = true;
    uint64_t left_ns = kernel->start_ns - ready_ns;
    left_ns -= refile(device, idle_gap, ACTIVITY_WAIT, ACTIVITY_BUILD, left_ns);
    refile(device, idle_gap, ACTIVITY_COPY, ACTIVITY_BUILD, left_ns);
}

void sweep_op(struct sweep *sweep, const struct span *span, struct idle_gap *idle_gap)
{
    struct device_time *device = &sweep->devices[span->op.queue->device->index];
    advance_device(device, span->start_ns, idle_gap);
    if (device->host->is_sampled && span->op.submit_ns >= device->window_end_ns) {
        doubt_gap(device, idle_gap, span->start_ns > span->op.submit_ns + QUEUED_NS);
        device->window_end_ns = sweep_window_end_ns(sweep, span->process, span->op.submit_ns);
    }
    if (idle_gap->idle_ns)
        deduct_overhead(device, idle_gap, span->op.operation->overhead_ns);
    if (span->op.operation != device->latest.operation)
        idle_gap->is_novel = g_hash_table_add(sweep->operations, (void *)span->op.operation);
    bool is_kernel = span->op.operation->info.kind == IPROF_KIND_KERNEL;
    if (is_kernel && idle_gap->is_novel && sweep->sees_first_uses && !device->host->is_sampled)
        find_compilation(device, idle_gap, span);
    if (is_kernel)
        note_kernel(device);
    uint64_t *until_ns = is_kernel ? &device->kernels_until_ns : &device->copies_until_ns;
    *until_ns = MAX(*until_ns, span->end_ns);
    device->idle = false;
    device->operations++;
    device->latest =
        (struct past_op){span->op.operation, span->thread, span->op.submit_ns, span->start_ns, span->end_ns};
    device->host->busy_until_ns = MAX(device->host->busy_until_ns, span->end_ns);
    device->host->next_idle_ns = MIN(device->host->next_idle_ns, busy_until_ns(device));
}

void sweep_finish(struct sweep *sweep, struct device_time *device, struct idle_gap *idle_gap)
{
    advance_device(device, sweep->end_ns, idle_gap);
    if (device->host->is_sampled)
        doubt_gap(device, idle_gap, false);
    deduct_overhead(device, idle_gap, 0);
}

struct time_parts device_kernel_span(const struct device_time *device)
{
    struct time_parts span = times_between(&device->before_first_kernel, &device->before_last_kernel);
    span.kernels_ns = device->times.kernels_ns;
    span.both_ns = device->times.both_ns;
    return span;
}

uint64_t times_busy_ns(const struct time_parts *times)
{
    return times->kernels_ns + times->copies_ns + times->both_ns;
}

uint64_t times_idle_ns(const struct time_parts *times)
{
    uint64_t sum_ns = 0;
    for (unsigned i = 0; i < ACTIVITY_UNSEEN; i++)
        sum_ns += times->idle_ns[i];
    return sum_ns;
}

uint64_t times_whole_ns(const struct time_parts *times)
{
    return times_busy_ns(times) + times_idle_ns(times);
}

void times_add(struct time_parts *sum, const struct time_parts *times)
{
    sum->kernels_ns += times->kernels_ns;
    sum->copies_ns += times->copies_ns;
    sum->both_ns += times->both_ns;
    for (unsigned i = 0; i < ACTIVITY_COUNT; i++)
        sum->idle_ns[i] += times->idle_ns[i];
}

struct time_parts times_between(const struct time_parts *earlier, const struct time_parts *later)
{
    struct time_parts times = {later->kernels_ns - earlier->kernels_ns, later->copies_ns - earlier->copies_ns,
                               later->both_ns - earlier->both_ns};
    for (unsigned i = 0; i < ACTIVITY_COUNT; i++)
        times.idle_ns[i] = later->idle_ns[i] - earlier->idle_ns[i];
    return times;
}
