/* The tables of --pc-sampling. */
#include <inttypes.h>
#include <math.h>

#include "amd/common.h"
#include "amd/samples_report.h"
#include "write/text.h"

#define SPOTS_SHOWN 8
#define KERNELS_SHOWN 8
#define LINES_SHOWN 4

static double imbalance_of(const struct sampled *kernel)
{
    double counts[IPROF_MAX_XCCS];
    for (unsigned xcc = 0; xcc < kernel->xccs; xcc++)
        counts[xcc] = (double)kernel->hits.of_xcc[xcc];
    return hardware_imbalance(counts, kernel->xccs);
}

static struct table *new_table(const struct samples *samples, const char *headers, unsigned xccs)
{
    g_autoptr(GString) text = g_string_new(headers);
    if (samples->method == IPROF_PC_STOCHASTIC)
        g_string_append(text, "|Issued|Main stall|?Waves");
    for (unsigned xcc = 0; xcc < xccs; xcc++)
        g_string_append_printf(text, "|XCC %u", xcc);
    return table_new(text->str);
}

/* The cells that new_table() adds for stochastic samples. */
static void add_states(struct table *table, const struct samples *samples, const struct wave_states *states)
{
    if (samples->method != IPROF_PC_STOCHASTIC)
        return;
    unsigned stall = wave_states_main_stall(states);
    table_cell(table, text_percent(states->issued, states->described).text);
    if (stall)
        table_cellf(table, "%s %s", outcome_names(stall)->text,
                    text_percent(states->of_outcome[stall], states->described).text);
    else
        table_cell(table, "");
    table_cellf(table, "%.1f", (double)states->waves / (double)MAX(states->described, 1));
}

static void add_share(struct table *table, const struct samples *samples, const struct wave_states *states,
                      const struct sampled *kernel)
{
    table_cellf(table, "%" PRIu64, states->samples);
    table_cell(table, text_percent(states->samples, kernel->hits.all).text);
    add_states(table, samples, states);
}

static void add_xccs(struct table *table, const struct hits *hits, unsigned xccs)
{
    for (unsigned xcc = 0; xcc < xccs; xcc++)
        table_cellf(table, "%" PRIu64, hits->of_xcc[xcc]);
}

static void end_table(struct table *table, unsigned rows_left_out, struct report *report)
{
    if (rows_left_out) {
        table_begin_rest(table, rows_left_out);
        table_end_row(table);
    }
    table_print(table, report);
}

static void print_spots(const struct samples_section *section, const struct sampled *kernel,
                        struct report *report)
{
    const struct samples *samples = section->samples;
    unsigned xccs = section->per_xcc ? kernel->xccs : 0;
    struct table *table = new_table(samples, "Instruction|Offset|Source|Samples|Share", xccs);
    unsigned shown = report->all_rows ? kernel->spots->len : MIN(kernel->spots->len, SPOTS_SHOWN);
    for (unsigned i = 0; i < shown; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        struct wave_states states = hot_spot_states(spot, -1);
        table_cell(table, spot->text);
        table_cellf(table, "+0x%" PRIx64, spot->offset);
        if (spot->line)
            table_cellf(table, "%s:%u", text_file_name(spot->file), spot->line);
        else
            table_cell(table, "");
        add_share(table, samples, &states, kernel);
        add_xccs(table, &spot->hits, xccs);
    }
    if (shown < kernel->spots->len) {
        table_begin_rest(table, kernel->spots->len - shown);
        table_end_row(table);
    }
    struct wave_states all = sampled_states(kernel, -1);
    table_cell(table, "Total");
    table_cell(table, "");
    table_cell(table, "");
    add_share(table, samples, &all, kernel);
    add_xccs(table, &kernel->hits, xccs);
    table_print(table, report);
}

static void print_lines(const struct samples *samples, const struct sampled *kernel, struct report *report)
{
    g_autoptr(GArray) lines = sampled_lines(kernel, -1);
    if (!lines->len)
        return;
    struct table *table = new_table(samples, "Source|Samples|Share", 0);
    unsigned shown = report->all_rows ? lines->len : MIN(lines->len, LINES_SHOWN);
    for (unsigned i = 0; i < shown; i++) {
        const struct source_line *line = &g_array_index(lines, struct source_line, i);
        table_cellf(table, "%s:%u", text_file_name(line->file), line->line);
        add_share(table, samples, &line->states, kernel);
    }
    end_table(table, lines->len - shown, report);
}

