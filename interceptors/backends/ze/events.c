/* Gives the program's events timestamps, and rescues those before an event is reset, signalled again or
 * destroyed. */
#include "timing.h"

/* Newer than some headers. */
#define COUNTER_BASED_POOL_DESCRIPTION 0x20014
#define POOL_FLAG_MAPPED_STAMPS (1 << 3)
#define COUNTER_FLAGS_STAMPS (1 << 4 | 1 << 5)

#define POOL_FLAGS_STAMPS (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | POOL_FLAG_MAPPED_STAMPS)
#define ADDED_FLAGS (ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP | ZE_EVENT_POOL_FLAG_HOST_VISIBLE)

/* What is known of a pool: these bits, above the flags that the program gave. */
#define POOL_IS_KNOWN ((uintptr_t)1 << 32)
#define POOL_GOT_STAMPS ((uintptr_t)1 << 33)
#define POOL_IS_COUNTER_BASED ((uintptr_t)1 << 34)

/* How the descriptions of a counter-based event begin, the loader's and the driver's. */
struct counter_description {
    ze_base_desc_t base;
    uint32_t flags;
};

static struct map pools; /* an entry stays until its address is a new pool's */
static struct map events_by_handle;
static struct pool events = {.item_bytes = sizeof(struct event)};

static bool is_counter_based(const ze_event_pool_desc_t *description)
{
    for (const ze_base_desc_t *extension = description->pNext; extension; extension = extension->pNext)
        if ((int)extension->stype == COUNTER_BASED_POOL_DESCRIPTION)
            return true;
    return false;
}

/* A pool that is shared with other processes, or that has any extension, is left as it is. */
void ze_new_pool_before(struct call *call, struct ze_new_pool *facts)
{
    (void)call;
    const ze_event_pool_desc_t *given = facts->given = facts->description ? *facts->description : NULL;
    if (!timing_is_on() || !given || given->pNext || given->flags & ~ZE_EVENT_POOL_FLAG_HOST_VISIBLE)
        return;
    facts->with_stamps = *given;
    facts->with_stamps.flags |= ADDED_FLAGS;
    *facts->description = &facts->with_stamps;
}

void ze_new_pool_after(struct call *call, struct ze_new_pool *facts)
{
    if (call->failed || !timing_is_on())
        return;
    uintptr_t traits = POOL_IS_KNOWN | (facts->with_stamps.flags ? POOL_GOT_STAMPS : 0);
    if (facts->given)
        traits |= facts->given->flags | (is_counter_based(facts->given) ? POOL_IS_COUNTER_BASED : 0);
    map_set(&pools, (uintptr_t)facts->pool, (void *)traits);
}

void ze_pool_flags_after(struct call *call, struct ze_pool_flags *facts)
{
    uintptr_t traits = (uintptr_t)map_get(&pools, (uintptr_t)facts->pool);
    if (!call->failed && traits & POOL_GOT_STAMPS)
        *facts->flags &= ~ADDED_FLAGS | (uint32_t)traits;
}

struct event *event_of(ze_event_handle_t handle)
{
    return map_get(&events_by_handle, (uintptr_t)handle);
}

void ze_new_event_after(struct call *call, struct ze_new_event *facts)
{
    if (call->failed || !timing_is_on())
        return;
    uintptr_t traits = (uintptr_t)map_get(&pools, (uintptr_t)facts->pool);
    const struct counter_description *counter = facts->counter_description;
    /* The handle is known already if the program destroyed a pool without destroying its events. */
    struct event *event = event_of(facts->event);
    if (event)
        event_will_change(event, NULL, EVENT_DESTROYED);
    else if ((facts->pool && !traits) || !(event = pool_take(&events)))
        return;
    event->handle = facts->event;
    event->shows_stamps = traits & POOL_FLAGS_STAMPS || (counter && counter->flags & COUNTER_FLAGS_STAMPS);
    event->has_stamps = event->shows_stamps || traits & POOL_GOT_STAMPS;
    event->is_counter_based = !facts->pool || traits & POOL_IS_COUNTER_BASED;
    event->is_used = false;
    event->signals = 0;
    event->may_signal_late = false;
    event->is_read_by_device = false;
    map_set(&events_by_handle, (uintptr_t)facts->event, event);
}

struct own_event *event_append_save(struct list *list, struct event *event)
{
    if (!event || list->only_copies || !list->stock || list_may_be_captured(list))
        return NULL;
    struct own_event *own = own_event_take(list->stock);
    void *slot = own ? own_event_slot(own) : NULL;
    if (!slot || REAL(zeCommandListAppendBarrier)(list->handle, NULL, 0, NULL) != ZE_RESULT_SUCCESS ||
        REAL(zeCommandListAppendQueryKernelTimestamps)(list->handle, 1, &event->handle, slot, NULL, NULL, 0,
                                                       NULL) != ZE_RESULT_SUCCESS) {
        own_event_give(own);
        return NULL;
    }
    event->is_read_by_device = true;
    ze_event_handle_t done = list->is_immediate ? own->handle : NULL;
    return REAL(zeCommandListAppendBarrier)(list->handle, done, 0, NULL) == ZE_RESULT_SUCCESS ? own : NULL;
}

