/* Gives one thread's calls and ranges. */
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

/* Fills `span`; false at the end. */
bool cursor_advance(struct cursor *cursor);

/* Two short cuts through the calls that follow `span`, which a long run is nearly all made of. Both stop at
 * the end of the block, and at a call that did not return within it or that has facts. Both return how many
 * calls they took, and leave `span` alone. */

/* Writes up to `room` spans, while their starts ascend from `from_ns` and are before `until_ns`. */
size_t cursor_read_calls(struct cursor *cursor, uint64_t from_ns, uint64_t until_ns,
                         struct span *restrict spans, size_t room);

/* Passes over calls while they are shorter than `min_ns`. */
size_t cursor_skip_short_calls(struct cursor *cursor, uint64_t min_ns);

#endif
