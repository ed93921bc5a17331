/* Collects the commands that the program does not wait for: from a thread of ours, and at exit. */
#include "core/device/collector_thread.h"
#include "core/guest/pool.h"
#include "iprof/clock.h"
#include "state.h"

#define NAP_NS 10000000
/* On NVIDIA's driver, reading an event costs four times as much before the program has waited for it as
 * after, and holds up its launches meanwhile. So on a queue that is being filled, the thread takes only
 * commands this old. */
#define RIPE_NS 1000000000
/* A quick search stops at an unfinished command, so now and then one goes to the end. */
#define THOROUGH_EVERY 128

/* The queues that have had commands pending since the thread last looked. A free item has no queue. */
struct watch {
    struct pool_item item;
    struct queue *_Atomic queue;
};

static struct pool watches = {.item_bytes = sizeof(struct watch)};
static struct collector_thread thread;
static _Atomic bool has_thread;
static _Atomic bool is_exiting; /* the driver is about to shut down, so the thread must leave it alone */

void collector_search_all(struct search search)
{
    for (uint32_t number = 1; number <= watches.count; number++) {
        struct queue *queue = ((struct watch *)pool_item(&watches, number))->queue;
        if (queue)
            pending_collect(queue, search);
    }
}

/* An enqueuing thread counts its command and then reads `is_watched`, so one of us sees the other. */
static bool keeps_watching(struct pending *pending)
{
    if (pending->count)
        return true;
    pending->is_watched = false;
    return pending->count && !atomic_exchange(&pending->is_watched, true);
}

/* Returns whether any queue is still watched. */
static bool look_around(struct search search)
{
    bool has_work = false;
    for (uint32_t number = 1; number <= watches.count && !is_exiting; number++) {
        struct watch *watch = pool_item(&watches, number);
        struct queue *queue = watch->queue;
        if (!queue)
            continue;
        uint64_t now_ns = iprof_now_ns();
        search.before_ns = queue->pending.latest_ns + NAP_NS > now_ns ? now_ns - RIPE_NS : 0;
        pending_collect(queue, search);
        if (keeps_watching(&queue->pending)) {
            has_work = true;
        } else {
            watch->queue = NULL;
            pool_give(&watches, watch);
        }
    }
    return has_work;
}

static void *keep_collecting(void *unused)
{
    guest_enter();
    for (unsigned round = 1; !is_exiting; round++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        while (sem_trywait(&thread.wake_up) == 0)
            ;
        if (!look_around((struct search){.is_thorough = round % THOROUGH_EVERY == 0}))
            sem_wait(&thread.wake_up);
    }
    return unused;
}

static uint64_t count_in_flight(void)
{
    collector_search_all((struct search){.is_flushed = true});
    uint64_t count = 0;
    for (const struct queue *queue = newest_queue; queue; queue = queue->older)
        count += queue->pending.count;
    return count;
}

static void wait_at_exit(void)
{
    static struct drain drain = {count_in_flight};
    is_exiting = true;
    collector_search_all((struct search){.is_thorough = true, .is_flushed = true});
    device_drain(&drain);
    collector_search_all((struct search){.is_thorough = true, .is_flushed = true});
}

/* The child's copy of the driver has no threads, and will finish none of the parent's commands. */
static void forget_parents_commands(void)
{
    for (struct queue *queue = newest_queue; queue; queue = queue->older)
        pending_init(&queue->pending);
    for (uint32_t number = 1; number <= watches.count; number++) {
        struct watch *watch = pool_item(&watches, number);
        if (atomic_exchange(&watch->queue, NULL))
            pool_give(&watches, watch);
    }
    has_thread = false;
}

static struct collector_thread thread = {
    "iprof-opencl", keep_collecting, {wait_at_exit, forget_parents_commands}};

void collector_watch(struct queue *queue)
{
    if (atomic_exchange(&queue->pending.is_watched, true))
        return;
    struct watch *watch = pool_take(&watches);
    if (!watch) {
        queue->pending.is_watched = false;
        return;
    }
    watch->queue = queue;
    if (atomic_exchange(&has_thread, true))
        sem_post(&thread.wake_up);
    else
        collector_thread_start(&thread);
}
