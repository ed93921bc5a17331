/* Tells from a return address whether the program or a runtime made a call. */
#ifndef CORE_CALLER_H
#define CORE_CALLER_H

#include <stdatomic.h>

#include "core/guest.h"

/* Added to a runtime's number if it called through a pointer. That is how it calls the program's callbacks,
 * and a callback that ends by jumping to an API function leaves the runtime's return address in place. */
#define CALLER_INDIRECT 0x80

/* Added if two copies of some runtime were loaded when the caller was first seen: it may belong to either. */
#define CALLER_AMBIGUOUS 0x40

#define CALLER_CACHE_SIZE 2048
extern _Atomic uint64_t caller_cache[CALLER_CACHE_SIZE] SHARED(caller_cache); /* address << 8 | caller */

unsigned caller_classify(const void *return_address);

static inline _Atomic uint64_t *caller_cache_entry(const void *return_address)
{
    uintptr_t address = (uintptr_t)return_address;
    return &caller_cache[(address ^ address >> 11) % CALLER_CACHE_SIZE];
}

/* IPROF_CALLER_PROGRAM or an API's number, perhaps with the flags above. */
static inline unsigned caller_of(const void *return_address)
{
    uint64_t entry = atomic_load_explicit(caller_cache_entry(return_address), memory_order_relaxed);
    return likely(entry >> 8 == (uintptr_t)return_address) ? (uint8_t)entry : caller_classify(return_address);
}

static inline bool caller_is_known_program(const void *return_address)
{
    return atomic_load_explicit(caller_cache_entry(return_address), memory_order_relaxed) ==
           (uint64_t)(uintptr_t)return_address << 8;
}

static inline bool caller_is_unambiguous(const void *return_address)
{
    uint64_t entry = atomic_load_explicit(caller_cache_entry(return_address), memory_order_relaxed);
    return (entry & ~(uint64_t)(0xff ^ CALLER_AMBIGUOUS)) == (uint64_t)(uintptr_t)return_address << 8;
}

/* A library may be about to go, and another to take its addresses. */
void caller_forget(void);

#endif
