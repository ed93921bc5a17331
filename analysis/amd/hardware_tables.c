/* The tables of page faults, PC samples and counters. */
#include <math.h>

#include "amd/common.h"
#include "amd/page_faults.h"
#include "amd/roofline.h"
#include "amd/samples.h"
#include "export/sqlite/tables.h"

struct tables {
    struct samples *samples;
    struct counters *counters;
    struct blame *blame;
    struct inserter *paging_rows, *dispatch_rows, *sample_rows;
    struct run *run;
    uint64_t origin_ns;
};

static void open_tables(void *self, struct exporter *exporter)
{
    *(struct tables *)self =
        (struct tables){samples_new(exporter->run, true), counters_new(exporter->run, true)};
}

static void take_event(void *self, enum iprof_event kind, const union iprof_any_event *event)
{
    samples_event(((struct tables *)self)->samples, kind, event);
    counters_event(((struct tables *)self)->counters, kind, event);
}

static void begin(void *self, struct exporter *exporter)
{
    struct tables *tables = self;
    tables->origin_ns = exporter->origin_ns;
    tables->run = exporter->run;
    samples_begin(tables->samples);
    tables->sample_rows = database_inserter(exporter->database, "pc_sample_trace");
    counters_begin(tables->counters);
    if (hardware_was_asked(exporter->run, IPROF_RECORD_PAGE_FAULTS))
        tables->blame = blame_new(exporter->run);
    tables->paging_rows = database_inserter(exporter->database, "paging");
    tables->dispatch_rows = database_inserter(exporter->database, "dispatch_counters");
}

static void insert_known(struct inserter *row, const char *text)
{
    insert_text(row, *text ? text : NULL);
}

static void insert_value(struct inserter *row, double value)
{
    isfinite(value) ? insert_real(row, value) : insert_null(row);
}

static void insert_xcc(struct inserter *row, int xcc)
{
    xcc == WHOLE_DEVICE ? insert_null(row) : insert_integer(row, xcc);
}

static void add_paging(const struct tables *tables, const struct span *span, const struct blamed *blamed)
{
    struct inserter *row = tables->paging_rows;
    const struct iprof_paging *event = &blamed->event;
    insert_text(row, paging_kind_name(event->kind));
    insert_text(row, paging_cause_name(event));
    insert_integer(row, process_id(span->process));
    insert_integer(row, blamed->device->index + 1);
    insert_text(row, blamed->kernel->text);
    insert_nonzero(row, blamed->is_one_dispatch ? blamed->operation->op.dispatch : 0);
    insert_integer(row, tables->origin_ns + event->start_ns);
    bool is_half = event->flags & IPROF_PAGING_HALF;
    is_half ? insert_null(row) : insert_integer(row, event->end_ns - event->start_ns);
    insert_nonzero(row, event->address);
    insert_nonzero(row, blamed->allocation ? blamed->allocation->address : 0);
    insert_nonzero(row, event->bytes);
    insert_text(row, paging_direction_name(event));
}

static void add_sample(const struct tables *tables, const struct pc_sample *sample, uint64_t operation)
{
    struct inserter *row = tables->sample_rows;
    const struct name *kernel;
    if (!samples_instruction(tables->samples, sample, &kernel))
        return;
    struct process *process = run_process(tables->run, sample->process);
    insert_nonzero(row, operation);
    insert_text(row, kernel->text);
    insert_integer(row, run_device(tables->run, process, sample->device)->shared->index + 1);
    insert_integer(row, IPROF_PC_XCC(sample->state));
    insert_integer(row, tables->origin_ns + run_time(process->part, sample->time_ns));
    insert_integer(row, sample->address);
    insert_integer(row, sample->exec_mask);
    bool has_state = sample->state & IPROF_PC_HAS_STATE;
    has_state ? insert_integer(row, (sample->state & IPROF_PC_ISSUED) != 0) : insert_null(row);
    insert_text(row, has_state ? outcome_names(outcome_of(sample->state))->key : NULL);
    has_state ? insert_integer(row, IPROF_PC_WAVE_COUNT(sample->state)) : insert_null(row);
}

