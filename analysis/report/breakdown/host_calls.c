/* Divides a call's time into start-up, waiting and the activity of its class. */
#include "report/breakdown/host_calls.h"

/* A first call that is slower than this is taken to have started something. Later ones take microseconds. */
#define MIN_START_UP_NS 1000000

#define BIT(activity) (1u << (activity))
#define DEVICE_WORK (BIT(ACTIVITY_ALLOC) | BIT(ACTIVITY_LAUNCH) | BIT(ACTIVITY_COPY))

struct process_calls {
    unsigned activities;       /* the BITs of its calls so far */
    uint64_t pending_until_ns; /* when all that it has launched so far will have ended */
};

void host_calls_init(struct host_calls *host_calls, const struct run *run, struct sweep *sweep)
{
    *host_calls = (struct host_calls){sweep, g_new0(struct process_calls, run->processes->len + 1),
                                      g_array_new(false, true, sizeof(struct call_times))};
    /* In a part of a run, the first calls that are seen are not the first that were made. */
    for (guint i = 0; i < run->processes->len && (*run->options->ranges || run->from_ns); i++)
        host_calls->processes[i].activities = DEVICE_WORK;
}

void host_calls_clear(struct host_calls *host_calls)
{
    g_free(host_calls->processes);
    g_clear_pointer(&host_calls->times, g_array_unref);
}

static inline struct call_times *times_of(struct host_calls *host_calls, const struct name *name)
{
    if (G_UNLIKELY(name->index >= host_calls->times->len))
        g_array_set_size(host_calls->times, name->index + 1);
    struct call_times *times = &g_array_index(host_calls->times, struct call_times, name->index);
    times->name = name;
    return times;
}

/* The operations that a call launched, taken together. */
struct launched {
    uint64_t start_ns, end_ns, time_ns; /* start_ns is UINT64_MAX if there is none */
};

static struct launched launched_by(const struct span *span)
{
    struct launched all = {UINT64_MAX};
    for (uint32_t i = 0; span->call.facts && i < span->call.facts->launched_count; i++) {
        const struct launched_op *op = &span->call.facts->launched[i];
        all =
            (struct launched){MIN(all.start_ns, op->start_ns),
                              MAX(all.end_ns, op->start_ns + op->duration_ns), all.time_ns + op->duration_ns};
    }
    return all;
}

/* A copy has waited if it lasted until all earlier work had ended, and its own had begun. */
static uint64_t wait_of_copy(const struct span *span, struct launched own, uint64_t pending_until_ns)
{
    if (pending_until_ns > span->end_ns || (own.start_ns != UINT64_MAX && own.start_ns > span->end_ns))
        return 0;
    return MAX(MIN(pending_until_ns, own.start_ns), span->start_ns) - span->start_ns;
}

static void take_copy(struct host_calls *host_calls, const struct span *span, struct launched own,
                      uint64_t pending_until_ns)
{
    struct call_times *times = times_of(host_calls, span->call.function->name);
    host_calls->wait_ns = wait_of_copy(span, own, pending_until_ns);
    times->calls++;
    times->time_ns += span_duration_ns(span);
    times->wait_ns += host_calls->wait_ns;
    times->transfer_ns += own.time_ns;
    struct host *host = host_calls->sweep->host_of[span->process->index];
    if (host)
        host->copy_waits_until_ns = MAX(host->copy_waits_until_ns, span->start_ns + host_calls->wait_ns);
}

/* Start-up can hide in queries and in the first allocation, until the process has given the device work, and
 * in its first copy and first launch, which load the code that they need. */
static bool may_start_up(unsigned activities, enum activity activity)
{
    if (activity == ACTIVITY_OTHER || activity == ACTIVITY_ALLOC)
        return !(activities & DEVICE_WORK);
    return BIT(activity) & DEVICE_WORK & ~activities;
}

void host_calls_take(struct host_calls *host_calls, const struct span *span)
{
    struct sweep *sweep = host_calls->sweep;
    struct process_calls *process = &host_calls->processes[span->process->index];
    enum activity activity = activity_of_class[span->call.function->class];
    struct launched own = launched_by(span);
    sweep_activity(sweep, span, activity);
    host_calls->wait_ns = 0;
    if (activity == ACTIVITY_COPY)
        take_copy(host_calls, span, own, process->pending_until_ns);

    const struct host *host = sweep->host_of[span->process->index];
    uint64_t ready_ns = MIN(span->end_ns, own.start_ns);
    if (G_UNLIKELY(ready_ns >= span->start_ns + host_calls->wait_ns + MIN_START_UP_NS) &&
        may_start_up(process->activities, activity))
        sweep_activity(
            sweep, &(struct span){.process = span->process, .start_ns = span->start_ns, .end_ns = ready_ns},
            ACTIVITY_SETUP);
    else if (activity == ACTIVITY_OTHER && host && span->end_ns > host->busy_until_ns)
        times_of(host_calls, span->call.function->name)->exposed_ns +=
            span->end_ns - MAX(span->start_ns, host->busy_until_ns);
    process->activities |= BIT(activity);
    process->pending_until_ns = MAX(process->pending_until_ns, own.end_ns);
}

static const struct call_times *longest(const struct host_calls *host_calls, bool by_wait)
{
    const struct call_times *found = NULL;
    uint64_t most_ns = 0;
    for (guint i = 0; i < host_calls->times->len; i++) {
        const struct call_times *times = &g_array_index(host_calls->times, struct call_times, i);
        uint64_t time_ns = by_wait ? times->wait_ns : times->exposed_ns;
        if (time_ns > most_ns ||
            (found && time_ns == most_ns && g_strcmp0(times->name->text, found->name->text) < 0)) {
            most_ns = time_ns;
            found = times;
        }
    }
    return found;
}

const struct call_times *host_calls_longest_other(const struct host_calls *host_calls)
{
    return longest(host_calls, false);
}

const struct call_times *host_calls_longest_wait(const struct host_calls *host_calls)
{
    return longest(host_calls, true);
}
