/* The timestamp events that we make in the program's contexts, and use again and again. */
#include <stdlib.h>

#include "timing.h"

#define CHUNK_EVENTS 256

/* One event pool. */
struct chunk {
    struct chunk *older;
    struct stock *stock;
    ze_event_pool_handle_t pool;
    ze_kernel_timestamp_result_t *_Atomic slots; /* allocated when the first is needed */
    uint32_t count;
    struct own_event events[CHUNK_EVENTS];
};

/* Never freed: one without a context is used for the next. */
struct stock {
    struct stock *older;
    ze_context_handle_t _Atomic context;
    struct device *device;
    pthread_mutex_t lock;
    struct chunk *newest;
    struct own_event *idle;
};

static struct stock *_Atomic newest_stock;

static struct stock *find(ze_context_handle_t context, const struct device *device)
{
    struct stock *stock = newest_stock;
    while (stock && (stock->context != context || stock->device != device))
        stock = stock->older;
    return stock;
}

struct stock *stock_of(ze_context_handle_t context, struct device *device)
{
    guest_lock();
    struct stock *stock = find(context, device) ?: find(NULL, device);
    if (!stock && (stock = malloc(sizeof *stock))) {
        *stock = (struct stock){.older = newest_stock, .device = device, .lock = TIMING_LOCK};
        newest_stock = stock;
    }
    if (stock)
        stock->context = context;
    guest_unlock();
    return stock;
}

static struct chunk *add_chunk(struct stock *stock)
{
    struct chunk *chunk = calloc(1, sizeof *chunk);
    ze_event_pool_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_POOL_DESC,
        .flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP,
        .count = CHUNK_EVENTS,
    };
    if (!chunk || REAL(zeEventPoolCreate)(stock->context, &description, 1, &stock->device->handle,
                                          &chunk->pool) != ZE_RESULT_SUCCESS) {
        free(chunk);
        return NULL;
    }
    chunk->stock = stock;
    chunk->older = stock->newest;
    return stock->newest = chunk;
}

static struct own_event *create(struct stock *stock)
{
    struct chunk *chunk =
        stock->newest && stock->newest->count < CHUNK_EVENTS ? stock->newest : add_chunk(stock);
    if (!chunk)
        return NULL;
    struct own_event *own = &chunk->events[chunk->count];
    ze_event_desc_t description = {
        .stype = ZE_STRUCTURE_TYPE_EVENT_DESC,
        .index = chunk->count,
        .signal = ZE_EVENT_SCOPE_FLAG_HOST,
        .wait = ZE_EVENT_SCOPE_FLAG_HOST,
    };
    if (REAL(zeEventCreate)(chunk->pool, &description, &own->handle) != ZE_RESULT_SUCCESS)
        return NULL;
    own->chunk = chunk;
    chunk->count++;
    return own;
}

struct own_event *own_event_take(struct stock *stock)
{
    if (!timing_lock(&stock->lock))
        return NULL;
    struct own_event *own = stock->idle;
    if (own)
        stock->idle = own->next;
    else
        own = create(stock);
    pthread_mutex_unlock(&stock->lock);
    return own;
}

void own_event_give(struct own_event *own)
{
    if (!own || REAL(zeEventHostReset)(own->handle) != ZE_RESULT_SUCCESS)
        return;
    struct stock *stock = own->chunk->stock;
    if (!timing_lock(&stock->lock))
        return;
    own->next = stock->idle;
    stock->idle = own;
    pthread_mutex_unlock(&stock->lock);
}

ze_kernel_timestamp_result_t *stamps_allocate(ze_context_handle_t context, uint32_t count)
{
    ze_host_mem_alloc_desc_t description = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    void *stamps = NULL;
    size_t bytes = sizeof(ze_kernel_timestamp_result_t);
    return REAL(zeMemAllocHost)(context, &description, count * bytes, bytes, &stamps) == ZE_RESULT_SUCCESS
               ? stamps
               : NULL;
}

ze_kernel_timestamp_result_t *own_event_slot(struct own_event *own)
{
    struct chunk *chunk = own->chunk;
    if (!chunk->slots && timing_lock(&chunk->stock->lock)) {
        if (!chunk->slots)
            chunk->slots = stamps_allocate(chunk->stock->context, CHUNK_EVENTS);
        pthread_mutex_unlock(&chunk->stock->lock);
    }
    return chunk->slots ? chunk->slots + (own - chunk->events) : NULL;
}

void stocks_destroy(ze_context_handle_t context)
{
    for (struct stock *stock = newest_stock; context && stock; stock = stock->older) {
        if (stock->context != context)
            continue;
        for (struct chunk *chunk; (chunk = stock->newest);) {
            for (uint32_t i = 0; i < chunk->count; i++)
                REAL(zeEventDestroy)(chunk->events[i].handle);
            REAL(zeEventPoolDestroy)(chunk->pool);
            if (chunk->slots)
                REAL(zeMemFree)(context, chunk->slots);
            stock->newest = chunk->older;
            free(chunk);
        }
        stock->idle = NULL;
        stock->context = NULL;
    }
}

void stocks_unlock_after_fork(void)
{
    for (struct stock *stock = newest_stock; stock; stock = stock->older) {
        stock->lock = TIMING_LOCK;
        stock->device->clock_lock = TIMING_LOCK;
    }
}
