/* Counts the commands of a regular list each time that it is executed, and has a reader follow it. */
#include <stdlib.h>

#include "core/device/sampling.h"
#include "core/record/definitions.h"
#include "iprof/clock.h"
#include "timing.h"

/* Executions of one list that may be in flight and timed. Each takes a command list of the driver's. */
#define MOST_READERS 1024

struct execution {
    struct reader *reader;
    bool is_sampled;
};

static struct reader *_Atomic abandoned;

static bool has_own_stamps(const struct step *step)
{
    return step->fate == FATE_TIMED && step->own && !step->is_saved;
}

static ze_event_handle_t stamped_event(const struct step *step)
{
    return has_own_stamps(step) ? step->own->handle : step->event;
}

static bool append_barrier(const struct reader *reader, ze_event_handle_t event)
{
    return REAL(zeCommandListAppendBarrier)(reader->handle, event, 0, NULL) == ZE_RESULT_SUCCESS;
}

/* Has the reader copy the stamps of each timed step, and gives each step its place among them. */
static bool append_queries(struct list *list, struct reader *reader)
{
    ze_event_handle_t *events = calloc(list->step_count, sizeof(ze_event_handle_t));
    uint32_t queried = 0, saved = 0;
    bool is_fine = events && append_barrier(reader, NULL);
    for (struct step *step = list->steps; is_fine && step < list->steps + list->step_count; step++) {
        if (step->is_saved) {
            step->place = list->step_count - ++saved;
            is_fine = REAL(zeCommandListAppendMemoryCopy)(reader->handle, &reader->stamps[step->place],
                                                          own_event_slot(step->own), sizeof *reader->stamps,
                                                          NULL, 0, NULL) == ZE_RESULT_SUCCESS;
        } else if (step->fate == FATE_TIMED) {
            step->place = queried;
            events[queried++] = stamped_event(step);
        }
    }
    if (is_fine && queried)
        is_fine =
            REAL(zeCommandListAppendQueryKernelTimestamps)(reader->handle, queried, events, reader->stamps,
                                                           NULL, NULL, 0, NULL) == ZE_RESULT_SUCCESS;
    free(events);
    return is_fine;
}

static bool append_resets(const struct list *list, const struct reader *reader)
{
    bool is_fine = append_barrier(reader, NULL);
    for (const struct step *step = list->steps; is_fine && step < list->steps + list->step_count; step++)
        if (has_own_stamps(step))
            is_fine =
                REAL(zeCommandListAppendEventReset)(reader->handle, step->own->handle) == ZE_RESULT_SUCCESS;
    return is_fine;
}

static bool make_room(const struct list *list, struct reader *reader)
{
    if (reader->stamps && reader->capacity >= list->step_count)
        return true;
    if (reader->stamps)
        REAL(zeMemFree)(list->context, reader->stamps);
    reader->capacity = list->step_capacity;
    return (reader->stamps = stamps_allocate(list->context, reader->capacity));
}

static bool record(struct list *list, struct reader *reader)
{
    ze_command_list_desc_t description = {.stype = ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC,
                                          .commandQueueGroupOrdinal = list->ordinal};
    ze_result_t status = reader->handle ? REAL(zeCommandListReset)(reader->handle)
                                        : REAL(zeCommandListCreate)(list->context, list->device->handle,
                                                                    &description, &reader->handle);
    if (status != ZE_RESULT_SUCCESS || (!reader->done && !(reader->done = own_event_take(list->stock))))
        return false;
    if (!list->only_copies &&
        !(make_room(list, reader) && append_queries(list, reader) && append_resets(list, reader)))
        return false;
    if (!append_barrier(reader, reader->done->handle) ||
        REAL(zeCommandListClose)(reader->handle) != ZE_RESULT_SUCCESS)
        return false;
    reader->recording = list->recording;
    return true;
}

void reader_retire(struct list *list, struct reader *reader)
{
    if (list->latest_reader == reader)
        list->latest_reader = NULL;
    reader->next = list->idle_readers;
    list->idle_readers = reader;
}

static void destroy(struct reader *reader)
{
    if (reader->handle)
        REAL(zeCommandListDestroy)(reader->handle);
    if (reader->stamps)
        REAL(zeMemFree)(reader->context, reader->stamps);
    own_event_give(reader->done);
    free(reader);
}

void readers_destroy(struct list *list)
{
    for (struct reader *reader; (reader = list->idle_readers);) {
        list->idle_readers = reader->next;
        destroy(reader);
    }
    list->reader_count = 0;
}

void reader_abandon(struct reader *reader)
{
    reader->next = abandoned;
    while (!atomic_compare_exchange_weak(&abandoned, &reader->next, reader))
        ;
}

void readers_destroy_abandoned(ze_context_handle_t context)
{
    for (struct reader *reader = atomic_exchange(&abandoned, NULL), *next; reader; reader = next) {
        next = reader->next;
        if (reader->context == context)
            destroy(reader);
        else
            reader_abandon(reader);
    }
}

/* With the list's lock. */
static struct reader *take_reader(struct list *list)
{
    struct reader *reader = list->idle_readers;
    if (reader) {
        list->idle_readers = reader->next;
    } else if (list->reader_count == MOST_READERS) {
        define_warning(IPROF_LOSS_TOTALS,
                       "a Level Zero list had over %d executions in flight: later ones are not timed",
                       MOST_READERS);
    } else if ((reader = calloc(1, sizeof *reader))) {
        reader->context = list->context;
        list->reader_count++;
    }
    if (!reader)
        return NULL;
    if (((!reader->done || reader->recording != list->recording) && !record(list, reader)) ||
        REAL(zeEventHostReset)(reader->done->handle) != ZE_RESULT_SUCCESS) {
        reader_retire(list, reader);
        return NULL;
    }
    reader->is_done = reader->is_overtaken = false;
    reader->queue = list->queue;
    return reader;
}

