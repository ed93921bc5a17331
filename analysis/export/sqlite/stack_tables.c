/* The stacks that calls and operations refer to, and their frames. */
#include "export/sqlite/tables.h"
#include "model/stacks.h"

struct tables {
    struct stacks *stacks;
    struct inserter *stack_rows, *frame_rows;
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
}

static void clear(void *self)
{
    struct tables *tables = self;
    g_hash_table_unref(tables->written);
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
    return id;
}

static uint32_t stack_of(const struct span *span)
{
    if (span->type == SPAN_CALL)
        return span->call.facts ? span->call.facts->stack : 0;
    return span->type == SPAN_DEVICE_OP ? span->op.stack : 0;
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    (void)link;
    struct tables *tables = self;
    uint64_t id = stack_id(span->process, stack_of(span));
    if (!id || !g_hash_table_add(tables->written, GSIZE_TO_POINTER(id)))
        return;
    const struct stack *stack = stacks_find(tables->stacks, span->process, stack_of(span));
    for (uint32_t depth = 0; stack && depth < stack->count; depth++) {
        insert_integer(tables->stack_rows, id);
        insert_integer(tables->stack_rows, depth);
        insert_integer(tables->stack_rows, frame_id(tables, &stack->frames[depth]));
    }
}

const struct export_part stack_tables = {sizeof(struct tables), .open = open_tables, .begin = begin,
                                         .span = add_span, .clear = clear};
