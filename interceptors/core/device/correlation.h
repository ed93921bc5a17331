/* Remembers submissions under a vendor's correlation ids, until the vendor describes the device's side of
 * them. Its memory follows the number of submissions in flight, however many pass through.
 *
 * Any thread may add, without a lock. Everything else is the reader's: the back end makes sure that only one
 * thread at a time is that. */
#ifndef CORE_DEVICE_CORRELATION_H
#define CORE_DEVICE_CORRELATION_H

#include "core/device/device.h"
#include "core/guest/pool.h"

/* The first member of an entry. A back end may put what else it needs after it. */
struct correlated {
    struct pool_item item;
    uint64_t id;
    struct submission submission;
    struct correlated *older, *newer, *next_in_bucket; /* the table's own */
};

/* Initialize it with CORRELATION_TABLE(type of an entry). */
struct correlation_table {
    struct pool entries;
    struct correlated *_Atomic added; /* the newest of those that the reader has not seen */
    struct correlated *oldest, *newest;
    struct correlated **buckets;
    size_t bucket_count, count;
};
#define CORRELATION_TABLE(type)                  \
    {                                            \
        .entries = {.item_bytes = sizeof(type) } \
    }

/* An entry of zeros, to fill in and then to add or give back. NULL when out of memory. */
void *correlation_new(struct correlation_table *table) SHARED(correlation_new);
void correlation_add(struct correlation_table *table, void *entry, uint64_t id) SHARED(correlation_add);

static inline void correlation_give_back(struct correlation_table *table, void *entry)
{
    pool_give(&table->entries, entry);
}

/* The latest entry with that id, or NULL. It stays, since one submission may make many operations. */
void *correlation_find(struct correlation_table *table, uint64_t id) SHARED(correlation_find);

/* To walk through the entries in the order of their addition: the one after `entry`, or with NULL the oldest.
 */
void *correlation_next(struct correlation_table *table, const void *entry) SHARED(correlation_next);

/* Removes an entry and gives it back. */
void correlation_remove(struct correlation_table *table, void *entry) SHARED(correlation_remove);

/* In a forked child, where another thread may have been the reader: starts anew, without reading the table.
 */
void correlation_forget(struct correlation_table *table) SHARED(correlation_forget);

#endif
