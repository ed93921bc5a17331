/* Collects commands wherever the program learns that they are over, so that they are in the totals even if it
 * is killed next; and those that it does not wait for, from a thread of ours and at exit. */
#include "core/device/collector_thread.h"
#include "timing.h"

#define NAP_NS 10000000
/* A quick search stops at unfinished commands, so now and then one goes to the end. */
#define THOROUGH_EVERY 128

static struct collector_thread thread;
static _Atomic bool has_thread, is_asleep;
static _Atomic bool is_exiting; /* the driver is about to shut down, so the thread must leave it alone */

/* Returns how many are still pending. */
static uint64_t collect_all(bool is_thorough)
{
    uint64_t count = 0;
    for (uint32_t number = 1; number <= lists.count; number++) {
        struct list *list = pool_item(&lists, number);
        pending_collect(list, is_thorough);
        count += list->pending_count;
    }
    return count;
}

void ze_wait_after(struct call *call, struct ze_wait *facts)
{
    (void)call;
    if (has_thread && facts->result == ZE_RESULT_SUCCESS)
        collect_all(false);
}

static void *keep_collecting(void *unused)
{
    guest_enter();
    for (unsigned round = 1;; round++) {
        nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
        if (is_exiting)
            return unused;
        /* An appending thread counts its command and then reads this, so one of us sees the other. */
        is_asleep = true;
        if (!collect_all(round % THOROUGH_EVERY == 0) || !atomic_exchange(&is_asleep, false))
            sem_wait(&thread.wake_up);
    }
}

static uint64_t count_in_flight(void)
{
    return collect_all(true);
}

static void wait_at_exit(void)
{
    static struct drain drain = {count_in_flight};
    is_exiting = true;
    device_drain(&drain);
}

/* The child's copy of the driver will finish none of the parent's commands. */
static void forget_parents_commands(void)
{
    for (uint32_t number = 1; number <= lists.count; number++) {
        struct list *list = pool_item(&lists, number);
        list->lock = TIMING_LOCK;
        list->oldest = list->newest = NULL;
        list->latest_reader = NULL;
        list->pending_count = 0;
    }
    events_forget_commands();
    stocks_unlock_after_fork();
    has_thread = false;
    is_asleep = false;
}

static struct collector_thread thread = {
    "iprof-ze", keep_collecting, {wait_at_exit, forget_parents_commands}};

void collector_wake(void)
{
    if (unlikely(!has_thread) && !atomic_exchange(&has_thread, true))
        collector_thread_start(&thread);
    else if (is_asleep && atomic_exchange(&is_asleep, false))
        sem_post(&thread.wake_up);
}
