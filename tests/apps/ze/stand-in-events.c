/* The stand-in driver's events, as the host sees them. */
#include "stand-in-entries.h"

static ze_result_t create_pool(void *context, const ze_event_pool_desc_t *description, uint32_t device_count,
                               void *devices, ze_event_pool_handle_t *pool)
{
    NEW(pool)->flags = description->flags;
    return OK;
}

static ze_result_t pool_flags(ze_event_pool_handle_t pool, ze_event_pool_flags_t *flags)
{
    *flags = pool->flags;
    return OK;
}

static ze_result_t create_event(ze_event_pool_handle_t pool, const void *description,
                                ze_event_handle_t *event)
{
    NEW(event)->has_stamps = pool->flags & ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
    event_reset(*event);
    return OK;
}

ze_result_t create_counter_event(void *context, void *device, const struct flags_description *description,
                                 ze_event_handle_t *event)
{
    NEW(event)->has_stamps = description->flags & COUNTER_FLAG_STAMPS;
    (*event)->is_counter_based = true;
    return OK;
}

static ze_result_t wait_for_event(ze_event_handle_t event, uint64_t timeout)
{
    pthread_mutex_lock(&lock);
    while (timeout && !event_is_signalled(event))
        pthread_cond_wait(&changed, &lock);
    bool is_signalled = event_is_signalled(event);
    pthread_mutex_unlock(&lock);
    return is_signalled ? OK : ZE_RESULT_NOT_READY;
}

static ze_result_t query_event(ze_event_handle_t event)
{
    return wait_for_event(event, 0);
}

static ze_result_t signal_event(ze_event_handle_t event)
{
    pthread_mutex_lock(&lock);
    event->is_signalled = true;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return OK;
}

static ze_result_t reset_event(ze_event_handle_t event)
{
    pthread_mutex_lock(&lock);
    event_reset(event);
    pthread_mutex_unlock(&lock);
    return OK;
}

void check_stamps(ze_event_handle_t event)
{
    if (!event->has_stamps)
        log_line("misuse an event without stamps was asked for them\n");
}

static ze_result_t query_stamps(ze_event_handle_t event, ze_kernel_timestamp_result_t *result)
{
    check_stamps(event);
    pthread_mutex_lock(&lock);
    bool is_signalled = event_is_signalled(event);
    if (is_signalled)
        *result = (ze_kernel_timestamp_result_t){event->stamps, {3, 4}};
    pthread_mutex_unlock(&lock);
    return is_signalled ? OK : ZE_RESULT_NOT_READY;
}

#pragma GCC visibility push(default)

TABLE(EventPool, event_pool)
{
    SET(Create, create_pool);
    SET(Destroy, destroy);
    SET_NEWER(9, 7, pool_flags);
    return OK;
}

TABLE(Event, event)
{
    SET(Create, create_event);
    SET(Destroy, destroy);
    SET(HostSignal, signal_event);
    SET(HostSynchronize, wait_for_event);
    SET(QueryStatus, query_event);
    SET(HostReset, reset_event);
    SET(QueryKernelTimestamp, query_stamps);
    SET_NEWER(15, 11, create_counter_event);
    return OK;
}
