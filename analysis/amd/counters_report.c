/* The tables of --counters: by kernel, by dispatch, and against the device's peaks. */
#include <inttypes.h>
#include <math.h>

#include "amd/common.h"
#include "amd/roofline.h"
#include "output.h"

#define KERNELS_SHOWN 8
#define LARGEST_WHOLE 9e18

struct section {
    struct run *run;
    struct counters *counters;
    bool per_xcc;
    GArray *dispatches;       /* struct counted; NULL without --per-dispatch */
    const GPtrArray *kernels; /* after the spans */
    uint32_t passes;
};

static void *open_section(struct analysis *analysis, GError **error)
{
    (void)error;
    if (analysis->baseline)
        return NULL;
    bool per_dispatch = analysis->report && options_flag(analysis->options, "per-dispatch");
    struct section section = {analysis->run, counters_new(analysis->run, per_dispatch),
                              options_flag(analysis->options, "per-xcc"),
                              per_dispatch ? g_array_new(false, false, sizeof(struct counted)) : NULL};
    return g_memdup2(&section, sizeof section);
}

static void take_event(void *self, enum iprof_event kind, const union iprof_any_event *event)
{
    counters_event(((struct section *)self)->counters, kind, event);
}

static bool begin(void *self, unsigned *types, GError **error)
{
    (void)error;
    *types = counters_begin(((struct section *)self)->counters);
    return true;
}

static void take_span(void *data, const struct span *span)
{
    struct section *self = data;
    struct counted dispatch;
    if (counters_span(self->counters, span, &dispatch) && self->dispatches)
        g_array_append_val(self->dispatches, dispatch);
}

static bool end(void *data, GError **error)
{
    (void)error;
    struct section *self = data;
    struct run *run = self->run;
    self->kernels = counters_kernels(self->counters);
    if (!self->kernels->len) {
        if (hardware_was_asked(run, IPROF_RECORD_COUNTERS))
            hardware_explain_absence(run, "--counters", "no kernel of HIP, HSA or OpenMP was counted.");
        return true;
    }
    unsigned uneven = 0;
    for (guint i = 0; i < self->kernels->len; i++) {
        const struct counted *kernel = self->kernels->pdata[i];
        self->passes = MAX(self->passes, kernel->set->passes);
        uneven += !counted_is_whole(kernel);
    }
    run_warn(
        run, IPROF_LOSS_NONE,
        "Counters were collected, so each GPU ran one kernel at a time: these times are not representative.");
    if (self->passes > 1)
        run_warn(run, IPROF_LOSS_NONE,
                 "The counters take %u runs of the program. Everything else is of the first run alone.",
                 self->passes);
    if (uneven)
        run_warn(
            run, IPROF_LOSS_NONE,
            "--counters: %u kernel%s not launched equally often in all %u passes. Each value is of its own "
            "pass, and those that need several are left out.",
            uneven, uneven == 1 ? " was" : "s were", self->passes);
    if (self->dispatches && !run->has_detail)
        run_warn(run, IPROF_LOSS_NONE,
                 "--per-dispatch needs the per-call detail: record without --no-timeline.");
    return true;
}

static bool is_whole(double value)
{
    return value >= 0 && value < LARGEST_WHOLE && value == floor(value);
}

/* A share keeps its decimals also where it happens to be whole. */
static void add_value(struct table *table, double value, const char *unit)
{
    if (isnan(value))
        table_cell(table, "-");
    else if ((is_whole(value) && !g_str_equal(unit, "%")) || (value >= 999.95 && value < LARGEST_WHOLE))
        table_cell(table, text_count((uint64_t)round(value)).text);
    else
        table_cellf(table, "%#.4g", value);
}

static char *title_of(const struct metric *metric)
{
    const char *unit = metric->info.unit;
    char *title = *unit ? g_strdup_printf("%s (%s)", metric->info.name, unit) : g_strdup(metric->info.name);
    return g_strdelimit(title, "|", '/');
}

static unsigned xccs_shown(const struct section *self, const struct counted *counted)
{
    return self->per_xcc ? readings_xccs(counted->readings) : 0;
}

