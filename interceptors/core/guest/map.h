/* A table from handles to pointers that any thread reads without a lock. */
#ifndef CORE_GUEST_MAP_H
#define CORE_GUEST_MAP_H

#include <stdatomic.h>
#include <stddef.h>

#include "core/guest/guest.h"

/* All zeros is an empty map. It grows with the number of distinct keys ever set. */
struct map {
    struct map_table *_Atomic table;
};

/* NULL if the key has no value. Key 0 never has. */
void *map_get(const struct map *map, uint64_t key) SHARED(map_get);

/* Takes guest_lock(). NULL removes the value. False when out of memory. */
bool map_set(struct map *map, uint64_t key, void *value) SHARED(map_set);

/* Never 0, so it can be a key. Chain calls through `seed`. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t bytes) SHARED(hash_bytes);

#endif
