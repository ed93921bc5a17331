/* --diff: the totals of two runs, or the means of two sets of runs, side by side as text and as JSON. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "model/ending.h"
#include "report/diff/changes.h"
#include "report/tally/titles.h"
#include "write/text.h"

static const struct {
    enum row_table table;
    const char *key;
} compared[] = {
    {ROWS_API, "api"}, {ROWS_DEVICE, "device"}, {ROWS_TRAFFIC, "traffic"}, {ROWS_MARKERS, "markers"}};

struct diff {
    struct analysis *analysis;
    struct comparison *comparison; /* made when the report is written */
};

static void *diff_open(struct analysis *analysis, GError **error)
{
    (void)error;
    return analysis->baseline && analysis->report ? g_memdup2(&(struct diff){analysis}, sizeof(struct diff))
                                                  : NULL;
}

static const struct comparison *compare(struct diff *diff)
{
    if (!diff->comparison)
        diff->comparison = comparison_new(diff->analysis);
    diff->analysis->regressed = comparison_fails(diff->comparison);
    return diff->comparison;
}

static double ratio_of(const struct figure *sides)
{
    return (double)sides[SIDE_B].sum / sides[SIDE_B].count /
           ((double)sides[SIDE_A].sum / sides[SIDE_A].count);
}

static struct short_text text_ratio(const struct figure *sides)
{
    struct short_text ratio = {"-"};
    if (!sides[SIDE_A].sum != !sides[SIDE_B].sum) {
        g_strlcpy(ratio.text, sides[SIDE_A].sum ? "gone" : "new", sizeof ratio.text);
    } else if (sides[SIDE_A].sum) {
        double value = ratio_of(sides);
        g_ascii_formatd(ratio.text, sizeof ratio.text - 1, value < 0.1 ? "%.2g" : "%.2f", value);
        g_strlcat(ratio.text, "x", sizeof ratio.text);
    }
    return ratio;
}

static struct short_text text_amount(uint64_t amount, enum row_table kind)
{
    return kind == ROWS_TRAFFIC ? text_bytes(amount) : text_duration(amount);
}

static uint64_t noise_of(const struct figure *sides)
{
    return (uint64_t)MIN(figures_noise(sides), 1e18);
}

static void add_figures(struct table *table, const struct change *change, enum row_table kind)
{
    uint64_t a = figure_mean(&change->amount[SIDE_A]), b = figure_mean(&change->amount[SIDE_B]);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        table_cellf(table, "%" PRIu64, figure_mean(&change->calls[side]));
    table_cell(table, text_ratio(change->calls).text);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        table_cell(table, change->calls[side].sum ? text_amount(side ? b : a, kind).text : "-");
    table_cell(table, text_ratio(change->amount).text);
    table_cellf(table, "%s%s",
                a == b  ? ""
                : a < b ? "+"
                        : "-",
                text_amount(MAX(a, b) - MIN(a, b), kind).text);
}

/* A sum of rows has means, but no noise. */
static void add_sum(struct table *table, struct change *const *changes, guint count, enum row_table kind)
{
    struct change sum = {0};
    for (guint i = 0; i < count; i++) {
        for (unsigned side = 0; side < SIDE_COUNT; side++) {
            sum.calls[side].sum += changes[i]->calls[side].sum;
            sum.amount[side].sum += changes[i]->amount[side].sum;
            sum.calls[side].count = sum.amount[side].count = changes[i]->calls[side].count;
        }
    }
    add_figures(table, &sum, kind);
    table_end_row(table);
}

/* "nameInA / nameInB" for counterparts. */
static char *change_label(const struct change *change)
{
    g_autofree char *label = row_label(change->row);
    if (!change->names[SIDE_A] && !change->names[SIDE_B])
        return g_steal_pointer(&label);
    const char *direction = label + strlen(change->row->key.name->text);
    if (!change->names[SIDE_A] || !change->names[SIDE_B])
        return g_strconcat(change->names[change->names[SIDE_A] ? SIDE_A : SIDE_B], direction, NULL);
    return g_strconcat(change->names[SIDE_A], " / ", change->names[SIDE_B], direction, NULL);
}

