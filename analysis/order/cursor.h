/* Gives one thread's calls and ranges. The step to an ordinary call is inline: a long run is little else. */
#ifndef ORDER_CURSOR_H
#define ORDER_CURSOR_H

#include "order/stage.h"

struct cursor {
    struct span span; /* the next */
    struct order *order;
    const struct thread_items *thread_items;
    struct process *process;
    struct item_reader reader;
    uint64_t item_call; /* of the reader's item, or UINT64_MAX */
    uint64_t next_op;
    struct block_place block;
    uint64_t block_call;
    uint32_t slot, capacity;
    struct iprof_record *records;
    struct call_facts facts;
    GArray *launched, *attachments;
    GByteArray *attached;
};

struct cursor *cursor_new(struct order *order, const struct thread_items *thread_items);
void cursor_free(struct cursor *cursor);

/* Passes over some of the ordinary calls that come next, if they are shorter than `min_ns`. Returns how many.
 */
uint32_t cursor_skip_short_calls(struct cursor *cursor, uint64_t min_ns);

/* cursor_advance() for every case. */
bool cursor_advance_to_any(struct cursor *cursor);

/* Whether the next span is a call that returned within its block, and that no item belongs to. */
static inline bool cursor_sees_ordinary_call(const struct cursor *cursor)
{
    const unsigned telling = IPROF_RECORD_DONE | IPROF_RECORD_LATE | IPROF_RECORD_ABANDONED;
    return cursor->slot < cursor->block.slots && cursor->block_call + cursor->slot < cursor->item_call &&
           (cursor->records[cursor->slot].flags & telling) == IPROF_RECORD_DONE;
}

static inline void cursor_begin_call(struct cursor *cursor, const struct iprof_record *record,
                                     uint64_t number, uint64_t start_ns)
{
    struct span *span = &cursor->span;
    span->type = SPAN_CALL;
    span->start_ns = run_time(cursor->process->part, start_ns);
    span->call =
        (struct span_call){.function = order_function(cursor->order, cursor->process, record->function),
                           .number = number,
                           .depth = record->depth % IPROF_MAX_DEPTH,
                           .caller = record->caller};
}

/* The times are on the host's clock. */
static inline void span_set_end(struct span *span, uint64_t start_ns, uint64_t end_ns,
                                enum span_ending ending)
{
    span->end_ns = span->start_ns + (end_ns > start_ns ? MIN(end_ns - start_ns, RUN_MAX_NS) : 0);
    span->ending = ending;
}

static inline void span_set_result(struct span *span, const struct iprof_record *record, uint64_t start_ns,
                                   uint64_t end_ns)
{
    span->call.status = record->status;
    span->call.failed = record->flags & IPROF_RECORD_FAILED;
    span_set_end(span, start_ns, end_ns,
                 record->flags & IPROF_RECORD_ABANDONED ? ENDING_ABANDONED : ENDING_SEEN);
}

/* Fills `span`; false at the end. */
static inline bool cursor_advance(struct cursor *cursor)
{
    if (G_UNLIKELY(!cursor_sees_ordinary_call(cursor)))
        return cursor_advance_to_any(cursor);
    const struct iprof_record *record = &cursor->records[cursor->slot];
    uint64_t start_ns = iprof_block_ns(cursor->block.clock, record->start);
    cursor_begin_call(cursor, record, cursor->block_call + cursor->slot++, start_ns);
    span_set_result(&cursor->span, record, start_ns, iprof_block_ns(cursor->block.clock, record->end));
    return true;
}

#endif
