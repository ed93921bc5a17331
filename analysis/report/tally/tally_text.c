/* The tally as text. A file or a pipe gets iprof's layout. A terminal also gets medians, and is spared long
 * tails. */
#include <inttypes.h>
#include <string.h>

#include "model/backend_text.h"
#include "report/tally/tally.h"
#include "report/tally/titles.h"
#include "write/text.h"

#define MIN_COMPACT_PERCENT 1 /* in a compact report, smaller rows are folded */

/* The rows under one heading. */
struct section {
    const struct run *run;
    enum row_table table;
    struct row **rows;
    guint count;
    bool is_compact;
    bool ranks, geometry, medians, errors, estimates; /* the columns that it has */
    const char *kernel_columns[KERNEL_FIGURES];       /* with `geometry`; NULL for one that is left out */
};

static uint64_t amount_of(const struct section *section, const struct row *row)
{
    return section->table == ROWS_TRAFFIC ? row->bytes : row->time_ns;
}

static struct short_text amount_text(const struct section *section, uint64_t amount)
{
    return section->table == ROWS_TRAFFIC ? text_bytes(amount) : text_duration(amount);
}

static struct table *new_table(const struct section *section)
{
    static const char *const amounts[ROWS_TABLE_COUNT] = {[ROWS_API] = "Time|Time(%)",
                                                          [ROWS_DEVICE] = "Time|Time(%)",
                                                          [ROWS_TRAFFIC] = "Byte|Byte(%)",
                                                          [ROWS_MARKERS] = "Time|Wall(%)"};
    g_autoptr(GString) all = g_string_new(NULL);
    g_string_printf(all, "Name|%s|Calls|Average%s|?Min|?Max%s%s", amounts[section->table],
                    section->medians ? "|Median" : "", section->errors ? "|Error" : "",
                    section->table == ROWS_MARKERS ? "|Device" : "");
    if (section->estimates)
        g_string_append(all, "|Timed|+/-");
    for (unsigned i = 0; section->geometry && i < KERNEL_FIGURES; i++)
        if (section->kernel_columns[i])
            g_string_append_printf(all, "|%s", section->kernel_columns[i]);
    if (section->run->options->extended) {
        g_string_append(all, section->ranks ? "|Host|Rank|PID" : "|Host|PID");
        if (section->table != ROWS_MARKERS)
            g_string_append(all, section->table == ROWS_DEVICE ? "|TID|Device" : "|TID");
    }
    return table_new(all->str);
}

static void add_estimate(struct table *table, const struct row *row)
{
    table_cellf(table, "%" PRIu64, row->count - row->estimated);
    if (!row->estimated)
        table_cell(table, "exact");
    else if (row->estimate.error_ns == ERROR_UNKNOWN)
        table_cell(table, "unknown");
    else
        table_cell(table, text_share(row->estimate.error_ns, row->time_ns).text);
}

static void add_amounts(struct table *table, const struct section *section, const struct row *row,
                        uint64_t whole, bool is_sum)
{
    uint64_t amount = amount_of(section, row);
    bool has_times = !row->estimated || row->estimated < row->count;
    if (row->estimated && !amount)
        table_cell(table, "never timed");
    else
        table_cellf(table, "%s%s", row->estimated ? "~" : "", amount_text(section, amount).text);
    table_cell(table, text_percent(amount, whole).text);
    table_cellf(table, "%" PRIu64, row->count);
    table_cell(table, is_sum || !has_times ? NULL : amount_text(section, amount / row->count).text);
    if (section->medians)
        table_cell(table, is_sum ? NULL : row->buckets ? text_duration(row_percentile(row, 50)).text : "-");
    table_cell(table, is_sum || !has_times ? NULL : amount_text(section, row->min).text);
    table_cell(table, is_sum || !has_times ? NULL : amount_text(section, row->max).text);
    if (section->errors)
        table_cellf(table, "%" PRIu64, row->errors);
    else if (section->table == ROWS_MARKERS && !is_sum)
        table_cell(table, text_duration(row->device_ns).text);
    if (section->estimates)
        add_estimate(table, row);
}

