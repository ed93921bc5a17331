/* Words the overhead estimate, and says what is estimated and what may be missing under --sample-kernels. */
#include "report/tally/estimates.h"

#include "write/text.h"

/* Below either, the overhead is not worth a line. */
#define MIN_OVERHEAD_PERCENT 3
#define MIN_OVERHEAD_NS 10000000

/* What a wait may take beyond the device's work, and how much of the run the rest must be to be worth a
 * warning. */
#define WAIT_LATENCY_NS 50000
#define MIN_UNEXPLAINED_PERCENT 5

static void warn_of_never_timed(struct run *run, const GPtrArray *operations)
{
    const struct row *first = NULL;
    guint count = 0;
    for (guint i = 0; i < operations->len; i++) {
        const struct row *row = operations->pdata[i];
        if (row->estimated < row->count)
            continue;
        count++;
        first = first && first->count >= row->count ? first : row;
    }
    if (count == 1)
        run_warn(run, IPROF_LOSS_NONE, "%.200s was never timed: raise --sample-kernels.",
                 first->key.name->text);
    else if (count)
        run_warn(run, IPROF_LOSS_NONE, "%.200s and %u more were never timed: raise --sample-kernels.",
                 first->key.name->text, count - 1);
}

/* A launch that takes far longer than the others of its name leaves no trace in the windows, but the host has
 * to wait for it. Threads wait side by side, so the waits are divided among them. */
static void warn_of_long_waits(struct run *run, const struct rows *rows)
{
    uint64_t device_ns = 0, waited_ns = 0;
    for (guint i = 0; i < rows->tables[ROWS_DEVICE]->len; i++)
        device_ns += ((const struct row *)rows->tables[ROWS_DEVICE]->pdata[i])->time_ns;
    const struct row *longest = NULL;
    for (guint i = 0; i < rows->tables[ROWS_API]->len; i++) {
        const struct row *row = rows->tables[ROWS_API]->pdata[i];
        if (row->key.caller || (row->class != IPROF_CLASS_WAIT && row->class != IPROF_CLASS_COPY))
            continue;
        struct row_scope scope = rows_scope(rows, ROWS_API, row->key.backend, NULL);
        uint64_t beyond_ns = row->time_ns - MIN(row->time_ns, row->count * WAIT_LATENCY_NS);
        waited_ns += MAX(beyond_ns / MAX(scope.threads, 1), row->max);
        longest = longest && longest->max >= row->max ? longest : row;
    }
    uint64_t margin_ns = MAX(device_ns / 4, run->wall_ns / 100 * MIN_UNEXPLAINED_PERCENT);
    if (longest && longest->max > margin_ns && waited_ns > device_ns + margin_ns)
        run_warn(run, IPROF_LOSS_NONE,
                 "The host waited %s, once %s in %s, but the device's work is estimated at %s. A rare long "
                 "operation may have fallen between the windows: record without --sample-kernels to find it.",
                 text_duration(waited_ns).text, text_duration(longest->max).text, longest->key.name->text,
                 text_duration(device_ns).text);
}

void estimates_warn(struct run *run, const struct rows *rows)
{
    if (!rows->estimated)
        return;
    warn_of_never_timed(run, rows->tables[ROWS_DEVICE]);
    warn_of_long_waits(run, rows);
}

static void print_overhead(const struct run *run, struct report *report)
{
    static const struct {
        const char *cause, *remedy;
    } texts[OVERHEAD_CAUSE_COUNT] = {
        [OVERHEAD_CALLS] = {"recording calls", "-m minimal or --exclude"},
        [OVERHEAD_DEVICE_TIMING] = {"timing the device", "--sample-kernels 5"},
        [OVERHEAD_ARGUMENTS] = {"recording arguments", "A run without --args and -t"},
        [OVERHEAD_STACKS] = {"recording stacks", "A run without --stacks"},
    };
    const struct overhead *overhead = &run->overhead;
    if (overhead->total_ns < MAX(MIN_OVERHEAD_NS, run->wall_ns / 100 * MIN_OVERHEAD_PERCENT))
        return;
    unsigned most = 0;
    for (unsigned i = 1; i < OVERHEAD_CAUSE_COUNT; i++)
        most = overhead->by_cause_ns[i] > overhead->by_cause_ns[most] ? i : most;
    double percent = sampled_percent(run);
    bool samples_already = most == OVERHEAD_DEVICE_TIMING && percent > 0 && percent < 10;
    report_line(report, STYLE_WARNING, "Overhead: about %s (%s), most for %s. %s costs less.",
                text_duration(overhead->total_ns).text, text_share(overhead->total_ns, run->wall_ns).text,
                texts[most].cause, samples_already ? "--no-profile" : texts[most].remedy);
}

void estimates_print(const struct run *run, const struct rows *rows, struct report *report)
{
    if (rows->estimated) {
        const char *counts = run->complete && !run->has_uncounted_graphs ? ", and the counts are exact" : "";
        g_autofree char *text =
            g_strdup_printf("With --sample-kernels %g, device times marked ~ are estimates%s. "
                            "The timeline, the breakdown, the advice and the device times of "
                            "ranges and call sites have only what was timed.",
                            sampled_percent(run), counts);
        report_paragraph(report, 0, text);
    }
    print_overhead(run, report);
}

void estimates_write(const struct run *run, struct json *json)
{
    json_unsigned(json, "overhead_ns", run->overhead.total_ns);
}
