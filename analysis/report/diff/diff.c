/* --diff: the totals of two runs side by side, and the gate of --fail-over. */
#include <inttypes.h>
#include <math.h>

#include "output.h"
#include "report/diff/changes.h"
#include "report/tally/titles.h"
#include "write/text.h"

static const struct {
    enum row_table table;
    const char *key;
} compared[] = {
    {ROWS_API, "api"}, {ROWS_DEVICE, "device"}, {ROWS_TRAFFIC, "traffic"}, {ROWS_MARKERS, "markers"}};

static const char *const side_names[SIDE_COUNT] = {"A", "B"};

struct diff {
    struct analysis *analysis;
    struct run *runs[SIDE_COUNT];
    struct rows *rows[SIDE_COUNT];
    uint64_t wall_ns[SIDE_COUNT], device_ns[SIDE_COUNT];
    double limit_percent; /* NAN without --fail-over */
};

static void *diff_open(struct analysis *analysis, GError **error)
{
    (void)error;
    if (!analysis->baseline || !analysis->report)
        return NULL;
    struct diff *diff = g_new(struct diff, 1);
    *diff = (struct diff){analysis,
                          {analysis->baseline, analysis->run},
                          .limit_percent = options_real(analysis->options, "fail-over", NAN)};
    return diff;
}

static bool grew_too_much(const struct diff *diff, const uint64_t *sides)
{
    return ((double)sides[SIDE_B] - (double)sides[SIDE_A]) * 100 >
           diff->limit_percent * (double)sides[SIDE_A];
}

/* Not before the report is written: totals that had to be made from the spans are final only then. */
static void compare_runs(struct diff *diff)
{
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        diff->rows[side] = rows_new(diff->runs[side], 0);
        diff->wall_ns[side] = diff->runs[side]->wall_ns;
        const GPtrArray *operations = diff->rows[side]->tables[ROWS_DEVICE];
        for (guint i = 0; i < operations->len; i++)
            diff->device_ns[side] += ((const struct row *)operations->pdata[i])->time_ns;
    }
    diff->analysis->regressed = grew_too_much(diff, diff->wall_ns) || grew_too_much(diff, diff->device_ns);
}

/* What makes the two hard to compare. */
static GPtrArray *find_warnings(const struct diff *diff)
{
    GPtrArray *warnings = g_ptr_array_new_with_free_func(g_free);
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        const struct run *run = diff->runs[side];
        const struct iprof_part_end *worst = &((const struct part *)run->parts->pdata[0])->end;
        for (guint i = 1; i < run->parts->len && !worst->signal && !worst->exit_code; i++)
            worst = &((const struct part *)run->parts->pdata[i])->end;
        if (worst->signal || worst->exit_code)
            g_ptr_array_add(warnings, g_strdup_printf("Run %s ended with %s %d.", side_names[side],
                                                      worst->signal ? "signal" : "status",
                                                      worst->signal ? (int)worst->signal : worst->exit_code));
        if (*run->options->ranges && !diff->rows[side]->tables[ROWS_MARKERS]->len)
            g_ptr_array_add(warnings, g_strdup_printf("Run %s has no marker range that --range names.",
                                                      side_names[side]));
        if (!run->complete)
            g_ptr_array_add(
                warnings,
                g_strdup_printf("Run %s is incomplete: its report says what is missing.", side_names[side]));
    }
    if (!diff->device_ns[SIDE_A] != !diff->device_ns[SIDE_B])
        g_ptr_array_add(warnings, g_strdup_printf("Only run %s has device times.",
                                                  side_names[diff->device_ns[SIDE_B] ? SIDE_B : SIDE_A]));
    return warnings;
}

static struct short_text text_ratio(const uint64_t *sides)
{
    struct short_text ratio = {"-"};
    if (!sides[SIDE_A] != !sides[SIDE_B]) {
        g_strlcpy(ratio.text, sides[SIDE_A] ? "gone" : "new", sizeof ratio.text);
    } else if (sides[SIDE_A]) {
        double value = (double)sides[SIDE_B] / (double)sides[SIDE_A];
        g_ascii_formatd(ratio.text, sizeof ratio.text - 1, value < 0.1 ? "%.2g" : "%.2f", value);
        g_strlcat(ratio.text, "x", sizeof ratio.text);
    }
    return ratio;
}

