/* The call sites of two runs, or the means of two sets of runs, side by side, for --diff. An edit moves the
 * lines below it, so sites are paired by function and call, and by their line only where that leaves doubt.
 */
#include <inttypes.h>
#include <string.h>

#include "model/compare.h"
#include "output.h"
#include "report/callsites/site_rows.h"
#include "write/text.h"

enum {
    BEFORE,
    AFTER
};

struct site_pair {
    const struct site_row *rows[2]; /* NULL in a run that lacks the site */
};

struct site_diff {
    struct analysis *analysis;
    GPtrArray *rows[2];
    GArray *pairs; /* the largest change first; made at the first need, when the totals are final */
};

static void *open_site_diff(struct analysis *analysis, GError **error)
{
    (void)error;
    if (!analysis->baseline || !analysis->report)
        return NULL;
    struct site_diff *self = g_new0(struct site_diff, 1);
    self->analysis = analysis;
    return self;
}

static const char *file_name(const struct site_row *row)
{
    return text_file_name(*row->frame->file ? row->frame->file : row->frame->module);
}

/* Each run has its own names, and may come from another checkout, so texts are compared, without folders. */
static int compare_groups(const struct site_row *a, const struct site_row *b)
{
    RETURN_IF_ORDERED(strcmp(file_name(a), file_name(b)));
    RETURN_IF_ORDERED(strcmp(a->frame->function, b->frame->function));
    return strcmp(a->called->name->text, b->called->name->text);
}

static int compare_places(const struct site_row *a, const struct site_row *b)
{
    RETURN_IF_ORDERED(compare_groups(a, b));
    RETURN_IF_DIFFERENT(a->frame->line, b->frame->line);
    if (!a->frame->line)
        RETURN_IF_DIFFERENT(a->frame->offset, b->frame->offset);
    return 0;
}

static int compare_rows(const void *left, const void *right)
{
    return compare_places(*(struct site_row *const *)left, *(struct site_row *const *)right);
}

static struct site_row figures(const struct site_pair *pair, unsigned side)
{
    return pair->rows[side] ? *pair->rows[side] : (struct site_row){0};
}

static const struct site_row *shown_row(const struct site_pair *pair)
{
    return pair->rows[AFTER] ? pair->rows[AFTER] : pair->rows[BEFORE];
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b);
}

static uint64_t change_ns(const struct site_pair *pair)
{
    struct site_row a = figures(pair, BEFORE), b = figures(pair, AFTER);
    return MAX(distance(a.time_ns, b.time_ns), distance(a.device_ns, b.device_ns));
}

static int compare_changes(const void *left, const void *right)
{
    RETURN_IF_DIFFERENT(change_ns(right), change_ns(left));
    return compare_places(shown_row(left), shown_row(right));
}

/* Pairs the rows of one group: in order if both runs have as many, else those on the same line. */
static void pair_group(GArray *pairs, struct site_row **a, guint a_count, struct site_row **b, guint b_count)
{
    for (guint i = 0, j = 0; i < a_count || j < b_count;) {
        int order = a_count == b_count ? 0
                    : i == a_count     ? 1
                    : j == b_count     ? -1
                                       : compare_places(a[i], b[j]);
        struct site_pair pair = {{order <= 0 ? a[i++] : NULL, order >= 0 ? b[j++] : NULL}};
        g_array_append_val(pairs, pair);
    }
}

static guint group_length(const GPtrArray *rows, guint first, const struct site_row *member)
{
    guint end = first;
    while (end < rows->len && compare_groups(rows->pdata[end], member) == 0)
        end++;
    return end - first;
}

static void add_figures(struct site_row *sum, const struct site_row *row)
{
    sum->calls += row->calls;
    sum->time_ns += row->time_ns;
    sum->device_ns += row->device_ns;
}

/* The rows of one side in order of place, as means over its runs. */
static GPtrArray *mean_rows(const GArray *compared, bool is_baseline)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    uint64_t runs = 0;
    for (guint i = 0; i < compared->len; i++) {
        const struct compared_run *each = &g_array_index(compared, struct compared_run, i);
        if (each->is_baseline != is_baseline)
            continue;
        guint before = all->len;
        g_ptr_array_extend_and_steal(all, site_rows_new(each->run, false));
        runs += all->len > before; /* else it was recorded without --stacks */
    }
    g_ptr_array_sort(all, compare_rows);
    GPtrArray *means = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; runs && i < all->len;) {
        struct site_row *mean = g_memdup2(all->pdata[i++], sizeof *mean);
        for (; i < all->len && compare_places(all->pdata[i], mean) == 0; i++)
            add_figures(mean, all->pdata[i]);
        mean->calls = (mean->calls + runs / 2) / runs;
        mean->time_ns /= runs;
        mean->device_ns /= runs;
        g_ptr_array_add(means, mean);
    }
    return means;
}