static void print_sums(const struct section *self, const struct counted *kernel, struct report *report)
{
    int xccs = (int)xccs_shown(self, kernel);
    bool has_imbalance = readings_xccs(kernel->readings) > 1;
    g_autoptr(GString) headers = g_string_new("Counter|Value");
    for (int xcc = 0; xcc < xccs; xcc++)
        g_string_append_printf(headers, "|XCC %d", xcc);
    struct table *table = table_new(g_string_append(headers, has_imbalance ? "|XCC max/mean" : "")->str);
    for (guint i = 0; i < kernel->set->shown->len; i++) {
        const struct metric *metric = kernel->set->shown->pdata[i];
        g_autofree char *title = title_of(metric);
        table_cell(table, title);
        for (int xcc = WHOLE_DEVICE; xcc < xccs; xcc++)
            add_value(table, counted_value(kernel, metric, xcc), metric->info.unit);
        double imbalance = counted_imbalance(kernel, metric);
        if (has_imbalance)
            isnan(imbalance) ? table_cell(table, "-") : table_cellf(table, "%.2fx", imbalance);
    }
    table_print(table, report);
}

static void add_dispatch(const struct section *self, struct table *table, const struct counted *dispatch)
{
    for (int xcc = WHOLE_DEVICE; xcc < (int)xccs_shown(self, dispatch); xcc++) {
        if (xcc != WHOLE_DEVICE)
            table_cellf(table, "XCC %d", xcc);
        else if (self->run->pids > 1)
            table_cellf(table, "%" PRIu64 " of pid %u", dispatch->dispatch, dispatch->process->pid);
        else
            table_cellf(table, "%" PRIu64, dispatch->dispatch);
        table_cell(table, xcc == WHOLE_DEVICE ? text_duration(dispatch->time_ns).text : "");
        for (guint i = 0; i < dispatch->set->shown->len; i++) {
            const struct metric *metric = dispatch->set->shown->pdata[i];
            add_value(table, counted_value(dispatch, metric, xcc), metric->info.unit);
        }
    }
}

static void print_dispatches(const struct section *self, const struct counted *kernel, struct report *report)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    for (guint i = 0; i < self->dispatches->len; i++) {
        struct counted *it = &g_array_index(self->dispatches, struct counted, i);
        if (it->kernel == kernel->kernel && it->device == kernel->device &&
            it->set->signature == kernel->set->signature)
            g_ptr_array_add(own, it);
    }
    if (!own->len)
        return;
    g_autoptr(GString) headers = g_string_new("Dispatch|Time");
    for (guint i = 0; i < kernel->set->shown->len; i++) {
        g_autofree char *title = title_of(kernel->set->shown->pdata[i]);
        g_string_append_printf(headers, "|%s", title);
    }
    struct table *table = table_new(headers->str);
    unsigned shown = report_rows(report, own->len, false);
    for (unsigned i = 0; i < shown; i++)
        add_dispatch(self, table, own->pdata[i]);
    if (shown < own->len)
        table_begin_rest(table, own->len - shown);
    table_print(table, report);
}

static void print_roofline(const struct section *self, struct report *report)
{
    g_autoptr(GArray) points = roofline_points(self->kernels);
    if (!points->len)
        return;
    report_gap(report);
    report_line(report, STYLE_HEADING, "Roofline | against nominal peaks |");
    struct table *table = table_new("Kernel|GPU|FLOP/byte|Compute|Of peak|Memory|Of peak|Nearer to");
    unsigned shown = report_rows(report, points->len, false);
    for (unsigned i = 0; i < shown; i++) {
        const struct roofline_point *point = &g_array_index(points, struct roofline_point, i);
        table_cell(table, point->kernel->kernel->text);
        table_cell(table, point->kernel->device->title);
        add_value(table, isfinite(point->intensity) ? point->intensity : NAN, "");
        table_cell(table, roofline_rate(point->flops_per_s, "FLOP/s").text);
        table_cellf(table, "%.1f%%", 100 * point->compute_share);
        table_cell(table, roofline_rate(point->bytes_per_s, "B/s").text);
        table_cellf(table, "%.1f%%", 100 * point->memory_share);
        table_cell(table, point->compute_share > point->memory_share ? "compute" : "memory");
    }
    if (shown < points->len)
        table_begin_rest(table, points->len - shown);
    table_print(table, report);
}