/* With the list's lock, before an execution. Only a reader on the same queue takes the stamps of the one
 * before in time. Returns whether the new one's are in doubt too. */
static bool overtake(struct list *list)
{
    struct reader *earlier = list->latest_reader;
    if (!earlier) {
        for (uint32_t i = 0; list->only_copies && i < list->step_count; i++)
            if (has_own_stamps(&list->steps[i]))
                REAL(zeEventHostReset)(list->steps[i].own->handle);
        return false;
    }
    bool is_elsewhere = earlier->queue != list->queue;
    if (is_elsewhere || list->only_copies) {
        earlier->is_overtaken = true;
        define_warning(IPROF_LOSS_TOTALS,
                       "a Level Zero list was executed again %s before it had finished, which "
                       "overwrote its times",
                       is_elsewhere ? "on another queue" : "on a copy engine");
    }
    return is_elsewhere;
}

static void prepare(struct list *list, const struct submission *submission, struct execution *execution)
{
    list->queue = submission->queue;
    pending_collect(list, false);
    bool has_timed = false;
    execution->is_sampled = !sampling_is_on() || submission->in_window;
    for (const struct step *step = list->steps; step < list->steps + list->step_count; step++) {
        struct event *event = event_of(step->event);
        if (event)
            event_rescue(event, list, EVENT_SIGNALLED);
        has_timed |= step->fate == FATE_TIMED;
        if (step->fate == FATE_TIMED && sampling_is_on() && submission->origin.is_timed)
            execution->is_sampled |= sampling_is_new(step->operation, step->bytes);
    }
    if (!has_timed || !timing_lock(&list->lock))
        return;
    bool is_in_doubt = overtake(list);
    if (submission->origin.is_timed && submission->queue && execution->is_sampled &&
        (execution->reader = take_reader(list))) {
        execution->reader->is_overtaken = is_in_doubt;
        list->latest_reader = execution->reader;
    }
    pthread_mutex_unlock(&list->lock);
}

void ze_execute_before(struct call *call, struct ze_execute *facts)
{
    struct list *immediate = list_of(facts->immediate);
    struct submission *submission = &facts->submission;
    submission->origin = origin_of(call);
    facts->given_lists = *facts->lists;
    facts->given_count =
        facts->given_lists && !(immediate && list_may_be_captured(immediate)) ? *facts->count : 0;
    struct event *event = event_of(facts->event);
    if (event)
        event_will_change(event, immediate, EVENT_SIGNALLED);
    if (!timing_is_on() || !facts->given_count)
        return;

    facts->with_readers = calloc(facts->given_count, 2 * sizeof(ze_command_list_handle_t));
    if (!facts->with_readers || !(facts->executions = calloc(facts->given_count, sizeof *facts->executions)))
        return;
    uint64_t until_ns;
    submission->queue = immediate ? immediate->queue : queue_id(facts->queue);
    submission->in_window = sampling_is_on() && sampling_window(iprof_now_ns(), &until_ns);
    uint32_t count = 0;
    for (uint32_t i = 0; i < facts->given_count; i++) {
        struct list *list = list_of(facts->with_readers[count++] = facts->given_lists[i]);
        if (list && !list->is_immediate)
            prepare(list, submission, &facts->executions[i]);
        if (facts->executions[i].reader)
            facts->with_readers[count++] = facts->executions[i].reader->handle;
    }
    *facts->count = count;
    *facts->lists = facts->with_readers;
    submission->submit_ns = iprof_now_ns();
}

static enum fate fate_of(const struct step *step, const struct execution *execution)
{
    if (step->fate != FATE_TIMED || execution->reader)
        return step->fate;
    return execution->is_sampled ? FATE_LOST : FATE_NOT_SAMPLED;
}

/* With the list's lock, if there is a reader. */
static void count_step(const struct call *call, struct list *list, const struct step *step,
                       const struct execution *execution, struct submission submission)
{
    struct event *event = event_of(step->event);
    bool is_fresh = event && event_note_signal(event);
    enum fate fate = fate_of(step, execution);
    if (!step->is_kernel && !step->direction)
        return;
    step_count(call, step, fate, &submission);
    if (fate != FATE_TIMED)
        return;
    struct command command = {
        .submission = submission,
        .event = stamped_event(step),
        .lender = step->own ? NULL : event,
        .reader = execution->reader,
        .place = step->place,
        .is_ours = has_own_stamps(step),
        .is_fresh = is_fresh,
    };
    if (command.lender)
        event->is_read_by_device = true;
    if (pending_add(list, &command))
        execution->reader->commands++;
    else
        device_untimed(&submission);
}

static void finish(const struct call *call, struct list *list, struct execution execution,
                   const struct submission *submission)
{
    if (execution.reader && !timing_lock(&list->lock))
        execution.reader = NULL;
    for (uint32_t i = 0; !call->failed && i < list->step_count; i++)
        count_step(call, list, &list->steps[i], &execution, *submission);
    if (!execution.reader)
        return;
    if (call->failed)
        reader_retire(list, execution.reader);
    pthread_mutex_unlock(&list->lock);
    collector_wake();
}

void ze_execute_after(struct call *call, struct ze_execute *facts)
{
    for (uint32_t i = 0; i < facts->given_count && (facts->executions || !call->failed); i++) {
        struct list *list = list_of(facts->given_lists[i]);
        if (!list && !call->failed)
            list_report_unknown();
        if (list && !list->is_immediate)
            finish(call, list,
                   facts->executions ? facts->executions[i] : (struct execution){.is_sampled = true},
                   &facts->submission);
    }
    free(facts->executions);
    free(facts->with_readers);
}
