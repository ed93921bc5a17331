/* The tables of --pc-sampling: the hottest instructions of each kernel and, from stochastic samples, why they
 * stall. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "amd/common.h"
#include "amd/samples.h"
#include "model/compare.h"
#include "output.h"
#include "write/text.h"

#define SPOTS_SHOWN 8
#define KERNELS_SHOWN 8
#define LINES_SHOWN 4

/* One dispatch on one XCC, or on all. */
struct dispatch_row {
    const struct name *kernel;
    const struct device *device;
    const struct process *process;
    uint64_t dispatch, start_ns;
    int xcc;
    struct wave_states states;
};

struct source_line {
    const char *file;
    uint32_t line;
    struct wave_states states;
};

struct section {
    struct samples *samples;
    bool per_xcc;
    GArray *dispatches; /* struct dispatch_row; NULL without --per-dispatch */
};

static void *open_samples(struct analysis *analysis, GError **error)
{
    (void)error;
    if (analysis->baseline)
        return NULL;
    bool per_dispatch = analysis->report && options_flag(analysis->options, "per-dispatch");
    struct section section = {samples_new(analysis->run, per_dispatch),
                              options_flag(analysis->options, "per-xcc"),
                              per_dispatch ? g_array_new(false, false, sizeof(struct dispatch_row)) : NULL};
    return g_memdup2(&section, sizeof section);
}

static void take_event(void *self, enum iprof_event kind, const union iprof_any_event *event)
{
    samples_event(((struct section *)self)->samples, kind, event);
}

static bool begin(void *self, unsigned *types, GError **error)
{
    (void)error;
    *types = samples_begin(((struct section *)self)->samples);
    return true;
}

