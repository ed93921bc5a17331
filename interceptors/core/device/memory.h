/* The bytes that calls move and the memory that they hold. Call these from a hook or inside guest_enter(). */
#ifndef CORE_DEVICE_MEMORY_H
#define CORE_DEVICE_MEMORY_H

#include "core/device/device.h"

/* Counts a successful call's bytes, if the call is recorded. flags: enum iprof_transfer_flags. */
void memory_transferred(const struct call *call, enum iprof_direction direction, uint64_t bytes,
                        unsigned flags) SHARED(memory_transferred);

/* Records a page fault or migration, unless recording is paused. */
void memory_paged(struct iprof_paging event) SHARED(memory_paged);

struct allocation {
    uintptr_t address;
    uint64_t bytes;
    uint32_t device; /* define_device(), or 0 */
    enum iprof_memory memory;
    bool is_handle; /* `address` is a handle, with no bytes behind it */
    bool unlisted;  /* known to memory_find(), but not in the trace; set when allocated during a pause */
};

/* Records what a successful call of `function` allocated. If that overlaps a known allocation, it is either a
 * part of it, and ignored: the call only maps or pins memory, or another API has allocated all of it. Or the
 * known one is stale, since its free went unseen, and it ends here. */
void memory_allocated(struct origin origin, uint16_t function, struct allocation allocation)
    SHARED(memory_allocated);

/* A free that may yet fail. */
struct pending_free {
    struct known_allocation *known;
    uint64_t time_ns;
};

/* Before the call that frees what starts at `address`: once that call returns, another thread may have been
 * given the address. memory_free_end() must follow, and puts the allocation back if the call failed. */
struct pending_free memory_free_begin(uintptr_t address) SHARED(memory_free_begin);
void memory_free_end(struct origin origin, struct pending_free pending, bool failed) SHARED(memory_free_end);

/* Both at once, for a free that cannot fail. */
static inline void memory_freed(struct origin origin, uintptr_t address)
{
    memory_free_end(origin, memory_free_begin(address), false);
}

/* The allocation that holds an address. */
bool memory_find(const void *address, struct allocation *found) SHARED(memory_find);

/* Whether the address is in device or managed memory that a traced call allocated. */
bool memory_is_on_device(const void *address) SHARED(memory_is_on_device);

#endif