static void add_figures(struct table *table, const struct change *change, enum row_table kind)
{
    struct short_text (*text_of)(uint64_t) = kind == ROWS_TRAFFIC ? text_bytes : text_duration;
    uint64_t a = change->amount[SIDE_A], b = change->amount[SIDE_B];
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        table_cellf(table, "%" PRIu64, change->calls[side]);
    table_cell(table, text_ratio(change->calls).text);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        table_cell(table, change->calls[side] ? text_of(change->amount[side]).text : "-");
    table_cell(table, text_ratio(change->amount).text);
    table_cellf(table, "%s%s", a == b ? "" : a < b ? "+" : "-", text_of(MAX(a, b) - MIN(a, b)).text);
}

static struct change sum_of(struct change *const *changes, guint count)
{
    struct change sum = {0};
    for (guint i = 0; i < count; i++) {
        for (unsigned side = 0; side < SIDE_COUNT; side++) {
            sum.calls[side] += changes[i]->calls[side];
            sum.amount[side] += changes[i]->amount[side];
        }
    }
    return sum;
}

static void print_section(struct change *const *changes, guint count, enum row_table kind,
                          struct report *report)
{
    g_autofree char *title = row_title(changes[0]->row, kind);
    report_gap(report);
    report_line(report, STYLE_HEADING, "%s", title);
    struct table *table =
        table_new(kind == ROWS_TRAFFIC ? "Name|Calls A|Calls B|B/A|Byte A|Byte B|B/A|Change"
                                       : "Name|Calls A|Calls B|B/A|Time A|Time B|B/A|Change");
    guint shown = report_rows(report, count, false);
    for (guint i = 0; i < shown; i++) {
        g_autofree char *label = row_label(changes[i]->row);
        table_cell(table, label);
        add_figures(table, changes[i], kind);
    }
    if (shown < count) {
        struct change rest = sum_of(changes + shown, count - shown);
        table_cellf(table, "(%u more: --all-rows)", count - shown);
        add_figures(table, &rest, kind);
    }
    if (kind != ROWS_MARKERS) { /* ranges nest, so their sum means nothing */
        struct change total = sum_of(changes, count);
        table_cell(table, "Total");
        add_figures(table, &total, kind);
    }
    table_print(table, report);
}

static int compare_sections(const void *left, const void *right)
{
    return row_compare_titles((*(struct change *const *)left)->row, (*(struct change *const *)right)->row);
}

static void print_table(const struct diff *diff, enum row_table kind, struct report *report)
{
    g_autoptr(GPtrArray) changes = changes_new(diff->rows, kind);
    g_ptr_array_sort(changes, compare_sections); /* stable */
    struct change **all = (struct change **)changes->pdata;
    for (guint first = 0, end = 0; first < changes->len; first = end) {
        while (end < changes->len && compare_sections(all + first, all + end) == 0)
            end++;
        print_section(all + first, end - first, kind, report);
    }
}

static const char *argument(const struct run *run, uint32_t index)
{
    return run_property(((const struct part *)run->parts->pdata[0])->properties, "argv", index);
}

static void print_command(const struct diff *diff, enum side side, struct report *report)
{
    g_autoptr(GString) command = g_string_new(NULL);
    for (uint32_t i = 0; argument(diff->runs[side], i); i++)
        g_string_append_printf(command, " %s", argument(diff->runs[side], i));
    report_line(report, STYLE_PLAIN, "%s:%s", side_names[side], command->str);
}

