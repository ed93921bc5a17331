/* The section of --pc-sampling: gathers the hottest instructions of each kernel and, from stochastic samples,
 * why they stall. */
#include "amd/samples_report.h"

#include <inttypes.h>
#include <string.h>

#include "amd/common.h"
#include "model/compare.h"
#include "output.h"
#include "write/text.h"

static void *open_samples(struct analysis *analysis, GError **error)
{
    (void)error;
    if (analysis->baseline)
        return NULL;
    bool per_dispatch = analysis->report && options_flag(analysis->options, "per-dispatch");
    struct samples_section section = {
        samples_new(analysis->run, per_dispatch), options_flag(analysis->options, "per-xcc"),
        per_dispatch ? g_array_new(false, false, sizeof(struct dispatch_row)) : NULL};
    return g_memdup2(&section, sizeof section);
}

static void take_event(void *self, enum iprof_event kind, const union iprof_any_event *event)
{
    samples_event(((struct samples_section *)self)->samples, kind, event);
}

static bool begin(void *self, unsigned *types, GError **error)
{
    (void)error;
    *types = samples_begin(((struct samples_section *)self)->samples);
    return true;
}

static void take_span(void *self, const struct span *span)
{
    struct samples_section *section = self;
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
    const struct samples_section *section = self;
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

struct wave_states hot_spot_states(const struct hot_spot *spot, int xcc)
{
    struct wave_states states = {0};
    hot_spot_add_states(spot, xcc, &states);
    return states;
}

static int compare_lines(const void *left, const void *right)
{
    const struct source_line *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->states.samples, a->states.samples);
    RETURN_IF_DIFFERENT(a->line, b->line);
    return strcmp(a->file, b->file);
}

GArray *sampled_lines(const struct sampled *kernel, int xcc)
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

char *sampled_advice(const struct sampled *kernel)
{
    struct wave_states all = sampled_states(kernel, -1);
    unsigned stall = wave_states_main_stall(&all);
    const struct hot_spot *worst = NULL;
    uint64_t most = 0;
    for (guint i = 0; stall && i < kernel->spots->len; i++) {
        uint64_t count = hot_spot_states(kernel->spots->pdata[i], -1).of_outcome[stall];
        worst = count > most ? kernel->spots->pdata[i] : worst;
        most = MAX(most, count);
    }
    if (!worst)
        return NULL;
    g_autofree char *source =
        worst->line ? g_strdup_printf(" (%s:%u)", text_file_name(worst->file), worst->line) : g_strdup("");
    return g_strdup_printf("In %s of the samples, most often at +0x%" PRIx64 "%s, %s.",
                           text_percent(all.of_outcome[stall], all.described).text, worst->offset, source,
                           outcome_names(stall)->advice);
}

static void close_samples(void *self)
{
    struct samples_section *section = self;
    samples_free(section->samples);
    g_clear_pointer(&section->dispatches, g_array_unref);
    g_free(section);
}

const struct output pc_samples_output = {.open = open_samples,
                                         .event = take_event,
                                         .begin = begin,
                                         .span = take_span,
                                         .end = end,
                                         .text = samples_text,
                                         .json = samples_json,
                                         .close = close_samples};
