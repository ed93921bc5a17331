/* The section of the report on what the ranks sent, and how long they waited for each other. */
#include "output.h"
#include "report/communication/overlap.h"
#include "report/communication/rows.h"
#include "report/communication/waits.h"
#include "write/text.h"

struct communication {
    struct run *run;
    struct communication_rows *sums; /* NULL until start() */
    struct waits *waits;
    struct overlap overlap;
    GPtrArray *rows; /* NULL until finish() */
};

static void *open_communication(struct analysis *analysis, GError **error)
{
    (void)error;
    if (!analysis->report || analysis->baseline || options_list_only(analysis->options))
        return NULL;
    struct communication *self = g_new0(struct communication, 1);
    self->run = analysis->run;
    return self;
}

static void start(struct communication *self)
{
    if (self->sums)
        return;
    self->sums = communication_rows_new(self->run);
    self->waits = waits_new(self->run);
    overlap_init(&self->overlap, self->run);
}

static bool begin(void *data, unsigned *types, GError **error)
{
    (void)error;
    struct communication *self = data;
    start(self);
    *types = messages_in(self->run) ? SPAN_BIT(SPAN_CALL) | SPAN_BIT(SPAN_DEVICE_OP) : 0;
    return true;
}

static void take_span(void *data, const struct span *span)
{
    struct communication *self = data;
    if (span->type == SPAN_CALL) {
        if (span->call.function->class != IPROF_CLASS_COMMUNICATE)
            return;
        communication_rows_take(self->sums, span);
        waits_take(self->waits, span);
    }
    overlap_take(&self->overlap, span);
}

static void finish(struct communication *self)
{
    if (self->rows)
        return;
    start(self);
    self->rows = communication_rows_finish(self->sums);
    if (self->rows->len)
        waits_finish(self->waits);
    overlap_finish(&self->overlap);
}

static double per_second(double bytes, uint64_t time_ns)
{
    return bytes * 1e9 / (double)time_ns;
}

static void add_row(struct table *table, const struct communication_row *row,
                    const struct function_wait *wait, bool has_device_bytes, bool has_kernels)
{
    table_cell(table, row->name->text);
    table_cell(table, text_count(row->calls).text);
    table_cell(table, row->messages ? text_bytes(communication_bytes(row)).text : "");
    if (has_device_bytes)
        table_cell(table, row->device_bytes
                              ? text_share(row->device_bytes, row->sent_bytes + row->received_bytes).text
                              : "");
    table_cell(table, text_duration(row->time_ns).text);
    table_cellf(table, "%s%s", wait && wait->is_lower_bound ? ">=" : "",
                wait ? text_duration(wait->wait_ns).text : "");
    if (has_kernels && row->kernels_ns) {
        table_cell(table, text_duration(row->kernels_ns).text);
        table_cellf(table, "%s/s",
                    text_bytes((uint64_t)per_second(row->algorithm_bytes, row->kernels_ns)).text);
        table_cellf(table, "%s/s", text_bytes((uint64_t)per_second(row->bus_bytes, row->kernels_ns)).text);
    }
    table_end_row(table);
}

static void print_text(void *data, struct report *report)
{
    struct communication *self = data;
    finish(self);
    if (!self->rows->len || options_flag(self->run->options, "trace"))
        return;
    bool has_device_bytes = false, has_kernels = false;
    for (guint i = 0; i < self->rows->len; i++) {
        has_device_bytes |= ((struct communication_row *)self->rows->pdata[i])->device_bytes > 0;
        has_kernels |= ((struct communication_row *)self->rows->pdata[i])->kernels_ns > 0;
    }
    g_autofree char *headers =
        g_strconcat("Name|Calls|Bytes", has_device_bytes ? "|?On device" : "", "|Time|Waiting",
                    has_kernels ? "|Kernels|?Algorithm|Bus" : "", NULL);
    struct table *table = table_new(headers);
    unsigned shown = report_rows(report, self->rows->len, false);
    for (guint i = 0; i < shown; i++) {
        const struct communication_row *row = self->rows->pdata[i];
        add_row(table, row, waits_of(self->waits, row->name), has_device_bytes, has_kernels);
    }
    if (shown < self->rows->len) {
        table_begin_rest(table, self->rows->len - shown);
        table_end_row(table);
    }
    report_gap(report);
    report_line(report, STYLE_HEADING, "Communication | Sums of all ranks |");
    table_print(table, report);

    /* With detail, the advice says more of it. */
    struct late_rank late = waits_late_rank(self->waits);
    if (late.process && !self->run->has_detail)
        report_line(report, STYLE_PLAIN,
                    "Each other rank waited at least %s on average for rank %d, mostly in %s.",
                    text_duration(late.wait_ns).text, late.process->rank, late.site.function->name->text);
    if (self->overlap.kernels && self->overlap.time_ns)
        report_line(report, STYLE_PLAIN,
                    "%s of the time spent communicating overlapped with the rank's other kernels.",
                    text_share(self->overlap.beside_kernels_ns, self->overlap.time_ns).text);
    report_gap(report);
}

static void write_row(const struct communication_row *row, const struct function_wait *wait,
                      struct json *json)
{
    json_begin_object(json, NULL);
    json_text(json, "backend", row->backend);
    json_text(json, "name", row->name->text);
    json_unsigned(json, "calls", row->calls);
    json_unsigned(json, "bytes", communication_bytes(row));
    json_unsigned(json, "time_ns", row->time_ns);
    json_unsigned(json, "wait_ns", wait ? wait->wait_ns : 0);
    json_text(json, "wait_is", !wait ? "unknown" : wait->is_lower_bound ? "lower bound" : "measured");
    json_unsigned(json, "received_bytes", row->received_bytes);
    json_unsigned(json, "device_bytes", row->device_bytes);
    if (row->kernels_ns) {
        json_unsigned(json, "kernels", row->kernels);
        json_unsigned(json, "device_time_ns", row->kernels_ns);
        json_real(json, "algorithm_bytes_per_s", per_second(row->algorithm_bytes, row->kernels_ns));
        json_real(json, "bus_bytes_per_s", per_second(row->bus_bytes, row->kernels_ns));
    }
    json_end_object(json);
}

static void write_json(void *data, struct json *json)
{
    struct communication *self = data;
    finish(self);
    json_begin_list(json, "communication");
    for (guint i = 0; i < self->rows->len; i++) {
        const struct communication_row *row = self->rows->pdata[i];
        write_row(row, waits_of(self->waits, row->name), json);
    }
    json_end_list(json);
    if (!self->overlap.time_ns)
        return;
    json_begin_object(json, "communication_overlap");
    json_unsigned(json, "time_ns", self->overlap.time_ns);
    json_unsigned(json, "beside_kernels_ns", self->overlap.beside_kernels_ns);
    json_end_object(json);
}

static void close_communication(void *data)
{
    struct communication *self = data;
    g_clear_pointer(&self->rows, g_ptr_array_unref);
    g_clear_pointer(&self->sums, communication_rows_free);
    g_clear_pointer(&self->waits, waits_free);
    overlap_clear(&self->overlap);
    g_free(self);
}

const struct output communication_output = {.open = open_communication,
                                            .begin = begin,
                                            .span = take_span,
                                            .text = print_text,
                                            .json = write_json,
                                            .close = close_communication};
