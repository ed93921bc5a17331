/* The lists of operations in flight, and the thread that records them as they finish. */
#include "timing/collector.h"

#include "bridge.h"
#include "core/device/collector_thread.h"
#include "core/record/emit.h"
#include "hardware/counters.h"
#include "hooks.h"
#include "iprof/clock.h"
#include "submitter.h"
#include "timing/timestamps.h"

/* The thread looks less often while nothing finishes. It stays awake for a while after the last operation,
 * since waking it costs the launching thread a system call. */
#define SHORTEST_NAP_NS 1000000
#define LONGEST_NAP_NS 8000000
#define IDLE_ROUNDS 16

/* A list is searched until this many are found still running; now and then, to its end. */
#define LOOK_AHEAD 16
#define THOROUGH_EVERY 128

struct pending_list {
    struct pool_item item;
    struct submitted_op *_Atomic incoming; /* newest first */

    /* Under the lock. */
    bool is_open;
    struct submitted_op *oldest, *newest;
    struct previous_stamps previous_stamps;
};

/* Recursive, since a signal handler may call exit() on a thread that holds it. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct pool lists = {.item_bytes = sizeof(struct pending_list)};
static _Atomic uint64_t pending; /* in lists */
static _Atomic bool has_thread;
static _Atomic bool is_asleep;
static struct collector_thread thread;

uint64_t (*collector_backlog)(void);

void collector_lock(void)
{
    pthread_mutex_lock(&lock);
}

void collector_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

void pending_list_add(struct pending_list *list, struct submitted_op *operation)
{
    if (!operation->submission.dispatch)
        device_submitted(&operation->submission);
    operation->pending_list = list;
    atomic_fetch_add(&pending, 1);
    operation->next = atomic_load_explicit(&list->incoming, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&list->incoming, &operation->next, operation))
        ;
    if (unlikely(is_asleep) && atomic_exchange(&is_asleep, false))
        sem_post(&thread.wake_up);
}

static void mark_settled(struct submitted_op *operation)
{
    operation->is_settled = true;
    if (operation->watcher)
        *operation->watcher = NULL;
}

void collector_settle(struct submitted_op *operation, bool last_chance)
{
    if (operation->is_settled)
        return;
    bool has_finished = signal_value(operation->signal) < 1;
    bool awaits_counters = operation->counter_slot && !counter_slot_is_over(operation->counter_slot);
    if ((!has_finished || awaits_counters) && !last_chance)
        return;
    /* A copy can finish before the call that submits it has returned. */
    if (!operation->submission.dispatch)
        device_submitted(&operation->submission);

    struct previous_stamps none = {0};
    struct previous_stamps *previous_stamps =
        operation->pending_list ? &operation->pending_list->previous_stamps : &none;
    struct interval interval;
    bool is_timed = has_finished && timestamps_read(operation, iprof_now_ns(), previous_stamps, &interval);
    if (is_timed)
        device_finished(&operation->submission, interval.start_ns, interval.end_ns);
    else
        device_untimed(&operation->submission);
    /* Samples are compared with the stamps as they were, before the interval was moved. */
    if (unlikely(operation->place) && is_timed)
        EMIT(placement, .dispatch = operation->submission.dispatch, .device = operation->device,
             .place = operation->place,
             .start_ns = previous_stamps->stamped_end_ns - (interval.end_ns - interval.start_ns),
             .end_ns = previous_stamps->stamped_end_ns);
    if (operation->counter_slot)
        counter_slot_record(operation->counter_slot, &operation->submission, is_timed ? &interval : NULL);
    mark_settled(operation);
}

static void take_incoming(struct pending_list *list)
{
    struct submitted_op *newest = list->incoming ? atomic_exchange(&list->incoming, NULL) : NULL;
    if (!newest)
        return;
    struct submitted_op *in_order = NULL;
    for (struct submitted_op *operation = newest, *older; operation; operation = older) {
        older = operation->next;
        operation->next = in_order;
        in_order = operation;
    }
    *(list->oldest ? &list->newest->next : &list->oldest) = in_order;
    list->newest = newest;
}