/* In a vendor's own terms, if all GPUs are of one API. */
static void name_kernel_columns(struct section *section)
{
    static const char *const usual[KERNEL_FIGURES] = {"Grid",  "Workgroup", "VGPRs",  "AGPRs",
                                                      "SGPRs", "LDS",       "Scratch"};
    memcpy(section->kernel_columns, usual, sizeof usual);
    const char *backend = NULL;
    for (guint i = 0; i < section->run->devices->len; i++) {
        const struct device *device = section->run->devices->pdata[i];
        const char *own = run_caller_name(device->process->part, device->info.api);
        if (backend && own != backend)
            return;
        backend = own;
    }
    if (backend)
        backend_kernel_terms(backend, "kernel-columns", section->kernel_columns);
}

static void add_geometry(struct table *table, const char *const *columns,
                         const struct iprof_operation *kernel)
{
    if (kernel->kind != IPROF_KIND_KERNEL) {
        for (int i = 0; i < KERNEL_FIGURES; i++)
            if (columns[i])
                table_cell(table, "-");
        return;
    }
    table_cellf(table, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, kernel->grid_x, kernel->grid_y, kernel->grid_z);
    if (kernel->workgroup_x)
        table_cellf(table, "%ux%ux%u", kernel->workgroup_x, kernel->workgroup_y, kernel->workgroup_z);
    else
        table_cell(table, "auto");
    const uint32_t registers[] = {kernel->vgprs, kernel->agprs, kernel->sgprs};
    for (size_t i = 0; i < G_N_ELEMENTS(registers); i++)
        if (columns[KERNEL_VGPRS + i])
            table_cell(table, kernel->vgprs ? text_count(registers[i]).text : "-");
    table_cell(table, text_bytes(kernel->lds_bytes).text);
    table_cell(table, text_bytes(kernel->scratch_bytes).text);
}

static void add_place(struct table *table, const struct section *section, const struct row_key *key)
{
    table_cell(table, key->part->begin.host);
    if (section->ranks)
        table_cellf(table, "%d", row_rank(key));
    table_cellf(table, "%u", key->process->pid);
    if (key->thread)
        table_cellf(table, "%u", key->thread->tid);
    else if (section->table != ROWS_MARKERS)
        table_cell(table, "-");
    if (key->device)
        table_cellf(table, "%u", key->device->number);
}

static void add_row(struct table *table, const struct section *section, const struct row *row, uint64_t whole)
{
    g_autofree char *label = section->is_compact ? row_short_label(row) : row_label(row);
    table_cell(table, label);
    add_amounts(table, section, row, whole, false);
    if (section->geometry)
        add_geometry(table, section->kernel_columns, &row->key.operation);
    if (section->run->options->extended)
        add_place(table, section, &row->key);
    table_end_row(table);
}

static struct row sum_from(const struct section *section, guint first)
{
    struct row sum = {0};
    for (guint i = first; i < section->count; i++) {
        sum.count += section->rows[i]->count;
        sum.errors += section->rows[i]->errors;
        sum.time_ns += section->rows[i]->time_ns;
        sum.bytes += section->rows[i]->bytes;
        sum.estimated += section->rows[i]->estimated;
        estimate_add(&sum.estimate, section->rows[i]->estimate);
    }
    return sum;
}

static void print_heading(const struct section *section, const struct rows *rows, struct report *report)
{
    const struct row *row = section->rows[0];
    g_autofree char *name = row_title(row, section->table);
    g_autoptr(GString) title = g_string_new(name);
    struct row_scope scope = rows_scope(rows, section->table, row->key.backend, row->key.caller);
    const uint32_t counts[] = {scope.hosts, scope.processes, scope.threads, scope.devices};
    static const char *const nouns[] = {"Hostnames", "Processes", "Threads", "Devices"};
    for (size_t i = 0; i < G_N_ELEMENTS(nouns) - (section->table != ROWS_DEVICE); i++)
        if (!report->is_compact || counts[i] > 1)
            g_string_append_printf(title, " | %u %s", counts[i], nouns[i]);
    g_string_append(title, report->is_compact ? "" : " |");
    report_gap(report);
    report_line(report, STYLE_HEADING, "%s", title->str);
}

