/* Finds or adds the cell of a total, through a private index of the thread's cells. */
#include "core/record/totals.h"

#include <stdlib.h>

#include "core/record/arena.h"
#include "core/record/thread.h"

/* Cells are taken from the arena a few at a time, so that two threads never share a cache line. */
#define CELLS_PER_BATCH 4

static inline struct iprof_cell **probe(struct iprof_cell **index, uint32_t capacity,
                                        struct iprof_total_key key)
{
    uint64_t hash = (((uint64_t)key.kind << 32 | key.a) * 0x9e3779b97f4a7c15) ^
                    (((uint64_t)key.b << 32 | key.c) * 0xc2b2ae3d27d4eb4f);
    for (uint32_t i = (uint32_t)(hash >> 40);; i++) {
        struct iprof_cell **entry = &index[i & (capacity - 1)];
        const struct iprof_cell *cell = *entry;
        if (likely(cell && cell->key.kind == key.kind && cell->key.a == key.a && cell->key.b == key.b &&
                   cell->key.c == key.c) ||
            !cell)
            return entry;
    }
}

static bool grow_index(struct cells *cells)
{
    uint32_t capacity = cells->capacity ? cells->capacity * 2 : 64;
    struct iprof_cell **index = calloc(capacity, sizeof *index);
    if (!index)
        return false;
    for (uint32_t i = 0; i < cells->capacity; i++)
        if (cells->index[i])
            *probe(index, capacity, cells->index[i]->key) = cells->index[i];
    free(cells->index);
    cells->index = index;
    cells->capacity = capacity;
    return true;
}

NEVER_INLINE struct iprof_cell *add_cell(struct cells *cells, struct iprof_total_key key)
{
    if (!cells->spare_cells && (cells->spare = arena_take(CELLS_PER_BATCH * sizeof(struct iprof_cell))))
        cells->spare_cells = CELLS_PER_BATCH;
    if (!cells->spare_cells || (cells->count * 2 >= cells->capacity && !grow_index(cells))) {
        atomic_store(&arena_header->exhausted, 1);
        return &cells->overflow;
    }
    struct iprof_cell *cell = (struct iprof_cell *)cells->spare + --cells->spare_cells;
    cell->key = key;
    arena_push(&cells->thread->cells, cell, &cell->next);
    *probe(cells->index, cells->capacity, key) = cell;
    cells->count++;
    return cell;
}

/* NULL if the key has no cell yet. */
ALWAYS_INLINE struct iprof_cell *find_cell(const struct cells *cells, struct iprof_total_key key)
{
    return likely(cells->index) ? *probe(cells->index, cells->capacity, key) : NULL;
}

ALWAYS_INLINE uint64_t *join_transaction(const struct cells *cells, struct iprof_cell *cell)
{
    uint64_t stamp = atomic_load_explicit(&cells->thread->commit, memory_order_relaxed);
    if (atomic_load_explicit(&cell->stamp, memory_order_relaxed) != stamp) {
        memcpy(cell->before, cell->values, sizeof cell->before);
        atomic_store_explicit(&cell->stamp, stamp, memory_order_release);
        IPROF_ORDER_STORES();
    }
    return cell->values;
}

uint64_t *cells_touch(void *any, struct iprof_total_key key)
{
    struct cells *cells = any;
    struct iprof_cell **entry = likely(cells->index) ? probe(cells->index, cells->capacity, key) : NULL;
    if (unlikely(!entry || !*entry))
        return join_transaction(cells, add_cell(cells, key));
    uint32_t count = cells->recent_count;
    if (count < RECENT_CELLS) {
        cells->recent[count].entry = entry;
        cells->recent[count].cell = *entry;
        cells->recent_count = count + 1;
    }
    return join_transaction(cells, *entry);
}

