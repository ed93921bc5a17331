/* Sums calls, bytes and kernels into the rows of the Communication table. */
#include "report/communication/rows.h"

#include <string.h>

#include "model/compare.h"

/* Messages whose kernels have not been launched yet. */
struct enqueued {
    const struct function *function; /* of all of them */
    bool is_mixed;
    double algorithm_bytes, bus_bytes;
};

struct communication_rows {
    struct run *run;
    GHashTable *by_name;
    GArray *enqueued; /* by the index of a thread */
};

struct communication_rows *communication_rows_new(struct run *run)
{
    struct communication_rows *rows = g_new(struct communication_rows, 1);
    *rows = (struct communication_rows){run, g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                        g_array_new(false, true, sizeof(struct enqueued))};
    return rows;
}

void communication_rows_free(struct communication_rows *rows)
{
    g_hash_table_unref(rows->by_name);
    g_array_unref(rows->enqueued);
    g_free(rows);
}

static struct communication_row *row_of(struct communication_rows *rows, const struct function *function)
{
    struct communication_row *row = g_hash_table_lookup(rows->by_name, function->name);
    if (!row) {
        row = g_new(struct communication_row, 1);
        *row = (struct communication_row){function->api->name, function->name};
        g_hash_table_insert(rows->by_name, function->name, row);
    }
    return row;
}

static void add_messages(struct communication_rows *rows, struct process *process,
                         const struct iprof_message *message, uint64_t count)
{
    const struct function *function = run_function(rows->run, process, message->function);
    if (function->hidden)
        return;
    struct communication_row *row = row_of(rows, function);
    bool is_received = message->flags & IPROF_MESSAGE_RECEIVED;
    row->messages += count;
    *(is_received ? &row->received_bytes : &row->sent_bytes) += message->bytes;
    if (message->flags & IPROF_MESSAGE_ON_DEVICE)
        row->device_bytes += message->bytes;
    /* In a collective, a rank that only receives has its share too. */
    if (message->kind >= IPROF_MESSAGE_COLLECTIVE && is_received) {
        row->sent_bytes += message->bytes;
        row->received_bytes -= message->bytes;
    }
    row->sends |= !is_received || message->kind >= IPROF_MESSAGE_COLLECTIVE;
}

static void enqueue(struct enqueued *enqueued, const struct function *function,
                    const struct iprof_message *message, double ranks)
{
    double bytes = (double)message->bytes * (message->kind == IPROF_MESSAGE_ALL_GATHER ? ranks : 1);
    double factor = 1;
    if (message->kind == IPROF_MESSAGE_ALL_REDUCE)
        factor = 2 * (ranks - 1) / ranks;
    else if (message->kind == IPROF_MESSAGE_ALL_GATHER || message->kind == IPROF_MESSAGE_ALL_TO_ALL)
        factor = (ranks - 1) / ranks;
    enqueued->is_mixed |= enqueued->function && enqueued->function != function;
    enqueued->function = function;
    enqueued->algorithm_bytes += bytes;
    enqueued->bus_bytes += bytes * factor;
}

/* A group's kernels count under its operations' function if they all have one, else under the call that ends
 * it. */
static void add_kernels(struct communication_rows *rows, const struct span *span,
                        const struct enqueued *enqueued)
{
    uint64_t kernels_ns = span_kernels_ns(span);
    if (!enqueued->function || !kernels_ns)
        return;
    struct communication_row *row =
        row_of(rows, enqueued->is_mixed ? span->call.function : enqueued->function);
    for (uint32_t i = 0; i < span->call.facts->launched_count; i++)
        row->kernels += span->call.facts->launched[i].operation->info.kind == IPROF_KIND_KERNEL;
    row->kernels_ns += kernels_ns;
    row->algorithm_bytes += enqueued->algorithm_bytes;
    row->bus_bytes += enqueued->bus_bytes;
}

void communication_rows_take(struct communication_rows *rows, const struct span *span)
{
    if (span->thread->index >= rows->enqueued->len)
        g_array_set_size(rows->enqueued, span->thread->index + 1);
    struct enqueued *enqueued = &g_array_index(rows->enqueued, struct enqueued, span->thread->index);
    bool is_deferred = false;
    uint32_t next = 0;
    for (const struct iprof_message *message; (message = span_next_message(span, &next));) {
        /* Totals that are made from spans have no messages. */
        if (span->process->refold)
            add_messages(rows, span->thread->process, message, 1);
        if (!(message->flags & IPROF_MESSAGE_BY_KERNEL))
            continue;
        is_deferred = message->flags & IPROF_MESSAGE_DEFERRED;
        if (!is_deferred)
            *enqueued = (struct enqueued){0};
        enqueue(enqueued, span->call.function, message,
                MAX(message_group(rows->run, span->process, message)->size, 1));
    }
    /* The end of an inner group launches nothing. */
    if (is_deferred || !span_kernels_ns(span))
        return;
    add_kernels(rows, span, enqueued);
    *enqueued = (struct enqueued){0};
}

static void add_totals(struct communication_rows *rows, struct process *process)
{
    EACH_TOTAL (total, &process->totals) {
        if (total->key.kind == IPROF_TOTAL_MESSAGES && !process->refold) {
            struct iprof_message message = message_of_total(total);
            add_messages(rows, process, &message, total->values[IPROF_COUNT]);
        } else if (total->key.kind == IPROF_TOTAL_CALLS && iprof_caller_acts_for_program(total->key.b)) {
            const struct function *function = run_function(rows->run, process, total->key.a);
            if (function->class != IPROF_CLASS_COMMUNICATE || function->hidden)
                continue;
            row_of(rows, function)->calls += total->values[IPROF_COUNT];
            row_of(rows, function)->time_ns += total->values[IPROF_TIME];
        }
    }
}

static int compare_rows(const void *left, const void *right)
{
    const struct communication_row *a = *(void *const *)left, *b = *(void *const *)right;
    RETURN_IF_DIFFERENT(b->time_ns + b->kernels_ns, a->time_ns + a->kernels_ns);
    return strcmp(a->name->text, b->name->text);
}

GPtrArray *communication_rows_finish(struct communication_rows *rows)
{
    for (guint i = 0; i < rows->run->processes->len; i++)
        add_totals(rows, rows->run->processes->pdata[i]);
    GPtrArray *sorted = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, rows->by_name);
    for (void *row; g_hash_table_iter_next(&iterator, NULL, &row);)
        g_ptr_array_add(sorted, row);
    g_ptr_array_sort(sorted, compare_rows);
    return sorted;
}
