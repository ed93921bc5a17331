/* The table of bytes from rank to rank. It is made from the totals, so it is whole without any detail. */
#include "export/sqlite/tables.h"
#include "model/messages.h"

static void write_table(void *self, struct exporter *exporter)
{
    (void)self;
    struct run *run = exporter->run;
    struct inserter *row = database_inserter(exporter->database, "rank_messages");
    for (guint i = 0; messages_in(run) && i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        EACH_TOTAL (total, &process->totals) {
            if (total->key.kind != IPROF_TOTAL_MESSAGES)
                continue;
            struct iprof_message message = message_of_total(total);
            const struct function *function = run_function(run, process, message.function);
            bool is_received = message.flags & IPROF_MESSAGE_RECEIVED;
            /* A receipt is counted where it was sent. Only a one-sided fetch has no sender. */
            if (message.peer < 0 || function->hidden ||
                (is_received && message.kind != IPROF_MESSAGE_ONE_SIDED))
                continue;
            int32_t ends[] = {process->rank, message_peer_rank(run, process, &message)};
            insert_text(row, function->api->name);
            insert_text(row, function->name->text);
            for (int end = 0; end < 2; end++)
                ends[end ^ is_received] < 0 ? insert_null(row) : insert_integer(row, ends[end ^ is_received]);
            insert_integer(row, total->values[IPROF_COUNT]);
            insert_integer(row, message.bytes);
        }
    }
}

const struct export_part traffic_table = {.end = write_table};
