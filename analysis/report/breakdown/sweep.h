/* Divides the time of each device into kernels, copies, both and idle, and its idle time by what its host was
 * doing. Takes spans in order of start, and keeps a few numbers for each device. */
#ifndef REPORT_BREAKDOWN_SWEEP_H
#define REPORT_BREAKDOWN_SWEEP_H

#include "model/span.h"

/* Where threads do several things at once, the first of these counts. */
enum activity {
    ACTIVITY_BUILD,
    ACTIVITY_SETUP,
    ACTIVITY_ALLOC,
    ACTIVITY_LAUNCH,
    ACTIVITY_COPY,
    ACTIVITY_WAIT,
    ACTIVITY_COMMUNICATE,
    ACTIVITY_OTHER,
    ACTIVITY_OWN,    /* being recorded, and in no call */
    ACTIVITY_TRACER, /* not seen but estimated: what tracing took out of the others */
    ACTIVITY_UNSEEN, /* paused, or outside the ranges of --range or the sampled windows: no part of any whole
                      */
    ACTIVITY_COUNT
};

struct activity_name {
    const char *key;  /* in JSON */
    const char *text; /* follows "the host was" */
};
extern const struct activity_name activity_names[ACTIVITY_UNSEEN];
extern const uint8_t activity_of_class[IPROF_CLASS_COUNT];

/* The processes that share some devices. Every call that has begun covers `now_ns` or is over, so the latest
 * end of each activity says all that there is to know. */
struct host {
    uint64_t now_ns;
    uint64_t next_idle_ns;        /* when the first of its busy devices runs dry */
    uint64_t busy_until_ns;       /* when the last of them does */
    uint64_t copy_waits_until_ns; /* until then, ACTIVITY_COPY is spent waiting for earlier operations */
    bool is_sampled;              /* its calls count only within the windows, which are ACTIVITY_OWN */
    unsigned active;              /* a bit for each activity that lasts beyond now_ns */
    uint64_t until_ns[ACTIVITY_COUNT];
    uint64_t spent_ns[ACTIVITY_COUNT]; /* they add up to the time from --from until now_ns */
    uint64_t calls_overhead_ns;        /* of recording the calls so far, summed over its processes */
    unsigned processes;
    GPtrArray *devices; /* struct device_time */
};

/* What is remembered of an operation. */
struct past_op {
    const struct operation *operation; /* NULL if there was none */
    const struct thread *thread;
    uint64_t submit_ns, start_ns, end_ns;
};

/* How a device spent some time. Fills, maps and all else that is no kernel count as copies. */
struct time_parts {
    uint64_t kernels_ns, copies_ns, both_ns;
    uint64_t idle_ns[ACTIVITY_COUNT];
};

uint64_t times_busy_ns(const struct time_parts *times);
uint64_t times_idle_ns(const struct time_parts *times);
uint64_t times_whole_ns(const struct time_parts *times);
void times_add(struct time_parts *sum, const struct time_parts *times);
struct time_parts times_between(const struct time_parts *earlier, const struct time_parts *later);

struct device_time {
    const struct device *device;
    struct host *host;
    uint64_t operations;
    struct time_parts times;           /* until now_ns: the result */
    uint64_t kernels, first_kernel_ns; /* the last ends at kernels_until_ns */
    struct time_parts before_first_kernel, before_last_kernel;

    uint64_t now_ns, kernels_until_ns, copies_until_ns;
    bool idle;
    uint64_t idle_from_ns[ACTIVITY_COUNT]; /* the host's spent_ns when it ran dry */
    uint64_t idle_from_overhead_ns;        /* and its calls_overhead_ns */
    struct past_op latest;
    uint64_t window_end_ns; /* when sampled: of the window in which that was submitted */
};

/* How a device spent the time just before an operation. */
struct idle_gap {
    const struct device_time *device;
    uint64_t start_ns;
    uint64_t idle_ns; /* 0 if it was busy; else the sum of those below, without the unseen */
    uint64_t by_activity_ns[ACTIVITY_COUNT];
    struct past_op previous; /* the one that began last */
    bool is_novel;           /* no operation of this name and shape has run before in its process */
    bool was_compiling;      /* the runtime was compiling the operation */
};

