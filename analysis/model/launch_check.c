/* Holds two counts against each other, which the recorder took apart: the kernels that the wrappers saw
 * launched, and those that the device timing met. See device_expect() in the core. */
#include "model/launch_check.h"

#include <string.h>

#include "write/text.h"

#define UNTESTED_PREFIX "untested."
#define LENT_PREFIX "lent."
#define TIMING_FAILED "timing.failed" /* a warning of the process says why */

struct launch_counts {
    uint64_t expected, met;
    bool is_unexplained; /* some process lacks kernels, and gives no reason */
};

static int compare_ids(const void *left, const void *right, void *unused)
{
    (void)unused;
    return (GPOINTER_TO_UINT(left) > GPOINTER_TO_UINT(right)) -
           (GPOINTER_TO_UINT(left) < GPOINTER_TO_UINT(right));
}

static int compare_texts(const void *left, const void *right, void *unused)
{
    (void)unused;
    return strcmp(left, right);
}

static struct launch_counts *counts_in(GTree *tree, const void *key)
{
    struct launch_counts *counts = g_tree_lookup(tree, key);
    if (!counts)
        g_tree_insert(tree, (void *)key, counts = g_new0(struct launch_counts, 1));
    return counts;
}

struct matching {
    struct run *run;
    struct process *process;
    bool gives_reason;
    uint64_t unattributed[IPROF_MAX_APIS];
    GTree *by_name; /* of all processes */
};

static gboolean match_function(void *id, void *value, void *data)
{
    struct matching *matching = data;
    const struct launch_counts *counts = value;
    if (!counts->expected)
        return false;
    uint64_t *spare = &matching->unattributed[iprof_function_api(GPOINTER_TO_UINT(id)) % IPROF_MAX_APIS];
    uint64_t met = MIN(counts->met, counts->expected);
    uint64_t borrowed = MIN(*spare, counts->expected - met);
    *spare -= borrowed;

    const struct function *function = run_function(matching->run, matching->process, GPOINTER_TO_UINT(id));
    struct launch_counts *sum = counts_in(matching->by_name, function->name->text);
    sum->expected += counts->expected;
    sum->met += met + borrowed;
    sum->is_unexplained |= met + borrowed < counts->expected && !matching->gives_reason;
    return false;
}

/* One process's surplus must not hide another's loss, so each is matched by itself. */
static void match_launches(struct run *run, struct process *process, bool gives_reason, GTree *by_name)
{
    struct matching matching = {
        .run = run, .process = process, .gives_reason = gives_reason, .by_name = by_name};
    g_autoptr(GTree) by_id = g_tree_new_full(compare_ids, NULL, NULL, g_free);
    EACH_TOTAL (total, &process->totals) {
        if (total->key.kind == IPROF_TOTAL_SUBMITTED && total->key.b) {
            counts_in(by_id, GUINT_TO_POINTER(total->key.b))->met += total->values[IPROF_COUNT];
        } else if (total->key.kind == IPROF_TOTAL_LAUNCHES && total->key.a) {
            struct launch_counts *counts = counts_in(by_id, GUINT_TO_POINTER(total->key.a));
            counts->expected += total->values[IPROF_COUNT];
            counts->met += total->values[IPROF_PASSED];
        } else if (total->key.kind == IPROF_TOTAL_LAUNCHES && total->key.b < IPROF_MAX_APIS) {
            matching.unattributed[total->key.b] += total->values[IPROF_PASSED];
        }
    }
    g_tree_foreach(by_id, match_function, &matching);
}

static gboolean warn_of_function(void *name, void *value, void *run)
{
    const struct launch_counts *counts = value;
    uint64_t missing = counts->expected - counts->met;
    if (missing)
        run_warn(
            run, IPROF_LOSS_TOTALS,
            "%s of the %s kernel%s that %s launched %s never seen on a device, and %s not in the tally.%s",
            text_count(missing).text, text_count(counts->expected).text, text_plural(counts->expected),
            (const char *)name, missing == 1 ? "was" : "were", missing == 1 ? "is" : "are",
            counts->is_unexplained
                ? " The runtime took a route that iprof-c cannot follow, or the program ended first."
                : "");
    return false;
}

