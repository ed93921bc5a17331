/* The tables that have a row for each span, and those that hold what such rows have in common. */
#include "export/sqlite/tables.h"
#include "model/arguments/pairs.h"

static const char *const ending_names[] = {
    [ENDING_ABANDONED] = "abandoned", [ENDING_UNFINISHED] = "unfinished", [ENDING_LOST] = "lost"};
static const char *const range_names[] = {
    [IPROF_RANGE_THREAD] = "thread", [IPROF_RANGE_PROCESS] = "process", [IPROF_RANGE_MARK] = "mark"};

/* Whether a name has been written to `names` yet, and its id in `functions`, or 0. */
struct name_rows {
    bool in_names;
    uint32_t function_id;
};

struct tables {
    struct run *run;
    struct inserter *names, *functions, *calls, *arguments, *transfers, *shapes, *operations, *allocations,
        *markers, *samples;
    GArray *name_rows;     /* by name index */
    GHashTable *shape_ids; /* by struct operation */
    uint32_t function_count;
    uint32_t *hosts;
    uint64_t origin_ns;
};

static void begin(void *self, struct exporter *exporter)
{
    struct database *database = exporter->database;
    *(struct tables *)self = (struct tables){
        .run = exporter->run,
        .names = database_inserter(database, "names"),
        .functions = database_inserter(database, "functions"),
        .calls = database_inserter(database, "calls"),
        .arguments = database_inserter(database, "arguments"),
        .transfers = database_inserter(database, "transfers"),
        .shapes = database_inserter(database, "shapes"),
        .operations = database_inserter(database, "operations"),
        .allocations = database_inserter(database, "allocations"),
        .markers = database_inserter(database, "markers"),
        .samples = database_inserter(database, "samples"),
        .name_rows = g_array_new(false, true, sizeof(struct name_rows)),
        .shape_ids = g_hash_table_new(NULL, NULL),
        .hosts = host_ids(exporter->run),
        .origin_ns = exporter->origin_ns,
    };
}

static void clear(void *self)
{
    struct tables *tables = self;
    g_clear_pointer(&tables->name_rows, g_array_unref);
    g_clear_pointer(&tables->shape_ids, g_hash_table_unref);
    g_free(tables->hosts);
}

static const char *direction_or_null(enum iprof_direction direction)
{
    return direction == IPROF_DIRECTION_NONE ? NULL : direction_name(direction);
}

static uint64_t name_id(struct tables *tables, const struct name *name)
{
    struct name_rows *rows = export_slot(tables->name_rows, name->index, sizeof *rows);
    if (!rows->in_names) {
        rows->in_names = true;
        insert_integer(tables->names, name->index + 1);
        insert_text(tables->names, name->text);
    }
    return name->index + 1;
}

static uint64_t function_id(struct tables *tables, const struct function *function)
{
    struct name_rows *rows = export_slot(tables->name_rows, function->name->index, sizeof *rows);
    if (!rows->function_id) {
        rows->function_id = ++tables->function_count;
        insert_integer(tables->functions, rows->function_id);
        insert_text(tables->functions, function->api->name);
        insert_text(tables->functions, vocabulary_domain(tables->run, function));
        insert_text(tables->functions, function->name->text);
        insert_text(tables->functions, iprof_class_name(function->class));
    }
    return rows->function_id;
}

static uint64_t shape_id(struct tables *tables, const struct operation *operation)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(tables->shape_ids, operation));
    if (id)
        return id;
    id = g_hash_table_size(tables->shape_ids) + 1;
    g_hash_table_insert(tables->shape_ids, (void *)operation, GUINT_TO_POINTER(id));

    const struct iprof_operation *info = &operation->info;
    struct inserter *row = tables->shapes;
    insert_integer(row, id);
    insert_text(row, kind_name(info->kind));
    insert_integer(row, name_id(tables, operation->name));
    insert_integer(row, name_id(tables, operation->symbol));
    insert_text(row, direction_or_null(info->direction));
    const uint64_t figures[] = {info->grid_x,      info->grid_y,      info->grid_z,        info->workgroup_x,
                                info->workgroup_y, info->workgroup_z, info->vgprs,         info->agprs,
                                info->sgprs,       info->lds_bytes,   info->scratch_bytes, info->wave_size};
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++)
        info->kind == IPROF_KIND_KERNEL ? insert_integer(row, figures[i]) : insert_null(row);
    insert_nonzero(row, vocabulary_agent(export_peer(tables->run, operation, info->source_device)));
    insert_nonzero(row, vocabulary_agent(export_peer(tables->run, operation, info->target_device)));
    return id;
}