static void take_span(void *self, const struct span *span)
{
    struct section *section = self;
    const struct pc_sample *samples;
    size_t count = samples_span(section->samples, span, &samples);
    if (!count || !section->dispatches)
        return;
    for (int xcc = section->per_xcc ? 0 : -1; xcc < (section->per_xcc ? IPROF_MAX_XCCS : 0); xcc++) {
        struct dispatch_row row = {span->op.operation->name, span->op.queue->device, span->process,
                                   span->op.dispatch,        span->start_ns,         xcc};
        for (const struct pc_sample *sample = samples; sample < samples + count; sample++)
            if (xcc < 0 || (int)IPROF_PC_XCC(sample->state) == xcc)
                wave_states_add(&row.states, sample->state, 1, IPROF_PC_WAVE_COUNT(sample->state));
        if (row.states.samples)
            g_array_append_val(section->dispatches, row);
    }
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
    const struct section *section = self;
    struct samples *samples = section->samples;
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
    if (section->dispatches && samples->totals->len && !section->dispatches->len)
        run_warn(run, IPROF_LOSS_NONE,
                 "--per-dispatch: no PC sample has a dispatch. That takes a run without --no-timeline and "
                 "--no-profile.");
    if (!samples->totals->len && !samples->is_narrowed)
        hardware_explain_absence(run, "--pc-sampling",
                                 "no sample fell into a kernel. A shorter --pc-interval takes more.");
    else if (run->options->is_narrowed && !samples->is_narrowed)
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

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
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

static struct wave_states states_of(const struct hot_spot *spot, int xcc)
{
    struct wave_states states = {0};
    hot_spot_add_states(spot, xcc, &states);
    return states;
}

static void end_table(struct table *table, unsigned rows_left_out, struct report *report)
{
    if (rows_left_out) {
        table_begin_rest(table, rows_left_out);
        table_end_row(table);
    }
    table_print(table, report);
}

static void print_spots(const struct section *section, const struct sampled *kernel, struct report *report)
{
    const struct samples *samples = section->samples;
    unsigned xccs = section->per_xcc ? kernel->xccs : 0;
    struct table *table = new_table(samples, "Instruction|Offset|Source|Samples|Share", xccs);
    unsigned shown = report->all_rows ? kernel->spots->len : MIN(kernel->spots->len, SPOTS_SHOWN);
    for (unsigned i = 0; i < shown; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        struct wave_states states = states_of(spot, -1);
        table_cell(table, spot->text);
        table_cellf(table, "+0x%" PRIx64, spot->offset);
        if (spot->line)
            table_cellf(table, "%s:%u", base_name(spot->file), spot->line);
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

static int compare_lines(const void *left, const void *right)
{
    const struct source_line *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->states.samples, a->states.samples);
    RETURN_IF_DIFFERENT(a->line, b->line);
    return strcmp(a->file, b->file);
}

/* An array of struct source_line, the hottest first. */
static GArray *lines_of(const struct sampled *kernel, int xcc)
{
    GArray *lines = g_array_new(false, false, sizeof(struct source_line));
    g_autoptr(GHashTable) places = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < kernel->spots->len; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        if (!spot->line || (xcc >= 0 && !spot->hits.of_xcc[xcc]))
            continue;
        char *key = g_strdup_printf("%p %u", spot->file, spot->line);
        guint number = GPOINTER_TO_UINT(g_hash_table_lookup(places, key));
        if (!number)
            number = g_array_append_vals(lines, &(struct source_line){spot->file, spot->line}, 1)->len;
        g_hash_table_insert(places, key, GUINT_TO_POINTER(number));
        hot_spot_add_states(spot, xcc, &g_array_index(lines, struct source_line, number - 1).states);
    }
    g_array_sort(lines, compare_lines);
    return lines;
}

static void print_lines(const struct samples *samples, const struct sampled *kernel, struct report *report)
{
    g_autoptr(GArray) lines = lines_of(kernel, -1);
    if (!lines->len)
        return;
    struct table *table = new_table(samples, "Source|Samples|Share", 0);
    unsigned shown = report->all_rows ? lines->len : MIN(lines->len, LINES_SHOWN);
    for (unsigned i = 0; i < shown; i++) {
        const struct source_line *line = &g_array_index(lines, struct source_line, i);
        table_cellf(table, "%s:%u", base_name(line->file), line->line);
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

/* Names the commonest stall, the instruction that has it most, and what to try. NULL if no wave stalled. */
static char *advice_for(const struct sampled *kernel)
{
    struct wave_states all = sampled_states(kernel, -1);
    unsigned stall = wave_states_main_stall(&all);
    const struct hot_spot *worst = NULL;
    uint64_t most = 0;
    for (guint i = 0; stall && i < kernel->spots->len; i++) {
        uint64_t count = states_of(kernel->spots->pdata[i], -1).of_outcome[stall];
        worst = count > most ? kernel->spots->pdata[i] : worst;
        most = MAX(most, count);
    }
    if (!worst)
        return NULL;
    g_autofree char *source =
        worst->line ? g_strdup_printf(" (%s:%u)", base_name(worst->file), worst->line) : g_strdup("");
    return g_strdup_printf("In %s of the samples, most often at +0x%" PRIx64 "%s, %s.",
                           text_percent(all.of_outcome[stall], all.described).text, worst->offset, source,
                           outcome_names(stall)->advice);
}

static void print_states(const struct sampled *kernel, struct report *report)
{
    struct wave_states all = sampled_states(kernel, -1);
    g_autofree char *issued = wave_states_list(&all, true), *stalled = wave_states_list(&all, false);
    g_autofree char *advice = advice_for(kernel);
    if (*issued)
        report_line(report, STYLE_PLAIN, "  Issued %s: %s", text_percent(all.issued, all.described).text,
                    issued);
    if (*stalled)
        report_line(report, STYLE_PLAIN, "  Stalled %s: %s",
                    text_percent(all.described - all.issued, all.described).text, stalled);
    if (advice)
        report_line(report, STYLE_PLAIN, "  Advice: %s", advice);
}

static void print_kernel(const struct section *section, const struct sampled *kernel, struct report *report)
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

static void print_dispatches(const struct section *section, struct report *report)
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

static void print_tables(void *self, struct report *report)
{
    const struct section *section = self;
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

static void begin_row(struct json *json, const struct name *kernel, const struct device *device, int xcc)
{
    json_begin_object(json, NULL);
    json_text(json, "kernel", kernel->text);
    hardware_json_device(json, device);
    if (xcc >= 0)
        json_signed(json, "xcc", xcc);
}

static void write_spots(struct json *json, const struct sampled *kernel, int xcc)
{
    for (guint i = 0; i < kernel->spots->len; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        struct wave_states states = states_of(spot, xcc);
        if (!states.samples)
            continue;
        begin_row(json, kernel->kernel, kernel->device, xcc);
        json_text(json, "symbol", spot->symbol);
        json_unsigned(json, "offset", spot->offset);
        json_unsigned(json, "address", spot->address);
        wave_states_write(&states, json);
        json_text(json, "file", spot->file);
        json_unsigned(json, "line", spot->line);
        json_text(json, "instruction", spot->text);
        json_end_object(json);
    }
}

static void write_lines(struct json *json, const struct sampled *kernel, int xcc)
{
    g_autoptr(GArray) lines = lines_of(kernel, xcc);
    for (guint i = 0; i < lines->len; i++) {
        const struct source_line *line = &g_array_index(lines, struct source_line, i);
        begin_row(json, kernel->kernel, kernel->device, xcc);
        json_text(json, "file", line->file);
        json_unsigned(json, "line", line->line);
        wave_states_write(&line->states, json);
        json_end_object(json);
    }
}

static void write_kernel(struct json *json, const struct sampled *kernel, int xcc)
{
    struct wave_states states = sampled_states(kernel, xcc);
    g_autofree char *advice = advice_for(kernel);
    begin_row(json, kernel->kernel, kernel->device, xcc);
    wave_states_write(&states, json);
    if (advice)
        json_text(json, "advice", advice);
    json_end_object(json);
}

static void write_list(const struct section *section, struct json *json, const char *key,
                       void (*write)(struct json *json, const struct sampled *kernel, int xcc))
{
    json_begin_list(json, key);
    for (guint i = 0; i < section->samples->kernels->len; i++) {
        const struct sampled *kernel = section->samples->kernels->pdata[i];
        for (int xcc = section->per_xcc ? 0 : -1; xcc < (section->per_xcc ? (int)kernel->xccs : 0); xcc++)
            write(json, kernel, xcc);
    }
    json_end_list(json);
}

static void write_dispatches(const struct section *section, struct json *json)
{
    json_begin_list(json, "dispatch_pc_samples");
    for (guint i = 0; i < section->dispatches->len; i++) {
        const struct dispatch_row *row = &g_array_index(section->dispatches, struct dispatch_row, i);
        begin_row(json, row->kernel, row->device, row->xcc);
        json_unsigned(json, "pid", row->process->pid);
        json_unsigned(json, "dispatch", row->dispatch);
        json_unsigned(json, "start_ns", row->start_ns);
        wave_states_write(&row->states, json);
        json_end_object(json);
    }
    json_end_list(json);
}

static void write_json(void *self, struct json *json)
{
    const struct section *section = self;
    const struct samples *samples = section->samples;
    if (!samples->started)
        return;
    write_list(section, json, "pc_samples", write_spots);
    write_list(section, json, "pc_sample_lines", write_lines);
    write_list(section, json, "pc_sample_kernels", write_kernel);
    if (section->dispatches)
        write_dispatches(section, json);
    bool is_stochastic = samples->method == IPROF_PC_STOCHASTIC;
    json_begin_object(json, "pc_sampling");
    json_text(json, "status", EXPERIMENTAL);
    json_text(json, "method", is_stochastic ? "stochastic" : "host-trap");
    json_unsigned(json, is_stochastic ? "interval_cycles" : "interval_us", samples->interval);
    json_unsigned(json, "samples", samples->count);
    json_unsigned(json, "lost_at_least", samples->lost);
    json_unsigned(json, "invalid", samples->invalid);
    json_unsigned(json, "outside_code_objects", samples->stray);
    json_end_object(json);
}

static void close_samples(void *self)
{
    struct section *section = self;
    samples_free(section->samples);
    g_clear_pointer(&section->dispatches, g_array_unref);
    g_free(section);
}

const struct output pc_samples_output = {.open = open_samples,
                                         .event = take_event,
                                         .begin = begin,
                                         .span = take_span,
                                         .end = end,
                                         .text = print_tables,
                                         .json = write_json,
                                         .close = close_samples};
