/* The bytes that calls move and the memory that they hold. Call these from a hook or inside guest_enter(). */
#ifndef CORE_MEMORY_H
#define CORE_MEMORY_H

#include "core/device.h"

/* Counts a successful call's bytes, if the call is recorded. flags: enum iprof_transfer_flags. */
void memory_transferred(const struct call *call, enum iprof_direction direction, uint64_t bytes,
                        unsigned flags) SHARED(memory_transferred);

struct allocation {
    uintptr_t address;
    uint64_t bytes;
    uint32_t device; /* define_device(), or 0 */
    enum iprof_memory memory;
    bool is_handle; /* `address` is a handle, with no bytes behind it */
    bool unlisted;  /* known to memory_find(), but not in the trace; set when allocated during a pause */
};

/* An allocation that overlaps a known one is a part of it, seen through another API, and is ignored. */
void memory_allocated(struct origin origin, struct allocation allocation) SHARED(memory_allocated);

/* Removes the allocation that starts there, if one does. */
void memory_freed(struct origin origin, uintptr_t address) SHARED(memory_freed);

/* The allocation that holds an address. */
bool memory_find(const void *address, struct allocation *found) SHARED(memory_find);

#endif
