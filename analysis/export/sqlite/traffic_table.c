/* The table of bytes from rank to rank. It is made from the totals, so it is whole without any detail. Totals
 * that are made from spans, as for --range, have no messages: the calls then give a row for each. */
#include "export/sqlite/tables.h"
#include "model/messages.h"

struct traffic {
    struct run *run;
    struct inserter *row;
};

static void begin(void *self, struct exporter *exporter)
{
    *(struct traffic *)self =
        (struct traffic){exporter->run, database_inserter(exporter->database, "rank_messages")};
}

static void add_row(const struct traffic *traffic, struct process *process,
                    const struct iprof_message *message, uint64_t count)
{
    const struct function *function = run_function(traffic->run, process, message->function);
    bool is_received = message->flags & IPROF_MESSAGE_RECEIVED;
    /* A receipt is counted where it was sent. Only a one-sided fetch has no sender. */
    if (message->peer < 0 || function->hidden || (is_received && message->kind != IPROF_MESSAGE_ONE_SIDED))
        return;
    int32_t ends[] = {process->rank, message_peer_rank(traffic->run, process, message)};
    struct inserter *row = traffic->row;
    insert_text(row, function->api->name);
    insert_text(row, function->name->text);
    for (int end = 0; end < 2; end++)
        ends[end ^ is_received] < 0 ? insert_null(row) : insert_integer(row, ends[end ^ is_received]);
    insert_integer(row, count);
    insert_integer(row, message->bytes);
}

static void add_span(void *self, const struct span *span, const struct link *link)
{
    (void)link;
    uint32_t next = 0;
    for (const struct iprof_message *message;
         (message = span_next_message(span, &next)) && span->process->refold;)
        add_row(self, span->thread->process, message, 1);
}

static void add_totals(void *self, struct exporter *exporter)
{
    struct run *run = exporter->run;
    for (guint i = 0; messages_in(run) && i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        EACH_TOTAL (total, &process->totals) {
            if (total->key.kind != IPROF_TOTAL_MESSAGES)
                continue;
            struct iprof_message message = message_of_total(total);
            add_row(self, process, &message, total->values[IPROF_COUNT]);
        }
    }
}

const struct export_part traffic_table = {sizeof(struct traffic), .begin = begin, .span = add_span,
                                          .end = add_totals};
