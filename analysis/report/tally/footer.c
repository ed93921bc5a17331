/* The end of the report: what did not finish, the warnings, how busy the devices were, and whether it is all.
 */
#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "model/compare.h"
#include "model/ending.h"
#include "model/filter.h"
#include "report/breakdown/breakdown.h"
#include "report/tally/estimates.h"
#include "report/tally/tally.h"
#include "write/text.h"

#define MAX_DEVICES_IN_LINE 8
#define MIN_WARNINGS_SHOWN 12 /* however small the screen */
#define MAX_COMMAND_COLUMNS 200

struct busy {
    uint64_t busy_ns, until_ns;
    bool used;
};

struct footer {
    const struct analysis *analysis;
    struct run *run;
    struct busy *devices;
    guint device_count;
};

static void *open_footer(struct analysis *analysis, GError **error)
{
    (void)error;
    if (!analysis->report || analysis->baseline)
        return NULL;
    struct footer *footer = g_new0(struct footer, 1);
    footer->analysis = analysis;
    footer->run = analysis->run;
    return footer;
}

static bool begin(void *self, unsigned *types, GError **error)
{
    (void)error;
    struct footer *footer = self;
    /* A share of the run cannot be told from a part of its operations. */
    footer->device_count = footer->run->has_all_finished ? footer->run->devices->len : 0;
    footer->devices = g_new0(struct busy, footer->device_count);
    *types = footer->device_count ? SPAN_BIT(SPAN_DEVICE_OP) : 0;
    return true;
}

static void add_busy(struct footer *footer, const struct span *span)
{
    struct busy *busy = &footer->devices[span->op.queue->device->index];
    busy->used = true;
    if (span->end_ns > busy->until_ns) {
        busy->busy_ns += span->end_ns - MAX(span->start_ns, busy->until_ns);
        busy->until_ns = span->end_ns;
    }
}

static void take_op(void *self, const struct span *span)
{
    struct footer *footer = self;
    if (!footer->analysis->breakdown || sweep_sees(&footer->analysis->breakdown->sweep, span))
        add_busy(footer, span);
}

/* The detail can also fail half-way through. */
static bool has_busy_time(const struct footer *footer, guint device)
{
    return footer->run->has_all_finished && footer->devices[device].used;
}

/* The time of which a device's busy time is a share: the same as in the breakdown. 0 if that is not known. */
static uint64_t whole_of(const struct footer *footer, guint device)
{
    const struct sweep *sweep = footer->analysis->breakdown ? &footer->analysis->breakdown->sweep : NULL;
    if (sweep && (footer->run->options->is_narrowed || sweep->devices[device].times.idle_ns[ACTIVITY_UNSEEN]))
        return times_whole_ns(&sweep->devices[device].times);
    if (sampling_period_ns(((const struct device *)footer->run->devices->pdata[device])->process))
        return 0;
    return *footer->run->options->ranges ? 0 : run_window_ns(footer->run);
}

static int compare_calls(const void *left, const void *right)
{
    const struct unfinished_call *a = left, *b = right;
    RETURN_IF_DIFFERENT(a->thread->process->rank, b->thread->process->rank);
    RETURN_IF_DIFFERENT(a->info.process, b->info.process);
    RETURN_IF_DIFFERENT(a->info.thread, b->info.thread);
    RETURN_IF_DIFFERENT(a->info.depth, b->info.depth);
    return 0;
}

static uint64_t lasted_ns(const struct unfinished_call *call)
{
    uint64_t end_ns = call->thread->process->end_ns;
    return end_ns - MIN(call->info.start_ns, end_ns);
}

/* A runtime's helper thread always waits inside some call when the program ends, which tells a user nothing.
 */
static GPtrArray *unfinished_calls(struct run *run, bool of_runtimes_too)
{
    g_array_sort(run->unfinished, compare_calls);
    GPtrArray *calls = g_ptr_array_new();
    const struct thread *in_program = NULL;
    for (guint i = 0; i < run->unfinished->len; i++) {
        struct unfinished_call *call = &g_array_index(run->unfinished, struct unfinished_call, i);
        if (call->info.caller == IPROF_CALLER_PROGRAM)
            in_program = call->thread;
        if (!call->function->hidden && (of_runtimes_too || call->thread == in_program))
            g_ptr_array_add(calls, call);
    }
    return calls;
}

