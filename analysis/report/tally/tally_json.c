/* The tally as lists of the JSON report. */
#include "report/tally/tally.h"

void tally_write_place(const struct row_key *key, struct json *json)
{
    if (key->part) {
        json_text(json, "host", key->part->begin.host);
        if (row_rank(key) >= 0)
            json_signed(json, "rank", row_rank(key));
    }
    if (key->process)
        json_unsigned(json, "pid", key->process->pid);
    if (key->thread)
        json_unsigned(json, "tid", key->thread->tid);
    if (key->device)
        json_unsigned(json, "device", key->device->number);
}

static void write_function(const struct row *row, struct json *json)
{
    json_text(json, "backend", row->key.backend);
    json_text(json, "name", row->key.name->text);
    json_text(json, "caller", row->key.caller ? row->key.caller : "program");
    json_unsigned(json, "calls", row->count);
}

static void write_times(const struct row *row, struct json *json)
{
    json_unsigned(json, "time_ns", row->time_ns);
    json_unsigned(json, "min_ns", row->min);
    json_unsigned(json, "max_ns", row->max);
}

static void write_api(const struct row *row, struct json *json)
{
    write_function(row, json);
    json_unsigned(json, "errors", row->errors);
    if (row->abandoned)
        json_unsigned(json, "abandoned", row->abandoned);
    write_times(row, json);
    json_unsigned(json, "self_ns", row->time_ns - MIN(row->nested_ns, row->time_ns));
    json_unsigned(json, "p50_ns", row_percentile(row, 50));
    json_unsigned(json, "p99_ns", row_percentile(row, 99));
}

static void write_failure(const struct row *row, struct json *json)
{
    write_function(row, json);
    json_text(json, "status", row->key.status);
    json_unsigned(json, "time_ns", row->time_ns);
}

static void write_triple(struct json *json, const char *key, uint64_t x, uint64_t y, uint64_t z)
{
    json_begin_list(json, key);
    json_unsigned(json, NULL, x);
    json_unsigned(json, NULL, y);
    json_unsigned(json, NULL, z);
    json_end_list(json);
}

static void write_geometry(const struct iprof_operation *kernel, struct json *json)
{
    write_triple(json, "grid", kernel->grid_x, kernel->grid_y, kernel->grid_z);
    write_triple(json, "workgroup", kernel->workgroup_x, kernel->workgroup_y, kernel->workgroup_z);
    json_unsigned(json, "vgprs", kernel->vgprs);
    json_unsigned(json, "agprs", kernel->agprs);
    json_unsigned(json, "sgprs", kernel->sgprs);
    json_unsigned(json, "lds_bytes", kernel->lds_bytes);
    json_unsigned(json, "scratch_bytes", kernel->scratch_bytes);
    json_unsigned(json, "wave_size", kernel->wave_size);
}

/* Pairs of a duration and the count of operations near it, four to a doubling. */
static void write_histogram(const struct row *row, struct json *json)
{
    enum {
        MERGED = 4
    };
    json_begin_list(json, "histogram");
    for (uint32_t first = 0; first < row->buckets; first += MERGED) {
        uint64_t count = 0;
        for (uint32_t i = first; i < MIN(first + MERGED, row->buckets); i++)
            count += row->histogram[i];
        if (!count)
            continue;
        json_begin_list(json, NULL);
        json_unsigned(json, NULL, iprof_histogram_middle(row->first_bucket + first + MERGED / 2));
        json_unsigned(json, NULL, count);
        json_end_list(json);
    }
    json_end_list(json);
}

static void write_device(const struct row *row, struct json *json)
{
    const struct iprof_operation *operation = &row->key.operation;
    json_text(json, "kind", kind_name(operation->kind));
    json_text(json, "name", row->key.name->text);
    json_text(json, "symbol", row->symbol->text);
    json_unsigned(json, "calls", row->count);
    json_unsigned(json, "timed", row->count - row->estimated);
    if (row->estimated && row->estimate.error_ns != ERROR_UNKNOWN)
        json_unsigned(json, "error_ns", row->estimate.error_ns);
    write_times(row, json);
    if (row->buckets) {
        json_unsigned(json, "p50_ns", row_percentile(row, 50));
        json_unsigned(json, "p99_ns", row_percentile(row, 99));
    }
    if (row->buckets && json->is_for_page)
        write_histogram(row, json);
    if (operation->kind != IPROF_KIND_KERNEL) {
        json_text(json, "direction", direction_name(operation->direction));
        json_unsigned(json, "bytes", row->bytes);
    }
}

static void write_traffic(const struct row *row, struct json *json)
{
    write_function(row, json);
    json_text(json, "direction", direction_name(row->key.operation.direction));
    json_unsigned(json, "bytes", row->bytes);
}

static void write_marker(const struct row *row, struct json *json)
{
    json_text(json, "name", row->key.name->text);
    json_unsigned(json, "calls", row->count);
    write_times(row, json);
    json_unsigned(json, "device_ns", row->device_ns);
}

void tally_write_json(const struct run *run, const struct rows *rows, struct json *json)
{
    static const struct {
        enum row_table table;
        const char *key;
        void (*write)(const struct row *row, struct json *json);
    } lists[] = {{ROWS_API, "api", write_api},
                 {ROWS_FAILURES, "failures", write_failure},
                 {ROWS_DEVICE, "device", write_device},
                 {ROWS_TRAFFIC, "traffic", write_traffic},
                 {ROWS_MARKERS, "markers", write_marker}};

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        const GPtrArray *table = rows->tables[lists[i].table];
        json_begin_list(json, lists[i].key);
        for (guint j = 0; j < table->len; j++) {
            const struct row *row = table->pdata[j];
            json_begin_object(json, NULL);
            lists[i].write(row, json);
            if (lists[i].table == ROWS_DEVICE && run->options->kernel_verbose &&
                row->key.operation.kind == IPROF_KIND_KERNEL)
                write_geometry(&row->key.operation, json);
            tally_write_place(&row->key, json);
            json_end_object(json);
        }
        json_end_list(json);
    }
}
