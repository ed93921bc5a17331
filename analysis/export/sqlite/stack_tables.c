/* The stacks that calls, operations and CPU samples refer to, their frames, and the tables of --cpu. */
#include "export/sqlite/tables.h"
#include "model/cpu.h"
#include "model/stacks.h"

struct tables {
    struct stacks *stacks;
    struct inserter *stack_rows, *frame_rows, *sample_rows;
    uint32_t *host_ids;
    GHashTable *written;   /* the stack ids */
    GHashTable *frame_ids; /* by a text that tells frames apart */
};

static void open_tables(void *self, struct exporter *exporter)
{
    *(struct tables *)self = (struct tables){
        .stacks = exporter->run->stacks,
        .written = g_hash_table_new(NULL, NULL),
        .frame_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
}

static void begin(void *self, struct exporter *exporter)
{
    struct tables *tables = self;
    tables->stack_rows = database_inserter(exporter->database, "stacks");
    tables->frame_rows = database_inserter(exporter->database, "frames");
    tables->sample_rows = database_inserter(exporter->database, "cpu_samples");
    tables->host_ids = host_ids(exporter->run);
}

static void clear(void *self)
{
    struct tables *tables = self;
    g_hash_table_unref(tables->written);
    g_free(tables->host_ids);
    g_hash_table_unref(tables->frame_ids);
}

static const char *known(const char *text)
{
    return *text ? text : NULL;
}

static uint64_t frame_id(struct tables *tables, const struct stack_frame *frame)
{
    g_autofree char *key = g_strdup_printf("%p %p %p %u %" G_GUINT64_FORMAT, frame->function, frame->file,
                                           frame->module, frame->line, frame->offset);
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(tables->frame_ids, key));
    if (id)
        return id;
    id = g_hash_table_size(tables->frame_ids) + 1;
    g_hash_table_insert(tables->frame_ids, g_steal_pointer(&key), GUINT_TO_POINTER(id));
    struct inserter *row = tables->frame_rows;
    insert_integer(row, id);
    insert_text(row, known(frame->function));
    insert_text(row, known(frame->file));
    insert_nonzero(row, frame->line);
    insert_text(row, known(frame->module));
    insert_integer(row, frame->offset);
    insert_integer(row, frame->runtime);
    insert_integer(row, frame->owner == OWNER_USER);
    return id;
}

static uint32_t stack_of(const struct span *span)
{
    if (span->type == SPAN_CALL)
        return span->call.facts ? span->call.facts->stack : 0;
    return span->type == SPAN_DEVICE_OP ? span->op.stack : 0;
}

static void add_stack(struct tables *tables, uint64_t id, const struct stack *stack)
{
    if (!stack || !g_hash_table_add(tables->written, GSIZE_TO_POINTER(id)))
        return;
    for (uint32_t depth = 0; depth < stack->count; depth++) {
        insert_integer(tables->stack_rows, id);
        insert_integer(tables->stack_rows, depth);
        insert_integer(tables->stack_rows, frame_id(tables, &stack->frames[depth]));
    }
}

/* Sampled stacks belong to a part. A high bit keeps their ids apart from those of stack_id(). */
static void insert_sampled_stack(struct tables *tables, struct inserter *row, const struct part *part,
                                 uint32_t stack)
{
    uint64_t id = stack ? (uint64_t)1 << 62 | (uint64_t)part->index << 32 | stack : 0;
    add_stack(tables, id, stacks_find_sampled(tables->stacks, part, stack));
    insert_nonzero(row, id);
}

static void insert_thread(const struct tables *tables, struct inserter *row, const struct cpu_thread *thread)
{
    insert_integer(row, tables->host_ids[thread->part->index]);
    insert_integer(row, thread->pid);
    insert_integer(row, thread->tid);
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    (void)link;
    struct tables *tables = self;
    if (stack_of(span))
        add_stack(tables, stack_id(span->process, stack_of(span)),
                  stacks_find(tables->stacks, span->process, stack_of(span)));
    if (span->type != SPAN_CPU)
        return;
    struct inserter *row = tables->sample_rows;
    insert_thread(tables, row, span->cpu.thread);
    insert_sampled_stack(tables, row, span->cpu.thread->part, span->cpu.stack_id);
    insert_integer(row, span->start_ns);
    insert_integer(row, span_duration_ns(span));
    insert_integer(row, span->cpu.count);
    insert_integer(row, span->cpu.time_ns);
    insert_integer(row, span->cpu.waiting);
}

static void end(void *self, struct exporter *exporter)
{
    struct tables *tables = self;
    const struct cpu *cpu = exporter->run->cpu;
    struct inserter *row = database_inserter(exporter->database, "cpu_totals");
    for (guint i = 0; i < cpu->totals->len; i++) {
        const struct cpu_total *total = cpu->totals->pdata[i];
        if (!total->time_ns && !total->waiting_ns)
            continue;
        insert_integer(row, tables->host_ids[total->part->index]);
        insert_sampled_stack(tables, row, total->part, total->stack);
        insert_integer(row, total->samples);
        insert_integer(row, total->time_ns);
        insert_integer(row, total->waiting_ns);
    }
    row = database_inserter(exporter->database, "cpu_threads");
    for (guint i = 0; i < cpu->threads->len; i++) {
        const struct cpu_thread *thread = cpu->threads->pdata[i];
        insert_thread(tables, row, thread);
        insert_text(row, known(thread->name));
        insert_integer(row, thread->sampled_ns);
        insert_integer(row, thread->user_ns);
        insert_integer(row, thread->system_ns);
    }
}

const struct export_part stack_tables = {sizeof(struct tables), .open = open_tables, .begin = begin,
                                         .span = add_span,      .end = end,          .clear = clear};
