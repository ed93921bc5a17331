/* A thread's totals in shared memory, changed in transactions: see struct iprof_cell. */
#ifndef CORE_RECORD_TOTALS_H
#define CORE_RECORD_TOTALS_H

#include "core/guest/guest.h"
#include "iprof/shared.h"

#define RECENT_CELLS 64

/* A private index of the cells. Set `thread` and leave the rest zero. */
struct cells {
    struct iprof_shared_thread *thread;
    struct iprof_cell **index;
    uint32_t capacity, count;
    char *spare; /* room taken from the arena ahead of need */
    uint32_t spare_cells;
    struct iprof_cell overflow; /* takes what there is no room for */
    /* What totals_add() last found. A launch adds to two totals in turn. */
    struct added_total {
        struct iprof_total_key key;
        uint64_t *values;
    } added[2];
    uint32_t recent_count;
    struct {
        const void *entry, *cell;
    } recent[RECENT_CELLS]; /* that cells_touch() has found since cells_prefetch() */
};

/* An iprof_total_finder over a struct cells: the values join the open transaction. */
uint64_t *cells_touch(void *cells, struct iprof_total_key key);
/* Before a fold. A block mostly needs the cells of the one before, which a large program has meanwhile pushed
 * out of the caches. */
void cells_prefetch(struct cells *cells);
/* Undoes the open transaction. */
void cells_roll_back(struct cells *cells);
void cells_release(struct cells *cells);

/* The calling thread's values for a key, to be changed until totals_commit(). Never NULL. */
uint64_t *totals_touch(enum iprof_total_kind kind, uint32_t a, uint32_t b, uint32_t c) SHARED(totals_touch);
void totals_commit(void) SHARED(totals_commit);

/* Adds to one value, which takes one store and so no transaction. Needs no guest_enter(). */
void totals_add(enum iprof_total_kind kind, uint32_t a, uint32_t b, unsigned place, uint64_t amount);

/* Adds one to a key's IPROF_COUNT and `bytes` to its IPROF_BYTES, and commits. Needs no guest_enter(). */
void totals_count(enum iprof_total_kind kind, uint32_t a, uint32_t b, uint32_t c, uint64_t bytes);

#endif