static void add_arguments(struct inserter *row, const struct span_call *call, uint64_t id)
{
    uint32_t position = 0;
    for (enum attachment_tag tag = ATTACHMENT_ARGUMENTS; tag <= ATTACHMENT_RESULTS; tag++) {
        for (struct pairs pairs = pairs_of(call, tag); pairs_next(&pairs);) {
            insert_integer(row, id);
            insert_integer(row, position++);
            insert_integer(row, tag == ATTACHMENT_RESULTS);
            insert_text(row, pairs.name);
            insert_text(row, pairs.value);
        }
    }
}

static void add_transfer(struct inserter *row, const struct call_facts *facts, uint64_t call)
{
    insert_integer(row, call);
    insert_text(row, direction_or_null(facts->direction));
    insert_integer(row, facts->transfer_bytes);
    insert_integer(row, (facts->transfer_flags & IPROF_TRANSFER_ASYNC) != 0);
    insert_integer(row, (facts->transfer_flags & IPROF_TRANSFER_PAGEABLE) != 0);
}

static void add_call(struct tables *tables, const struct span *span, const struct link *link)
{
    const struct span_call *call = &span->call;
    struct inserter *row = tables->calls;
    insert_integer(row, link->id);
    insert_integer(row, thread_id(span->thread));
    insert_integer(row, function_id(tables, call->function));
    insert_integer(row, tables->origin_ns + span->start_ns);
    insert_integer(row, span_duration_ns(span));
    insert_nonzero(row, link->call);
    insert_nonzero(row, link->range);
    insert_nonzero(row, stack_id(span->process, call->facts ? call->facts->stack : 0));
    insert_text(row, call->caller ? run_caller_name(span->process->part, call->caller) : NULL);
    insert_text(row, call->failed ? run_status_name(tables->run, call->function, call->status) : NULL);
    insert_text(row, ending_names[span->ending]);
    if (call->facts)
        add_arguments(tables->arguments, call, link->id);
    if (call->facts && call->facts->has_transfer)
        add_transfer(tables->transfers, call->facts, link->id);
}

static void add_operation(struct tables *tables, const struct span *span, const struct link *link)
{
    const struct span_device_op *op = &span->op;
    struct inserter *row = tables->operations;
    insert_integer(row, link->id);
    insert_integer(row, shape_id(tables, op->operation));
    insert_integer(row, op->queue->index + 1);
    insert_nonzero(row, thread_id(span->thread));
    insert_nonzero(row, link->call);
    insert_nonzero(row, op->context ? name_id(tables, op->context->name) : 0);
    insert_nonzero(row, stack_id(span->process, op->stack));
    insert_integer(row, op->dispatch);
    insert_integer(row, tables->origin_ns + op->submit_ns);
    insert_integer(row, tables->origin_ns + span->start_ns);
    insert_integer(row, span_duration_ns(span));
    insert_nonzero(row, op->bytes);
}

static void add_allocation(struct tables *tables, const struct span *span, const struct link *link)
{
    struct inserter *row = tables->allocations;
    insert_integer(row, link->id);
    insert_integer(row, process_id(span->process));
    insert_nonzero(row, link->call);
    insert_nonzero(row, vocabulary_agent(span->allocation.device));
    insert_text(row, memory_name(span->allocation.memory));
    insert_integer(row, span->allocation.address);
    insert_integer(row, span->allocation.bytes);
    insert_integer(row, tables->origin_ns + span->start_ns);
    insert_nonzero(row, thread_id(span->thread));
}

static void add_marker(struct tables *tables, const struct span *span, const struct link *link)
{
    struct inserter *row = tables->markers;
    insert_integer(row, link->id);
    insert_integer(row, process_id(span->process));
    insert_nonzero(row, thread_id(span->thread));
    insert_nonzero(row, link->range);
    insert_text(row, range_names[span->range.kind]);
    insert_integer(row, name_id(tables, span->range.name));
    insert_integer(row, tables->origin_ns + span->start_ns);
    insert_integer(row, span_duration_ns(span));
    insert_text(row, ending_names[span->ending]);
}

static void add_sample(struct tables *tables, const struct span *span)
{
    const struct span_sample *sample = &span->sample;
    struct inserter *row = tables->samples;
    insert_integer(row, tables->hosts[sample->part->index]);
    insert_nonzero(row, sample->pid);
    insert_nonzero(row, vocabulary_agent(sample->device));
    insert_text(row, sample->pid || sample->device ? NULL : sample->device_identity);
    insert_integer(row, name_id(tables, sample->name));
    insert_integer(row, tables->origin_ns + span->start_ns);
    insert_real(row, sample->value);
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    if (span->type == SPAN_CALL)
        add_call(self, span, link);
    else if (span->type == SPAN_DEVICE_OP)
        add_operation(self, span, link);
    else if (span->type == SPAN_ALLOCATION)
        add_allocation(self, span, link);
    else if (span->type == SPAN_RANGE)
        add_marker(self, span, link);
    else if (span->type == SPAN_GAUGE)
        add_sample(self, span);
}

const struct export_part span_tables = {sizeof(struct tables), .begin = begin, .span = add_span,
                                        .clear = clear};
