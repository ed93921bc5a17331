/* A thread's totals in shared memory, changed in transactions: see struct iprof_cell. */
#ifndef CORE_RECORD_TOTALS_H
#define CORE_RECORD_TOTALS_H

#include "core/guest/guest.h"
#include "iprof/shared.h"

/* A private index of the cells. Set `thread` and leave the rest zero. */
struct cells {
    struct iprof_shared_thread *thread;
    struct iprof_cell **index;
    uint32_t capacity, count;
    char *spare; /* room taken from the arena ahead of need */
    uint32_t spare_cells;
    struct iprof_cell overflow; /* takes what there is no room for */
};

/* An iprof_total_finder over a struct cells: the values join the open transaction. */
uint64_t *cells_touch(void *cells, struct iprof_total_key key);
/* Undoes the open transaction. */
void cells_roll_back(struct cells *cells);
void cells_release(struct cells *cells);

/* The calling thread's values for a key, to be changed until totals_commit(). Never NULL. */
uint64_t *totals_touch(enum iprof_total_kind kind, uint32_t a, uint32_t b, uint32_t c) SHARED(totals_touch);
void totals_commit(void) SHARED(totals_commit);

/* Adds one to a key's IPROF_COUNT and `bytes` to its IPROF_BYTES, and commits. Needs no guest_enter(). */
void totals_count(enum iprof_total_kind kind, uint32_t a, uint32_t b, uint32_t c, uint64_t bytes);

#endif
