/* A stable sort of items of any size, in bounded memory. */
#ifndef ORDER_SORTER_H
#define ORDER_SORTER_H

#include "order/spill.h"

struct item {
    uint64_t major, minor; /* the key */
    uint32_t tag;
    uint32_t bytes;
    uint64_t payload[];
};

struct sorter {
    size_t memory_bytes;
    GByteArray *batch; /* the items that are not in a run yet */
    GArray *entries;   /* their keys and places */
    struct spill runs;
    GArray *run_ends;
    uint64_t count;
    struct spill sorted; /* the result */
};

/* Reads the items between two offsets of a spill. */
struct item_reader {
    const struct spill *spill;
    uint64_t offset; /* of the item that item_peek() gives */
    uint64_t end;
    char *buffer;
    uint64_t buffer_offset;
    size_t buffered, capacity;
};

/* `failure` is as for a spill. */
void sorter_init(struct sorter *sorter, size_t memory_bytes, int *failure);
void sorter_clear(struct sorter *sorter);

/* Returns room for the payload, which the caller fills before it uses the sorter again. */
void *sorter_add(struct sorter *sorter, uint64_t major, uint64_t minor, uint32_t tag, uint32_t bytes);

/* Fills `sorted`. Asks `go_on` now and then, and gives up if it returns false. */
bool sorter_finish(struct sorter *sorter, bool (*go_on)(void *data), void *data);

struct item_reader item_reader_open(const struct spill *spill, uint64_t offset, uint64_t end,
                                    size_t buffer_bytes);
void item_reader_close(struct item_reader *reader);

/* NULL at the end and after a failure. The item is valid until the next call after item_skip(). */
const struct item *item_peek(struct item_reader *reader);

static inline size_t item_size(uint32_t payload_bytes)
{
    return sizeof(struct item) + ((size_t)payload_bytes + 7) / 8 * 8;
}

/* `item` is the one that item_peek() gave. */
static inline void item_skip(struct item_reader *reader, const struct item *item)
{
    reader->offset += item_size(item->bytes);
}

#endif
