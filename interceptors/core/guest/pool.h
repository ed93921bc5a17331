/* Items of one size that any thread takes and gives back without a lock. Their memory is never released, so a
 * pointer to one stays safe to read. */
#ifndef CORE_GUEST_POOL_H
#define CORE_GUEST_POOL_H

#include <stdatomic.h>
#include <stddef.h>

#include "core/guest/guest.h"

#define POOL_FIRST_CHUNK 64
#define POOL_CHUNKS 20 /* each twice the one before */

/* The first member of an item. */
struct pool_item {
    uint32_t number; /* from 1 */
    _Atomic uint32_t next_free;
};

/* Set item_bytes and leave the rest zero. */
struct pool {
    size_t item_bytes;
    _Atomic uint64_t free_list; /* a count of changes, against ABA, above an item's number */
    _Atomic uint32_t count;
    char *chunks[POOL_CHUNKS];
};

/* An item as it was given back, or else a zeroed one. NULL when out of memory. */
void *pool_take(struct pool *pool) SHARED(pool_take);
void pool_give(struct pool *pool, void *item) SHARED(pool_give);

/* Item 1 to pool->count, taken or not. */
void *pool_item(const struct pool *pool, uint32_t number) SHARED(pool_item);

#endif