static void print_section(struct change *const *changes, guint count, enum row_table kind, bool is_repeated,
                          struct report *report)
{
    g_autofree char *title = row_title(changes[0]->row, kind);
    report_gap(report);
    report_line(report, STYLE_HEADING, "%s", title);
    g_autofree char *headers =
        g_strconcat(kind == ROWS_TRAFFIC ? "Name|Calls A|Calls B|?B/A|Byte A|Byte B|B/A|Change"
                                         : "Name|Calls A|Calls B|?B/A|Time A|Time B|B/A|Change",
                    is_repeated ? "|Noise" : "", NULL);
    struct table *table = table_new(headers);
    guint shown = report_rows(report, count, false);
    for (guint i = 0; i < shown; i++) {
        g_autofree char *label = change_label(changes[i]);
        table_cell(table, label);
        add_figures(table, changes[i], kind);
        if (is_repeated)
            table_cellf(table, "%s %s", text_amount(noise_of(changes[i]->amount), kind).text,
                        figures_differ(changes[i]->amount) ? "*" : " ");
    }
    if (shown < count) {
        table_begin_rest(table, count - shown);
        add_sum(table, changes + shown, count - shown, kind);
    }
    if (kind != ROWS_MARKERS) { /* ranges nest, so their sum means nothing */
        table_cell(table, "Total");
        add_sum(table, changes, count, kind);
    }
    table_print(table, report);
}

static int compare_sections(const void *left, const void *right)
{
    return row_compare_titles((*(struct change *const *)left)->row, (*(struct change *const *)right)->row);
}

static void print_table(const struct comparison *comparison, enum row_table kind, struct report *report)
{
    g_autoptr(GPtrArray) changes = changes_new(comparison, kind);
    g_ptr_array_sort(changes, compare_sections); /* stable */
    struct change **all = (struct change **)changes->pdata;
    for (guint first = 0, end = 0; first < changes->len; first = end) {
        while (end < changes->len && compare_sections(all + first, all + end) == 0)
            end++;
        print_section(all + first, end - first, kind, comparison_is_repeated(comparison), report);
    }
}

static void print_command(const struct comparison *comparison, enum side side, struct report *report)
{
    g_autoptr(GPtrArray) words = run_command(comparison->runs[side]->of.run);
    g_autoptr(GString) line = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++)
        g_string_append_printf(line, " %s", (const char *)words->pdata[i]);
    report_line(report, STYLE_PLAIN, "%s:%s", side_names[side], line->str);
}

static void print_runs(const struct comparison *comparison, struct report *report)
{
    g_autoptr(GString) line = g_string_new("Runs");
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        g_string_append_printf(line, "%s %s:", side ? " |" : "", side_names[side]);
        for (unsigned i = 0; i < comparison->counts[side]; i++)
            g_string_append_printf(line, " %s", comparison->runs[side][i].of.name);
    }
    report_line(report, STYLE_PLAIN, "%s", line->str);
    if (comparison_is_repeated(comparison))
        report_line(report, STYLE_PLAIN,
                    "Figures are means. A change marked * is larger than the noise between runs, at 95%% "
                    "confidence.");
}

/* "Wall 1.20s -> 1.31s (1.09x): over the limit of +5%" */
static char *sum_text(const struct comparison *comparison, const char *what, const struct figure *sides)
{
    GString *line = g_string_new(what);
    g_string_append_printf(line, " %s -> %s (%s", text_duration(figure_mean(&sides[SIDE_A])).text,
                           text_duration(figure_mean(&sides[SIDE_B])).text, text_ratio(sides).text);
    if (comparison_is_repeated(comparison))
        g_string_append_printf(line, ", %s the noise of %s", figures_differ(sides) ? "beyond" : "within",
                               text_duration(noise_of(sides)).text);
    g_string_append_c(line, ')');
    enum growth growth = comparison_growth(comparison, sides);
    if (growth == GROWTH_IN_NOISE)
        g_string_append_printf(line, ": too noisy to hold to +%g%%; add runs", comparison->limit_percent);
    else if (!isnan(comparison->limit_percent))
        g_string_append_printf(line, ": %s the limit of +%g%%",
                               growth == GROWTH_OVER_LIMIT ? "over" : "within", comparison->limit_percent);
    return g_string_free(line, false);
}

/* The last lines of the text, and the conclusion in JSON. */
static void conclude(const struct comparison *comparison,
                     void (*say)(void *to, enum style style, const char *line), void *to)
{
    const struct figure *sums[] = {comparison->wall_ns, comparison->device_ns};
    for (size_t i = 0; i < G_N_ELEMENTS(sums); i++) {
        g_autofree char *line = sum_text(comparison,
                                         i ? "Device time"
                                         : comparison->runs[SIDE_A]->of.run->options->has_window ? "Window"
                                                                                                 : "Wall",
                                         sums[i]);
        if (!i || sums[i][SIDE_A].sum || sums[i][SIDE_B].sum)
            say(to,
                comparison_growth(comparison, sums[i]) == GROWTH_WITHIN_LIMIT ? STYLE_PLAIN : STYLE_WARNING,
                line);
    }
    if (comparison->defect && comparison_fails(comparison)) {
        g_autofree char *line = g_strdup_printf("The gate fails whatever the times: %s.", comparison->defect);
        say(to, STYLE_WARNING, line);
    }
}

static void say_in_text(void *report, enum style style, const char *line)
{
    report_line(report, style, "%s", line);
}