static const char *where(struct run *run, const struct process *process)
{
    if (process->rank < 0)
        return names_printf(run->names, "process %u", process->pid)->text;
    return names_printf(run->names, "process %u (rank %d on %s)", process->pid, process->rank,
                        process->part->begin.host)
        ->text;
}

static void print_rest(struct report *report, guint shown, guint count)
{
    if (shown < count)
        report_line(report, STYLE_PLAIN, "  (%u more: --all-rows)", count - shown);
}

static void print_unfinished(struct run *run, const GPtrArray *calls, const GPtrArray *operations,
                             struct report *report)
{
    if (!calls->len && !operations->len)
        return;
    report_gap(report);
    report_line(report, STYLE_HEADING, "Unfinished");
    guint shown = report_rows(report, calls->len, false);
    for (guint i = 0; i < shown; i++) {
        const struct unfinished_call *call = calls->pdata[i];
        g_autofree char *name = report_name(report, call->function->name->text);
        report_line(report, STYLE_PLAIN, "  %*s%s: thread %u of %s had been inside for %s",
                    (int)MIN(call->info.depth, 8) * 2, "", name, call->thread->tid,
                    where(run, call->thread->process), text_duration(lasted_ns(call)).text);
    }
    print_rest(report, shown, calls->len);
    shown = report_rows(report, operations->len, false);
    for (guint i = 0; i < shown; i++) {
        const struct row *row = operations->pdata[i];
        g_autofree char *name = report_name(report, row->key.name->text);
        report_line(report, STYLE_PLAIN, "  %s: %s %s%s submitted by %s, not seen to finish", name,
                    text_count(row->count).text,
                    row->key.operation.kind == IPROF_KIND_KERNEL ? "kernel" : "operation",
                    text_plural(row->count), where(run, row->key.process));
    }
    print_rest(report, shown, operations->len);
    report_gap(report);
}

static int compare_warnings(const void *left, const void *right)
{
    const struct warning *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->loss, a->loss);
    return strcmp(a->text, b->text);
}

static void print_warnings(struct run *run, struct report *report)
{
    g_array_sort(run->warnings, compare_warnings);
    guint shown =
        MAX(report_rows(report, run->warnings->len, false), MIN(run->warnings->len, MIN_WARNINGS_SHOWN));
    for (guint i = 0; i < shown; i++)
        report_line(report, STYLE_WARNING, "Warning: %s",
                    g_array_index(run->warnings, struct warning, i).text);
    print_rest(report, shown, run->warnings->len);
}

/* Without this, the report of a crash would read like that of a whole run. */
static void print_signals(const struct run *run, struct report *report)
{
    for (int signal = 1; signal < NSIG; signal++) {
        guint count = 0;
        int lowest_rank = INT_MAX;
        for (guint i = 0; i < run->parts->len; i++) {
            const struct part *part = run->parts->pdata[i];
            if (!part->ended || part->end.signal != (uint32_t)signal)
                continue;
            count++;
            lowest_rank = MIN(lowest_rank, part->begin.rank);
        }
        if (!count)
            continue;
        g_autofree char *who = lowest_rank < 0 ? g_strdup("The program was")
                               : count == 1
                                   ? g_strdup_printf("Rank %d was", lowest_rank)
                                   : g_strdup_printf("Rank %d and %u more were", lowest_rank, count - 1);
        report_line(report, STYLE_WARNING, "%s ended by signal %d (%s).", who, signal, g_strsignal(signal));
    }
}

static void print_run(const struct analysis *analysis, struct report *report)
{
    g_autofree char *command = run_command_line(analysis->run);
    g_autoptr(GString) line = g_string_new("Run");
    if (analysis->run_name)
        g_string_append_printf(line, " %s", analysis->run_name);
    g_string_append(line, ": ");
    text_append_safe(line, command,
                     report->columns ? MAX(report->columns - (int)line->len, report->columns / 2)
                                     : MAX_COMMAND_COLUMNS);
    report_line(report, STYLE_PLAIN, "%s", line->str);
}