void cells_prefetch(struct cells *cells)
{
    for (uint32_t i = 0; i < cells->recent_count; i++) {
        __builtin_prefetch(cells->recent[i].entry);
        for (size_t offset = 0; offset < sizeof(struct iprof_cell); offset += CACHE_LINE_BYTES)
            __builtin_prefetch((const char *)cells->recent[i].cell + offset);
    }
    cells->recent_count = 0;
}

void cells_roll_back(struct cells *cells)
{
    for (iprof_offset offset = cells->thread->cells; offset;) {
        struct iprof_cell *cell = arena_at(offset);
        if (cell->stamp == cells->thread->commit)
            memcpy(cell->values, cell->before, sizeof cell->values);
        offset = cell->next;
    }
}

void cells_release(struct cells *cells)
{
    free(cells->index);
}

NEVER_INLINE uint64_t *touch_new_total(enum iprof_total_kind kind, uint32_t a, uint32_t b, uint32_t c)
{
    static THREAD_LOCAL uint64_t nowhere[IPROF_TOTAL_VALUES];
    struct guest guest = guest_enter();
    struct thread *thread = thread_attach();
    uint64_t *values =
        thread ? cells_touch(&thread->cells, (struct iprof_total_key){kind, a, b, c}) : nowhere;
    guest_leave(guest);
    return values;
}

/* These two, with the thread marked busy. */
ALWAYS_INLINE uint64_t *touch(const struct thread *thread, enum iprof_total_kind kind, uint32_t a, uint32_t b,
                              uint32_t c)
{
    struct iprof_cell *cell =
        likely(thread) ? find_cell(&thread->cells, (struct iprof_total_key){kind, a, b, c}) : NULL;
    return likely(cell) ? join_transaction(&thread->cells, cell) : touch_new_total(kind, a, b, c);
}

ALWAYS_INLINE void commit(const struct thread *thread)
{
    if (unlikely(!thread))
        return;
    _Atomic uint64_t *number = &thread->shared->commit;
    atomic_store_explicit(number, atomic_load_explicit(number, memory_order_relaxed) + IPROF_COMMIT_STEP,
                          memory_order_release);
}

uint64_t *totals_touch(enum iprof_total_kind kind, uint32_t a, uint32_t b, uint32_t c)
{
    const void *outer = guest_begin_busy();
    uint64_t *values = touch(this_thread, kind, a, b, c);
    guest_set_busy(outer);
    return values;
}

void totals_commit(void)
{
    const void *outer = guest_begin_busy();
    commit(this_thread);
    guest_set_busy(outer);
}

NEVER_INLINE void find_and_add(struct iprof_total_key key, unsigned place, uint64_t amount)
{
    struct thread *thread = this_thread;
    struct iprof_cell *cell = likely(thread) ? find_cell(&thread->cells, key) : NULL;
    if (unlikely(!cell)) {
        touch_new_total(key.kind, key.a, key.b, 0)[place] += amount;
        commit(this_thread);
        return;
    }
    cell->values[place] += amount;
    thread->cells.added[key.kind == IPROF_TOTAL_LAUNCHES] = (struct added_total){key, cell->values};
}

void totals_add(enum iprof_total_kind kind, uint32_t a, uint32_t b, unsigned place, uint64_t amount)
{
    const void *outer = guest_begin_busy();
    const struct thread *thread = this_thread;
    const struct added_total *latest = thread ? &thread->cells.added[kind == IPROF_TOTAL_LAUNCHES] : NULL;
    if (likely(latest && latest->values && latest->key.kind == kind && latest->key.a == a &&
               latest->key.b == b))
        latest->values[place] += amount;
    else
        find_and_add((struct iprof_total_key){kind, a, b, 0}, place, amount);
    guest_set_busy(outer);
}

void totals_count(enum iprof_total_kind kind, uint32_t a, uint32_t b, uint32_t c, uint64_t bytes)
{
    const void *outer = guest_begin_busy();
    uint64_t *values = touch(this_thread, kind, a, b, c);
    values[IPROF_COUNT]++;
    values[IPROF_BYTES] += bytes;
    commit(this_thread);
    guest_set_busy(outer);
}
