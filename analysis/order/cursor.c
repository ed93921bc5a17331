/* Reads one thread's sorted items, and makes a span of each call with all that belongs to it. */
#include "order/cursor.h"

#include <string.h>

#define READ_BYTES 8192

static const struct item *peek(struct cursor *cursor)
{
    const struct item *item = item_peek(&cursor->reader);
    cursor->item_call = item ? item_call(item) : UINT64_MAX;
    return item;
}

struct cursor *cursor_new(struct order *order, const struct thread_items *thread_items)
{
    struct cursor *cursor = g_new(struct cursor, 1);
    *cursor = (struct cursor){
        .order = order,
        .thread_items = thread_items,
        .process = thread_items->thread->process,
        .reader =
            item_reader_open(&order->by_call.sorted, thread_items->offset, thread_items->end, READ_BYTES),
        .next_op = thread_items->first_op,
        .launched = g_array_new(false, false, sizeof(struct launched_op)),
        .attachments = g_array_new(false, false, sizeof(struct attachment)),
        .attached = g_byte_array_new(),
    };
    peek(cursor);
    return cursor;
}

void cursor_free(struct cursor *cursor)
{
    item_reader_close(&cursor->reader);
    g_array_unref(cursor->launched);
    g_array_unref(cursor->attachments);
    g_byte_array_unref(cursor->attached);
    g_free(cursor->records);
    g_free(cursor);
}

static void load_block(struct cursor *cursor)
{
    cursor->block_call = cursor->item_call;
    cursor->block = order_take_block(&cursor->reader);
    cursor->slot = 0;
    if (cursor->block.slots > cursor->capacity) {
        cursor->capacity = cursor->block.slots;
        cursor->records = g_renew(struct iprof_record, cursor->records, cursor->capacity);
    }
    if (!order_read_block(cursor->order, &cursor->block, cursor->records))
        cursor->block.slots = 0;
}

static inline void set_end(struct span *span, uint64_t start_ns, uint64_t end_ns, enum span_ending ending)
{
    span->end_ns = span->start_ns + (end_ns > start_ns ? MIN(end_ns - start_ns, RUN_MAX_NS) : 0);
    span->ending = ending;
}

static inline void set_result(struct span *span, const struct iprof_record *record, uint64_t start_ns,
                              uint64_t end_ns)
{
    set_end(span, start_ns, end_ns, record->flags & IPROF_RECORD_ABANDONED ? ENDING_ABANDONED : ENDING_SEEN);
    span->call.status = record->status;
    span->call.failed = record->flags & IPROF_RECORD_FAILED;
}

static inline void begin_call(const struct cursor *cursor, struct span *span,
                              const struct iprof_record *record, uint64_t number, uint64_t start_ns)
{
    span->type = SPAN_CALL;
    span->process = cursor->process;
    span->thread = cursor->thread_items->thread;
    span->start_ns = run_time(cursor->process->part, start_ns);
    span->call =
        (struct span_call){.function = order_function(cursor->order, cursor->process, record->function),
                           .number = number,
                           .depth = record->depth % IPROF_MAX_DEPTH,
                           .caller = record->caller};
}

static void add_launched(struct cursor *cursor, const struct iprof_device_op *op)
{
    uint64_t id = cursor->next_op++;
    if (!order_shows_op(cursor->order, cursor->process, op))
        return;
    struct launched_op launched = {
        id, run_operation(cursor->order->run, cursor->process, op->operation),
        MAX(run_time(cursor->process->part, op->start_ns), cursor->span.start_ns + 1),
        op->end_ns > op->start_ns ? MIN(op->end_ns - op->start_ns, RUN_MAX_NS) : 0};
    g_array_append_val(cursor->launched, launched);
}

static void add_fact(struct cursor *cursor, const struct item *item)
{
    const union iprof_any_event *event = (const void *)item->payload;
    struct call_facts *facts = &cursor->facts;
    switch (item->tag) {
    case ITEM_TRANSFER:
        facts->has_transfer = true;
        facts->direction = event->transfer.direction < IPROF_DIRECTION_COUNT ? event->transfer.direction
                                                                             : IPROF_DIRECTION_NONE;
        facts->transfer_flags = event->transfer.flags;
        facts->transfer_bytes += event->transfer.bytes;
        break;
    case ITEM_ALLOCATED:
        facts->allocated_bytes =
            (int64_t)((uint64_t)facts->allocated_bytes + (uint64_t)event->allocation.bytes);
        facts->address = event->allocation.address;
        facts->memory =
            event->allocation.memory < IPROF_MEMORY_COUNT ? event->allocation.memory : IPROF_MEMORY_DEVICE;
        break;
    case ITEM_BUILD:
        facts->has_digest = true;
        facts->digest = event->build.digest;
        break;
    case ITEM_STACK:
        facts->stack = event->call_stack.stack;
        break;
    case ITEM_DEVICE_OP:
        add_launched(cursor, &event->device_op);
        break;
    default: {
        struct attachment attachment = {item->tag - ITEM_ATTACHMENT, item->bytes};
        g_array_append_val(cursor->attachments, attachment);
        g_byte_array_append(cursor->attached, (const guint8 *)item->payload,
                            item_size(item->bytes) - sizeof *item);
    }
    }
}