/* For the two cases in which the Total row would mislead. */
static void print_remark(const struct section *section, const struct row *total, struct report *report)
{
    const struct row_key *key = &section->rows[0]->key;
    if (section->table != ROWS_API)
        return;
    const char *remark = backend_text(key->backend, "table-remark");
    if (key->caller && total->errors)
        report_line(report, STYLE_PLAIN,
                    "These errors went to %s, not to the program: runtimes probe by trying.", key->caller);
    else if (remark && section->count > 1)
        report_line(report, STYLE_PLAIN, "%s", remark);
    report_gap(report);
}

/* In a compact report, a runtime's own calls, and an API that took next to no time, get a line in place of a
 * table. */
static void print_calls_line(const struct section *section, struct report *report)
{
    g_autofree char *title = row_title(section->rows[0], section->table);
    struct row total = sum_from(section, 0);
    report_line(report, STYLE_FAINT, "%s: %s call%s, %s, most in %s", title, text_count(total.count).text,
                text_plural(total.count), text_duration(total.time_ns).text,
                section->rows[0]->key.name->text);
}

/* So does the memory traffic of each API. A runtime's own is the same bytes again, and gets none. */
static void print_traffic_line(const struct section *section, struct report *report)
{
    struct row sums[IPROF_DIRECTION_COUNT] = {0};
    for (guint i = 0; i < section->count; i++) {
        sums[section->rows[i]->key.operation.direction].count += section->rows[i]->count;
        sums[section->rows[i]->key.operation.direction].bytes += section->rows[i]->bytes;
    }
    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned i = 1; i <= IPROF_DIRECTION_COUNT; i++) {
        unsigned direction = i % IPROF_DIRECTION_COUNT;
        if (sums[direction].count)
            g_string_append_printf(
                line, "%s%s %s in %s call%s", line->len ? ", " : "",
                direction ? direction_name(direction) : "other", text_bytes(sums[direction].bytes).text,
                text_count(sums[direction].count).text, text_plural(sums[direction].count));
    }
    report_line(report, STYLE_PLAIN, "Memory traffic (%s): %s", section->rows[0]->key.backend, line->str);
}

static guint rows_to_show(const struct section *section, uint64_t whole, const struct report *report)
{
    guint shown = report_rows(report, section->count, section->rows[0]->key.caller != NULL);
    while (report->is_compact && shown > 1 &&
           amount_of(section, section->rows[shown - 1]) < whole / 100 * MIN_COMPACT_PERCENT)
        shown--;
    return shown + 1 == section->count ? section->count : shown; /* the rest take a row of their own */
}

static void print_section(struct section *section, const struct rows *rows, struct report *report)
{
    print_heading(section, rows, report);
    struct row total = sum_from(section, 0);
    section->errors = section->table == ROWS_API && (total.errors || !report->is_compact);
    section->medians = report->is_terminal && section->rows[0]->buckets;
    section->estimates = total.estimated > 0;
    struct table *table = new_table(section);
    /* Ranges nest, so their sum means nothing. */
    bool has_total = section->table != ROWS_MARKERS;
    uint64_t whole = has_total ? amount_of(section, &total) : run_window_ns(section->run);
    guint shown = rows_to_show(section, whole, report);
    for (guint i = 0; i < shown; i++)
        add_row(table, section, section->rows[i], whole);
    if (shown < section->count) {
        struct row rest = sum_from(section, shown);
        table_begin_rest(table, section->count - shown);
        add_amounts(table, section, &rest, whole, true);
        table_end_row(table);
    }
    if (has_total && (section->count > 1 || !report->is_compact)) {
        table_cell(table, "Total");
        add_amounts(table, section, &total, whole, true);
    }
    table_print(table, report);
    print_remark(section, &total, report);
}

