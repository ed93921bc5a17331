/* Items in chunks of doubling size, with a lock-free list of the free ones. */
#include "core/guest/pool.h"

#include <stdlib.h>

#define CHANGE ((uint64_t)1 << 32)
#define MOST_PREFETCHED 512 /* bytes of an item */

static unsigned chunk_of(uint32_t number)
{
    return 31 - (unsigned)__builtin_clz((number - 1) / POOL_FIRST_CHUNK + 1);
}

void *pool_item(const struct pool *pool, uint32_t number)
{
    unsigned chunk = chunk_of(number);
    size_t items_before = (((size_t)1 << chunk) - 1) * POOL_FIRST_CHUNK;
    return pool->chunks[chunk] + (number - 1 - items_before) * pool->item_bytes;
}

static void *add_item(struct pool *pool)
{
    struct guest guest = guest_enter();
    guest_lock();
    uint32_t number = atomic_load(&pool->count) + 1;
    unsigned chunk = chunk_of(number);
    if (chunk < POOL_CHUNKS && !pool->chunks[chunk])
        pool->chunks[chunk] = calloc((size_t)POOL_FIRST_CHUNK << chunk, pool->item_bytes);
    struct pool_item *item = NULL;
    if (chunk < POOL_CHUNKS && pool->chunks[chunk]) {
        item = pool_item(pool, number);
        item->number = number;
        atomic_store(&pool->count, number);
    }
    guest_unlock();
    guest_leave(guest);
    return item;
}

static uint64_t with_head(uint64_t list, uint32_t number)
{
    return (list / CHANGE + 1) * CHANGE + number;
}

void *pool_take(struct pool *pool)
{
    uint64_t list = atomic_load(&pool->free_list);
    while ((uint32_t)list) {
        struct pool_item *item = pool_item(pool, (uint32_t)list);
        uint32_t next = atomic_load_explicit(&item->next_free, memory_order_relaxed);
        if (atomic_compare_exchange_weak(&pool->free_list, &list, with_head(list, next))) {
            /* Another thread has usually given it back, and has it in its cache. */
            for (size_t offset = 0; next && offset < pool->item_bytes && offset < MOST_PREFETCHED;
                 offset += CACHE_LINE_BYTES)
                prefetch_for_writing((char *)pool_item(pool, next) + offset);
            return item;
        }
    }
    return add_item(pool);
}

void pool_give(struct pool *pool, void *item)
{
    struct pool_item *header = item;
    uint64_t list = atomic_load(&pool->free_list);
    do
        atomic_store_explicit(&header->next_free, (uint32_t)list, memory_order_relaxed);
    while (!atomic_compare_exchange_weak(&pool->free_list, &list, with_head(list, header->number)));
}
