/* rocprofv3's --summary, --summary-per-domain and --summary-groups: its statistics as tables of text. */
#include <stdio.h>
#include <string.h>

#include "export/rocprof/stats.h"
#include "model/compare.h"
#include "write/text.h"

#define NUMBER_WIDTH 15
#define COLUMN_COUNT 9

static const struct unit {
    const char *name;
    double ns;
} units[] = {{"nsec", 1}, {"usec", 1e3}, {"msec", 1e6}, {"sec", 1e9}};

static const struct unit *unit_of(const struct options *options)
{
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++)
        if (g_strcmp0(export_setting(options, "summary_units"), units[i].name) == 0)
            return &units[i];
    return units;
}

static int compare_lines(const void *left, const void *right)
{
    const struct stats_line *a = *(struct stats_line *const *)left, *b = *(struct stats_line *const *)right;
    RETURN_IF_DIFFERENT(b->total_ns, a->total_ns);
    return strcmp(a->name, b->name);
}

static void append_spaces(GString *out, int count)
{
    g_string_append_printf(out, "%*s", MAX(count, 0), "");
}

static void append_heading(GString *out, const struct unit *unit, const int *widths)
{
    static const struct {
        const char *title;
        bool has_unit;
    } columns[COLUMN_COUNT] = {{"NAME"},           {"DOMAIN"},        {"CALLS"},
                               {"DURATION", true}, {"AVERAGE", true}, {"PERCENT (INC)"},
                               {"MIN", true},      {"MAX", true},     {"STDDEV"}};
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        g_autofree char *title = columns[i].has_unit
                                     ? g_strdup_printf("%s (%s)", columns[i].title, unit->name)
                                     : g_strdup(columns[i].title);
        int room = widths[i] - (int)strlen(title);
        g_string_append_printf(out, "| %*s%s%*s ", room / 2, "", title, room - room / 2, "");
    }
    g_string_append(out, "|\n");
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        g_autofree char *rule = g_strnfill(widths[i] + 2, '-');
        g_string_append_printf(out, "|%s", rule);
    }
    g_string_append(out, "|\n");
}

static void append_number(GString *out, const char *format, double value, int width)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append_printf(out, " %*s |", width,
                           isnan(value) ? "" : g_ascii_formatd(text, sizeof text, format, value));
}

static void append_line(GString *out, const struct stats_line *line, const struct unit *unit,
                        const int *widths, uint64_t whole_ns)
{
    const char *time_format = unit->ns > 1 ? "%.6f" : "%.0f";
    append_spaces(out, widths[0] - text_append_safe(g_string_append(out, "| "), line->name, -1));
    g_string_append_printf(out, " | %-*s |", widths[1], line->domain);
    append_number(out, "%.0f", (double)line->count, widths[2]);
    append_number(out, time_format, (double)line->total_ns / unit->ns, widths[3]);
    append_number(out, "%.3e", (double)line->total_ns / (double)line->count / unit->ns, widths[4]);
    append_number(out, "%.6f", whole_ns ? 100.0 * (double)line->total_ns / (double)whole_ns : 0, widths[5]);
    append_number(out, time_format, (double)line->min_ns / unit->ns, widths[6]);
    append_number(out, time_format, (double)line->max_ns / unit->ns, widths[7]);
    append_number(out, "%.3e", stats_deviation_ns(line) / unit->ns, widths[8]);
    g_string_append_c(out, '\n');
}

/* A table of the lines of these domains, unless there are none. `label` precedes the word SUMMARY. */
static void append_table(GString *out, const GArray *lines, const GPtrArray *domains, const char *label,
                         const struct unit *unit)
{
    int widths[COLUMN_COUNT] = {NUMBER_WIDTH, 12,           NUMBER_WIDTH, NUMBER_WIDTH, NUMBER_WIDTH,
                                13,           NUMBER_WIDTH, NUMBER_WIDTH, NUMBER_WIDTH};
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    g_autoptr(GString) name = g_string_new(NULL);
    uint64_t whole_ns = 0;
    for (guint i = 0; i < lines->len; i++) {
        struct stats_line *line = &g_array_index(lines, struct stats_line, i);
        if (!g_ptr_array_find_with_equal_func((GPtrArray *)domains, line->domain, g_str_equal, NULL))
            continue;
        g_ptr_array_add(chosen, line);
        whole_ns += line->total_ns;
        int columns = text_append_safe(g_string_truncate(name, 0), line->name, -1);
        widths[0] = MAX(widths[0], columns);
        widths[1] = MAX(widths[1], (int)strlen(line->domain));
    }
    if (!chosen->len)
        return;
    g_ptr_array_sort(chosen, compare_lines);
    g_string_append_printf(out, "\nROCPROFV3 %s%sSUMMARY:\n\n", label, *label ? " " : "");
    append_heading(out, unit, widths);
    for (guint i = 0; i < chosen->len; i++)
        append_line(out, chosen->pdata[i], unit, widths, whole_ns);
    g_string_append_c(out, '\n');
}

static void append_group(GString *out, struct run *run, const GArray *lines, const GPtrArray *domains,
                         const char *pattern)
{
    g_autofree char *whole = g_strdup_printf("^(?:%s)$", pattern);
    g_autoptr(GPtrArray) matching = g_ptr_array_new();
    g_autoptr(GString) label = g_string_new(NULL);
    for (guint i = 0; i < domains->len; i++) {
        if (!g_regex_match_simple(whole, domains->pdata[i], G_REGEX_RAW, 0))
            continue;
        g_ptr_array_add(matching, domains->pdata[i]);
        g_string_append_printf(label, "%s%s", label->len ? " + " : "", (const char *)domains->pdata[i]);
    }
    if (!matching->len)
        run_warn(run, IPROF_LOSS_NONE, "--summary-groups \"%s\" matches no domain of this run.", pattern);
    append_table(out, lines, matching, label->str, unit_of(run->options));
}

void summary_write(struct exporter *exporter, const GArray *lines)
{
    const struct options *options = exporter->run->options;
    const char *target = export_setting(options, "summary_output_file");
    if (!target || !exporter->scope)
        return;
    g_autoptr(GPtrArray) domains = g_ptr_array_new();
    for (guint i = 0; i < lines->len; i++) {
        const char *domain = g_array_index(lines, struct stats_line, i).domain;
        if (!g_ptr_array_find_with_equal_func(domains, domain, g_str_equal, NULL))
            g_ptr_array_add(domains, (char *)domain);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; export_setting(options, "summary_per_domain") && i < domains->len; i++)
        append_group(text, exporter->run, lines, domains, domains->pdata[i]);
    g_auto(GStrv) groups = export_settings(options, "summary_groups");
    for (char **pattern = groups; *pattern; pattern++)
        append_group(text, exporter->run, lines, domains, *pattern);
    if (export_setting(options, "summary"))
        append_table(text, lines, domains, "", unit_of(options));

    FILE *stream = g_str_equal(target, "stdout") ? stdout : g_str_equal(target, "stderr") ? stderr : NULL;
    if (stream) {
        fputs(text->str, stream);
        fflush(stream);
        return;
    }
    g_autofree char *name = g_strconcat(target, ".txt", NULL);
    csv_files_allow(exporter->sheets, name);
    csv_append(csv_files_get(exporter->sheets, name, NULL, 0), text->str);
}
