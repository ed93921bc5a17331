/* Takes the detail events as they are decoded, and files each in the sorter that will put it in place. */
#include <string.h>

#include "iprof/message.h"
#include "order/stage.h"

#define SORTER_BYTES (16 << 20)
#define MAX_ATTACHMENT_BYTES (1 << 20)

struct order *order_new(struct run *run, order_progress *progress, void *data)
{
    struct order *order = g_new0(struct order, 1);
    order->run = run;
    order->progress = progress;
    order->progress_data = data;
    order->blocks.failure = &order->failure;
    sorter_init(&order->by_call, SORTER_BYTES, &order->failure);
    sorter_init(&order->loose, SORTER_BYTES, &order->failure);
    sorter_init(&order->by_time, SORTER_BYTES, &order->failure);
    order->all_thread_items = g_array_new(false, false, sizeof(struct thread_items));
    order->latest_ns = g_array_new(false, true, sizeof(uint64_t));
    return order;
}

void order_free(struct order *order)
{
    spill_clear(&order->blocks);
    sorter_clear(&order->by_call);
    sorter_clear(&order->loose);
    sorter_clear(&order->by_time);
    g_array_unref(order->all_thread_items);
    g_array_unref(order->latest_ns);
    g_free(order);
}

static void add_to_call(struct order *order, const struct thread *thread, uint64_t call, uint32_t tag,
                        const void *payload, uint32_t bytes)
{
    if (!thread)
        return;
    void *room = sorter_add(&order->by_call, thread->index, call_key(call, tag), tag, bytes);
    if (bytes)
        memcpy(room, payload, bytes);
}

static void add_loose(struct order *order, uint64_t process, uint64_t id, uint32_t tag, const void *payload,
                      uint32_t bytes)
{
    memcpy(sorter_add(&order->loose, process, id << 1 | (tag == ITEM_RANGE_END), tag, bytes), payload, bytes);
}

static void collect_block(struct order *order, const struct thread *thread, const struct iprof_block *block)
{
    uint32_t slots = MIN(block->slots.count / 2, IPROF_BLOCK_SLOTS);
    uint8_t encoded[BLOCK_CODEC_MAX_BYTES];
    struct block_place place = {.slots = (uint16_t)slots,
                                .bytes = block_encode(block->slots.items, slots, encoded),
                                .clock = {block->start_ns, block->scale}};
    place.offset = spill_append(&order->blocks, encoded, place.bytes);

    uint32_t latest_ticks = 0;
    uint64_t latest_ns = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        struct late_end late;
        memcpy(&late.record, block->slots.items + 2 * slot, sizeof late.record);
        if (!(late.record.flags & IPROF_RECORD_LATE)) {
            latest_ticks = MAX(latest_ticks,
                               late.record.flags & IPROF_RECORD_DONE ? late.record.end : late.record.start);
            continue;
        }
        place.has_late_ends = true;
        if (slots - slot < IPROF_LATE_SLOTS)
            break;
        memcpy(&late.end, block->slots.items + 2 * (slot + 1), sizeof late.end);
        add_to_call(order, thread, late.end.call, ITEM_LATE_END, &late, sizeof late);
        latest_ns = MAX(latest_ns, late.end.end_ns);
        slot += IPROF_LATE_SLOTS - 1;
    }
    add_to_call(order, thread, iprof_call_number(block->number, 0), ITEM_BLOCK, &place, sizeof place);
    order->counts[SPAN_CALL] += slots;

    latest_ns = MAX(latest_ns, iprof_block_ns(place.clock, latest_ticks));
    if (thread->index >= order->latest_ns->len)
        g_array_set_size(order->latest_ns, thread->index + 1);
    uint64_t *known_ns = &g_array_index(order->latest_ns, uint64_t, thread->index);
    *known_ns = MAX(*known_ns, latest_ns);
    thread->process->part->last_ns = MAX(thread->process->part->last_ns, latest_ns);
}

static void collect_sample(struct order *order, const struct iprof_sample *event)
{
    struct iprof_sample sample = *event;
    sample.device = names_intern(order->run->names, event->device)->text;
    sample.name = names_intern(order->run->names, event->name)->text;
    add_loose(order, sample.process, 0, ITEM_SAMPLE, &sample, sizeof sample);
}

