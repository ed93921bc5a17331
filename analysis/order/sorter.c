/* An external merge sort: batches are sorted in memory, written as runs, and merged once. */
#include "order/sorter.h"

#include <string.h>

#include "order/heap.h"

void sorter_init(struct sorter *sorter, size_t memory_bytes, int *failure)
{
    *sorter = (struct sorter){.memory_bytes = memory_bytes,
                              .batch = g_byte_array_new(),
                              .entries = g_array_new(false, false, sizeof(struct heap_entry)),
                              .runs.failure = failure,
                              .run_ends = g_array_new(false, false, sizeof(uint64_t)),
                              .sorted.failure = failure};
}

static void free_batch(struct sorter *sorter)
{
    g_clear_pointer(&sorter->batch, g_byte_array_unref);
    g_clear_pointer(&sorter->entries, g_array_unref);
}

void sorter_clear(struct sorter *sorter)
{
    free_batch(sorter);
    g_clear_pointer(&sorter->run_ends, g_array_unref);
    spill_clear(&sorter->runs);
    spill_clear(&sorter->sorted);
}

static int compare_entries(const void *left, const void *right)
{
    return heap_before(left, right) ? -1 : 1;
}

static void write_run(struct sorter *sorter)
{
    g_array_sort(sorter->entries, compare_entries);
    for (guint i = 0; i < sorter->entries->len; i++) {
        size_t place = g_array_index(sorter->entries, struct heap_entry, i).source;
        const struct item *item = (const struct item *)(sorter->batch->data + place);
        spill_append(&sorter->runs, item, item_size(item->bytes));
    }
    g_array_append_val(sorter->run_ends, sorter->runs.bytes);
    g_array_set_size(sorter->entries, 0);
    g_byte_array_set_size(sorter->batch, 0);
}

void *sorter_add(struct sorter *sorter, uint64_t major, uint64_t minor, uint32_t tag, uint32_t bytes)
{
    size_t size = item_size(bytes);
    if (sorter->batch->len && sorter->batch->len + size > sorter->memory_bytes)
        write_run(sorter);
    struct heap_entry entry = {major, minor, sorter->batch->len};
    g_array_append_val(sorter->entries, entry);
    g_byte_array_set_size(sorter->batch, entry.source + size);
    sorter->count++;

    struct item *item = (struct item *)(sorter->batch->data + entry.source);
    memset((char *)item + size - 8, 0, 8); /* the padding goes to disk too */
    *item = (struct item){major, minor, tag, bytes};
    return item->payload;
}

static bool merge_runs(struct sorter *sorter, bool (*go_on)(void *data), void *data)
{
    size_t runs = sorter->run_ends->len, count = 0;
    const uint64_t *ends = (const uint64_t *)sorter->run_ends->data;
    struct item_reader *readers = g_new(struct item_reader, runs);
    struct heap_entry *heap = g_new(struct heap_entry, runs);
    for (size_t run = 0; run < runs; run++) {
        readers[run] = item_reader_open(&sorter->runs, run ? ends[run - 1] : 0, ends[run],
                                        CLAMP(sorter->memory_bytes / runs, 4096, 262144));
        const struct item *item = item_peek(&readers[run]);
        if (item)
            heap_push(heap, &count, (struct heap_entry){item->major, item->minor, run});
    }
    for (uint64_t merged = 0; count && (merged % 65536 || go_on(data)); merged++) {
        struct item_reader *reader = &readers[heap[0].source];
        const struct item *item = item_peek(reader);
        spill_append(&sorter->sorted, item, item_size(item->bytes));
        item_skip(reader, item);
        if ((item = item_peek(reader))) {
            heap[0].major = item->major;
            heap[0].minor = item->minor;
            heap_settle(heap, count);
        } else {
            heap_pop(heap, &count);
        }
    }
    for (size_t run = 0; run < runs; run++)
        item_reader_close(&readers[run]);
    g_free(readers);
    g_free(heap);
    spill_clear(&sorter->runs);
    return count == 0;
}

bool sorter_finish(struct sorter *sorter, bool (*go_on)(void *data), void *data)
{
    write_run(sorter);
    free_batch(sorter);
    if (sorter->run_ends->len > 1)
        return merge_runs(sorter, go_on, data) && !*sorter->runs.failure;
    sorter->sorted = sorter->runs;
    sorter->runs = (struct spill){.failure = sorter->sorted.failure};
    return !*sorter->runs.failure;
}

struct item_reader item_reader_open(const struct spill *spill, uint64_t offset, uint64_t end,
                                    size_t buffer_bytes)
{
    return (struct item_reader){.spill = spill,
                                .offset = offset,
                                .end = end,
                                .buffer_offset = offset,
                                .capacity = MIN(buffer_bytes, end - offset)};
}

void item_reader_close(struct item_reader *reader)
{
    g_clear_pointer(&reader->buffer, g_free);
    reader->buffered = 0;
}

/* Makes the buffer hold `bytes` from the reader's offset on. */
static const struct item *buffered(struct item_reader *reader, size_t bytes)
{
    if (reader->offset + bytes > reader->buffer_offset + reader->buffered) {
        if (!reader->buffer || bytes > reader->capacity) {
            reader->capacity = MAX(reader->capacity, bytes);
            reader->buffer = g_realloc(reader->buffer, reader->capacity);
        }
        reader->buffer_offset = reader->offset;
        reader->buffered = MIN(reader->capacity, reader->end - reader->offset);
        if (!spill_read(reader->spill, reader->offset, reader->buffer, reader->buffered)) {
            reader->end = reader->offset;
            return NULL;
        }
    }
    return (const struct item *)(reader->buffer + (reader->offset - reader->buffer_offset));
}

const struct item *item_peek(struct item_reader *reader)
{
    if (reader->offset >= reader->end)
        return NULL;
    const struct item *item = buffered(reader, sizeof *item);
    return item ? buffered(reader, item_size(item->bytes)) : NULL;
}
