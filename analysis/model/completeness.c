/* Decides whether a run is complete: compares what was read with what the recorder says that it recorded. */
#include "model/completeness.h"

#include <inttypes.h>

#include "iprof/schema.h"
#include "model/compare.h"
#include "model/extrapolation.h"
#include "model/launch_check.h"
#include "write/text.h"

static bool has_totals(const struct process *process)
{
    return process->ended && process->totals.count + process->histograms.count >= process->totals_expected;
}

static uint32_t *count_ended_processes(const struct run *run)
{
    uint32_t *ended = g_new0(uint32_t, run->parts->len + 1);
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        ended[process->part->index] += process->ended;
    }
    return ended;
}

bool audit_totals_are_whole(const struct run *run)
{
    uint32_t *ended = count_ended_processes(run);
    bool whole = run->parts->len > 0;
    for (guint i = 0; i < run->parts->len; i++) {
        const struct part *part = run->parts->pdata[i];
        whole &= part->ended && ended[i] >= part->end.processes;
    }
    g_free(ended);
    for (guint i = 0; i < run->processes->len; i++)
        whole &= has_totals(run->processes->pdata[i]);
    return whole;
}

static const char *part_title(struct run *run, const struct part *part)
{
    if (part->begin.rank < 0)
        return "The run";
    return names_printf(run->names, "Rank %d on %s", part->begin.rank, part->begin.host)->text;
}

static const char *process_title(struct run *run, const struct process *process)
{
    if (process->rank < 0)
        return names_printf(run->names, "%u (%s)", process->pid, process->name)->text;
    return names_printf(run->names, "%u (%s, rank %d)", process->pid, process->name, process->rank)->text;
}

static void audit_part(struct run *run, const struct part *part, uint32_t ended_processes)
{
    const char *title = part_title(run, part);
    if (!part->begun)
        run_warn(run, IPROF_LOSS_TOTALS,
                 "The start of a summary is missing, so its host, command and backends are not known.");
    if (!part->ended)
        run_warn(
            run, IPROF_LOSS_TOTALS,
            "%s has no final summary: iprof-c was killed or is still recording, or the trace is cut short. "
            "Only the calls that reached the disk are counted.",
            title);
    else if (part->end.running)
        run_warn(run, IPROF_LOSS_TOTALS, "%s is still in progress: these are the totals so far.", title);
    else if (ended_processes < part->end.processes)
        run_warn(run, IPROF_LOSS_TOTALS, "%s has the totals of only %u of its %u processes.", title,
                 ended_processes, part->end.processes);

    if (!(part->begin.flags & IPROF_RECORD_DETAIL)) {
        run->detail_complete = run->has_all_finished = false;
    } else if (part->end.detail_end_ns) {
        uint64_t end_ns = MAX(run_time(part, part->end.detail_end_ns), 1);
        run->detail_end_ns = run->detail_end_ns ? MIN(run->detail_end_ns, end_ns) : end_ns;
    }
}

/* Appends "4-7" or "4". */
static void append_ranks(GString *text, uint64_t first, uint64_t last)
{
    g_string_append_printf(text, "%s%" PRIu64, text->len ? ", " : "", first);
    if (last > first)
        g_string_append_printf(text, "-%" PRIu64, last);
}

static int compare_ranks(const void *left, const void *right)
{
    RETURN_IF_DIFFERENT(*(const uint32_t *)left, *(const uint32_t *)right);
    return 0;
}

static void audit_ranks(struct run *run)
{
    g_autoptr(GArray) ranks = g_array_new(false, false, sizeof(uint32_t));
    uint32_t size = 0;
    for (guint i = 0; i < run->parts->len; i++) {
        const struct iprof_part *part = &((const struct part *)run->parts->pdata[i])->begin;
        if (part->rank >= 0) {
            g_array_append_val(ranks, part->rank);
            size = MAX(size, part->ranks);
        }
    }
    g_array_append_val(ranks, size);
    g_array_sort(ranks, compare_ranks);

    g_autoptr(GString) list = g_string_new(NULL);
    uint64_t next = 0, missing = 0;
    for (guint i = 0; i < ranks->len && next < size; i++) {
        uint64_t rank = g_array_index(ranks, uint32_t, i);
        if (rank > next) {
            missing += rank - next;
            append_ranks(list, next, rank - 1);
        }
        next = rank + 1;
    }
    if (missing)
        run_warn(run, IPROF_LOSS_TOTALS,
                 "Rank%s %s of %u %s not reported. If the results arrive later, -r on the run includes them.",
                 text_plural(missing), list->str, size, missing == 1 ? "has" : "have");
}

static void audit_unwrapped(struct run *run, const struct process *process)
{
    for (guint i = 0; i < process->properties->len; i++) {
        const struct property *property = process->properties->pdata[i];
        uint64_t count = g_ascii_strtoull(property->value, NULL, 10);
        if (g_str_has_prefix(property->key, "unwrapped.") && count)
            run_warn(run, IPROF_LOSS_NONE,
                     "The %s runtime exports %" PRIu64
                     " function%s that this build does not wrap: such calls "
                     "work, but are not counted. Build iprof-c with that runtime's headers to see them.",
                     property->key + sizeof "unwrapped", count, text_plural(count));
    }
}

static void audit_dropped(struct run *run, const struct process *process)
{
    uint64_t dropped[IPROF_MAX_APIS] = {0};
    EACH_TOTAL (total, &process->totals)
        if (total->key.kind == IPROF_TOTAL_DROPPED)
            dropped[total->key.a % IPROF_MAX_APIS] += total->values[IPROF_COUNT];
    for (unsigned api = 1; api < IPROF_MAX_APIS; api++)
        if (dropped[api])
            run_warn(run, IPROF_LOSS_TOTALS,
                     "The %s runtime of process %s dropped %" PRIu64 " record%s of device operations.",
                     run_caller_name(process->part, api), process_title(run, process), dropped[api],
                     text_plural(dropped[api]));
}