static void print_wall(const struct footer *footer, struct report *report)
{
    const struct run *run = footer->run;
    g_autoptr(GString) line = g_string_new(NULL);
    g_string_printf(line, "Wall %s", text_duration(run->wall_ns).text);
    guint used = 0;
    for (guint i = 0; i < footer->device_count; i++) {
        if (!has_busy_time(footer, i) || (++used > MAX_DEVICES_IN_LINE && !report->all_rows))
            continue;
        uint64_t whole_ns = whole_of(footer, i), busy_ns = footer->devices[i].busy_ns;
        g_string_append_printf(line, " | %s busy %s", ((const struct device *)run->devices->pdata[i])->label,
                               whole_ns ? text_share(MIN(busy_ns, whole_ns), whole_ns).text
                                        : text_duration(busy_ns).text);
        if (whole_ns && whole_ns != run->wall_ns)
            g_string_append_printf(line, " of the %s reported on", text_duration(whole_ns).text);
    }
    if (used > MAX_DEVICES_IN_LINE && !report->all_rows)
        g_string_append_printf(line, " | (%u more: --all-rows)", used - MAX_DEVICES_IN_LINE);
    report_line(report, STYLE_PLAIN, "%s", line->str);
}

/* A switch is a time shifted left by one, plus 1 for a pause. */
static bool has_pause(const GPtrArray *properties)
{
    for (guint i = 0; i < properties->len; i++) {
        const struct property *property = properties->pdata[i];
        if (g_str_equal(property->key, "switch") && g_ascii_strtoull(property->value, NULL, 10) & 1)
            return true;
    }
    return false;
}

static bool was_paused(const struct run *run)
{
    bool paused = false;
    for (guint i = 0; i < run->parts->len; i++)
        paused |= has_pause(((const struct part *)run->parts->pdata[i])->properties);
    for (guint i = 0; i < run->processes->len; i++)
        paused |= has_pause(((const struct process *)run->processes->pdata[i])->properties);
    return paused;
}

static void print_completeness(const struct run *run, const struct rows *rows, struct report *report)
{
    g_autoptr(GString) line = g_string_new(run->complete ? "Complete" : "Incomplete");
    g_string_append_printf(line, ": %" PRIu64 " call%s", rows->calls, text_plural(rows->calls));
    if (rows->submitted)
        g_string_append_printf(line, ", %" PRIu64 " of %" PRIu64 " dispatches timed", rows->timed,
                               rows->submitted);
    if (rows->estimated)
        g_string_append(line, " and the rest counted");
    if (!run->complete)
        g_string_append(line, "; the warnings above say what is missing");
    else if (run->detail_complete)
        g_string_append(line, ", nothing dropped");
    else if (!run->has_detail)
        g_string_append(line, ", totals only");
    else if (run->detail_end_ns)
        g_string_append_printf(line, "; per-call detail until %s", text_duration(run->detail_end_ns).text);
    else
        g_string_append(line, "; the totals are exact, but some per-call detail is missing");
    report_line(report, run->complete ? STYLE_GOOD : STYLE_WARNING, "%s", line->str);
    if (was_paused(run))
        report_line(report, STYLE_PLAIN, "  Recording was paused for part of the run, which is not counted.");
}

/* NULL unless the report is empty for no reason that a warning gives. */
static const char *hint_for(const struct run *run, const struct rows *rows)
{
    if (!run->complete || rows->calls || rows->submitted || rows->tables[ROWS_MARKERS]->len ||
        run->unfinished->len)
        return NULL;
    const GPtrArray *properties = ((const struct part *)run->parts->pdata[0])->properties;
    if (run->options->has_window)
        return "no call is left to report. Check --from and --to.";
    if (filter_is_set_in(run) || *run->options->ranges)
        return "no call is left to report. Check --include, --exclude and --range.";
    if (was_paused(run))
        return "the program made no traced call while recording was on. Check --start-paused, --delay and "
               "--duration.";
    if (run_property(properties, "option.tracing-mode", 0) || run_property(properties, "option.backends", 0))
        return "the program made no traced call of those that -b and -m select.";
    return "the program made no traced call. If it uses a GPU, `iprof-c --doctor` shows what can be traced "
           "here.";
}

