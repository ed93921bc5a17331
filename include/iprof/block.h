/* The call record and the block that carries it. Part of the trace format. */
#ifndef IPROF_BLOCK_H
#define IPROF_BLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define IPROF_BLOCK_SLOTS 1024
#define IPROF_MAX_DEPTH 64 /* calls nested deeper are counted as lost */

enum iprof_record_flags {
    IPROF_RECORD_DONE = 1 << 0, /* without it, the call was still in progress when its block closed */
    IPROF_RECORD_FAILED = 1 << 1,
    IPROF_RECORD_LATE = 1 << 2,      /* the next two slots hold a struct iprof_late_end */
    IPROF_RECORD_ABANDONED = 1 << 3, /* left by longjmp, an exception or cancellation: its end is the last
                                        moment at which it was known to be running */
};

/* A call takes its slot on entry, so a block is in order of start, parents first, and a call's sequence
 * number is its place: block number x IPROF_BLOCK_SLOTS + slot. In a `block` event a slot is two
 * little-endian 64-bit words. */
struct iprof_record {
    uint32_t start; /* ticks after the block's start */
    uint32_t end;
    uint16_t function;
    uint8_t depth; /* traced calls around it on its thread */
    uint8_t flags : 4;
    uint8_t caller : 4;
    int32_t status; /* 0 for a function that returns none */
};

/* The end of a call that outlived the block it began in. It follows a LATE record, whose start and end are
 * unused and which is no call of its own. */
struct iprof_late_end {
    uint64_t call;
    uint64_t start_ns;
    uint64_t end_ns;
    uint64_t nested_ns; /* spent in the traced calls directly inside it */
};

#define IPROF_LATE_SLOTS 3

_Static_assert(sizeof(struct iprof_record) == 16, "a slot is two words");
_Static_assert(sizeof(struct iprof_late_end) == 32, "a late end is two slots");

/* Both ends of a block are read from CLOCK_MONOTONIC; the ticks between them are interpolated. */
struct iprof_block_clock {
    uint64_t start_ns;
    uint64_t scale; /* nanoseconds per tick, with 32 fraction bits */
};

static inline uint64_t iprof_block_ns(struct iprof_block_clock clock, uint64_t ticks)
{
    return clock.start_ns + (uint64_t)(((unsigned __int128)ticks * clock.scale) >> 32);
}

static inline uint64_t iprof_block_scale(uint64_t elapsed_ns, uint64_t elapsed_ticks)
{
    return elapsed_ticks ? (uint64_t)(((unsigned __int128)elapsed_ns << 32) / elapsed_ticks) : 0;
}

static inline uint64_t iprof_call_number(uint32_t block, uint32_t slot)
{
    return (uint64_t)block * IPROF_BLOCK_SLOTS + slot;
}

/* Reads the late end behind the LATE record at `slot`. False if the block is too short to hold it. */
static inline bool iprof_read_late_end(const struct iprof_record *records, uint32_t count, uint32_t slot,
                                       struct iprof_late_end *late)
{
    if (count - slot < IPROF_LATE_SLOTS)
        return false;
    memcpy(late, &records[slot + 1], sizeof *late);
    return true;
}

#endif
