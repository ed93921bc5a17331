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
    struct inserter *paging_rows, *dispatch_rows;
    uint64_t origin_ns;
};

static void open_tables(void *self, struct exporter *exporter)
{
    *(struct tables *)self = (struct tables){samples_new(exporter->run), counters_new(exporter->run, true)};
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
    event->flags &IPROF_PAGING_HALF ? insert_null(row) : insert_integer(row, event->end_ns - event->start_ns);
    insert_nonzero(row, event->address);
    insert_nonzero(row, blamed->allocation ? blamed->allocation->address : 0);
    insert_nonzero(row, event->bytes);
    insert_text(row, paging_direction_name(event));
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    struct tables *tables = self;
    struct blamed blamed;
    struct counted dispatch;
    if (tables->blame && blame_take(tables->blame, span, &blamed))
        add_paging(tables, span, &blamed);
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
    samples_finish(tables->samples);
    struct inserter *row = database_inserter(exporter->database, "pc_samples");
    for (guint i = 0; i < tables->samples->kernels->len; i++)
        add_sampled(row, tables->samples->kernels->pdata[i]);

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
