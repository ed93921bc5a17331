/* The tables of --pc-sampling: the hottest instructions of each kernel. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "amd/common.h"
#include "amd/samples.h"
#include "output.h"
#include "write/text.h"

#define SPOTS_SHOWN 8
#define KERNELS_SHOWN 8

static void *open_samples(struct analysis *analysis, GError **error)
{
    (void)error;
    return analysis->baseline ? NULL : samples_new(analysis->run);
}

static void take_event(void *self, enum iprof_event kind, const union iprof_any_event *event)
{
    samples_event(self, kind, event);
}

/* The trap handler of ROCr 6.2 stores no XCC, which reads as 0. */
static bool lacks_xccs(const struct samples *samples)
{
    uint64_t all = 0, on_first = 0;
    for (guint i = 0; i < samples->kernels->len; i++) {
        const struct sampled *kernel = samples->kernels->pdata[i];
        all += kernel->xccs > 1 ? kernel->hits.all : 0;
        on_first += kernel->xccs > 1 ? kernel->hits.of_xcc[0] : 0;
    }
    return all && all == on_first;
}

static bool end(void *self, GError **error)
{
    (void)error;
    struct samples *samples = self;
    struct run *run = samples->run;
    if (!hardware_was_asked(run, IPROF_RECORD_PC_SAMPLES))
        return true;
    samples_finish(samples);
    if (samples->flushed < samples->started)
        run_warn(run, IPROF_LOSS_NONE,
                 "--pc-sampling: a process did not exit normally, so the samples still in its buffer are "
                 "missing.");
    if (samples->lost)
        run_warn(
            run, IPROF_LOSS_NONE,
            "--pc-sampling: at least %s samples found the buffer full. A longer --pc-interval loses fewer.",
            text_count(samples->lost).text);
    if (lacks_xccs(samples))
        run_warn(run, IPROF_LOSS_NONE,
                 "--pc-sampling: every sample names XCC 0. Before ROCm 6.3, that only means that none was "
                 "recorded.");
    if (!samples->totals->len)
        hardware_explain_absence(run, "--pc-sampling",
                                 "no sample fell into a kernel. A shorter --pc-interval takes more.");
    else if (run->options->is_narrowed)
        run_warn(run, IPROF_LOSS_NONE, "--pc-sampling: the samples are those of the whole run, whatever %s.",
                 *run->options->ranges ? "--range" : "--from and --to");
    return true;
}

static double imbalance_of(const struct sampled *kernel)
{
    double counts[IPROF_MAX_XCCS];
    for (unsigned xcc = 0; xcc < kernel->xccs; xcc++)
        counts[xcc] = (double)kernel->hits.of_xcc[xcc];
    return hardware_imbalance(counts, kernel->xccs);
}

static void add_hits(struct table *table, const struct hits *hits, const struct sampled *kernel,
                     unsigned xccs)
{
    table_cellf(table, "%" PRIu64, hits->all);
    table_cell(table, text_percent(hits->all, kernel->hits.all).text);
    for (unsigned xcc = 0; xcc < xccs; xcc++)
        table_cellf(table, "%" PRIu64, hits->of_xcc[xcc]);
}

static void add_spot(struct table *table, const struct hot_spot *spot, const struct sampled *kernel,
                     unsigned xccs)
{
    const char *slash = strrchr(spot->file, '/');
    table_cell(table, spot->text);
    table_cellf(table, "+0x%" PRIx64, spot->offset);
    if (spot->line)
        table_cellf(table, "%s:%u", slash ? slash + 1 : spot->file, spot->line);
    else
        table_cell(table, "");
    add_hits(table, &spot->hits, kernel, xccs);
}

static void print_kernel(const struct samples *samples, const struct sampled *kernel, struct report *report)
{
    unsigned xccs = options_flag(samples->run->options, "per-xcc") ? kernel->xccs : 0;
    g_autofree char *name = report_name(report, kernel->kernel->text);
    g_autoptr(GString) text = g_string_new(NULL);
    if (!isnan(imbalance_of(kernel)))
        g_string_printf(text, ", the busiest XCC %.2fx the mean", imbalance_of(kernel));
    report_gap(report);
    report_line(report, STYLE_PLAIN, "%s on %s: %s of the samples%s", name, kernel->device->title,
                text_percent(kernel->hits.all, samples->count).text, text->str);

    g_string_assign(text, "Instruction|Offset|Source|Samples|Share");
    for (unsigned xcc = 0; xcc < xccs; xcc++)
        g_string_append_printf(text, "|XCC %u", xcc);
    struct table *table = table_new(text->str);
    unsigned shown = report->all_rows ? kernel->spots->len : MIN(kernel->spots->len, SPOTS_SHOWN);
    for (unsigned i = 0; i < shown; i++)
        add_spot(table, kernel->spots->pdata[i], kernel, xccs);
    if (shown < kernel->spots->len) {
        table_cellf(table, "(%u more: --all-rows)", kernel->spots->len - shown);
        table_end_row(table);
    }
    table_cell(table, "Total");
    table_cell(table, "");
    table_cell(table, "");
    add_hits(table, &kernel->hits, kernel, xccs);
    table_print(table, report);
}