static void print_sum(const struct diff *diff, const char *what, const uint64_t *sides, struct report *report)
{
    bool failed = grew_too_much(diff, sides);
    g_autofree char *footer =
        isnan(diff->limit_percent)
            ? g_strdup("")
            : g_strdup_printf(": %s the limit of +%g%%", failed ? "over" : "within", diff->limit_percent);
    report_line(report, failed ? STYLE_WARNING : STYLE_PLAIN, "%s %s -> %s (%s)%s", what,
                text_duration(sides[SIDE_A]).text, text_duration(sides[SIDE_B]).text, text_ratio(sides).text,
                footer);
}

static void diff_text(void *self, struct report *report)
{
    struct diff *diff = self;
    compare_runs(diff);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        print_command(diff, side, report);
    for (size_t i = 0; i < G_N_ELEMENTS(compared); i++)
        print_table(diff, compared[i].table, report);
    report_gap(report);
    g_autoptr(GPtrArray) warnings = find_warnings(diff);
    for (guint i = 0; i < warnings->len; i++)
        report_line(report, STYLE_WARNING, "Warning: %s", (const char *)warnings->pdata[i]);
    print_sum(diff, "Wall", diff->wall_ns, report);
    if (diff->device_ns[SIDE_A] || diff->device_ns[SIDE_B])
        print_sum(diff, "Device time", diff->device_ns, report);
}

static struct short_text side_key(const char *stem, enum side side)
{
    struct short_text key;
    g_snprintf(key.text, sizeof key.text, "%s_%c", stem, side == SIDE_A ? 'a' : 'b');
    return key;
}

static void write_sides(struct json *json, const char *stem, const uint64_t *sides)
{
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        json_unsigned(json, side_key(stem, side).text, sides[side]);
}

static void write_change(const struct change *change, enum row_table kind, struct json *json)
{
    const struct row_key *key = &change->row->key;
    json_begin_object(json, NULL);
    if (kind == ROWS_DEVICE)
        json_text(json, "kind", kind_name(key->operation.kind));
    json_text(json, "name", key->name->text);
    if (key->backend) {
        json_text(json, "backend", key->backend);
        json_text(json, "caller", key->caller ? key->caller : "program");
    }
    if (kind == ROWS_TRAFFIC || key->operation.direction != IPROF_DIRECTION_NONE)
        json_text(json, "direction", direction_name(key->operation.direction));
    write_sides(json, "calls", change->calls);
    if (kind == ROWS_API)
        write_sides(json, "errors", change->errors);
    write_sides(json, kind == ROWS_TRAFFIC ? "bytes" : "time_ns", change->amount);
    json_real(json, "ratio", (double)change->amount[SIDE_B] / (double)change->amount[SIDE_A]);
    json_end_object(json);
}

static void diff_json(void *self, struct json *json)
{
    struct diff *diff = self;
    compare_runs(diff);
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        json_begin_list(json, side_key("command", side).text);
        for (uint32_t i = 0; argument(diff->runs[side], i); i++)
            json_text(json, NULL, argument(diff->runs[side], i));
        json_end_list(json);
        json_bool(json, side_key("complete", side).text, diff->runs[side]->complete);
    }
    write_sides(json, "wall_ns", diff->wall_ns);
    write_sides(json, "device_ns", diff->device_ns);
    json_bool(json, "regressed", diff->analysis->regressed);

    g_autoptr(GPtrArray) warnings = find_warnings(diff);
    json_begin_list(json, "warnings");
    for (guint i = 0; i < warnings->len; i++)
        json_text(json, NULL, warnings->pdata[i]);
    json_end_list(json);

    for (size_t i = 0; i < G_N_ELEMENTS(compared); i++) {
        g_autoptr(GPtrArray) changes = changes_new(diff->rows, compared[i].table);
        json_begin_list(json, compared[i].key);
        for (guint j = 0; j < changes->len; j++)
            write_change(changes->pdata[j], compared[i].table, json);
        json_end_list(json);
    }
}

static void diff_close(void *self)
{
    struct diff *diff = self;
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        g_clear_pointer(&diff->rows[side], rows_free);
    g_free(diff);
}

const struct output diff_output = {
    .open = diff_open, .text = diff_text, .json = diff_json, .close = diff_close};
