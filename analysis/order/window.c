/* --from and --to: where the window is, and how it cuts a span. */
#include "order/stage.h"
#include "write/text.h"

static uint64_t time_of(const struct run *run, struct moment moment, uint64_t absent_ns)
{
    const uint64_t times_ns[] = {[MOMENT_NONE] = absent_ns,
                                 [MOMENT_TIME] = moment.time_ns,
                                 [MOMENT_FIRST_KERNEL] = run->first_kernel_ns,
                                 [MOMENT_LAST_KERNEL] = run->last_kernel_ns};
    return MIN(times_ns[moment.kind], run->wall_ns);
}

void window_find(struct run *run)
{
    const struct options *options = run->options;
    run->from_ns = time_of(run, options->from, 0);
    run->to_ns = MAX(time_of(run, options->to, run->wall_ns), run->from_ns);
    if (!run->last_kernel_ns && (options->from.kind > MOMENT_TIME || options->to.kind > MOMENT_TIME)) {
        run->to_ns = run->from_ns;
        run_warn(run, IPROF_LOSS_NONE, "The window of --from and --to is empty: the detail has no kernel.");
    } else if (options->has_window && run->from_ns == run->to_ns) {
        run_warn(run, IPROF_LOSS_NONE, "The window of --from and --to is empty: the run lasted %s.",
                 text_duration(run->wall_ns).text);
    }
}

/* False if nothing is left. */
static bool cut(const struct run *run, uint64_t *start_ns, uint64_t *end_ns)
{
    if (*start_ns >= run->to_ns || (*start_ns < run->from_ns && *end_ns <= run->from_ns) ||
        run->from_ns == run->to_ns)
        return false;
    *start_ns = MAX(*start_ns, run->from_ns);
    *end_ns = MIN(*end_ns, run->to_ns);
    return true;
}

/* A launch stays linked to an operation only if both begin inside the window. The facts are the cursor's. */
static void cut_launched(const struct run *run, const struct span *call)
{
    struct call_facts *facts = (struct call_facts *)call->call.facts;
    struct launched_op *launched = (struct launched_op *)facts->launched;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < facts->launched_count && call->start_ns >= run->from_ns; i++) {
        struct launched_op op = launched[i];
        if (op.start_ns < run->to_ns) {
            op.duration_ns = MIN(op.duration_ns, run->to_ns - op.start_ns);
            launched[kept++] = op;
        }
    }
    facts->launched_count = kept;
}

/* CPU samples are evenly spaced, so those that are left stand for the same share of the time. */
static bool cut_samples(const struct run *run, struct span *span)
{
    double whole_ns = (double)MAX(span_duration_ns(span), 1);
    if (!cut(run, &span->start_ns, &span->end_ns))
        return false;
    double share = (double)span_duration_ns(span) / whole_ns;
    span->cpu.time_ns =
        MIN((uint64_t)((double)MIN(span->cpu.time_ns, RUN_MAX_NS) * share + 0.5), span->cpu.time_ns);
    span->cpu.count = MAX((uint32_t)(span->cpu.count * share + 0.5), 1);
    return true;
}

bool window_cut(const struct run *run, struct span *span)
{
    if (span->type == SPAN_CPU)
        return cut_samples(run, span);
    /* A counter of memory needs all its earlier changes. They come at the window's start. */
    if (span->type == SPAN_ALLOCATION && span->start_ns < run->from_ns)
        span->start_ns = span->end_ns = run->from_ns;
    else if (span->type == SPAN_CALL && span->call.facts)
        cut_launched(run, span);
    else if (span->type == SPAN_DEVICE_OP && span->op.launch_start_ns < run->from_ns) {
        span->op.launch = NULL;
        span->op.launch_number = span->op.launch_start_ns = span->op.launch_id = 0;
    }
    return cut(run, &span->start_ns, &span->end_ns);
}