static void diff_text(void *self, struct report *report)
{
    const struct comparison *comparison = compare(self);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        print_command(comparison, side, report);
    for (size_t i = 0; i < G_N_ELEMENTS(compared); i++)
        print_table(comparison, compared[i].table, report);
}

static void print_verdict(void *self, struct report *report)
{
    const struct comparison *comparison = compare(self);
    report_gap(report);
    print_runs(comparison, report);
    if (comparison_fails(comparison) && !comparison->defect && !comparison_is_repeated(comparison))
        report_line(report, STYLE_PLAIN,
                    "One run a side cannot tell a change from noise. Compare several: --diff A1 A2 A3 "
                    "--against B1 B2 B3.");
    for (guint i = 0; i < comparison->warnings->len; i++)
        report_line(report, STYLE_WARNING, "Warning: %s", (const char *)comparison->warnings->pdata[i]);
    conclude(comparison, say_in_text, report);
}

static struct short_text side_key(const char *stem, enum side side)
{
    struct short_text key;
    g_snprintf(key.text, sizeof key.text, "%s_%c", stem, side == SIDE_A ? 'a' : 'b');
    return key;
}

static void write_sides(struct json *json, const char *stem, const struct figure *sides)
{
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        json_unsigned(json, side_key(stem, side).text, figure_mean(&sides[side]));
}

static void write_noise(struct json *json, const char *key, const struct figure *sides)
{
    if (isnan(figures_noise(sides)))
        return;
    json_begin_object(json, key);
    json_unsigned(json, "amount", noise_of(sides));
    json_bool(json, "exceeded", figures_differ(sides));
    json_end_object(json);
}

static void write_change(const struct change *change, enum row_table kind, struct json *json)
{
    const struct row_key *key = &change->row->key;
    json_begin_object(json, NULL);
    if (kind == ROWS_DEVICE)
        json_text(json, "kind", kind_name(key->operation.kind));
    json_text(json, "name", key->name->text);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        if (change->names[side])
            json_text(json, side == SIDE_A ? "name_a" : "name_b", change->names[side]);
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
    json_real(json, "ratio", ratio_of(change->amount));
    write_noise(json, "noise", change->amount);
    json_end_object(json);
}

static void write_texts(struct json *json, const char *key, const GPtrArray *texts)
{
    json_begin_list(json, key);
    for (guint i = 0; i < texts->len; i++)
        json_text(json, NULL, texts->pdata[i]);
    json_end_list(json);
}

static void write_side(const struct comparison *comparison, enum side side, struct json *json)
{
    g_autoptr(GPtrArray) words = run_command(comparison->runs[side]->of.run);
    write_texts(json, side_key("command", side).text, words);
    bool complete = true;
    json_begin_list(json, side_key("runs", side).text);
    for (unsigned i = 0; i < comparison->counts[side]; i++) {
        const struct compared_rows *run = &comparison->runs[side][i];
        json_begin_object(json, NULL);
        json_text(json, "run", run->of.name);
        json_unsigned(json, "wall_ns", run_window_ns(run->of.run));
        json_unsigned(json, "device_ns", run->device_ns);
        json_end_object(json);
        complete &= run->of.run->complete;
    }
    json_end_list(json);
    json_bool(json, side_key("complete", side).text, complete);
}

static void say_in_json(void *json, enum style style, const char *line)
{
    (void)style;
    json_text(json, NULL, line);
}

static void diff_json(void *self, struct json *json)
{
    const struct comparison *comparison = compare(self);
    for (unsigned side = 0; side < SIDE_COUNT; side++)
        write_side(comparison, side, json);
    write_sides(json, "wall_ns", comparison->wall_ns);
    write_sides(json, "device_ns", comparison->device_ns);
    write_noise(json, "wall_noise", comparison->wall_ns);
    write_noise(json, "device_noise", comparison->device_ns);
    json_bool(json, "regressed", comparison_fails(comparison));
    write_texts(json, "warnings", comparison->warnings);
    json_begin_list(json, "conclusion");
    conclude(comparison, say_in_json, json);
    json_end_list(json);

    for (size_t i = 0; i < G_N_ELEMENTS(compared); i++) {
        g_autoptr(GPtrArray) changes = changes_new(comparison, compared[i].table);
        json_begin_list(json, compared[i].key);
        for (guint j = 0; j < changes->len; j++)
            write_change(changes->pdata[j], compared[i].table, json);
        json_end_list(json);
    }
}

static void diff_close(void *self)
{
    struct diff *diff = self;
    g_clear_pointer(&diff->comparison, comparison_free);
    g_free(diff);
}

const struct output diff_output = {
    .open = diff_open, .text = diff_text, .json = diff_json, .close = diff_close};

/* A section of its own, so that it comes after the call sites. */
const struct output diff_verdict_output = {.open = diff_open, .text = print_verdict, .close = diff_close};
