/* A table from handles to pointers that any thread reads without a lock. */
#ifndef CORE_GUEST_MAP_H
#define CORE_GUEST_MAP_H

#include <stdatomic.h>
#include <stddef.h>

#include "core/guest/guest.h"

#define MAP_GOLDEN 0x9e3779b97f4a7c15

/* All zeros is an empty map. It grows with the number of distinct keys ever set. */
struct map {
    struct map_table *_Atomic table;
};

struct map_entry {
    _Atomic uint64_t key;
    void *_Atomic value;
};

struct map_table {
    struct map_table *outgrown; /* kept, since a reader may still be in it */
    size_t capacity;            /* a power of two */
    size_t count;
    struct map_entry entries[];
};

/* The entry of the key, or the empty one where it would go. */
static inline struct map_entry *map_probe(struct map_table *table, uint64_t key, bool *found)
{
    for (size_t i = key * MAP_GOLDEN >> 32;; i++) {
        struct map_entry *entry = &table->entries[i & (table->capacity - 1)];
        uint64_t present = atomic_load_explicit(&entry->key, memory_order_acquire);
        *found = present != 0;
        if (present == key || !present)
            return entry;
    }
}

/* NULL if the key has no value. Key 0 never has. */
static inline void *map_get(const struct map *map, uint64_t key)
{
    struct map_table *table = atomic_load_explicit(&map->table, memory_order_acquire);
    bool found = false;
    struct map_entry *entry = table ? map_probe(table, key, &found) : NULL;
    return found ? atomic_load_explicit(&entry->value, memory_order_acquire) : NULL;
}

/* Takes guest_lock(). NULL removes the value. False when out of memory. */
bool map_set(struct map *map, uint64_t key, void *value) SHARED(map_set);

static inline uint64_t hash_word(uint64_t seed, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(seed ^ word ^ 0x2d358dccaa6c78a5) * MAP_GOLDEN;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Never 0, so it can be a key. Chain calls through `seed`. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t bytes) SHARED(hash_bytes);

#endif
