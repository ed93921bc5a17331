/* Keeps each list's commands until they have finished, then reads their times. */
#include <string.h>

#include "timing.h"

/* A quick search ends after this many unfinished commands. */
#define LOOK_AHEAD 4
#define LOCK_WAIT_MS 5000

static struct pool commands = {.item_bytes = sizeof(struct command)};
static _Atomic bool is_stuck; /* a wait was in vain, and no command has finished since */

bool timing_lock(pthread_mutex_t *lock)
{
    return likely(pthread_mutex_trylock(lock) == 0) || guest_lock_within(lock, LOCK_WAIT_MS);
}

bool pending_add(struct list *list, const struct command *given)
{
    struct command *command = pool_take(&commands), *none = NULL;
    if (!command)
        return false;
    /* Other threads may be reading `item`. */
    size_t skipped = offsetof(struct command, next);
    memcpy((char *)command + skipped, (const char *)given + skipped, sizeof *command - skipped);
    if (command->lender && atomic_compare_exchange_strong(&command->lender->command, &none, command))
        command->lender->list = list;
    else
        command->lender = NULL;
    *(list->oldest ? &list->newest->next : &list->oldest) = command;
    list->newest = command;
    list->pending_count++;
    return true;
}

void pending_unlink(struct command *command)
{
    /* `list` goes last: a thread that finds none takes no lock, and may lend or destroy the event at once. */
    if (command->lender) {
        command->lender->command = NULL;
        command->lender->list = NULL;
    }
    command->lender = NULL;
}

void pending_lose(struct command *command)
{
    if (!command->is_over)
        device_untimed(&command->submission);
    command->is_over = true;
    pending_unlink(command);
}

static void record(struct list *list, struct command *command, const ze_kernel_timestamp_result_t *stamps)
{
    uint64_t start_ns, end_ns;
    bool is_oldest = command == list->oldest;
    if (!stamps || !clock_convert(list->device, stamps->global, command->is_ours,
                                  command->submission.submit_ns, list->latest_start_ns, &start_ns, &end_ns)) {
        pending_lose(command);
        return;
    }
    device_finished(&command->submission, start_ns, end_ns);
    if (is_oldest)
        list->latest_start_ns = start_ns;
    command->is_over = true;
    pending_unlink(command);
}

/* An error ends the waiting too, as when the device is lost. */
static bool is_signalled(ze_event_handle_t event)
{
    return REAL(zeEventQueryStatus)(event) != ZE_RESULT_NOT_READY;
}

static const ze_kernel_timestamp_result_t *query(ze_event_handle_t event,
                                                 ze_kernel_timestamp_result_t *stamps)
{
    return REAL(zeEventQueryKernelTimestamp)(event, stamps) == ZE_RESULT_SUCCESS ? stamps : NULL;
}

static bool has_run(struct reader *reader)
{
    if (!reader->is_done) {
        ze_result_t status = REAL(zeEventQueryStatus)(reader->done->handle);
        reader->is_done = status != ZE_RESULT_NOT_READY;
        reader->is_overtaken |= reader->is_done && status != ZE_RESULT_SUCCESS;
    }
    return reader->is_done;
}

/* Records the command if it can be, and returns whether the device is done with all that was appended for it.
 */
static bool settle(struct list *list, struct command *command)
{
    ze_kernel_timestamp_result_t stamps;
    struct reader *reader = command->reader;
    if (reader ? !has_run(reader)
               : (command->own || !command->is_over) &&
                     !is_signalled(command->own ? command->own->handle : command->event))
        return false;
    if (command->is_over)
        return true;
    if (reader && reader->is_overtaken)
        pending_lose(command);
    else if (reader && reader->stamps)
        record(list, command, &reader->stamps[command->place]);
    else if (command->own && !command->is_ours)
        record(list, command, own_event_slot(command->own));
    else
        record(list, command, query(command->event, &stamps));
    return true;
}

bool pending_read_event(struct list *list, struct command *command)
{
    if (settle(list, command))
        return true;
    /* The command may be over although its reader has yet to run. Until that has, no later one can signal. */
    ze_kernel_timestamp_result_t stamps;
    struct reader *reader = command->reader;
    if (!reader || !command->is_fresh || reader->is_overtaken || !is_signalled(command->event) ||
        !query(command->event, &stamps))
        return false;
    if (!settle(list, command))
        record(list, command, &stamps);
    return true;
}

static void remove_after(struct list *list, struct command *previous, struct command *command)
{
    *(previous ? &previous->next : &list->oldest) = command->next;
    if (!command->next)
        list->newest = previous;
    pool_give(&commands, command);
    list->pending_count--;
}

static void search(struct list *list, bool is_thorough)
{
    unsigned unfinished = 0;
    struct command *previous = NULL;
    for (struct command *command = list->oldest, *next; command; command = next) {
        next = command->next;
        if (!settle(list, command)) {
            if (command->reader || (!is_thorough && ++unfinished == LOOK_AHEAD))
                return;
            previous = command;
            continue;
        }
        if (unlikely(is_stuck))
            is_stuck = false;
        own_event_give(command->own);
        if (command->reader && --command->reader->commands == 0)
            reader_retire(list, command->reader);
        remove_after(list, previous, command);
    }
}

void pending_collect(struct list *list, bool is_thorough)
{
    if (!list->pending_count || !timing_lock(&list->lock))
        return;
    search(list, is_thorough);
    pthread_mutex_unlock(&list->lock);
}

static bool is_in_use(struct list *list, ze_event_handle_t event, uint32_t queue)
{
    if (!list->pending_count || !timing_lock(&list->lock))
        return false;
    search(list, !event);
    const struct command *command = list->oldest;
    for (; command; command = command->next)
        if ((command->reader || (command->own && !command->is_ours)) && (!event || command->event == event) &&
            (!queue || command->submission.queue == queue))
            break;
    pthread_mutex_unlock(&list->lock);
    return command;
}

void pending_await(struct list *list, ze_event_handle_t event, uint32_t queue)
{
    for (uint64_t first_ns = 0; is_in_use(list, event, queue) && !is_stuck;)
        is_stuck = !guest_nap(&first_ns, EXIT_PATIENCE_MS);
}

bool pending_end(struct list *list)
{
    if (!list->pending_count)
        return true;
    if (!timing_lock(&list->lock))
        return false;
    search(list, true);
    bool is_idle = !list->oldest;
    for (struct command *command; (command = list->oldest); remove_after(list, NULL, command)) {
        pending_lose(command);
        if (command->reader && --command->reader->commands == 0)
            reader_abandon(command->reader);
    }
    list->latest_reader = NULL;
    pthread_mutex_unlock(&list->lock);
    return is_idle;
}