static void print_tables(void *data, struct report *report)
{
    const struct section *self = data;
    const GPtrArray *kernels = self->kernels;
    if (!kernels || !kernels->len)
        return;
    report_gap(report);
    report_line(report, STYLE_HEADING, "Counters (" EXPERIMENTAL ") | %u Kernels | %u Passes |", kernels->len,
                self->passes);
    unsigned shown = report->all_rows ? kernels->len : MIN(kernels->len, KERNELS_SHOWN);
    for (unsigned i = 0; i < shown; i++) {
        const struct counted *kernel = kernels->pdata[i];
        g_autofree char *name = report_name(report, kernel->kernel->text);
        report_gap(report);
        report_line(report, STYLE_PLAIN, "%s on %s: %s dispatch%s, %s", name, kernel->device->title,
                    text_count(kernel->dispatches).text, kernel->dispatches == 1 ? "" : "es",
                    text_duration(kernel->time_ns).text);
        print_sums(self, kernel, report);
        if (self->dispatches)
            print_dispatches(self, kernel, report);
    }
    if (shown < kernels->len)
        report_line(report, STYLE_PLAIN, "(%u more kernels: --all-rows)", kernels->len - shown);
    print_roofline(self, report);
    report_gap(report);
}

static void begin_row(struct json *json, const struct counted *counted)
{
    json_begin_object(json, NULL);
    json_text(json, "kernel", counted->kernel->text);
    json_text(json, "symbol", counted->symbol->text);
    hardware_json_device(json, counted->device);
    if (counted->process) {
        json_unsigned(json, "pid", counted->process->pid);
        json_unsigned(json, "dispatch", counted->dispatch);
    } else {
        json_unsigned(json, "dispatches", counted->dispatches);
    }
    json_unsigned(json, "time_ns", counted->time_ns);
}

static void write_values(const struct section *self, struct json *json, const struct counted *counted)
{
    int xccs = (int)xccs_shown(self, counted);
    for (guint i = 0; i < counted->set->shown->len; i++) {
        const struct metric *metric = counted->set->shown->pdata[i];
        double imbalance = counted_imbalance(counted, metric);
        for (int xcc = xccs ? 0 : WHOLE_DEVICE; xcc < xccs; xcc++) {
            double value = counted_value(counted, metric, xcc);
            begin_row(json, counted);
            json_text(json, "name", metric->info.name);
            if (xcc != WHOLE_DEVICE)
                json_signed(json, "xcc", xcc);
            is_whole(value) ? json_unsigned(json, "value", (uint64_t)value) : json_real(json, "value", value);
            json_text(json, "unit", metric->info.unit);
            json_real(json, "imbalance", imbalance);
            json_end_object(json);
        }
    }
}

static void write_roofline(const struct section *self, struct json *json)
{
    g_autoptr(GArray) points = roofline_points(self->kernels);
    json_begin_list(json, "roofline");
    for (guint i = 0; i < points->len; i++) {
        const struct roofline_point *point = &g_array_index(points, struct roofline_point, i);
        begin_row(json, point->kernel);
        json_real(json, "flops", point->flops);
        json_real(json, "bytes", point->bytes);
        json_real(json, "flops_per_byte", point->intensity);
        json_real(json, "compute_percent", 100 * point->compute_share);
        json_real(json, "memory_percent", 100 * point->memory_share);
        json_end_object(json);
    }
    json_end_list(json);
}

static void write_json(void *data, struct json *json)
{
    const struct section *self = data;
    if (!self->kernels || !hardware_was_asked(self->run, IPROF_RECORD_COUNTERS))
        return;
    json_begin_list(json, "counters");
    for (guint i = 0; i < self->kernels->len; i++)
        write_values(self, json, self->kernels->pdata[i]);
    json_end_list(json);
    if (self->dispatches) {
        json_begin_list(json, "dispatch_counters");
        for (guint i = 0; i < self->dispatches->len; i++)
            write_values(self, json, &g_array_index(self->dispatches, struct counted, i));
        json_end_list(json);
    }
    write_roofline(self, json);
    json_begin_object(json, "counting");
    json_text(json, "status", EXPERIMENTAL);
    json_unsigned(json, "passes", self->passes);
    json_end_object(json);
}

static void close_section(void *data)
{
    struct section *self = data;
    g_clear_pointer(&self->dispatches, g_array_unref);
    counters_free(self->counters);
    g_free(self);
}

const struct output counters_output = {.open = open_section,
                                       .event = take_event,
                                       .begin = begin,
                                       .span = take_span,
                                       .end = end,
                                       .text = print_tables,
                                       .json = write_json,
                                       .close = close_section};