struct sweep {
    uint64_t end_ns; /* what comes later is cut off */
    GPtrArray *hosts;
    struct host **host_of;       /* by the index of a process; NULL if it has no device */
    uint64_t *period_of;         /* likewise: see sampling_period_ns() */
    struct device_time *devices; /* by index */
    unsigned device_count;
    GHashTable *operations; /* those seen */
    bool sees_first_uses;   /* false if --range or --from may hide them */
};

void sweep_init(struct sweep *sweep, const struct run *run, uint64_t end_ns);
void sweep_clear(struct sweep *sweep);

/* When the sampled window that holds this moment of a process ends. 0 between windows, and UINT64_MAX without
 * --sample-kernels. */
uint64_t sweep_window_end_ns(const struct sweep *sweep, const struct process *process, uint64_t time_ns);

/* Whether a call or a device operation belongs to the breakdown. */
static inline bool sweep_sees(const struct sweep *sweep, const struct span *span)
{
    return G_LIKELY(!sweep->period_of[span->process->index]) ||
           sweep_window_end_ns(sweep, span->process,
                               span->type == SPAN_DEVICE_OP ? span->op.submit_ns : span->start_ns);
}

void sweep_op(struct sweep *sweep, const struct span *span, struct idle_gap *idle_gap);

/* Once for each device that has operations, after the last span. */
void sweep_finish(struct sweep *sweep, struct device_time *device, struct idle_gap *idle_gap);

/* The result for the time from the device's first kernel to its last. */
struct time_parts device_kernel_span(const struct device_time *device);

/* Notes the moments up to `now_ns` at which the host's devices ran dry. */
void host_settle_devices(struct host *host, uint64_t now_ns);

static inline void host_spend(struct host *host, uint64_t now_ns)
{
    uint64_t cursor_ns = host->now_ns;
    uint64_t seen_ns = host->is_sampled ? CLAMP(host->until_ns[ACTIVITY_OWN], cursor_ns, now_ns) : now_ns;
    for (unsigned left = host->active; left; left &= left - 1) {
        unsigned activity = (unsigned)__builtin_ctz(left);
        uint64_t end_ns = host->until_ns[activity];
        if (end_ns <= now_ns)
            host->active &= ~(1u << activity);
        end_ns = CLAMP(end_ns, cursor_ns, seen_ns);
        if (activity == ACTIVITY_COPY) {
            uint64_t waited_ns = CLAMP(host->copy_waits_until_ns, cursor_ns, end_ns) - cursor_ns;
            host->spent_ns[ACTIVITY_WAIT] += waited_ns;
            cursor_ns += waited_ns;
        }
        host->spent_ns[activity] += end_ns - cursor_ns;
        cursor_ns = end_ns;
    }
    host->spent_ns[ACTIVITY_UNSEEN] += now_ns - cursor_ns;
    host->now_ns = now_ns;
}

static inline void host_advance(struct host *host, uint64_t now_ns)
{
    if (G_UNLIKELY(now_ns >= host->next_idle_ns))
        host_settle_devices(host, now_ns);
    host_spend(host, now_ns);
}

/* Notes what recording a call has cost. */
static inline void sweep_call_overhead(struct sweep *sweep, const struct span *span)
{
    struct host *host = sweep->host_of[span->process->index];
    if (!host || !sweep_sees(sweep, span))
        return;
    if (G_UNLIKELY(span->start_ns >= host->next_idle_ns))
        host_settle_devices(host, span->start_ns);
    host->calls_overhead_ns += span->process->call_overhead_ns;
}

/* The span's process does this for as long as the span lasts. */
static inline void sweep_activity(struct sweep *sweep, const struct span *span, enum activity activity)
{
    struct host *host = sweep->host_of[span->process->index];
    if (!host)
        return;
    host_advance(host, span->start_ns);
    host->until_ns[activity] = MAX(host->until_ns[activity], span->end_ns);
    host->active |= 1u << activity;
}

#endif