static const GArray *pairs_of(struct site_diff *self)
{
    if (self->pairs)
        return self->pairs;
    GPtrArray *a = self->rows[BEFORE] = mean_rows(self->analysis->compared, true);
    GPtrArray *b = self->rows[AFTER] = mean_rows(self->analysis->compared, false);
    self->pairs = g_array_new(false, false, sizeof(struct site_pair));
    if (!a->len || !b->len) /* one was recorded without --stacks */
        return self->pairs;
    for (guint i = 0, j = 0; i < a->len || j < b->len;) {
        bool a_is_next = j == b->len || (i < a->len && compare_groups(a->pdata[i], b->pdata[j]) <= 0);
        const struct site_row *member = a_is_next ? a->pdata[i] : b->pdata[j];
        guint a_count = group_length(a, i, member), b_count = group_length(b, j, member);
        pair_group(self->pairs, (struct site_row **)a->pdata + i, a_count, (struct site_row **)b->pdata + j,
                   b_count);
        i += a_count;
        j += b_count;
    }
    g_array_sort(self->pairs, compare_changes);
    return self->pairs;
}

static void add_times(struct table *table, uint64_t before_ns, uint64_t after_ns)
{
    table_cell(table, before_ns ? text_duration(before_ns).text : "-");
    table_cell(table, after_ns ? text_duration(after_ns).text : "-");
}

static void print_table(void *self, struct report *report)
{
    const GArray *pairs = pairs_of(self);
    if (!pairs->len)
        return;
    struct table *table = table_new("Site|Call|?Calls A|&Calls B|Time A|Time B|?Device A|&Device B");
    unsigned shown = report_rows(report, pairs->len, false);
    for (unsigned i = 0; i < shown; i++) {
        const struct site_pair *pair = &g_array_index(pairs, struct site_pair, i);
        struct site_row a = figures(pair, BEFORE), b = figures(pair, AFTER);
        g_autofree char *label = site_row_label(shown_row(pair), report);
        table_cell(table, label);
        table_cell(table, shown_row(pair)->called->name->text);
        table_cellf(table, "%" PRIu64, a.calls);
        table_cellf(table, "%" PRIu64, b.calls);
        add_times(table, a.time_ns, b.time_ns);
        add_times(table, a.device_ns, b.device_ns);
    }
    if (shown < pairs->len) {
        table_begin_rest(table, pairs->len - shown);
        table_end_row(table);
    }
    report_gap(report);
    report_line(report, STYLE_HEADING, "Call sites");
    table_print(table, report);
}

static void write_json(void *self, struct json *json)
{
    const GArray *pairs = pairs_of(self);
    json_begin_list(json, "callsites");
    for (guint i = 0; i < pairs->len; i++) {
        const struct site_pair *pair = &g_array_index(pairs, struct site_pair, i);
        struct site_row a = figures(pair, BEFORE), b = figures(pair, AFTER);
        json_begin_object(json, NULL);
        site_row_json(shown_row(pair), json);
        json_unsigned(json, "line_a", a.frame ? a.frame->line : 0);
        json_unsigned(json, "line_b", b.frame ? b.frame->line : 0);
        json_unsigned(json, "calls_a", a.calls);
        json_unsigned(json, "calls_b", b.calls);
        json_unsigned(json, "time_ns_a", a.time_ns);
        json_unsigned(json, "time_ns_b", b.time_ns);
        json_unsigned(json, "device_ns_a", a.device_ns);
        json_unsigned(json, "device_ns_b", b.device_ns);
        json_end_object(json);
    }
    json_end_list(json);
}

static void close_site_diff(void *data)
{
    struct site_diff *self = data;
    g_clear_pointer(&self->pairs, g_array_unref);
    g_clear_pointer(&self->rows[BEFORE], g_ptr_array_unref);
    g_clear_pointer(&self->rows[AFTER], g_ptr_array_unref);
    g_free(self);
}

const struct output site_diff_output = {
    .open = open_site_diff, .text = print_table, .json = write_json, .close = close_site_diff};
