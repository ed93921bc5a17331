/* The section of the report that says where the time went and what to change. */
#include "model/filter.h"
#include "output.h"
#include "report/advice/advice.h"
#include "report/breakdown/breakdown.h"
#include "report/breakdown/windows.h"

struct explain {
    struct analysis *analysis;
    const char *obstacle; /* why there is nothing to say, or NULL */
    bool in_ranges;
    GArray *windows; /* empty with --range, whose ranges take their place */
    guint next_window;
    uint64_t due_ns; /* the start of that window, a pending CPU sample, or the end of the sweep */
    struct breakdown breakdown;
    struct advice advice;
};

static void *explain_open(struct analysis *analysis, GError **error)
{
    (void)error;
    if (!analysis->report || analysis->baseline || options_list_only(analysis->options))
        return NULL;
    struct explain *explain = g_new0(struct explain, 1);
    explain->analysis = analysis;
    explain->obstacle = "the run has totals only";
    explain->in_ranges = *analysis->options->ranges != NULL;
    return explain;
}

static bool explain_begin(void *self, unsigned *types, GError **error)
{
    (void)error;
    struct explain *explain = self;
    struct run *run = explain->analysis->run;
    *types = 0;
    if (!run->has_detail)
        return true;
    if (filter_is_set_in(run)) {
        explain->obstacle = "what --include and --exclude leave out would pass for idle time";
        return true;
    }
    for (guint i = 0; i < run->processes->len; i++) {
        if (((const struct process *)run->processes->pdata[i])->events_read[IPROF_EVENT_counts]) {
            explain->obstacle = "counters made the kernels take turns";
            return true;
        }
    }
    explain->obstacle = NULL;
    explain->windows = explain->in_ranges ? g_array_new(false, false, sizeof(struct span)) : windows_new(run);
    explain->analysis->breakdown = &explain->breakdown;
    explain->analysis->advice = &explain->advice;
    breakdown_init(&explain->breakdown, run, run->stacks);
    *types = SPAN_BIT(SPAN_DEVICE_OP) | SPAN_BIT(SPAN_RANGE) | SPAN_BIT(SPAN_CPU) |
             advice_init(&explain->advice, run, run->stacks, &explain->breakdown.sweep);
    explain->advice.rule_context.idle_causes = &explain->breakdown.idle_causes;
    return true;
}

static inline void take_call(struct explain *explain, const struct span *span)
{
    enum activity activity = activity_of_class[span->call.function->class];
    bool by_program = iprof_caller_acts_for_program(span->call.caller);
    sweep_call_overhead(&explain->breakdown.sweep, span);
    /* Runtimes start up and load code inside whatever call comes first. Their other calls say nothing more
     * than the program's call around them, or come from helper threads. */
    if (!by_program) {
        if (activity == ACTIVITY_BUILD || activity == ACTIVITY_SETUP)
            sweep_activity(&explain->breakdown.sweep, span, activity);
        return;
    }
    host_calls_take(&explain->breakdown.host_calls, span);
    explain->advice.rule_context.copy_wait_ns = explain->breakdown.host_calls.wait_ns;
    if (span_duration_ns(span) >= explain->breakdown.gaps.min_cover_ns)
        gaps_add_cover(&explain->breakdown.gaps, span);
    if (!sweep_sees(&explain->breakdown.sweep, span))
        return;
    /* A library that probes by trying is nothing to advise on. */
    if (span->call.caller == IPROF_CALLER_PROGRAM || !span->call.failed)
        advice_call(&explain->advice, span);
}

static void take_other(struct explain *explain, const struct span *span)
{
    struct idle_gap idle_gap;
    if (span->type == SPAN_DEVICE_OP) {
        if (!sweep_sees(&explain->breakdown.sweep, span))
            return;
        breakdown_op(&explain->breakdown, span, &idle_gap);
        explain->advice.rule_context.idle_gap = &idle_gap;
    } else if (span->type == SPAN_CPU) {
        idle_causes_add(&explain->breakdown.idle_causes, span);
        explain->due_ns = MIN(explain->due_ns, idle_causes_due_ns(&explain->breakdown.idle_causes));
    } else if (span->type == SPAN_RANGE) {
        if (explain->in_ranges)
            sweep_activity(&explain->breakdown.sweep, span, ACTIVITY_OWN);
        if (span_duration_ns(span) >= explain->breakdown.gaps.min_cover_ns)
            gaps_add_cover(&explain->breakdown.gaps, span);
    }
    advice_give(&explain->advice, explain->advice.of_type[span->type], span);
    explain->advice.rule_context.idle_gap = NULL;
}

/* Opens the windows, and takes the pending CPU samples, that begin by `now_ns`. False if that is beyond the
 * end of the sweep. */
static bool catch_up(struct explain *explain, uint64_t now_ns)
{
    struct sweep *sweep = &explain->breakdown.sweep;
    struct idle_causes *causes = &explain->breakdown.idle_causes;
    explain->due_ns = sweep->end_ns;
    for (; explain->next_window < explain->windows->len; explain->next_window++) {
        const struct span *window = &g_array_index(explain->windows, struct span, explain->next_window);
        if (window->start_ns > MIN(now_ns, sweep->end_ns)) {
            explain->due_ns = MIN(window->start_ns, sweep->end_ns);
            break;
        }
        idle_causes_advance(causes, window->start_ns);
        sweep_activity(sweep, window, ACTIVITY_OWN);
    }
    idle_causes_advance(causes, MIN(now_ns, sweep->end_ns));
    explain->due_ns = MIN(explain->due_ns, idle_causes_due_ns(causes));
    return now_ns < sweep->end_ns;
}

static void explain_span(void *self, const struct span *span)
{
    struct explain *explain = self;
    if (G_UNLIKELY(span->start_ns >= explain->due_ns) && !catch_up(explain, span->start_ns))
        return;
    if (G_LIKELY(span->type == SPAN_CALL))
        take_call(explain, span);
    else
        take_other(explain, span);
}

static bool explain_end(void *self, GError **error)
{
    (void)error;
    struct explain *explain = self;
    if (!explain->obstacle) {
        catch_up(explain, UINT64_MAX);
        breakdown_finish(&explain->breakdown);
        advice_conclude(&explain->advice);
    }
    return true;
}

static void explain_text(void *self, struct report *report)
{
    struct explain *explain = self;
    if (options_flag(explain->analysis->options, "trace"))
        return; /* it ran for the page */
    bool long_form = options_flag(explain->analysis->options, "breakdown");
    if (explain->breakdown.busy_devices) {
        breakdown_text(&explain->breakdown, report, long_form);
    } else if (long_form) {
        report_gap(report);
        report_line(report, STYLE_WARNING, "No breakdown: %s.",
                    explain->obstacle ? explain->obstacle : "no device operation was timed");
        report_gap(report);
    }
    advice_text(&explain->advice, report, report->all_rows);
}

static void explain_json(void *self, struct json *json)
{
    struct explain *explain = self;
    breakdown_json(&explain->breakdown, json);
    advice_json(&explain->advice, json);
}

static void explain_close(void *self)
{
    struct explain *explain = self;
    explain->analysis->breakdown = NULL;
    explain->analysis->advice = NULL;
    advice_clear(&explain->advice);
    breakdown_clear(&explain->breakdown);
    g_clear_pointer(&explain->windows, g_array_unref);
    g_free(explain);
}

const struct output explain_output = {
    .open = explain_open,
    .begin = explain_begin,
    .span = explain_span,
    .end = explain_end,
    .text = explain_text,
    .json = explain_json,
    .close = explain_close,
};
