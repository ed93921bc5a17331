/* How evenly the ranks of a job share the time of each function and device operation. The ranks are taken one
 * after another, so memory does not grow with their number. */
#include <string.h>

#include "model/compare.h"
#include "model/extrapolation.h"
#include "output.h"
#include "write/text.h"

#define TOP_ROWS 5

struct spread {
    const struct name *name;
    const char *group; /* the backend, or the kind of operation */
    bool on_device;
    bool is_estimated;
    uint32_t ranks; /* that have it; the others count as 0 */
    int32_t latest_rank, slowest_rank;
    uint64_t latest_ns; /* of that rank, so far */
    uint64_t min_ns, mean_ns, max_ns, sum_ns;
};

struct spreads {
    GPtrArray *rows; /* struct spread: the program's calls, then the device, each with the largest first */
    uint32_t ranks;  /* that made a traced call */
};

static guint hash_spread(const void *data)
{
    return ((const struct spread *)data)->name->index;
}

static gboolean same_spread(const void *left, const void *right)
{
    const struct spread *a = left, *b = right;
    return a->name == b->name && a->group == b->group;
}

static void close_rank(struct spread *row)
{
    if (!row->ranks++ || row->latest_ns > row->max_ns) {
        row->max_ns = row->latest_ns;
        row->slowest_rank = row->latest_rank;
    }
    row->min_ns = MIN(row->min_ns, row->latest_ns);
    row->sum_ns += row->latest_ns;
    row->latest_ns = 0;
}

/* Its name is NULL for a total that is in no row. */
static struct spread row_of_total(struct run *run, struct process *process, const struct total *total)
{
    if (total->key.kind == IPROF_TOTAL_CALLS && total->key.b == IPROF_CALLER_PROGRAM) {
        const struct function *function = run_function(run, process, total->key.a);
        return (struct spread){function->hidden ? NULL : function->name, function->api->name, false};
    }
    if (total_is_of_device(total)) {
        const struct operation *operation = run_operation(run, process, total->key.a);
        return (struct spread){operation->hidden ? NULL : operation->name, kind_name(operation->info.kind),
                               true};
    }
    return (struct spread){0};
}

static void add_process(struct run *run, struct process *process, GHashTable *known, GPtrArray *rows)
{
    int32_t rank = process->rank;
    struct extrapolation *extrapolation = extrapolation_new(run, process);
    EACH_TOTAL (total, &process->totals) {
        struct spread wanted = row_of_total(run, process, total);
        if (!wanted.name || !total->values[IPROF_COUNT])
            continue;
        struct spread *row = g_hash_table_lookup(known, &wanted);
        if (!row) {
            row = g_memdup2(&wanted, sizeof wanted);
            row->min_ns = UINT64_MAX;
            g_hash_table_add(known, row);
            g_ptr_array_add(rows, row);
        } else if (row->latest_rank != rank) {
            close_rank(row);
        }
        row->latest_rank = rank;
        row->latest_ns += total_time_ns(extrapolation, total);
        row->is_estimated |= total->key.kind == IPROF_TOTAL_PASSED_OVER;
    }
    extrapolation_free(extrapolation);
}

static int compare_ranks(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;
    RETURN_IF_DIFFERENT(a->rank, b->rank);
    return 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct spread *a = *(struct spread *const *)left, *b = *(struct spread *const *)right;
    RETURN_IF_DIFFERENT(a->on_device, b->on_device);
    RETURN_IF_DIFFERENT(b->sum_ns, a->sum_ns);
    RETURN_IF_ORDERED(strcmp(a->name->text, b->name->text));
    return strcmp(a->group, b->group);
}

/* No rows unless there are several ranks. */
static struct spreads sum_spreads(struct run *run)
{
    struct spreads spreads = {g_ptr_array_new_with_free_func(g_free)};
    g_autoptr(GPtrArray) processes = g_ptr_array_new();
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        if (process->part->begun && process->rank >= 0)
            g_ptr_array_add(processes, process);
    }
    g_ptr_array_sort(processes, compare_ranks);

    g_autoptr(GHashTable) known = g_hash_table_new(hash_spread, same_spread);
    for (guint i = 0; i < processes->len; i++) {
        spreads.ranks += !i || compare_ranks(&processes->pdata[i - 1], &processes->pdata[i]);
        add_process(run, processes->pdata[i], known, spreads.rows);
    }
    if (spreads.ranks < 2)
        g_ptr_array_set_size(spreads.rows, 0);
    for (guint i = 0; i < spreads.rows->len; i++) {
        struct spread *row = spreads.rows->pdata[i];
        close_rank(row);
        row->mean_ns = row->sum_ns / MAX(spreads.ranks, 1);
        if (row->ranks < spreads.ranks)
            row->min_ns = 0;
    }
    g_ptr_array_sort(spreads.rows, compare_rows);
    return spreads;
}

static void *open_spread(struct analysis *analysis, GError **error)
{
    (void)error;
    return analysis->report && !analysis->baseline ? analysis->run : NULL;
}

static void print_table(void *data, struct report *report)
{
    struct run *run = data;
    if (options_flag(run->options, "trace"))
        return;
    struct spreads spreads = sum_spreads(run);
    g_autoptr(GPtrArray) rows = spreads.rows;
    if (!rows->len)
        return;
    struct table *table = table_new("Name|Kind|Min|Mean|Max|Max/Mean|Slowest rank");
    unsigned shown[2] = {0};
    for (guint i = 0; i < rows->len; i++) {
        const struct spread *row = rows->pdata[i];
        if (shown[row->on_device]++ >= TOP_ROWS && !report->all_rows)
            continue;
        table_cell(table, row->name->text);
        table_cell(table, row->group);
        const uint64_t times_ns[] = {row->min_ns, row->mean_ns, row->max_ns};
        for (size_t j = 0; j < G_N_ELEMENTS(times_ns); j++)
            table_cellf(table, "%s%s", row->is_estimated ? "~" : "", text_duration(times_ns[j]).text);
        char ratio[G_ASCII_DTOSTR_BUF_SIZE];
        table_cell(table, g_ascii_formatd(ratio, sizeof ratio, "%.2f",
                                          row->mean_ns ? (double)row->max_ns / (double)row->mean_ns : 1));
        table_cellf(table, "%d", row->slowest_rank);
    }
    report_gap(report);
    report_line(report, STYLE_HEADING, "Time per rank | %u Ranks |", spreads.ranks);
    table_print(table, report);
}

static void write_json(void *data, struct json *json)
{
    struct spreads spreads = sum_spreads(data);
    g_autoptr(GPtrArray) rows = spreads.rows;
    json_begin_list(json, "spread");
    for (guint i = 0; i < rows->len; i++) {
        const struct spread *row = rows->pdata[i];
        json_begin_object(json, NULL);
        json_text(json, "table", row->on_device ? "device" : "api");
        json_text(json, row->on_device ? "kind" : "backend", row->group);
        json_text(json, "name", row->name->text);
        json_unsigned(json, "ranks", spreads.ranks);
        json_unsigned(json, "min_ns", row->min_ns);
        json_unsigned(json, "mean_ns", row->mean_ns);
        json_unsigned(json, "max_ns", row->max_ns);
        json_signed(json, "slowest_rank", row->slowest_rank);
        json_end_object(json);
    }
    json_end_list(json);
}

const struct output spread_output = {.open = open_spread, .tables = print_table, .json = write_json};