static void print_tables(void *self, struct report *report)
{
    const struct samples *samples = self;
    const GPtrArray *kernels = samples->kernels;
    if (!kernels->len)
        return;
    report_gap(report);
    report_line(report, STYLE_HEADING,
                "PC samples (" EXPERIMENTAL ") | %s Samples | every %" PRIu64 "us | %s%s lost |",
                text_count(samples->count).text, samples->interval_us, samples->lost ? "at least " : "",
                samples->lost ? text_count(samples->lost).text : "none reported");
    unsigned shown = report->all_rows ? kernels->len : MIN(kernels->len, KERNELS_SHOWN);
    bool has_lines = false, has_texts = false;
    for (unsigned i = 0; i < shown; i++) {
        const struct sampled *kernel = kernels->pdata[i];
        print_kernel(samples, kernel, report);
        for (guint j = 0; j < kernel->spots->len; j++) {
            const struct hot_spot *spot = kernel->spots->pdata[j];
            has_lines |= spot->line != 0;
            has_texts |= *spot->text != '\0';
        }
    }
    if (shown < kernels->len)
        report_line(report, STYLE_PLAIN, "(%u more kernels: --all-rows)", kernels->len - shown);
    if (samples->stray)
        report_line(report, STYLE_PLAIN, "%s more samples fell outside the program's code objects.",
                    text_count(samples->stray).text);
    if (!has_lines)
        report_line(report, STYLE_PLAIN, "For source lines, compile the kernels with -g.");
    if (!has_texts)
        report_line(report, STYLE_PLAIN, "For instructions, record where libamd_comgr knows this GPU.");
    report_gap(report);
}

static void write_spot(struct json *json, const struct sampled *kernel, const struct hot_spot *spot, int xcc)
{
    json_begin_object(json, NULL);
    json_text(json, "kernel", kernel->kernel->text);
    json_text(json, "symbol", spot->symbol);
    hardware_json_device(json, kernel->device);
    json_unsigned(json, "offset", spot->offset);
    json_unsigned(json, "address", spot->address);
    if (xcc >= 0)
        json_signed(json, "xcc", xcc);
    json_unsigned(json, "samples", xcc < 0 ? spot->hits.all : spot->hits.of_xcc[xcc]);
    json_text(json, "file", spot->file);
    json_unsigned(json, "line", spot->line);
    json_text(json, "instruction", spot->text);
    json_end_object(json);
}

static void write_json(void *self, struct json *json)
{
    const struct samples *samples = self;
    if (!samples->started)
        return;
    bool per_xcc = options_flag(samples->run->options, "per-xcc");
    json_begin_list(json, "pc_samples");
    for (guint i = 0; i < samples->kernels->len; i++) {
        const struct sampled *kernel = samples->kernels->pdata[i];
        for (guint j = 0; j < kernel->spots->len; j++) {
            const struct hot_spot *spot = kernel->spots->pdata[j];
            for (int xcc = per_xcc ? 0 : -1; xcc < (per_xcc ? IPROF_MAX_XCCS : 0); xcc++)
                if (xcc < 0 || spot->hits.of_xcc[xcc])
                    write_spot(json, kernel, spot, xcc);
        }
    }
    json_end_list(json);
    json_begin_object(json, "pc_sampling");
    json_text(json, "status", EXPERIMENTAL);
    json_unsigned(json, "interval_us", samples->interval_us);
    json_unsigned(json, "samples", samples->count);
    json_unsigned(json, "lost_at_least", samples->lost);
    json_unsigned(json, "outside_code_objects", samples->stray);
    json_end_object(json);
}

static void close_samples(void *self)
{
    samples_free(self);
}

const struct output pc_samples_output = {.open = open_samples,
                                         .event = take_event,
                                         .end = end,
                                         .text = print_tables,
                                         .json = write_json,
                                         .close = close_samples};