static uint64_t count_unfinished(struct run *run, struct process *process)
{
    uint64_t submitted = 0, over = 0;
    EACH_TOTAL (total, &process->totals) {
        bool is_submitted = total->key.kind == IPROF_TOTAL_SUBMITTED;
        if ((!is_submitted && total->key.kind != IPROF_TOTAL_DEVICE) ||
            run_operation(run, process, total->key.a)->hidden)
            continue;
        submitted += is_submitted ? total->values[IPROF_COUNT] : 0;
        over += total->values[is_submitted ? IPROF_FAILED : IPROF_COUNT];
    }
    return submitted - MIN(over, submitted);
}

/* A shell in between reports its child's signal as a status above 128. */
static bool has_died(const struct part *part)
{
    return part->ended && (part->end.signal || part->end.exit_code > 128);
}

static void check_versions(struct run *run, const struct process *process)
{
    g_autoptr(GString) used = g_string_new(NULL);
    g_autoptr(GString) tested = g_string_new(NULL);
    for (guint i = 0; i < process->properties->len; i++) {
        const struct property *property = process->properties->pdata[i];
        if (!g_str_has_prefix(property->key, UNTESTED_PREFIX))
            continue;
        GString *list = property->index ? tested : used;
        g_string_append_printf(list, "%s%s %s", list->len ? " and " : "",
                               property->key + strlen(UNTESTED_PREFIX), property->value);
    }
    if (!used->len)
        return;
    run_warn(run, IPROF_LOSS_NONE, "The program used %s, newer than any that iprof-c was tested on (%s).",
             used->str, tested->str);
    if (has_died(process->part) && process->part->begin.flags & IPROF_RECORD_DEVICES)
        run_warn(run, IPROF_LOSS_NONE,
                 "The program died on an untested runtime. To tell whether iprof-c caused that, run it with "
                 "--no-profile, which leaves its device work alone.");
}

static struct short_text text_moment(const struct process *process, const char *host_ns)
{
    return text_duration(run_time(process->part, g_ascii_strtoull(host_ns, NULL, 10)));
}

/* The properties "lent.LIBRARY" are the starts and ends, in turn, of the intervals in which the program's own
 * profiler had the vendor's timing library. Returns whether there are any. */
static bool check_lent_intervals(struct run *run, const struct process *process)
{
    bool found = false;
    for (guint i = 0; i < process->properties->len; i++) {
        const struct property *start = process->properties->pdata[i];
        if (!g_str_has_prefix(start->key, LENT_PREFIX) || start->index % 2)
            continue;
        const char *end = run_property(process->properties, start->key, start->index + 1);
        run_warn(run, IPROF_LOSS_TOTALS,
                 "Process %u has no device times from %s to %s, while its own profiler was using %s.",
                 process->pid, text_moment(process, start->value).text,
                 end ? text_moment(process, end).text : "its end", start->key + strlen(LENT_PREFIX));
        found = true;
    }
    return found;
}

void launch_check_run(struct run *run)
{
    g_autoptr(GTree) by_name = g_tree_new_full(compare_texts, NULL, NULL, g_free);
    uint64_t unfinished = 0;
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        check_versions(run, process);
        bool gives_reason =
            check_lent_intervals(run, process) || run_property(process->properties, TIMING_FAILED, 0);
        /* Otherwise the counts are not final, and another warning says so. */
        if (!process->ended || process->running || process->part->end.running)
            continue;
        match_launches(run, process, gives_reason, by_name);
        unfinished += count_unfinished(run, process);
    }
    g_tree_foreach(by_name, warn_of_function, run);
    bool has_all_finished = run->has_all_finished;
    if (unfinished)
        run_warn(run, IPROF_LOSS_TOTALS,
                 "%s device operation%s not seen to finish, and %s no time in the tally.",
                 text_count(unfinished).text, unfinished == 1 ? " was" : "s were",
                 unfinished == 1 ? "has" : "have");
    run->has_all_finished = has_all_finished;
}
