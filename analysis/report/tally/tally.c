/* The tally as an output: sums the rows as the options ask, and hands them to the text or the JSON. */
#include "report/tally/tally.h"

static void *open_tally(struct analysis *analysis, GError **error)
{
    (void)error;
    return analysis->report && !analysis->baseline ? analysis : NULL;
}

static struct rows *sum_rows(const struct analysis *analysis, bool with_histograms)
{
    const struct options *options = analysis->options;
    return rows_new(analysis->run, (options->extended ? SPLIT_THREAD : 0) |
                                       (options->kernel_verbose ? SPLIT_GEOMETRY : 0) |
                                       (with_histograms ? WITH_HISTOGRAMS : 0));
}

static void print_tables(void *self, struct report *report)
{
    const struct analysis *analysis = self;
    if (options_flag(analysis->options, "trace"))
        return;
    struct rows *rows = sum_rows(analysis, report->is_terminal);
    tally_print(analysis->run, rows, report);
    rows_free(rows);
}

static void write_json(void *self, struct json *json)
{
    const struct analysis *analysis = self;
    struct rows *rows = sum_rows(analysis, true);
    tally_write_json(analysis->run, rows, json);
    rows_free(rows);
}

const struct output tally_output = {.open = open_tally, .tables = print_tables, .json = write_json};