static void print_footer(void *self, struct report *report)
{
    struct footer *footer = self;
    struct run *run = footer->run;
    struct rows *rows = rows_new(run, 0);
    g_autoptr(GPtrArray) calls = unfinished_calls(run, report->all_rows);
    print_unfinished(run, calls, rows->tables[ROWS_UNFINISHED], report);
    report_gap(report);
    estimates_warn(run, rows);
    print_warnings(run, report);
    if (hint_for(run, rows)) {
        report_line(report, STYLE_PLAIN, "iprof-c: %s", hint_for(run, rows));
    } else {
        estimates_print(run, rows, report);
        print_signals(run, report);
        print_run(footer->analysis, report);
        print_wall(footer, report);
        print_completeness(run, rows, report);
    }
    rows_free(rows);
}

static void write_unfinished(struct run *run, const struct rows *rows, struct json *json)
{
    json_begin_list(json, "unfinished");
    g_autoptr(GPtrArray) calls = unfinished_calls(run, run->options->all_rows);
    for (guint i = 0; i < calls->len; i++) {
        const struct unfinished_call *call = calls->pdata[i];
        const struct process *process = call->thread->process;
        json_begin_object(json, NULL);
        json_text(json, "kind", "call");
        json_text(json, "name", call->function->name->text);
        json_text(json, "caller", run_caller_name(process->part, call->info.caller));
        json_unsigned(json, "time_ns", lasted_ns(call));
        tally_write_place(
            &(struct row_key){.part = process->part, .process = process, .thread = call->thread}, json);
        json_end_object(json);
    }
    for (guint i = 0; i < rows->tables[ROWS_UNFINISHED]->len; i++) {
        const struct row *row = rows->tables[ROWS_UNFINISHED]->pdata[i];
        json_begin_object(json, NULL);
        json_text(json, "kind", kind_name(row->key.operation.kind));
        json_text(json, "name", row->key.name->text);
        json_unsigned(json, "count", row->count);
        tally_write_place(&row->key, json);
        json_unsigned(json, "tid", 0);
        json_end_object(json);
    }
    json_end_list(json);
}

static void write_footer(void *self, struct json *json)
{
    struct footer *footer = self;
    struct run *run = footer->run;
    struct rows *rows = rows_new(run, 0);
    estimates_warn(run, rows);
    write_unfinished(run, rows, json);
    estimates_write(run, json);

    json_begin_list(json, "busy");
    for (guint i = 0; i < footer->device_count; i++) {
        const struct device *device = run->devices->pdata[i];
        if (!has_busy_time(footer, i))
            continue;
        json_begin_object(json, NULL);
        json_text(json, "host", device->process->part->begin.host);
        json_unsigned(json, "device", device->number);
        json_text(json, "name", device->info.name);
        json_unsigned(json, "busy_ns", footer->devices[i].busy_ns);
        if (whole_of(footer, i))
            json_unsigned(json, "whole_ns", whole_of(footer, i));
        json_end_object(json);
    }
    json_end_list(json);

    json_begin_object(json, "dispatches");
    json_unsigned(json, "seen", rows->submitted);
    json_unsigned(json, "timed", rows->timed);
    json_end_object(json);
    json_bool(json, "complete", run->complete);
    json_bool(json, "detail_complete", run->detail_complete);
    if (run->detail_end_ns)
        json_unsigned(json, "detail_end_ns", run->detail_end_ns);
    g_array_sort(run->warnings, compare_warnings);
    json_begin_list(json, "warnings");
    for (guint i = 0; i < run->warnings->len; i++)
        json_text(json, NULL, g_array_index(run->warnings, struct warning, i).text);
    json_end_list(json);
    if (hint_for(run, rows))
        json_text(json, "hint", hint_for(run, rows));
    rows_free(rows);
}

static void close_footer(void *self)
{
    struct footer *footer = self;
    g_free(footer->devices);
    g_free(footer);
}

const struct output footer_output = {.open = open_footer,
                                     .begin = begin,
                                     .span = take_op,
                                     .text = print_footer,
                                     .json = write_footer,
                                     .close = close_footer};
