/* Shares out the passed-over launches of a placeholder as its timed ones turned out. */
#include "model/placeholders.h"

#include "model/extrapolation.h"
#include "write/text.h"

#define GRAPH_NAME "Graph" /* of a graph's placeholder, as a back end interns it */

/* What the timed launches of one placeholder and size class turned out to be. */
struct outcome {
    uint64_t key;
    uint64_t launches, bytes;
    GArray *operations; /* struct total */
};

static void free_outcome(void *data)
{
    struct outcome *outcome = data;
    g_array_unref(outcome->operations);
    g_free(outcome);
}

static GHashTable *find_outcomes(const struct process *process)
{
    GHashTable *outcomes = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_outcome, NULL);
    EACH_TOTAL (total, &process->totals) {
        if (total->key.kind != IPROF_TOTAL_PLACEHOLDER)
            continue;
        uint64_t key = stratum_key(total->key.a, total->key.c / IPROF_SIZE_CLASSES);
        struct outcome *outcome = g_hash_table_lookup(outcomes, &key);
        if (!outcome) {
            outcome = g_new(struct outcome, 1);
            *outcome = (struct outcome){key, .operations = g_array_new(false, false, sizeof(struct total))};
            g_hash_table_add(outcomes, outcome);
        }
        if (total->key.b)
            g_array_append_vals(outcome->operations, total, 1);
        else
            outcome->launches += total->values[IPROF_COUNT];
        outcome->bytes += total->values[IPROF_BYTES];
    }
    return outcomes;
}

/* Scales the parts of a sum by times / per, so that their rounding errors do not add up. */
struct scaler {
    uint64_t times, per, so_far;
};

static uint64_t scale(struct scaler *scaler, uint64_t part)
{
    unsigned __int128 before = (unsigned __int128)scaler->so_far * scaler->times / scaler->per;
    scaler->so_far += part;
    return (uint64_t)((unsigned __int128)scaler->so_far * scaler->times / scaler->per - before);
}

static void add_shares(struct total_list *list, const struct total *passed_over,
                       const struct outcome *outcome)
{
    struct scaler counts = {passed_over->values[IPROF_COUNT], outcome->launches}, bytes = counts;
    /* A copy's call gives its bytes, and a graph's does not. */
    if (passed_over->values[IPROF_BYTES] && outcome->bytes)
        bytes = (struct scaler){passed_over->values[IPROF_BYTES], outcome->bytes};
    for (guint i = 0; i < outcome->operations->len; i++) {
        const struct total *timed = &g_array_index(outcome->operations, struct total, i);
        struct total share = *passed_over;
        share.key.a = timed->key.b;
        share.key.c = timed->key.c % IPROF_SIZE_CLASSES;
        share.values[IPROF_COUNT] = scale(&counts, timed->values[IPROF_COUNT]);
        share.values[IPROF_BYTES] = scale(&bytes, timed->values[IPROF_BYTES]);
        total_list_add(list, &share);
    }
}

/* Passed-over launches of graphs, by whether their nodes are known. */
struct graph_launches {
    uint64_t replaced, unknown;
};

static bool is_graph(const struct operation *placeholder)
{
    return placeholder->info.kind == IPROF_KIND_OTHER && g_str_equal(placeholder->symbol->text, GRAPH_NAME);
}

static void replace_in(struct run *run, struct process *process, struct graph_launches *graphs)
{
    g_autoptr(GHashTable) outcomes = find_outcomes(process);
    struct total_list replaced = {0};
    EACH_TOTAL (total, &process->totals) {
        uint64_t key = stratum_key(total->key.a, total->key.c);
        bool is_passed_over = total->key.kind == IPROF_TOTAL_PASSED_OVER;
        const struct operation *placeholder =
            is_passed_over ? run_operation(run, process, total->key.a) : NULL;
        const struct outcome *outcome = is_passed_over ? g_hash_table_lookup(outcomes, &key) : NULL;
        if (outcome && outcome->launches) {
            add_shares(&replaced, total, outcome);
            if (is_graph(placeholder))
                graphs->replaced += total->values[IPROF_COUNT];
        } else if (total->key.kind != IPROF_TOTAL_PLACEHOLDER) {
            total_list_add(&replaced, total);
            if (is_passed_over && is_graph(placeholder))
                graphs->unknown += total->values[IPROF_COUNT];
        }
    }
    /* The totals stay as whole, or as short, as they were read. */
    process->totals_expected -= MIN(process->totals_expected, process->totals.count);
    process->totals_expected += replaced.count;
    total_list_clear(&process->totals);
    process->totals = replaced;
    total_list_trim(&process->totals);
}

void placeholders_replace(struct run *run)
{
    struct graph_launches graphs = {0};
    for (guint i = 0; i < run->processes->len; i++)
        if (sampling_period_ns(run->processes->pdata[i]))
            replace_in(run, run->processes->pdata[i], &graphs);
    run->has_uncounted_graphs = graphs.replaced || graphs.unknown;
    if (graphs.replaced)
        run_warn(run, IPROF_LOSS_NONE,
                 "A graph's nodes cannot be counted between the timed windows. For %s launch%s, the counts "
                 "assume the nodes that the same graph ran when it was timed.",
                 text_count(graphs.replaced).text, graphs.replaced == 1 ? "" : "es");
    if (graphs.unknown)
        run_warn(run, IPROF_LOSS_TOTALS,
                 "The tally lacks the kernels and copies of %s launch%s of graphs that were never timed. Run "
                 "without --sample-kernels to have them.",
                 text_count(graphs.unknown).text, graphs.unknown == 1 ? "" : "es");
}