static void collect_messages(struct order *order, const struct thread *thread, iprof_words words)
{
    for (uint32_t first = 0; first + IPROF_MESSAGE_WORDS <= words.count; first += IPROF_MESSAGE_WORDS) {
        struct iprof_message message;
        memcpy(&message, words.items + first, sizeof message);
        add_to_call(order, thread, message.call, ITEM_ATTACHMENT + ATTACHMENT_MESSAGE, &message,
                    sizeof message);
    }
}

void order_event(struct order *order, enum iprof_event kind, const union iprof_any_event *event)
{
    uint64_t id = event->part.process; /* every event begins with it */
    if (kind == IPROF_EVENT_sample)
        collect_sample(order, &event->sample);
    if (kind == IPROF_EVENT_cpu_samples)
        add_loose(order, id, 0, ITEM_CPU_SAMPLES, event, sizeof event->cpu_samples);
    if (id == iprof_part_of(id))
        return;

#define THREAD_OF(member) run_thread(order->run, run_process(order->run, id), event->member.thread)
#define ADD_TO_CALL(member, tag) \
    add_to_call(order, THREAD_OF(member), event->member.call, tag, event, sizeof event->member)
    switch (kind) {
    case IPROF_EVENT_block:
        if (event->block.thread)
            collect_block(order, THREAD_OF(block), &event->block);
        break;
    case IPROF_EVENT_unfinished:
        ADD_TO_CALL(unfinished, ITEM_UNFINISHED);
        order->counts[SPAN_CALL]++;
        break;
    case IPROF_EVENT_transfer:
        ADD_TO_CALL(transfer, ITEM_TRANSFER);
        break;
    case IPROF_EVENT_messages:
        collect_messages(order, THREAD_OF(messages), event->messages.messages);
        break;
    case IPROF_EVENT_build:
        ADD_TO_CALL(build, ITEM_BUILD);
        break;
    case IPROF_EVENT_call_stack:
        ADD_TO_CALL(call_stack, ITEM_STACK);
        break;
    case IPROF_EVENT_allocation:
        ADD_TO_CALL(allocation, ITEM_ALLOCATED);
        add_loose(order, id, 0, ITEM_ALLOCATION, event, sizeof event->allocation);
        break;
    case IPROF_EVENT_device_op:
        if (event->device_op.thread)
            ADD_TO_CALL(device_op, ITEM_DEVICE_OP);
        else
            add_loose(order, id, 0, ITEM_LONE_OP, event, sizeof event->device_op);
        break;
    case IPROF_EVENT_range_begin:
        add_loose(order, id, event->range_begin.id,
                  event->range_begin.kind == IPROF_RANGE_MARK ? ITEM_MARK : ITEM_RANGE_BEGIN, event,
                  sizeof event->range_begin);
        break;
    case IPROF_EVENT_range_end:
        add_loose(order, id, event->range_end.id, ITEM_RANGE_END, event, sizeof event->range_end);
        break;
    default:
        break;
    }
}

void order_attach(struct order *order, const struct thread *thread, uint64_t call,
                  struct attachment attachment)
{
    add_to_call(order, thread, call, ITEM_ATTACHMENT + attachment.tag, attachment.data,
                MIN(attachment.bytes, MAX_ATTACHMENT_BYTES));
}

void order_note(struct order *order, const struct span *note)
{
    uint32_t bytes = MIN(note->note.attachment.bytes, MAX_ATTACHMENT_BYTES);
    struct span *copy = sorter_add(&order->loose, note->process->id, 0, ITEM_NOTE, sizeof *note + bytes);
    *copy = *note;
    copy->type = SPAN_NOTE;
    copy->note.attachment.bytes = bytes;
    if (bytes)
        memcpy(copy + 1, note->note.attachment.data, bytes);
}

uint64_t order_count(const struct order *order, enum span_type type)
{
    return order->counts[type];
}

bool order_fail(const struct order *order, GError **error)
{
    if (order->failure)
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "cannot sort the trace's detail in \"%s\": %s. Set TMPDIR to a directory with more room.",
                    spill_directory(), g_strerror(order->failure));
    else
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "the analysis was interrupted. The run is intact: read it with -r.");
    return false;
}