static void audit_process(struct run *run, struct process *process)
{
    const struct part *part = process->part;
    bool has_spans = process->events_read[IPROF_EVENT_block] || process->events_read[IPROF_EVENT_device_op];
    process->refold = run->options->is_narrowed || (!has_totals(process) && has_spans);
    if (!has_totals(process) && part->ended)
        run_warn(run, IPROF_LOSS_TOTALS, "Some totals of process %s are missing%s.",
                 process_title(run, process),
                 has_spans ? ", so only its calls that reached the disk are counted" : "");
    if (process->running && !part->end.running)
        run_warn(run, IPROF_LOSS_TOTALS,
                 "Process %s was still running when the run ended: only what it did until then is counted.",
                 process_title(run, process));
    audit_unwrapped(run, process);
    audit_dropped(run, process);
}

static bool expects_all_detail(const struct part *part)
{
    return part->begin.flags & IPROF_RECORD_DETAIL && part->ended && !part->end.running &&
           !part->end.detail_end_ns;
}

static void audit_threads(struct run *run, bool detail_read)
{
    uint64_t lost_calls = 0, blocks = 0, missing_blocks = 0;
    for (guint i = 0; i < run->threads->len; i++) {
        const struct thread *thread = run->threads->pdata[i];
        lost_calls += thread->lost_calls;
        if (detail_read && expects_all_detail(thread->process->part)) {
            blocks += thread->blocks;
            missing_blocks += thread->blocks - MIN(thread->blocks_read, thread->blocks);
        }
    }
    if (lost_calls)
        run_warn(run, IPROF_LOSS_TOTALS,
                 "%s call%s went unrecorded: nested too deeply, or shared memory had no room.",
                 text_count(lost_calls).text, text_plural(lost_calls));
    if (missing_blocks)
        run_warn(run, IPROF_LOSS_DETAIL,
                 "%s of %s blocks of calls did not reach the trace, so the timeline has gaps.",
                 text_count(missing_blocks).text, text_count(blocks).text);
}

static void audit_totals(struct run *run, bool detail_read)
{
    uint64_t missing[IPROF_EVENT_COUNT] = {0}, untimed = 0;
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        uint64_t expected[IPROF_EVENT_COUNT] = {0}, timed = 0;
        EACH_TOTAL (total, &process->totals) {
            if (total->key.kind == IPROF_TOTAL_EVENTS && total->key.a < IPROF_EVENT_COUNT)
                expected[total->key.a] += total->values[IPROF_COUNT];
            else if (total->key.kind == IPROF_TOTAL_DEVICE)
                timed += total->values[IPROF_COUNT];
            else if (total->key.kind == IPROF_TOTAL_SUBMITTED)
                untimed += total->values[IPROF_FAILED];
        }
        expected[IPROF_EVENT_device_op] = MAX(expected[IPROF_EVENT_device_op], timed);
        expected[IPROF_EVENT_block] = 0; /* they are checked by number */
        if (detail_read && expects_all_detail(process->part))
            for (unsigned kind = 0; kind < IPROF_EVENT_COUNT; kind++)
                missing[kind] += expected[kind] - MIN(process->events_read[kind], expected[kind]);
    }
    for (unsigned kind = 0; kind < IPROF_EVENT_COUNT; kind++)
        if (missing[kind])
            run_warn(run, IPROF_LOSS_DETAIL, "%s %s event%s did not reach the trace.",
                     text_count(missing[kind]).text, iprof_schema_of(kind).name, text_plural(missing[kind]));
    if (untimed)
        run_warn(run, IPROF_LOSS_TOTALS,
                 "%s device operation%s failed or gave no times, and %s not in the tally.",
                 text_count(untimed).text, text_plural(untimed), untimed == 1 ? "is" : "are");
}

void completeness_check(struct run *run, bool detail_read)
{
    uint32_t *ended = count_ended_processes(run);
    for (guint i = 0; i < run->parts->len; i++) {
        const struct part *part = run->parts->pdata[i];
        audit_part(run, part, ended[i]);
        run->has_detail |= detail_read && part->begin.flags & IPROF_RECORD_DETAIL;
    }
    g_free(ended);
    for (guint i = 0; i < run->processes->len; i++)
        audit_process(run, run->processes->pdata[i]);
    audit_ranks(run);
    audit_threads(run, detail_read);
    audit_totals(run, detail_read);
    launch_check_run(run);

    run->detail_complete &= detail_read;
    run->has_all_finished &= detail_read;
    if (run->detail_end_ns)
        run_warn(run, IPROF_LOSS_DETAIL,
                 "The detail ends at %s of %s, where the budget ran out: the totals go on to the end, the "
                 "timeline does not. Record with a larger --budget for more.",
                 text_duration(run->detail_end_ns).text, text_duration(run->wall_ns).text);
    if (run->options->is_narrowed && !run->detail_complete)
        run_warn(run, IPROF_LOSS_TOTALS, "%s from the per-call detail, and this run has %s.",
                 *run->options->ranges ? "--range counts" : "--from and --to count",
                 run->has_detail ? "only some of it" : "none: record without --no-timeline");
    if (run->options->is_narrowed && sampled_percent(run))
        run_warn(
            run, IPROF_LOSS_TOTALS,
            "For a part of a run with --sample-kernels, the device's table has only the operations that were "
            "timed, and no estimates.");
}
