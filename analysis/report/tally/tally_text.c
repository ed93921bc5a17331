#include <inttypes.h>

#include "model/backend_text.h"
#include "report/tally/tally.h"
#include "report/tally/titles.h"
#include "write/text.h"

/* The rows under one heading. */
struct section {
    const struct run *run;
    enum row_table table;
    struct row **rows;
    guint count;
    bool ranks, geometry;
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
    static const char *const headers[ROWS_TABLE_COUNT] = {
        [ROWS_API] = "Name|Time|Time(%)|Calls|Average|Min|Max|Error",
        [ROWS_DEVICE] = "Name|Time|Time(%)|Calls|Average|Min|Max",
        [ROWS_TRAFFIC] = "Name|Byte|Byte(%)|Calls|Average|Min|Max",
        [ROWS_MARKERS] = "Name|Time|Wall(%)|Calls|Average|Min|Max|Device",
    };
    g_autoptr(GString) all = g_string_new(headers[section->table]);
    if (section->geometry)
        g_string_append(all, "|Grid|Workgroup|VGPRs|AGPRs|SGPRs|LDS|Scratch");
    if (section->run->options->extended) {
        g_string_append(all, section->ranks ? "|Host|Rank|PID" : "|Host|PID");
        if (section->table != ROWS_MARKERS)
            g_string_append(all, section->table == ROWS_DEVICE ? "|TID|Device" : "|TID");
    }
    return table_new(all->str);
}

static void add_amounts(struct table *table, const struct section *section, const struct row *row,
                        uint64_t whole, bool is_sum)
{
    uint64_t amount = amount_of(section, row);
    table_cell(table, amount_text(section, amount).text);
    table_cell(table, text_percent(amount, whole).text);
    table_cellf(table, "%" PRIu64, row->count);
    table_cell(table, is_sum ? NULL : amount_text(section, amount / row->count).text);
    table_cell(table, is_sum ? NULL : amount_text(section, row->min).text);
    table_cell(table, is_sum ? NULL : amount_text(section, row->max).text);
    if (section->table == ROWS_API)
        table_cellf(table, "%" PRIu64, row->errors);
    else if (section->table == ROWS_MARKERS && !is_sum)
        table_cell(table, text_duration(row->device_ns).text);
}

static void add_geometry(struct table *table, const struct iprof_operation *kernel)
{
    if (kernel->kind != IPROF_KIND_KERNEL) {
        for (int i = 0; i < 7; i++)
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
        table_cell(table, kernel->vgprs ? text_count(registers[i]).text : "-");
    table_cell(table, text_bytes(kernel->lds_bytes).text);
    table_cell(table, text_bytes(kernel->scratch_bytes).text);
}

static void add_place(struct table *table, const struct section *section, const struct row_key *key)
{
    table_cell(table, key->part->begin.host);
    if (section->ranks)
        table_cellf(table, "%d", key->part->begin.rank);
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
    g_autofree char *label = row_label(row);
    table_cell(table, label);
    add_amounts(table, section, row, whole, false);
    if (section->geometry)
        add_geometry(table, &row->key.operation);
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
    }
    return sum;
}

static void print_heading(const struct section *section, const struct rows *rows, struct report *report)
{
    const struct row *row = section->rows[0];
    g_autofree char *name = row_title(row, section->table);
    g_autoptr(GString) title = g_string_new(name);
    struct row_scope scope = rows_scope(rows, section->table, row->key.backend, row->key.caller);
    g_string_append_printf(title, " | %u Hostnames | %u Processes | %u Threads |", scope.hosts,
                           scope.processes, scope.threads);
    if (section->table == ROWS_DEVICE)
        g_string_append_printf(title, " %u Devices |", scope.devices);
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

static void print_section(const struct section *section, const struct rows *rows, struct report *report)
{
    print_heading(section, rows, report);
    struct table *table = new_table(section);
    struct row total = sum_from(section, 0);
    /* Ranges nest, so their sum means nothing. */
    bool has_total = section->table != ROWS_MARKERS;
    uint64_t whole = has_total ? amount_of(section, &total) : run_window_ns(section->run);
    guint shown = report_rows(report, section->count, section->rows[0]->key.caller != NULL);
    for (guint i = 0; i < shown; i++)
        add_row(table, section, section->rows[i], whole);
    if (shown < section->count) {
        struct row rest = sum_from(section, shown);
        table_cellf(table, "(%u more: --all-rows)", section->count - shown);
        add_amounts(table, section, &rest, whole, true);
        table_end_row(table);
    }
    if (has_total) {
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
    struct section section = {run, table, .geometry = table == ROWS_DEVICE && run->options->kernel_verbose};
    for (guint i = 0; i < run->parts->len; i++)
        section.ranks |= ((const struct part *)run->parts->pdata[i])->begin.rank >= 0;

    for (guint first = 0; first < sorted->len; first += section.count) {
        section.rows = (struct row **)sorted->pdata + first;
        section.count = 1;
        while (first + section.count < sorted->len &&
               compare_sections(section.rows, section.rows + section.count) == 0)
            section.count++;
        print_section(&section, rows, report);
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
        table_cellf(table, "(%u more: --all-rows)", failures->len - shown);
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