static void add_unassigned_sample(void *self, const struct pc_sample *sample)
{
    add_sample(self, sample, 0);
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    struct tables *tables = self;
    struct blamed blamed;
    struct counted dispatch;
    if (tables->blame && blame_take(tables->blame, span, &blamed))
        add_paging(tables, span, &blamed);
    const struct pc_sample *samples;
    for (size_t i = 0, count = samples_span(tables->samples, span, &samples); i < count; i++)
        add_sample(tables, &samples[i], link->id);
    if (!counters_span(tables->counters, span, &dispatch) || link->hides_counters)
        return;
    for (guint i = 0; i < dispatch.set->shown->len; i++) {
        const struct metric *metric = dispatch.set->shown->pdata[i];
        for (int xcc = WHOLE_DEVICE; xcc < (int)readings_xccs(dispatch.readings); xcc++) {
            insert_integer(tables->dispatch_rows, link->id);
            insert_text(tables->dispatch_rows, metric->info.name);
            insert_xcc(tables->dispatch_rows, xcc);
            insert_value(tables->dispatch_rows, counted_value(&dispatch, metric, xcc));
        }
    }
}

static void add_sampled(struct inserter *row, const struct sampled *kernel)
{
    for (guint i = 0; i < kernel->spots->len; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        for (unsigned xcc = 0; xcc < kernel->xccs; xcc++) {
            if (!spot->hits.of_xcc[xcc])
                continue;
            insert_text(row, kernel->kernel->text);
            insert_integer(row, kernel->device->index + 1);
            insert_integer(row, xcc);
            insert_integer(row, spot->offset);
            insert_integer(row, spot->address);
            insert_integer(row, spot->hits.of_xcc[xcc]);
            insert_known(row, spot->file);
            insert_nonzero(row, spot->line);
            insert_known(row, spot->text);
        }
    }
}

static void add_states(struct inserter *row, const struct sampled *kernel)
{
    for (guint i = 0; i < kernel->spots->len; i++) {
        const struct hot_spot *spot = kernel->spots->pdata[i];
        for (guint j = 0; j < spot->states->len; j++) {
            const struct state_count *count = &g_array_index(spot->states, struct state_count, j);
            if (!(count->state & IPROF_PC_HAS_STATE))
                continue;
            insert_text(row, kernel->kernel->text);
            insert_integer(row, kernel->device->index + 1);
            insert_integer(row, IPROF_PC_XCC(count->state));
            insert_integer(row, spot->address);
            insert_integer(row, (count->state & IPROF_PC_ISSUED) != 0);
            insert_text(row, outcome_names(outcome_of(count->state))->key);
            insert_integer(row, count->samples);
            insert_integer(row, count->waves);
        }
    }
}

static void insert_kernel(struct inserter *row, const struct counted *kernel)
{
    insert_text(row, kernel->kernel->text);
    insert_integer(row, kernel->device->index + 1);
    insert_integer(row, kernel->dispatches);
    insert_integer(row, kernel->time_ns);
}

static void add_counted(struct inserter *row, const struct counted *kernel)
{
    for (guint i = 0; i < kernel->set->shown->len; i++) {
        const struct metric *metric = kernel->set->shown->pdata[i];
        for (int xcc = WHOLE_DEVICE; xcc < (int)readings_xccs(kernel->readings); xcc++) {
            insert_kernel(row, kernel);
            insert_text(row, metric->info.name);
            insert_known(row, metric->info.unit);
            insert_xcc(row, xcc);
            insert_value(row, counted_value(kernel, metric, xcc));
        }
    }
}

static void end(void *self, struct exporter *exporter)
{
    struct tables *tables = self;
    samples_each_unassigned(tables->samples, add_unassigned_sample, tables);
    samples_finish(tables->samples);
    struct inserter *row = database_inserter(exporter->database, "pc_samples");
    for (guint i = 0; i < tables->samples->kernels->len; i++)
        add_sampled(row, tables->samples->kernels->pdata[i]);
    row = database_inserter(exporter->database, "pc_sample_states");
    for (guint i = 0; i < tables->samples->kernels->len; i++)
        add_states(row, tables->samples->kernels->pdata[i]);

    const GPtrArray *kernels = counters_kernels(tables->counters);
    row = database_inserter(exporter->database, "kernel_counters");
    for (guint i = 0; i < kernels->len; i++)
        add_counted(row, kernels->pdata[i]);

    g_autoptr(GArray) points = roofline_points(kernels);
    row = database_inserter(exporter->database, "roofline");
    for (guint i = 0; i < points->len; i++) {
        const struct roofline_point *point = &g_array_index(points, struct roofline_point, i);
        insert_kernel(row, point->kernel);
        const double figures[] = {point->flops, point->bytes, point->intensity, 100 * point->compute_share,
                                  100 * point->memory_share};
        for (size_t j = 0; j < G_N_ELEMENTS(figures); j++)
            insert_value(row, figures[j]);
    }
}

static void clear(void *self)
{
    struct tables *tables = self;
    samples_free(tables->samples);
    counters_free(tables->counters);
    blame_free(tables->blame);
}

const struct export_part hardware_tables = {
    sizeof(struct tables), open_tables, take_event, begin, add_span, end, clear};