/* Takes the items of the call in `span`. */
static void complete_call(struct cursor *cursor, uint64_t start_ns)
{
    struct span *span = &cursor->span;
    cursor->facts = (struct call_facts){0};
    g_array_set_size(cursor->launched, 0);
    g_array_set_size(cursor->attachments, 0);
    g_byte_array_set_size(cursor->attached, 0);

    for (const struct item *item; (item = peek(cursor)) && cursor->item_call == span->call.number;) {
        if (item->tag == ITEM_LATE_END) {
            const struct late_end *late = (const void *)item->payload;
            set_result(span, &late->record, late->end.start_ns, late->end.end_ns);
        } else if (item->tag != ITEM_UNFINISHED) {
            add_fact(cursor, item);
            span->call.facts = &cursor->facts;
        } else if (span->ending == ENDING_LOST) {
            set_end(span, start_ns, cursor->process->end_ns, ENDING_UNFINISHED);
        }
        item_skip(&cursor->reader, item);
    }

    struct attachment *attachments = (struct attachment *)cursor->attachments->data;
    size_t offset = 0;
    for (guint i = 0; i < cursor->attachments->len; i++) {
        attachments[i].data = attachments[i].bytes ? cursor->attached->data + offset : (const void *)"";
        offset += item_size(attachments[i].bytes) - sizeof(struct item);
    }
    cursor->facts.attachments = attachments;
    cursor->facts.attachment_count = cursor->attachments->len;
    cursor->facts.launched = (const struct launched_op *)cursor->launched->data;
    cursor->facts.launched_count = cursor->launched->len;
}

static inline void take_record(struct cursor *cursor, uint64_t number)
{
    const struct iprof_record *record = &cursor->records[cursor->slot++];
    uint64_t start_ns = iprof_block_ns(cursor->block.clock, record->start);
    begin_call(cursor, &cursor->span, record, number, start_ns);
    if (record->flags & IPROF_RECORD_DONE)
        set_result(&cursor->span, record, start_ns, iprof_block_ns(cursor->block.clock, record->end));
    else
        set_end(&cursor->span, start_ns, cursor->thread_items->latest_ns, ENDING_LOST);
    if (G_UNLIKELY(cursor->item_call == number))
        complete_call(cursor, start_ns);
}

/* An item that comes before the next record. Returns whether it made a span. */
static bool take_item(struct cursor *cursor, const struct item *item)
{
    if (item->tag == ITEM_BLOCK) {
        load_block(cursor);
        return false;
    }
    if (item->tag == ITEM_THREAD_RANGE) {
        memcpy(&cursor->span, item->payload, sizeof cursor->span);
    } else if (item->tag == ITEM_UNFINISHED) {
        /* Its block is missing, but where a thread hangs is worth showing. */
        const struct iprof_unfinished *call = (const void *)item->payload;
        begin_call(
            cursor, &cursor->span,
            &(struct iprof_record){.function = call->function, .depth = call->depth, .caller = call->caller},
            cursor->item_call, call->start_ns);
        set_end(&cursor->span, call->start_ns, cursor->process->end_ns, ENDING_UNFINISHED);
    }
    cursor->next_op += item->tag == ITEM_DEVICE_OP;
    item_skip(&cursor->reader, item);
    return item->tag == ITEM_THREAD_RANGE || item->tag == ITEM_UNFINISHED;
}

bool cursor_advance(struct cursor *cursor)
{
    for (;;) {
        while (cursor->slot < cursor->block.slots && cursor->records[cursor->slot].flags & IPROF_RECORD_LATE)
            cursor->slot++;
        uint64_t number = cursor->slot < cursor->block.slots ? cursor->block_call + cursor->slot : UINT64_MAX;
        if (G_UNLIKELY(cursor->item_call <= number)) {
            const struct item *item = peek(cursor);
            if (!item && number == UINT64_MAX)
                return false;
            if (item && (cursor->item_call < number || item->tag < ITEM_LATE_END)) {
                bool made_span = take_item(cursor, item);
                peek(cursor);
                if (made_span)
                    return true;
                continue;
            }
        }
        take_record(cursor, number);
        return true;
    }
}

/* How many of the next slots lie in the block, and before the call of the next item. */
static size_t slots_without_items(const struct cursor *cursor)
{
    uint64_t number = cursor->block_call + cursor->slot;
    return cursor->item_call > number ? MIN(cursor->item_call - number, cursor->block.slots - cursor->slot)
                                      : 0;
}

static inline bool has_returned(const struct iprof_record *record)
{
    return (record->flags & (IPROF_RECORD_DONE | IPROF_RECORD_LATE | IPROF_RECORD_ABANDONED)) ==
           IPROF_RECORD_DONE;
}

size_t cursor_read_calls(struct cursor *cursor, uint64_t from_ns, uint64_t until_ns,
                         struct span *restrict spans, size_t room)
{
    const struct iprof_block_clock clock = cursor->block.clock;
    const uint64_t first_call = cursor->block_call + cursor->slot;
    size_t count = 0;
    for (size_t most = MIN(slots_without_items(cursor), room); count < most; count++) {
        const struct iprof_record *record = &cursor->records[cursor->slot + count];
        uint64_t start_ns = iprof_block_ns(clock, record->start);
        uint64_t run_ns = run_time(cursor->process->part, start_ns);
        if (!has_returned(record) || run_ns < from_ns || run_ns >= until_ns)
            break;
        from_ns = run_ns;
        begin_call(cursor, &spans[count], record, first_call + count, start_ns);
        set_result(&spans[count], record, start_ns, iprof_block_ns(clock, record->end));
    }
    cursor->slot += count;
    return count;
}

size_t cursor_skip_short_calls(struct cursor *cursor, uint64_t min_ns)
{
    const struct iprof_block_clock rounding_up = {.start_ns = 1, .scale = cursor->block.clock.scale};
    size_t count = 0;
    for (size_t most = slots_without_items(cursor); count < most; count++) {
        const struct iprof_record *record = &cursor->records[cursor->slot + count];
        if (!has_returned(record) || iprof_block_ns(rounding_up, record->end - record->start) >= min_ns)
            break;
    }
    cursor->slot += count;
    return count;
}
