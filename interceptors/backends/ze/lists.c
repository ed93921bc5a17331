/* Follows command lists and queues from creation to destruction. */
#include <stdlib.h>

#include "core/record/definitions.h"
#include "core/record/intern.h"
#include "timing.h"

/* Newer than some headers. */
#define MUTABLE_LIST_DESCRIPTION 0x20016
#define LIST_FLAG_CLONEABLE (1 << 4)

struct pool lists = {.item_bytes = sizeof(struct list)};
static struct map lists_by_handle;
static struct map queue_ids;
static _Atomic int captures; /* in progress */

bool timing_is_on(void)
{
    static _Atomic enum iprof_answer answer;
    if (unlikely(answer == IPROF_UNKNOWN))
        answer =
            process_records(IPROF_RECORD_DEVICES) && process_setting("profile", NULL) ? IPROF_YES : IPROF_NO;
    return answer == IPROF_YES;
}

static uint32_t new_queue_id(const struct device *device)
{
    static _Atomic uint32_t queues;
    return device ? intern_queue(device->id, ++queues, 0) : 0;
}

uint32_t queue_id(ze_command_queue_handle_t handle)
{
    return (uint32_t)(uintptr_t)map_get(&queue_ids, (uintptr_t)handle);
}

void ze_new_queue_after(struct call *call, struct ze_new_queue *facts)
{
    if (!call->failed && timing_is_on())
        map_set(&queue_ids, (uintptr_t)facts->queue,
                (void *)(uintptr_t)new_queue_id(device_of(facts->device)));
}

static void await_queue(uint32_t queue)
{
    for (uint32_t number = 1; queue && number <= lists.count; number++)
        pending_await(pool_item(&lists, number), NULL, queue);
}

void ze_end_queue_before(struct call *call, struct ze_end_queue *facts)
{
    (void)call;
    await_queue(queue_id(facts->queue));
}

struct list *list_of(ze_command_list_handle_t handle)
{
    return map_get(&lists_by_handle, (uintptr_t)handle);
}

/* A loader that serves several drivers gives out handles of its own, and a program then passes the driver's
 * to an extension. */
void list_report_unknown(void)
{
    define_warning(IPROF_LOSS_TOTALS, "the program used a Level Zero list whose creation was not seen: "
                                      "its commands have no device times, and its executions no bytes");
}

bool list_add_step(struct list *list, const struct step *step)
{
    if (list->step_count == list->step_capacity) {
        uint32_t capacity = list->step_capacity ? 2 * list->step_capacity : 8;
        struct step *steps = reallocarray(list->steps, capacity, sizeof *steps);
        if (!steps) {
            define_warning(IPROF_LOSS_TOTALS,
                           "there was no memory to keep the commands of a Level Zero list");
            return false;
        }
        list->steps = steps;
        list->step_capacity = capacity;
    }
    list->steps[list->step_count++] = *step;
    list->recording++;
    return true;
}

static bool is_mutable(const ze_command_list_desc_t *description)
{
    for (const ze_base_desc_t *extension = description->pNext; extension; extension = extension->pNext)
        if ((int)extension->stype == MUTABLE_LIST_DESCRIPTION)
            return true;
    return description->flags & LIST_FLAG_CLONEABLE;
}

/* A driver may clone a list that was not declared cloneable. Our events remain the original's. */
static void copy_steps(struct list *clone, const struct list *original)
{
    for (uint32_t i = 0; i < original->step_count; i++) {
        struct step step = original->steps[i];
        step.own = NULL;
        step.is_saved = false;
        if (step.fate == FATE_TIMED)
            step.fate = FATE_LOST;
        list_add_step(clone, &step);
    }
}

static void describe(struct list *list, const struct ze_new_list *facts, const struct list *original)
{
    list->handle = facts->list;
    list->latest_start_ns = 0;
    list->is_immediate = facts->immediate;
    list->is_mutable = original || (facts->regular && is_mutable(facts->regular));
    list->device = original ? original->device : device_of(facts->device);
    list->ordinal = facts->immediate ? facts->immediate->ordinal
                    : facts->regular ? facts->regular->commandQueueGroupOrdinal
                                     : 0;
    list->context = original ? original->context : facts->context;
    if (original)
        copy_steps(list, original);

    bool can_be_timed = timing_is_on() && list->device;
    list->only_copies =
        !can_be_timed || list->ordinal >= 64 || list->device->copy_engines >> list->ordinal & 1;
    list->queue = can_be_timed && list->is_immediate ? new_queue_id(list->device) : 0;
    list->stock = can_be_timed && !list->is_mutable ? stock_of(list->context, list->device) : NULL;
}

void ze_new_list_after(struct call *call, struct ze_new_list *facts)
{
    const struct list *original = list_of(facts->original);
    struct list *list = call->failed || (facts->original && !original) ? NULL : pool_take(&lists);
    if (!list)
        return;
    if (!list->has_lock)
        list->lock = TIMING_LOCK;
    list->has_lock = true;
    describe(list, facts, original);
    map_set(&lists_by_handle, (uintptr_t)facts->list, list);
}

/* Events that the device may still signal are never used again. */
static void forget_steps(struct list *list)
{
    bool is_idle = pending_end(list);
    for (uint32_t i = 0; is_idle && i < list->step_count; i++)
        own_event_give(list->steps[i].own);
    list->step_count = 0;
}

static void forget(struct list *list)
{
    forget_steps(list);
    readers_destroy(list);
    free(list->steps);
    list->steps = NULL;
    list->step_capacity = 0;
    list->context = NULL;
    pool_give(&lists, list);
}

/* Once the list is destroyed, another thread may be given its handle. */
void ze_end_list_before(struct call *call, struct ze_end_list *facts)
{
    (void)call;
    struct list *list = facts->state = list_of(facts->list);
    if (!list)
        return;
    await_queue(list->is_immediate ? list->queue : 0);
    pending_await(list, NULL, 0);
    if (facts->destroys)
        map_set(&lists_by_handle, (uintptr_t)facts->list, NULL);
}

void ze_end_list_after(struct call *call, struct ze_end_list *facts)
{
    struct list *list = facts->state;
    if (!list)
        return;
    if (call->failed)
        map_set(&lists_by_handle, (uintptr_t)facts->list, list);
    else if (facts->destroys)
        forget(list);
    else if (!list->is_immediate)
        forget_steps(list);
}

void ze_end_context_before(struct call *call, struct ze_end_context *facts)
{
    (void)call;
    for (uint32_t number = 1; facts->context && number <= lists.count; number++) {
        struct list *list = pool_item(&lists, number);
        if (list->context != facts->context)
            continue;
        pending_await(list, NULL, 0);
        map_set(&lists_by_handle, (uintptr_t)list->handle, NULL);
        forget(list);
    }
    readers_destroy_abandoned(facts->context);
    stocks_destroy(facts->context);
}

/* A list joins a capture by waiting for one of its events, so any immediate list may be in it. */
bool list_may_be_captured(const struct list *list)
{
    return unlikely(captures > 0) && list->is_immediate;
}

void ze_capture_after(struct call *call, struct ze_capture *facts)
{
    if (call->failed)
        return;
    captures += facts->begins ? 1 : -1;
    define_warning(timing_is_on() ? IPROF_LOSS_TOTALS : IPROF_LOSS_NONE,
                   "the program captured a Level Zero graph: its work, and whatever else was appended to an "
                   "immediate list meanwhile, has no bytes and no device times");
}
