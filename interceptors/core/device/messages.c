/* A message costs less than an LTTng event would, so a thread's messages are emitted in batches. The open
 * batch lies in shared memory as an event that is held for the launcher, and so survives any end of the
 * process. */
#include "core/device/messages.h"

#include <stdlib.h>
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
static THREAD_LOCAL bool has_no_room;

/* The batches of threads that have ended. Under guest_lock(). */
static struct spare_batch {
    struct spare_batch *next;
    struct batch *batch;
} * spare_batches;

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

static struct batch *new_batch(void)
{
    struct iprof_definition *definition = arena_take(sizeof *definition + sizeof(struct batch));
    if (!definition)
        return NULL;
    definition->kind = IPROF_EVENT_messages;
    definition->bytes = sizeof(struct batch);
    struct batch *batch = (struct batch *)definition->event;
    batch->event.process = this_process.id;
    batch->event.messages.items = (const uint64_t *)offsetof(struct batch, messages);
    /* The launcher emits it at the end, with whatever it then holds. */
    totals_count(IPROF_TOTAL_EVENTS, IPROF_EVENT_messages, 0, 0, 0);
    arena_push(&arena_header->definitions, definition, &definition->next);
    return batch;
}

/* NULL if there is none. */
static struct batch *take_spare_batch(void)
{
    guest_lock();
    struct spare_batch *spare = spare_batches;
    if (spare)
        spare_batches = spare->next;
    guest_unlock();
    struct batch *batch = spare ? spare->batch : NULL;
    free(spare);
    return batch;
}

/* A forked child must not write to its parent's. */
static void forget_batches(void)
{
    open_batch = NULL;
    has_no_room = false;
    while (take_spare_batch())
        ;
}

NEVER_INLINE void emit_batch(struct batch *batch)
{
    struct guest guest = guest_enter();
    struct iprof_messages event = {
        .thread = batch->event.thread,
        .messages = {(const uint64_t *)batch->messages, batch->event.messages.count}};
    /* Emptied first: a process that dies in between has lost the batch, which is counted, and not doubled it.
     */
    batch->event.messages.count = 0;
    emit_counted(IPROF_EVENT_messages, &event, sizeof event + event.messages.count * sizeof(uint64_t));
    guest_leave(guest);
}

/* A program that starts a thread for each task must not fill the shared memory with batches. */
static void thread_exits(void *unused)
{
    (void)unused;
    struct guest guest = guest_enter();
    struct batch *batch = open_batch;
    struct spare_batch *spare = batch ? malloc(sizeof *spare) : NULL;
    if (spare) {
        if (batch->event.messages.count)
            emit_batch(batch);
        open_batch = NULL;
        guest_lock();
        *spare = (struct spare_batch){spare_batches, batch};
        spare_batches = spare;
        guest_unlock();
    }
    guest_leave(guest);
}

/* NULL if there is no room. */
NEVER_INLINE struct batch *open_own_batch(uint32_t thread)
{
    static struct thread_exit exit_hook = {thread_exits};
    static struct process_hooks hooks = {.forked = forget_batches};
    static bool has_hooks;
    if (has_no_room)
        return NULL;
    struct guest guest = guest_enter();
    guest_lock();
    if (!has_hooks)
        process_add_hooks(&hooks);
    has_hooks = true;
    guest_unlock();
    if ((open_batch = take_spare_batch()) || (open_batch = new_batch())) {
        open_batch->event.thread = thread;
        guest_at_thread_exit(&exit_hook);
    }
    has_no_room = !open_batch;
    guest_leave(guest);
    return open_batch;
}

void message_record(const struct call *call, const struct iprof_message *message)
{
    totals_count(IPROF_TOTAL_MESSAGES, message->function, (uint32_t)message->peer, iprof_message_key(message),
                 message->bytes);
    if (!call->recorded || !process_records(IPROF_RECORD_DETAIL))
        return;
    struct batch *batch = likely(open_batch) ? open_batch : open_own_batch(call->thread);
    if (unlikely(!batch))
        return;
    uint32_t words = batch->event.messages.count;
    struct iprof_message *slot = (struct iprof_message *)((uint64_t *)batch->messages + words);
    *slot = *message;
    slot->call = call->number;
    IPROF_ORDER_STORES();
    batch->event.messages.count = words + IPROF_MESSAGE_WORDS;
    if (unlikely(slot == &batch->messages[BATCH_MESSAGES - 1]))
        emit_batch(batch);
}
