/* Launches that await their records: a lock-free list of new ones, which the reader moves into a hash table.
 */
#include "core/device/correlation.h"

#include <stdlib.h>
#include <string.h>

#define MIN_BUCKETS 256

void *correlation_new(struct correlation_table *table)
{
    char *entry = pool_take(&table->entries);
    if (entry)
        memset(entry + sizeof(struct pool_item), 0, table->entries.item_bytes - sizeof(struct pool_item));
    return entry;
}

void correlation_add(struct correlation_table *table, void *any, uint64_t id)
{
    struct correlated *entry = any;
    entry->id = id;
    entry->older = atomic_load_explicit(&table->added, memory_order_relaxed);
    while (!atomic_compare_exchange_weak_explicit(&table->added, &entry->older, entry, memory_order_release,
                                                  memory_order_relaxed))
        ;
}

static struct correlated **bucket_of(const struct correlation_table *table, uint64_t id)
{
    return &table->buckets[(id * 0x9e3779b97f4a7c15 >> 32) & (table->bucket_count - 1)];
}

static void put_in_bucket(struct correlation_table *table, struct correlated *entry)
{
    struct correlated **bucket = bucket_of(table, entry->id);
    entry->next_in_bucket = *bucket;
    *bucket = entry;
}

/* Keeps one to eight buckets for an entry. Without memory the old ones serve, more slowly. */
static void fit_buckets(struct correlation_table *table)
{
    size_t count = table->bucket_count ? table->bucket_count : MIN_BUCKETS;
    if (table->count > count)
        count *= 2;
    else if (count > MIN_BUCKETS && table->count < count / 8)
        count /= 2;
    struct correlated **buckets =
        count != table->bucket_count ? calloc(count, sizeof(struct correlated *)) : NULL;
    if (!buckets)
        return;
    free(table->buckets);
    table->buckets = buckets;
    table->bucket_count = count;
    for (struct correlated *entry = table->oldest; entry; entry = entry->newer)
        put_in_bucket(table, entry);
}

/* Moves what the launching threads have added into the reader's list and buckets. */
static void take_added(struct correlation_table *table)
{
    if (!table->buckets)
        fit_buckets(table);
    if (!table->buckets || !atomic_load_explicit(&table->added, memory_order_relaxed))
        return;
    struct correlated *first = NULL;
    for (struct correlated *entry = atomic_exchange_explicit(&table->added, NULL, memory_order_acquire);
         entry; entry = entry->older) {
        entry->newer = first;
        first = entry;
    }
    while (first) {
        struct correlated *entry = first;
        first = entry->newer;
        entry->older = table->newest;
        entry->newer = NULL;
        *(table->newest ? &table->newest->newer : &table->oldest) = entry;
        table->newest = entry;
        table->count++;
        put_in_bucket(table, entry);
        fit_buckets(table);
    }
}

void *correlation_find(struct correlation_table *table, uint64_t id)
{
    take_added(table);
    struct correlated *entry = table->buckets ? *bucket_of(table, id) : NULL;
    while (entry && entry->id != id)
        entry = entry->next_in_bucket;
    return entry;
}

void *correlation_next(struct correlation_table *table, const void *entry)
{
    if (entry)
        return ((const struct correlated *)entry)->newer;
    take_added(table);
    return table->oldest;
}

void correlation_remove(struct correlation_table *table, void *any)
{
    struct correlated *entry = any;
    struct correlated **link = bucket_of(table, entry->id);
    while (*link != entry)
        link = &(*link)->next_in_bucket;
    *link = entry->next_in_bucket;
    *(entry->older ? &entry->older->newer : &table->oldest) = entry->newer;
    *(entry->newer ? &entry->newer->older : &table->newest) = entry->older;
    table->count--;
    correlation_give_back(table, entry);
    fit_buckets(table);
}

void correlation_forget(struct correlation_table *table)
{
    *table = (struct correlation_table){.entries = {.item_bytes = table->entries.item_bytes}};
}