static void print_xccs(const struct samples *samples, const struct sampled *kernel, struct report *report)
{
    struct table *table = new_table(samples, "XCC|Samples|Share", 0);
    for (unsigned xcc = 0; xcc < kernel->xccs; xcc++) {
        struct wave_states states = sampled_states(kernel, (int)xcc);
        table_cellf(table, "%u", xcc);
        add_share(table, samples, &states, kernel);
    }
    table_print(table, report);
}

static void print_states(const struct sampled *kernel, struct report *report)
{
    struct wave_states all = sampled_states(kernel, -1);
    g_autofree char *issued = wave_states_list(&all, true), *stalled = wave_states_list(&all, false);
    g_autofree char *advice = sampled_advice(kernel);
    if (*issued)
        report_line(report, STYLE_PLAIN, "  Issued %s: %s", text_percent(all.issued, all.described).text,
                    issued);
    if (*stalled)
        report_line(report, STYLE_PLAIN, "  Stalled %s: %s",
                    text_percent(all.described - all.issued, all.described).text, stalled);
    if (advice)
        report_line(report, STYLE_PLAIN, "  Advice: %s", advice);
}

static void print_kernel(const struct samples_section *section, const struct sampled *kernel,
                         struct report *report)
{
    const struct samples *samples = section->samples;
    g_autofree char *name = report_name(report, kernel->kernel->text);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!isnan(imbalance_of(kernel)))
        g_string_printf(text, ", the busiest XCC %.2fx the mean", imbalance_of(kernel));
    report_gap(report);
    report_line(report, STYLE_PLAIN, "%s on %s: %s of the samples%s", name, kernel->device->title,
                text_percent(kernel->hits.all, samples->count).text, text->str);
    print_states(kernel, report);
    print_spots(section, kernel, report);
    if (samples->method != IPROF_PC_STOCHASTIC)
        return;
    print_lines(samples, kernel, report);
    if (section->per_xcc)
        print_xccs(samples, kernel, report);
}

static void print_dispatches(const struct samples_section *section, struct report *report)
{
    struct table *table = new_table(
        section->samples,
        section->per_xcc ? "Kernel|?Process|Dispatch|XCC|Samples" : "Kernel|?Process|Dispatch|Samples", 0);
    unsigned shown = report_rows(report, section->dispatches->len, false);
    for (unsigned i = 0; i < shown; i++) {
        const struct dispatch_row *row = &g_array_index(section->dispatches, struct dispatch_row, i);
        table_cell(table, row->kernel->text);
        table_cellf(table, "%u", row->process->pid);
        table_cellf(table, "%" PRIu64, row->dispatch);
        if (section->per_xcc)
            table_cellf(table, "%d", row->xcc);
        table_cellf(table, "%" PRIu64, row->states.samples);
        add_states(table, section->samples, &row->states);
    }
    end_table(table, section->dispatches->len - shown, report);
}

void samples_text(void *self, struct report *report)
{
    const struct samples_section *section = self;
    const struct samples *samples = section->samples;
    const GPtrArray *kernels = samples->kernels;
    if (!kernels->len)
        return;
    report_gap(report);
    report_line(report, STYLE_HEADING,
                "PC samples (" EXPERIMENTAL ") | %s Samples | every %" PRIu64 "%s | %s%s lost |",
                text_count(samples->count).text, samples->interval,
                samples->method == IPROF_PC_STOCHASTIC ? " cycles" : "us", samples->lost ? "at least " : "",
                samples->lost ? text_count(samples->lost).text : "none reported");
    unsigned shown = report->all_rows ? kernels->len : MIN(kernels->len, KERNELS_SHOWN);
    bool has_lines = false, has_texts = false;
    for (unsigned i = 0; i < shown; i++) {
        const struct sampled *kernel = kernels->pdata[i];
        print_kernel(section, kernel, report);
        for (guint j = 0; j < kernel->spots->len; j++) {
            const struct hot_spot *spot = kernel->spots->pdata[j];
            has_lines |= spot->line != 0;
            has_texts |= *spot->text != '\0';
        }
    }
    if (shown < kernels->len)
        report_line(report, STYLE_PLAIN, "(%u more kernels: --all-rows)", kernels->len - shown);
    if (section->dispatches && section->dispatches->len)
        print_dispatches(section, report);
    if (samples->invalid)
        report_line(report, STYLE_PLAIN, "%s more samples were invalid, and were dropped.",
                    text_count(samples->invalid).text);
    if (samples->stray)
        report_line(report, STYLE_PLAIN, "%s more samples fell outside the program's code objects.",
                    text_count(samples->stray).text);
    if (!has_lines)
        report_line(report, STYLE_PLAIN, "For source lines, compile the kernels with -g.");
    if (!has_texts)
        report_line(report, STYLE_PLAIN, "For instructions, record where libamd_comgr knows this GPU.");
    report_gap(report);
}