static int compare_sections(const void *left, const void *right)
{
    return row_compare_titles(*(struct row *const *)left, *(struct row *const *)right);
}

static void print_sections(const struct run *run, const struct rows *rows, enum row_table table,
                           struct report *report)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, rows->tables[table], NULL, NULL);
    g_ptr_array_sort(sorted, compare_sections); /* stable */
    struct section section = {run, table, .is_compact = report->is_compact,
                              .geometry = table == ROWS_DEVICE && run->options->kernel_verbose};
    name_kernel_columns(&section);
    for (guint i = 0; i < run->processes->len; i++)
        section.ranks |= ((const struct process *)run->processes->pdata[i])->rank >= 0;

    uint64_t program_ns = 0;
    for (guint i = 0; table == ROWS_API && i < sorted->len; i++) {
        const struct row *row = sorted->pdata[i];
        program_ns += row->key.caller ? 0 : row->time_ns;
    }

    for (guint first = 0; first < sorted->len; first += section.count) {
        section.rows = (struct row **)sorted->pdata + first;
        section.count = 1;
        while (first + section.count < sorted->len &&
               compare_sections(section.rows, section.rows + section.count) == 0)
            section.count++;
        bool by_runtime = section.rows[0]->key.caller;
        bool is_slight = sum_from(&section, 0).time_ns < program_ns / 100 * MIN_COMPACT_PERCENT;
        if (!report->is_compact || (table != ROWS_TRAFFIC && !by_runtime && !is_slight))
            print_section(&section, rows, report);
        else if (table != ROWS_TRAFFIC)
            print_calls_line(&section, report);
        else if (!by_runtime)
            print_traffic_line(&section, report);
    }
}

/* A runtime's own failures are mostly probes that it expects to fail, so they are shown only on request. */
static void print_failures(const struct rows *rows, struct report *report)
{
    g_autoptr(GPtrArray) failures = g_ptr_array_new();
    for (guint i = 0; i < rows->tables[ROWS_FAILURES]->len; i++) {
        struct row *row = rows->tables[ROWS_FAILURES]->pdata[i];
        if (!row->key.caller || report->all_rows)
            g_ptr_array_add(failures, row);
    }
    if (!failures->len)
        return;
    report_gap(report);
    report_line(report, STYLE_HEADING, "Failed calls");
    bool by_thread = ((const struct row *)failures->pdata[0])->key.process;
    struct table *table = table_new(by_thread ? "Name|Status|Calls|Time|PID|TID" : "Name|Status|Calls|Time");
    guint shown = report_rows(report, failures->len, false);
    for (guint i = 0; i < shown; i++) {
        const struct row *row = failures->pdata[i];
        if (row->key.caller)
            table_cellf(table, "%s called by %s", row->key.name->text, row->key.caller);
        else
            table_cell(table, row->key.name->text);
        table_cell(table, row->key.status);
        table_cellf(table, "%" PRIu64, row->count);
        table_cell(table, text_duration(row->time_ns).text);
        if (by_thread) {
            table_cellf(table, "%u", row->key.process->pid);
            table_cellf(table, "%u", row->key.thread ? row->key.thread->tid : 0);
        }
    }
    if (shown < failures->len)
        table_begin_rest(table, failures->len - shown);
    table_print(table, report);
}

void tally_print(const struct run *run, const struct rows *rows, struct report *report)
{
    print_sections(run, rows, ROWS_API, report);
    print_failures(rows, report);
    print_sections(run, rows, ROWS_DEVICE, report);
    print_sections(run, rows, ROWS_TRAFFIC, report);
    print_sections(run, rows, ROWS_MARKERS, report);
}
