/* The ioctls that create, set and wait for events, and the signal updates that raise them. */
#include "events.h"

#include "clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

/* Only signal events have a slot in the runtime's mailbox page; the other kinds take the ids above. */
enum {
    SIGNAL_SLOTS = 4096,
    MAX_EVENTS = 2 * SIGNAL_SLOTS,
    TYPE_SIGNAL = 0
};
enum {
    WAIT_COMPLETE = 0,
    WAIT_TIMEOUT = 1
};

struct event {
    bool used, auto_reset, signalled;
    unsigned waiters;
    uint64_t age;
};

struct awaited {
    uint64_t age;
    uint64_t exception[4];
    uint32_t id;
};

static struct event events[MAX_EVENTS];
static pthread_mutex_t lock;
static pthread_cond_t raised;

void events_open(void)
{
    memset(events, 0, sizeof events);
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&raised, NULL);
}

void event_raise(uint32_t id)
{
    if (id >= MAX_EVENTS)
        return;
    pthread_mutex_lock(&lock);
    bool awaited = events[id].waiters > 0;
    events[id].signalled = !events[id].auto_reset || !awaited;
    events[id].age++;
    pthread_mutex_unlock(&lock);
    if (awaited)
        pthread_cond_broadcast(&raised);
}

void signal_decrement(struct signal *signal)
{
    _Atomic uint64_t *mailbox = signal->mailbox;
    uint32_t id = signal->event_id;
    if (mailbox)
        *mailbox = id;
    signal->value--;
    if (mailbox)
        event_raise(id);
}

void signal_set(struct signal *signal, int64_t value)
{
    uint32_t id = signal->mailbox ? signal->event_id : 0;
    signal->value = value;
    if (id)
        event_raise(id);
}

int ioctl_create_event(void *argument)
{
    struct {
        uint64_t page_offset;
        uint32_t trigger_data, type, auto_reset, node, id, slot;
    } *request = argument;
    uint32_t id = request->type == TYPE_SIGNAL ? 1 : SIGNAL_SLOTS;
    uint32_t end = request->type == TYPE_SIGNAL ? SIGNAL_SLOTS : MAX_EVENTS;
    pthread_mutex_lock(&lock);
    while (id < end && (events[id].used || events[id].waiters))
        id++;
    if (id < end)
        events[id] = (struct event){.used = true, .auto_reset = request->auto_reset, .age = 1};
    pthread_mutex_unlock(&lock);
    if (id == end)
        return ENOMEM;
    request->id = request->trigger_data = request->slot = id;
    request->page_offset = request->type == TYPE_SIGNAL ? 1ULL << 39 : 0;
    return 0;
}

int ioctl_set_event(void *argument)
{
    event_raise(*(uint32_t *)argument);
    return 0;
}

static int clear(uint32_t id, bool keep)
{
    if (id >= MAX_EVENTS)
        return EINVAL;
    pthread_mutex_lock(&lock);
    events[id].signalled = false;
    events[id].used &= keep;
    pthread_mutex_unlock(&lock);
    return 0;
}

int ioctl_reset_event(void *argument)
{
    return clear(*(uint32_t *)argument, true);
}

int ioctl_destroy_event(void *argument)
{
    ioctl_set_event(argument);
    return clear(*(uint32_t *)argument, false);
}

/* Returns the age at which the event has not fired yet for this waiter; 0, which none has, if it has. */
static uint64_t begin_wait(const struct awaited *awaited)
{
    struct event *event = &events[awaited->id];
    bool missed = awaited->id < SIGNAL_SLOTS && awaited->age && awaited->age != event->age;
    bool fired = event->signalled || missed;
    event->signalled &= !event->auto_reset;
    event->waiters++;
    return fired ? 0 : event->age;
}

static void end_wait(struct awaited *awaited, bool complete)
{
    events[awaited->id].waiters--;
    if (complete && awaited->id < SIGNAL_SLOTS && awaited->age)
        awaited->age = events[awaited->id].age;
}

int ioctl_wait_events(void *argument)
{
    struct {
        struct awaited *list;
        uint32_t count, wait_for_all, timeout_ms, result;
    } *request = argument;
    if (request->count == 0 || request->count > MAX_EVENTS)
        return EINVAL;
    for (uint32_t i = 0; i < request->count; i++)
        if (request->list[i].id >= MAX_EVENTS)
            return EINVAL;
    uint64_t deadline_ns = now_ns() + request->timeout_ms * 1000000ULL;
    struct timespec deadline = {(time_t)(deadline_ns / 1000000000), (long)(deadline_ns % 1000000000)};
    uint64_t quiet_age[request->count];
    bool complete = false, expired = request->timeout_ms == 0;

    pthread_mutex_lock(&lock);
    for (uint32_t i = 0; i < request->count; i++)
        quiet_age[i] = begin_wait(&request->list[i]);
    for (;;) {
        uint32_t fired = 0;
        for (uint32_t i = 0; i < request->count; i++)
            fired += events[request->list[i].id].age != quiet_age[i];
        complete = request->wait_for_all ? fired == request->count : fired > 0;
        if (complete || expired)
            break;
        expired = pthread_cond_clockwait(&raised, &lock, CLOCK_MONOTONIC, &deadline) == ETIMEDOUT;
    }
    for (uint32_t i = 0; i < request->count; i++)
        end_wait(&request->list[i], complete);
    pthread_mutex_unlock(&lock);
    request->result = complete ? WAIT_COMPLETE : WAIT_TIMEOUT;
    return 0;
}
