#include "core/memory.h"

#include <search.h>
#include <stdlib.h>

#include "core/cells.h"
#include "core/emit.h"
#include "iprof/clock.h"

static void *allocations; /* a tsearch tree, under guest_lock() */

void memory_transferred(const struct call *call, enum iprof_direction direction, uint64_t bytes,
                        unsigned flags)
{
    if (!call->recorded)
        return;
    uint64_t *total = totals_touch(IPROF_TOTAL_TRAFFIC, call->function, call->caller, direction);
    total[IPROF_COUNT]++;
    total[IPROF_BYTES] += bytes;
    iprof_total_extremes(total, bytes);
    EMIT(transfer, .thread = call->thread, .call = call->number, .direction = direction, .flags = flags,
         .bytes = bytes);
}

static uintptr_t end_of(const struct allocation *allocation)
{
    return allocation->address + (allocation->is_handle || !allocation->bytes ? 1 : allocation->bytes);
}

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct allocation *a = left;
    const struct allocation *b = right;
    return (a->address >= end_of(b)) - (b->address >= end_of(a));
}

static void emit_change(struct origin origin, const struct allocation *allocation, int64_t bytes)
{
    if (!allocation->unlisted)
        EMIT(allocation, .thread = origin.has_call ? origin.thread : 0, .call = origin.call,
             .device = allocation->device, .memory = allocation->memory, .address = allocation->address,
             .bytes = bytes, .time_ns = iprof_now_ns());
}

void memory_allocated(struct origin origin, struct allocation allocation)
{
    struct allocation *kept = allocation.address ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return;
    allocation.unlisted |= process_is_paused();
    *kept = allocation;
    guest_lock();
    struct allocation **node = tsearch(kept, &allocations, compare_ranges);
    bool is_new = node && *node == kept;
    guest_unlock();
    if (is_new)
        emit_change(origin, &allocation, (int64_t)allocation.bytes);
    else
        free(kept);
}

void memory_freed(struct origin origin, uintptr_t address)
{
    struct allocation key = {.address = address};
    guest_lock();
    struct allocation **node = tfind(&key, &allocations, compare_ranges);
    struct allocation *kept = node && (*node)->address == address ? *node : NULL;
    if (kept)
        tdelete(&key, &allocations, compare_ranges);
    guest_unlock();
    if (kept)
        emit_change(origin, kept, -(int64_t)kept->bytes);
    free(kept);
}

bool memory_find(const void *address, struct allocation *found)
{
    struct allocation key = {.address = (uintptr_t)address};
    guest_lock();
    struct allocation **node = tfind(&key, &allocations, compare_ranges);
    if (node)
        *found = **node;
    guest_unlock();
    return node != NULL;
}