/* Returns how many operations left the list. */
static uint64_t collect_list(struct pending_list *list, uint64_t look_ahead)
{
    uint64_t collected = 0;
    struct submitted_op *previous = NULL;
    take_incoming(list);
    for (struct submitted_op **link = &list->oldest, *operation; (operation = *link) && look_ahead;) {
        collector_settle(operation, false);
        if (!operation->is_settled) {
            previous = operation;
            link = &operation->next;
            look_ahead--;
            continue;
        }
        *link = operation->next;
        if (!*link)
            list->newest = previous;
        operation_release(operation);
        collected++;
    }
    if (collected)
        atomic_fetch_sub(&pending, collected);
    return collected;
}

static uint64_t collect(uint64_t look_ahead)
{
    uint64_t collected = 0;
    for (uint32_t number = 1; number <= lists.count; number++)
        collected += collect_list(pool_item(&lists, number), look_ahead);
    return collected;
}

void hsa_collect(void)
{
    if (!pending)
        return;
    collector_lock();
    collect(LOOK_AHEAD);
    collector_unlock();
}

/* HIP waits many times inside one call, which has its own hook. */
void hsa_wait_after(struct call *call, struct hsa_wait *facts)
{
    (void)facts;
    if (!caller_is_hip(call->caller))
        hsa_collect();
}

static void sleep_until_needed(void)
{
    is_asleep = true;
    if (!pending)
        sem_wait(&thread.wake_up);
    is_asleep = false;
}

static void *keep_collecting(void *unused)
{
    (void)unused;
    guest_enter();
    long nap_ns = SHORTEST_NAP_NS;
    for (unsigned round = 1, idle_rounds = 0;; round++) {
        nanosleep(&(struct timespec){.tv_nsec = nap_ns}, NULL);
        uint64_t collected = 0;
        if (pending) {
            collector_lock();
            collected = collect(round % THOROUGH_EVERY ? LOOK_AHEAD : UINT64_MAX);
            collector_unlock();
            idle_rounds = 0;
        } else if (++idle_rounds > IDLE_ROUNDS) {
            sleep_until_needed();
            idle_rounds = 0;
        }
        nap_ns = collected ? SHORTEST_NAP_NS : nap_ns < LONGEST_NAP_NS ? nap_ns * 2 : nap_ns;
    }
    return NULL;
}

/* The lock's holder may be held up by LTTng, and the wait at exit has its own limit. */
static uint64_t count_in_flight(void)
{
    if (pending && pthread_mutex_trylock(&lock) == 0) {
        collect(UINT64_MAX);
        collector_unlock();
    }
    uint64_t backlog = rocr_is_up && collector_backlog ? collector_backlog() : 0;
    return backlog + pending;
}

static struct drain drain = {count_in_flight};

void collector_drain(void)
{
    device_drain(&drain);
}

static struct collector_thread thread = {"iprof-collector", keep_collecting, {.drain = collector_drain}};

struct pending_list *pending_list_open(void)
{
    if (!atomic_exchange(&has_thread, true))
        collector_thread_start(&thread);
    struct pending_list *list = pool_take(&lists);
    if (list) {
        collector_lock();
        list->is_open = true;
        collector_unlock();
    }
    return list;
}

/* The operations are never given back, since the GPU may still write to their signals. */
static void abandon(struct pending_list *list)
{
    take_incoming(list);
    for (; list->oldest; list->oldest = list->oldest->next) {
        mark_settled(list->oldest);
        pending--;
    }
    list->previous_stamps = (struct previous_stamps){0};
    if (list->is_open)
        pool_give(&lists, list);
    list->is_open = false;
}

void pending_list_close(struct pending_list *list)
{
    collector_lock();
    collect_list(list, UINT64_MAX);
    abandon(list);
    collector_unlock();
}

void collector_unload(void)
{
    collector_drain();
    collector_lock();
    for (uint32_t number = 1; number <= lists.count; number++)
        abandon(pool_item(&lists, number));
    collector_unlock();
    drain.given_up_on = 0;
}

/* Other threads may have left the lists half changed, so the child begins with none. */
void collector_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    lists = (struct pool){.item_bytes = sizeof(struct pending_list)};
    pending = 0;
    has_thread = is_asleep = false;
}
