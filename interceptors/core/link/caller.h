/* Tells from a return address whether the program or a runtime made a call. */
#ifndef CORE_LINK_CALLER_H
#define CORE_LINK_CALLER_H

#include <stdatomic.h>

#include "core/guest/guest.h"
#include "iprof/api.h"

/* Added to a runtime's number if it called through a pointer. That is how it calls the program's callbacks,
 * and a callback that ends by jumping to an API function leaves the runtime's return address in place. */
#define CALLER_INDIRECT 0x80

/* Added if two copies of some runtime were loaded when the caller was first seen: it may belong to either. */
#define CALLER_AMBIGUOUS 0x40

/* An entry is a return address, with its caller in the top byte. */
#define CALLER_CACHE_SIZE 2048
#define CALLER_SHIFT 56
extern _Atomic uint64_t caller_cache[CALLER_CACHE_SIZE] SHARED(caller_cache);

unsigned caller_classify(const void *return_address);

#ifdef __aarch64__
#define INSTRUCTION_ALIGNMENT 4
#else
#define INSTRUCTION_ALIGNMENT 1
#endif

static inline _Atomic uint64_t *caller_cache_entry(const void *return_address)
{
    return &caller_cache[(uintptr_t)return_address / INSTRUCTION_ALIGNMENT % CALLER_CACHE_SIZE];
}

/* The caller << CALLER_SHIFT, with lower bits set if the cache does not know the address. */
static inline uint64_t caller_cached(const void *return_address)
{
    return atomic_load_explicit(caller_cache_entry(return_address), memory_order_relaxed) ^
           (uintptr_t)return_address;
}

/* IPROF_CALLER_PROGRAM or an API's number, perhaps with the flags above. */
static inline unsigned caller_of(const void *return_address)
{
    uint64_t cached = caller_cached(return_address);
    return likely(cached << 8 == 0) ? cached >> CALLER_SHIFT : caller_classify(return_address);
}

static inline bool caller_is_known_program(const void *return_address)
{
    return caller_cached(return_address) == (uint64_t)IPROF_CALLER_PROGRAM << CALLER_SHIFT;
}

static inline bool caller_is_unambiguous(const void *return_address)
{
    return !(caller_cached(return_address) & ~((uint64_t)(0xff ^ CALLER_AMBIGUOUS) << CALLER_SHIFT));
}

/* Empties the cache. For dlclose, after which another library may be loaded at the same addresses. */
void caller_forget(void);

#endif