/* A regular list's reader comes after all of the list, which is too late for an event that the list changes
 * again. */
static void rescue_step(struct event *event, struct list *list)
{
    for (uint32_t i = list->step_count; event->has_stamps && i-- > 0;) {
        struct step *step = &list->steps[i];
        if (step->event != event->handle)
            continue;
        if (step->fate == FATE_TIMED && !step->own) {
            step->is_saved = (step->own = event_append_save(list, event)) != NULL;
            step->fate = step->is_saved ? FATE_TIMED : FATE_LOST;
        }
        return;
    }
}

/* For a command that has not finished, with the lock of its list, `owner`. Returns whether the event is still
 * to be read by the host. */
static bool rescue_command(struct command *command, struct list *owner, struct list *list,
                           enum event_change change)
{
    if (change == EVENT_RESET_BY_HOST)
        return true; /* the command will signal it after this */
    if (command->own)
        return false;
    if (command->reader) {
        /* Only its own queue keeps another signal behind the reader. */
        bool is_in_order = list && (list == owner || list->queue == command->reader->queue);
        if (!command->reader->stamps || (change == EVENT_SIGNALLED && !is_in_order))
            pending_lose(command);
        return false;
    }
    /* A program resets an event only after it has made the list wait for the signal. */
    bool is_in_order = list == owner || (change == EVENT_RESET && list && list->stock == owner->stock);
    if (!is_in_order || !list->is_immediate || !(command->own = event_append_save(list, command->lender)))
        pending_lose(command);
    return false;
}

static bool nothing_is_pending(void)
{
    for (uint32_t number = 1; number <= lists.count; number++)
        if (((struct list *)pool_item(&lists, number))->pending_count)
            return false;
    return true;
}

bool event_rescue(struct event *event, struct list *list, enum event_change change)
{
    if (unlikely(event->may_signal_late) && change == EVENT_SIGNALLED && nothing_is_pending())
        event->may_signal_late = false;
    struct list *owner = event->list;
    if (!owner || !owner->pending_count || !timing_lock(&owner->lock))
        return false;
    struct command *command = event->list == owner ? event->command : NULL;
    bool is_awaited =
        command && !pending_read_event(owner, command) && rescue_command(command, owner, list, change);
    if (command && !is_awaited)
        pending_unlink(command);
    pthread_mutex_unlock(&owner->lock);
    return is_awaited;
}

bool event_note_signal(struct event *event)
{
    event->signals++;
    return !atomic_exchange(&event->is_used, true) || event->is_counter_based;
}

/* A reset leaves the event unused only if no signal is still on its way. */
static void note_host_reset(struct event *event)
{
    uint32_t signals = atomic_exchange(&event->signals, 0);
    if (signals == 1 && !event->may_signal_late &&
        REAL(zeEventQueryStatus)(event->handle) == ZE_RESULT_SUCCESS)
        event->is_used = false;
    else if (signals)
        event->may_signal_late = true;
}

bool event_will_change(struct event *event, struct list *list, enum event_change change)
{
    if (!event_rescue(event, list, change) && change == EVENT_RESET_BY_HOST && event->has_stamps)
        note_host_reset(event);
    return change == EVENT_SIGNALLED && event_note_signal(event);
}

bool event_will_be_appended(struct event *event, struct list *list, enum event_change change)
{
    if (!list || list->is_immediate)
        return event_will_change(event, list, change);
    rescue_step(event, list);
    return false;
}

static void destroy(struct event *event)
{
    for (uint32_t number = 1; event->is_read_by_device && number <= lists.count; number++)
        pending_await(pool_item(&lists, number), event->handle, 0);
    event_will_change(event, NULL, EVENT_DESTROYED);
    map_set(&events_by_handle, (uintptr_t)event->handle, NULL);
    pool_give(&events, event);
}

void ze_change_event_before(struct call *call, struct ze_change_event *facts)
{
    (void)call;
    struct event *event = event_of(facts->event);
    struct list *list = list_of(facts->list);
    if (!event)
        return;
    if (facts->change == EVENT_DESTROYED) {
        destroy(event);
        return;
    }
    event_will_be_appended(event, list, facts->change);
    if (list && !list->is_immediate && facts->change == EVENT_SIGNALLED && event->has_stamps)
        list_add_step(list, &(struct step){.event = facts->event});
}

void events_forget_commands(void)
{
    for (uint32_t number = 1; number <= events.count; number++) {
        struct event *event = pool_item(&events, number);
        event->list = NULL;
        event->command = NULL;
    }
}
