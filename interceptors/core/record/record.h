/* Writes records into the calling thread's open block. This is the hot path: it is inlined into every
 * wrapper. */
#ifndef CORE_RECORD_RECORD_H
#define CORE_RECORD_RECORD_H

#include "core/record/process.h"
#include "iprof/clock.h"

#define RELAXED(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define PUBLISH(variable, value) atomic_store_explicit(&(variable), value, memory_order_release)

/* NULL until the thread's first recorded call. */
extern THREAD_LOCAL struct iprof_workspace *this_workspace SHARED(this_workspace);

/* The time now, in ticks since the block began. */
ALWAYS_INLINE uint64_t record_ticks(const struct iprof_workspace *block)
{
    return (likely(this_process.use_cycle_counter) ? iprof_cycles() : process_now_ns()) - block->start_ticks;
}

/* A block is closed when it is full or old. */
ALWAYS_INLINE bool record_fits(uint32_t slot, uint64_t ticks)
{
    return slot < IPROF_BLOCK_SLOTS && ticks < this_process.block_ticks;
}

ALWAYS_INLINE void record_open(struct iprof_workspace *block, uint32_t slot, uint32_t depth, unsigned caller,
                               uint16_t function, uint64_t ticks)
{
    /* Written as two words, which compiles to faster code than setting the members. The ticks fit `start`. */
    uint64_t second = function | depth << 16 | caller << 28;
    char *record = (char *)&block->records[slot];
    memcpy(record, &ticks, sizeof ticks);
    memcpy(record + sizeof ticks, &second, sizeof second);
    PUBLISH(block->depth, depth + 1);
    PUBLISH(block->used, slot + 1);
}

/* The order of the stores matters if the process is killed between them: the call may be missing, but is
 * never both in the totals and among the unfinished calls. */
ALWAYS_INLINE void record_close(struct iprof_workspace *block, uint32_t slot, uint32_t depth, unsigned caller,
                                unsigned flags, uint64_t ticks, int32_t status)
{
    struct iprof_record *record = &block->records[slot];
    PUBLISH(block->depth, depth);
    record->end = (uint32_t)ticks;
    record->status = status;
    IPROF_ORDER_STORES();
    record->flags = flags;
    record->caller = caller; /* again, so that the byte is written without being read */
}

#endif
