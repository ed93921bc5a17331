/* The tables that need no spans: the run, its totals, and who and what took part. */
#include <string.h>

#include "export/sqlite/tables.h"
#include "report/tally/rows.h"

static int compare_hosts(const void *left, const void *right)
{
    return strcmp((*(struct part *const *)left)->begin.host, (*(struct part *const *)right)->begin.host);
}

uint32_t *host_ids(const struct run *run)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, run->parts, NULL, NULL);
    g_ptr_array_sort(sorted, compare_hosts);
    uint32_t *ids = g_new(uint32_t, sorted->len), id = 0;
    for (guint i = 0; i < sorted->len; i++) {
        id += i == 0 || compare_hosts(&sorted->pdata[i - 1], &sorted->pdata[i]) != 0;
        ids[((struct part *)sorted->pdata[i])->index] = id;
    }
    return ids;
}

static void write_run(struct database *database, const struct run *run, uint64_t origin_ns)
{
    g_autofree char *command = export_command(run), *selection = export_selection(run);
    struct inserter *row = database_inserter(database, "run");
    insert_text(row, command);
    insert_integer(row, run->origin_ns - origin_ns);
    insert_integer(row, run->wall_ns);
    insert_integer(row, origin_ns + run->from_ns);
    insert_integer(row, origin_ns + export_covered_ns(run));
    insert_integer(row, run->complete);
    insert_integer(row, run->detail_complete);
    insert_text(row, selection);
    insert_text(row, IPROF_VERSION);

    row = database_inserter(database, "warnings");
    for (guint i = 0; i < run->warnings->len; i++) {
        const struct warning *warning = &g_array_index(run->warnings, struct warning, i);
        insert_text(row, warning->loss == IPROF_LOSS_TOTALS   ? "totals"
                         : warning->loss == IPROF_LOSS_DETAIL ? "detail"
                                                              : NULL);
        insert_text(row, warning->text);
    }

    row = database_inserter(database, "directions");
    for (unsigned direction = IPROF_DIRECTION_H2D; direction <= IPROF_DIRECTION_H2H; direction++) {
        insert_text(row, direction_name(direction));
        insert_text(row, vocabulary_copy(direction));
    }
}

/* `kind` is NULL for device operations, which have their own. */
static void write_totals_of(struct inserter *row, const GPtrArray *totals, const char *kind, bool timed)
{
    for (guint i = 0; i < totals->len; i++) {
        const struct row *total = totals->pdata[i];
        const struct row_key *key = &total->key;
        insert_text(row, kind ? kind : kind_name(key->operation.kind));
        insert_text(row, key->backend);
        insert_text(row, key->caller);
        insert_text(row, key->name->text);
        insert_text(row, key->operation.direction ? direction_name(key->operation.direction) : NULL);
        insert_integer(row, total->count);
        insert_integer(row, total->errors);
        const uint64_t times_ns[] = {total->time_ns, total->min, total->max};
        for (size_t j = 0; j < G_N_ELEMENTS(times_ns); j++)
            timed ? insert_integer(row, times_ns[j]) : insert_null(row);
        insert_nonzero(row, total->bytes);
    }
}

static void write_totals(struct exporter *exporter)
{
    struct inserter *row = database_inserter(exporter->database, "totals");
    struct rows *rows = exporter_rows(exporter);
    write_totals_of(row, rows->tables[ROWS_API], "call", true);
    write_totals_of(row, rows->tables[ROWS_DEVICE], NULL, true);
    write_totals_of(row, rows->tables[ROWS_TRAFFIC], "traffic", false);
    write_totals_of(row, rows->tables[ROWS_MARKERS], "marker", true);
    rows_free(rows);
}

static void write_hosts(struct database *database, const struct run *run, const uint32_t *hosts)
{
    struct inserter *row = database_inserter(database, "hosts");
    bool *written = g_new0(bool, run->parts->len + 1);
    for (guint i = 0; i < run->parts->len; i++) {
        if (written[hosts[i]])
            continue;
        written[hosts[i]] = true;
        insert_integer(row, hosts[i]);
        insert_text(row, ((const struct part *)run->parts->pdata[i])->begin.host);
    }
    g_free(written);
}

static void write_processes(struct database *database, const struct run *run, const uint32_t *hosts,
                            uint64_t origin_ns)
{
    struct inserter *row = database_inserter(database, "processes");
    struct inserter *properties = database_inserter(database, "properties");
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        const struct part *part = process->part;
        insert_integer(row, process_id(process));
        insert_integer(row, hosts[part->index]);
        process->rank < 0 ? insert_null(row) : insert_integer(row, process->rank);
        insert_integer(row, process->pid);
        insert_nonzero(row, process->parent_pid);
        insert_text(row, process->name);
        insert_integer(row, origin_ns + run_time(part, process->start_ns));
        insert_integer(row, origin_ns + run_time(part, process->end_ns));
        insert_integer(row, process_id(process));
        for (guint j = 0; j < process->properties->len; j++) {
            const struct property *property = process->properties->pdata[j];
            insert_integer(properties, process_id(process));
            insert_text(properties, property->key);
            insert_text(properties, property->value);
        }
    }

    row = database_inserter(database, "threads");
    for (guint i = 0; i < run->threads->len; i++) {
        const struct thread *thread = run->threads->pdata[i];
        insert_integer(row, thread_id(thread));
        insert_integer(row, process_id(thread->process));
        insert_integer(row, thread->tid);
        insert_text(row, thread->name);
    }
}

static void write_devices(struct database *database, const struct run *run, const uint32_t *hosts)
{
    struct inserter *row = database_inserter(database, "devices");
    for (guint i = 0; i < run->devices->len; i++) {
        const struct device *device = run->devices->pdata[i];
        insert_integer(row, vocabulary_agent(device));
        insert_integer(row, hosts[device->process->part->index]);
        insert_text(row, device->info.is_gpu ? "GPU" : "CPU");
        insert_integer(row, device->number);
        insert_text(row, device->info.name);
        insert_text(row, device->info.product);
        insert_text(row, device->info.identity);
        insert_nonzero(row, device->info.xccs);
        insert_nonzero(row, device->info.compute_units);
        insert_nonzero(row, device->info.memory_bytes);
    }

    row = database_inserter(database, "queues");
    for (guint i = 0; i < run->queues->len; i++) {
        const struct queue *queue = run->queues->pdata[i];
        insert_integer(row, queue->index + 1);
        insert_integer(row, process_id(queue->process));
        insert_integer(row, vocabulary_agent(queue->device));
        insert_nonzero(row, queue->info.number);
        insert_nonzero(row, queue->info.stream);
        insert_text(row, queue->label);
    }
}

static void end(void *self, struct exporter *exporter)
{
    (void)self;
    /* The totals come first: one that names an undefined thread or device adds a stand-in for it to the run,
     * and the tables below must list that. */
    write_totals(exporter);
    uint32_t *hosts = host_ids(exporter->run);
    write_run(exporter->database, exporter->run, exporter->origin_ns);
    write_hosts(exporter->database, exporter->run, hosts);
    write_processes(exporter->database, exporter->run, hosts, exporter->origin_ns);
    write_devices(exporter->database, exporter->run, hosts);
    g_free(hosts);
}

const struct export_part run_tables = {.end = end};
