/* The *_stats.csv files. Their figures are the totals, so they are exact also where the detail is not. Only
 * the standard deviation needs the spans, and it is left empty if some are missing. */
#include <math.h>
#include <string.h>

#include "export/rocprof/files.h"
#include "export/rocprof/stats.h"
#include "model/compare.h"
#include "report/tally/rows.h"

#define COLUMNS "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev"

enum family {
    CALLS,
    KERNELS,
    COPIES,
    OTHER_OPERATIONS,
    MARKERS,
    FAMILY_COUNT
};

/* CALLS has no entry: its file and its domain depend on the API. */
static const struct {
    const char *stem, *domain;
} families[FAMILY_COUNT] = {
    [KERNELS] = {"kernel", "KERNEL_DISPATCH"},
    [COPIES] = {"memory_copy", "MEMORY_COPY"},
    [OTHER_OPERATIONS] = {"other_operation", "OTHER_OPERATION"},
    [MARKERS] = {"marker_api", "MARKER_API"},
};

struct stats {
    GArray *lines[FAMILY_COUNT]; /* by name index; copies by direction */
};

static void begin(void *self, struct exporter *exporter)
{
    struct stats *stats = self;
    add_api_sheets(exporter, "_stats.csv", COLUMNS);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        stats->lines[i] = g_array_new(false, true, sizeof(struct stats_line));
        if (families[i].stem)
            api_sheet(exporter, families[i].stem, "_stats.csv", COLUMNS);
    }
}

static void clear(void *self)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        g_clear_pointer(&((struct stats *)self)->lines[i], g_array_unref);
}

/* `operation` is given for a device operation, and then decides on the family. */
static struct stats_line *line_of(struct stats *stats, enum family family, const struct name *name,
                                  const struct iprof_operation *operation)
{
    if (operation && operation->kind != IPROF_KIND_KERNEL)
        family = operation->kind == IPROF_KIND_COPY ? COPIES : OTHER_OPERATIONS;
    bool is_copy = operation && family == COPIES;
    struct stats_line *line =
        export_slot(stats->lines[family], is_copy ? operation->direction : name->index, sizeof *line);
    if (!line->name)
        *line = (struct stats_line){families[family].stem, families[family].domain,
                                    is_copy ? vocabulary_copy(operation->direction) : name->text};
    return line;
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    (void)link;
    struct stats_line *line;
    if (span->type == SPAN_CALL && span->ending != ENDING_UNFINISHED)
        line = line_of(self, CALLS, span->call.function->name, NULL);
    else if (span->type == SPAN_DEVICE_OP)
        line = line_of(self, KERNELS, span->op.operation->name, &span->op.operation->info);
    else if (span->type == SPAN_RANGE)
        line = line_of(self, MARKERS, span->range.name, NULL);
    else
        return;
    long double duration_ns = span_duration_ns(span);
    line->spans += span->ending != ENDING_LOST;
    line->squares += duration_ns * duration_ns;
}

static void merge(struct stats_line *into, const struct stats_line *from)
{
    into->min_ns = into->count ? MIN(into->min_ns, from->min_ns) : from->min_ns;
    into->max_ns = MAX(into->max_ns, from->max_ns);
    into->count += from->count;
    into->total_ns += from->total_ns;
    into->spans += from->spans;
    into->squares += from->squares;
}

static void add_totals(struct stats *stats, struct run *run, const GPtrArray *totals, enum family family)
{
    for (guint i = 0; i < totals->len; i++) {
        const struct row *row = totals->pdata[i];
        struct stats_line *line =
            line_of(stats, family, row->key.name, family == KERNELS ? &row->key.operation : NULL);
        merge(line, &(struct stats_line){.count = row->count, .total_ns = row->time_ns, row->min, row->max});
        if (family == CALLS) {
            line->stem = vocabulary_stem(run, row->key.backend, row->heading);
            g_autofree char *domain = g_ascii_strup(line->stem, -1);
            line->domain = names_intern(run->names, domain)->text;
        }
    }
}

static int compare_lines(const void *left, const void *right)
{
    const struct stats_line *a = left, *b = right;
    RETURN_IF_ORDERED(strcmp(a->stem, b->stem));
    RETURN_IF_DIFFERENT(b->total_ns, a->total_ns);
    return strcmp(a->name, b->name);
}

static void put_real(struct csv_file *sheet, const char *format, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    csv_bare(sheet, g_ascii_formatd(text, sizeof text, format, value));
}

static void put_line(struct csv_file *sheet, const struct stats_line *line, uint64_t whole_ns)
{
    long double mean = (long double)line->total_ns / line->count;
    double percent = whole_ns ? 100.0 * line->total_ns / whole_ns : 0;
    double deviation = stats_deviation_ns(line);
    csv_text(sheet, line->name);
    csv_unsigned(sheet, line->count);
    csv_unsigned(sheet, line->total_ns);
    put_real(sheet, mean > 0.01 ? "%.6f" : "%.8e", (double)mean);
    put_real(sheet, percent >= 1 ? "%.2f" : percent > 0.01 ? "%.4f" : "%.3e", percent);
    csv_unsigned(sheet, line->min_ns);
    csv_unsigned(sheet, line->max_ns);
    if (!isnan(deviation))
        put_real(sheet, deviation > 0.01 ? "%.6f" : "%.8e", deviation);
    else
        csv_text(sheet, NULL);
}

/* Writes each line to the file of its stem, and adds each file's sum to `domains`, if that is given. */
static void write_files(struct exporter *exporter, GArray *all, GArray *domains)
{
    g_array_sort(all, compare_lines);
    const struct stats_line *lines = (const struct stats_line *)all->data;
    for (guint first = 0, next = 0; first < all->len; first = next) {
        struct stats_line sum = {"domain", .name = lines[first].domain};
        for (; next < all->len && strcmp(lines[next].stem, lines[first].stem) == 0; next++)
            merge(&sum, &lines[next]);
        struct csv_file *sheet = api_sheet(exporter, lines[first].stem, "_stats.csv", COLUMNS);
        for (guint i = first; i < next; i++)
            put_line(sheet, &lines[i], sum.total_ns);
        if (domains)
            g_array_append_val(domains, sum);
    }
}

static void end(void *self, struct exporter *exporter)
{
    struct stats *stats = self;
    struct rows *rows = exporter_rows(exporter);
    add_totals(stats, exporter->run, rows->tables[ROWS_API], CALLS);
    add_totals(stats, exporter->run, rows->tables[ROWS_DEVICE], KERNELS);
    add_totals(stats, exporter->run, rows->tables[ROWS_MARKERS], MARKERS);
    rows_free(rows);

    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct stats_line));
    g_autoptr(GArray) domains = g_array_new(false, false, sizeof(struct stats_line));
    for (size_t family = 0; family < FAMILY_COUNT; family++)
        for (guint i = 0; i < stats->lines[family]->len; i++)
            if (g_array_index(stats->lines[family], struct stats_line, i).count)
                g_array_append_val(all, g_array_index(stats->lines[family], struct stats_line, i));
    write_files(exporter, all, domains);
    summary_write(exporter, all);
    csv_files_get(exporter->sheets, "domain_stats.csv", COLUMNS, CSV_ALWAYS);
    write_files(exporter, domains, NULL);
}

const struct export_part stats_files = {sizeof(struct stats), .begin = begin, .span = add_span, .end = end,
                                        .clear = clear};
