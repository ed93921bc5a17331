/* A message costs less than an LTTng event would, so a thread's messages are emitted in batches. The open
 * batch lies in shared memory as an event that is held for the launcher, and so survives any end of the
 * process. */
#include "core/device/messages.h"

#include <string.h>

#include "core/record/arena.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/intern.h"
#include "core/record/totals.h"

#define BATCH_MESSAGES 128

/* The packed form of a `messages` event: see iprof/definition.h. */
struct batch {
    struct iprof_messages event;
    struct iprof_message messages[BATCH_MESSAGES];
};

static THREAD_LOCAL struct batch *open_batch;
static THREAD_LOCAL uint64_t batch_process; /* a forked child must not write to its parent's */

static void define_group(uint32_t id, const void *data, size_t bytes)
{
    (void)bytes;
    struct iprof_group group = *(const struct iprof_group *)data;
    group.id = id;
    define_event(IPROF_EVENT_group, &group);
}

uint32_t message_group(const struct iprof_group *group)
{
    static struct intern_set groups;
    struct iprof_group key;
    memset(&key, 0, sizeof key);
#define COPY_FIELD(type, field) key.field |= group->field;
    IPROF_FIELDS_group(COPY_FIELD);
    return intern(&groups, &key, sizeof key, groups.count + 1 < IPROF_MAX_GROUPS ? define_group : NULL);
}

static struct batch *new_batch(uint32_t thread)
{
    struct iprof_definition *definition = arena_take(sizeof *definition + sizeof(struct batch));
    if (!definition)
        return NULL;
    definition->kind = IPROF_EVENT_messages;
    definition->bytes = sizeof(struct batch);
    struct batch *batch = (struct batch *)definition->event;
    batch->event.process = this_process.id;
    batch->event.thread = thread;
    batch->event.messages.items = (const uint64_t *)offsetof(struct batch, messages);
    /* The launcher emits it at the end, with whatever it then holds. */
    totals_touch(IPROF_TOTAL_EVENTS, IPROF_EVENT_messages, 0, 0)[IPROF_COUNT]++;
    totals_commit();
    arena_push(&arena_header->definitions, definition, &definition->next);
    return batch;
}

static void add_to_batch(const struct call *call, const struct iprof_message *message)
{
    if (unlikely(batch_process != this_process.id ||
                 (open_batch && open_batch->event.thread != call->thread))) {
        open_batch = new_batch(call->thread);
        batch_process = this_process.id;
    }
    struct batch *batch = open_batch;
    if (unlikely(!batch))
        return;
    uint32_t *words = &batch->event.messages.count, index = *words / IPROF_MESSAGE_WORDS;
    batch->messages[index] = *message;
    IPROF_ORDER_STORES();
    *words += IPROF_MESSAGE_WORDS;
    if (likely(index + 1 < BATCH_MESSAGES))
        return;
    /* Emptied first: a process that dies in between has lost the batch, which is counted, and not doubled it.
     */
    struct iprof_messages full = {.thread = call->thread,
                                  .messages = {(const uint64_t *)batch->messages, *words}};
    *words = 0;
    emit_counted(IPROF_EVENT_messages, &full, sizeof *batch);
}

void message_record(const struct call *call, struct iprof_message *message)
{
    uint64_t *total = totals_touch(IPROF_TOTAL_MESSAGES, message->function, (uint32_t)message->peer,
                                   iprof_message_key(message));
    total[IPROF_COUNT]++;
    total[IPROF_BYTES] += message->bytes;
    totals_commit();
    if (!call->recorded || !process_records(IPROF_RECORD_DETAIL))
        return;
    message->call = call->number;
    add_to_batch(call, message);
}
