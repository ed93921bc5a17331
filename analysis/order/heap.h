/* A binary min-heap for merging sorted sources. The caller owns the array. */
#ifndef ORDER_HEAP_H
#define ORDER_HEAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct heap_entry {
    uint64_t major, minor;
    size_t source; /* breaks ties */
};

static inline bool heap_before(const struct heap_entry *a, const struct heap_entry *b)
{
    if (a->major != b->major)
        return a->major < b->major;
    return a->minor != b->minor ? a->minor < b->minor : a->source < b->source;
}

/* Restores the order after the key of the first entry has grown. */
static inline void heap_settle(struct heap_entry *heap, size_t count)
{
    size_t place = 0;
    for (size_t child = 1; child < count; child = 2 * place + 1) {
        child += child + 1 < count && heap_before(&heap[child + 1], &heap[child]);
        if (!heap_before(&heap[child], &heap[place]))
            return;
        struct heap_entry parent = heap[place];
        heap[place] = heap[child];
        heap[child] = parent;
        place = child;
    }
}

static inline void heap_push(struct heap_entry *heap, size_t *count, struct heap_entry entry)
{
    size_t place = (*count)++;
    for (; place && heap_before(&entry, &heap[(place - 1) / 2]); place = (place - 1) / 2)
        heap[place] = heap[(place - 1) / 2];
    heap[place] = entry;
}

static inline void heap_pop(struct heap_entry *heap, size_t *count)
{
    heap[0] = heap[--*count];
    heap_settle(heap, *count);
}

#endif
