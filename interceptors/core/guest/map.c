/* An open-addressing hash table that is replaced, never rehashed in place, when it grows. */
#include "core/guest/map.h"

#include <stdlib.h>
#include <string.h>

static void put(struct map_table *table, uint64_t key, void *value)
{
    bool found;
    struct map_entry *entry = map_probe(table, key, &found);
    if (!found && !value)
        return;
    atomic_store_explicit(&entry->value, value, memory_order_release);
    atomic_store_explicit(&entry->key, key, memory_order_release);
    table->count += !found;
}

static struct map_table *grow(struct map_table *old)
{
    size_t capacity = old ? old->capacity * 2 : 64;
    struct map_table *table = calloc(1, sizeof *table + capacity * sizeof *table->entries);
    if (!table)
        return NULL;
    table->outgrown = old;
    table->capacity = capacity;
    for (size_t i = 0; old && i < old->capacity; i++)
        if (old->entries[i].key)
            put(table, old->entries[i].key, old->entries[i].value);
    return table;
}

bool map_set(struct map *map, uint64_t key, void *value)
{
    if (!key)
        return false;
    guest_lock();
    struct map_table *table = atomic_load(&map->table);
    if (!table || table->count * 2 >= table->capacity)
        table = grow(table);
    if (table) {
        put(table, key, value);
        atomic_store(&map->table, table);
    }
    guest_unlock();
    return table != NULL;
}

uint64_t hash_bytes(uint64_t seed, const void *data, size_t bytes)
{
    const unsigned char *next = data;
    uint64_t hash = hash_word(seed, bytes);
    uint64_t word;
    for (; bytes >= sizeof word; bytes -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_word(hash, word);
    }
    for (word = 0; bytes; bytes--)
        word = word << 8 | *next++;
    hash = hash_word(hash, word);
    return hash ? hash : 1;
}
