/* Collects commands wherever the program learns that they are over, so that they are in the totals even if it
 * is killed next. Also keeps our references to their events out of the reference counts that it reads. */
#include <string.h>

#include "core/guest/pool.h"
#include "iprof/clock.h"
#include "state.h"

void wait_ended(struct queue *queue, struct search search)
{
    search.is_urgent = true;
    pending_collect(queue, search);
    if (queue->has_wait_lists)
        collector_search_all((struct search){.is_urgent = true});
}

void cl_finish_before(struct call *call, struct cl_finish *facts)
{
    (void)call;
    facts->start_ns = iprof_now_ns();
}

void cl_finish_after(struct call *call, struct cl_finish *facts)
{
    struct queue *queue = queue_of(facts->queue);
    if (queue)
        wait_ended(queue,
                   (struct search){.is_flushed = true, .finished_ns = call->failed ? 0 : facts->start_ns});
}

/* Some drivers finish a queue when it is released. And an event keeps its queue and context alive. */
void cl_release_after(struct call *call, struct cl_release *facts)
{
    (void)call, (void)facts;
    collector_search_all((struct search){.is_urgent = true});
}

/* One search of a queue finds all the awaited commands on it. Another thread's wait can only cause a repeat.
 */
static bool is_first_search(struct queue *queue, uint64_t wait)
{
    return atomic_exchange(&queue->latest_wait, wait) != wait;
}

void cl_wait_after(struct call *call, struct cl_wait *facts)
{
    if (call->failed && facts->result != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return;
    struct search search = {
        .is_flushed = call->failed, .awaited = facts->events, .awaited_count = facts->count};
    static _Atomic uint64_t waits;
    uint64_t wait = facts->count > 1 ? ++waits : 0;
    const struct queue *previous = NULL;
    for (cl_uint i = 0; i < facts->count && newest_queue; i++) {
        struct queue *queue = queue_of_event(facts->events[i]);
        if (queue && queue != previous && (!wait || is_first_search(queue, wait)))
            wait_ended(queue, search);
        previous = queue;
    }
}

void cl_user_status_after(struct call *call, struct cl_user_status *facts)
{
    if (!call->failed && facts->execution_status < 0)
        pending_expect_terminations();
}

struct callback {
    struct pool_item item;
    struct queue *queue;
    event_callback function;
    void *data;
};

static struct pool callbacks = {.item_bytes = sizeof(struct callback)};

NEVER_INLINE void collect_for_callback(struct queue *queue, cl_event event, cl_int status)
{
    /* If a driver runs callbacks under a lock that a search needs, only the first one is held up. */
    static _Atomic bool was_refused;
    struct guest guest = guest_enter();
    struct search search = {
        .is_urgent = !was_refused, .is_flushed = status < 0, .awaited = &event, .awaited_count = 1};
    if (!pending_collect(queue, search))
        was_refused = true;
    if (queue->has_wait_lists)
        collector_search_all((struct search){.is_urgent = !was_refused});
    guest_leave(guest);
}

/* Stands in for the program's callback. A second callback would not do, since drivers run them in different
 * orders. It ends in a jump, which leaves no frame of ours on the program's stack. */
static void CL_CALLBACK collect_and_call(cl_event event, cl_int status, void *data)
{
    struct callback callback = *(struct callback *)data;
    pool_give(&callbacks, data);
    collect_for_callback(callback.queue, event, status);
    callback.function(event, status, callback.data);
}

void cl_callback_before(struct call *call, struct cl_callback *facts)
{
    (void)call;
    bool is_completion = facts->when == CL_COMPLETE && *facts->function;
    struct queue *queue = is_completion && newest_queue ? queue_of_event(facts->event) : NULL;
    struct callback *callback = queue && queue->pending.count ? pool_take(&callbacks) : NULL;
    if (!callback)
        return;
    callback->queue = queue;
    callback->function = *facts->function;
    callback->data = *facts->data;
    *facts->function = collect_and_call;
    *facts->data = callback;
}

void cl_callback_after(struct call *call, struct cl_callback *facts)
{
    if (call->failed && *facts->function == collect_and_call)
        pool_give(&callbacks, *facts->data);
}

bool cl_event_info_instead(struct call *call, struct cl_event_info *facts)
{
    (void)call;
    cl_uint count;
    if (likely(facts->name != CL_EVENT_REFERENCE_COUNT) || !facts->value || facts->size < sizeof count)
        return false;
    struct guest guest = guest_enter();
    struct queue *queue = queue_of_event(facts->event);
    bool answers = queue && pending_reference_count(queue, facts->event, &count) == CL_SUCCESS;
    guest_leave(guest);
    if (!answers)
        return false;
    memcpy(facts->value, &count, sizeof count);
    if (facts->size_ret)
        *facts->size_ret = sizeof count;
    facts->result = CL_SUCCESS;
    return true;
}

void cl_event_info_after(struct call *call, struct cl_event_info *facts)
{
    if (call->failed || facts->name != CL_EVENT_COMMAND_EXECUTION_STATUS || !facts->value)
        return;
    cl_int status;
    memcpy(&status, facts->value, sizeof status);
    struct queue *queue = status <= CL_COMPLETE && newest_queue ? queue_of_event(facts->event) : NULL;
    if (queue)
        wait_ended(queue,
                   (struct search){.is_flushed = status < 0, .awaited = &facts->event, .awaited_count = 1});
}

void release_finished_events(void)
{
    struct guest guest = guest_enter();
    collector_search_all((struct search){.is_urgent = true, .is_thorough = true});
    guest_leave(guest);
}

/* It never answers. As an `instead` hook it costs other queries only the comparison. */
bool cl_object_info_instead(struct call *call, struct cl_object_info *facts)
{
    (void)call;
    if (unlikely(facts->name == facts->reference_count_name))
        release_finished_events();
    return false;
}
