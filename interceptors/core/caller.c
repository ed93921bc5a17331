#include "core/caller.h"

#include "core/modules.h"
#include "iprof/api.h"

_Atomic uint64_t caller_cache[CALLER_CACHE_SIZE];
static _Atomic bool cache_in_use;

static bool follows_direct_call(const void *return_address)
{
#if defined(__x86_64__)
    const uint8_t *code = return_address;
    return code[-5] == 0xe8 || (code[-6] == 0xff && code[-5] == 0x15); /* call rel32, or through the GOT */
#elif defined(__aarch64__)
    return ((const uint32_t *)return_address)[-1] >> 26 == 0x25; /* bl */
#else
    return true;
#endif
}

unsigned caller_classify(const void *return_address)
{
    struct module module;
    unsigned caller = module_at(return_address, &module) ? module_runtime(&module) : IPROF_CALLER_PROGRAM;
    if (caller != IPROF_CALLER_PROGRAM && !follows_direct_call(return_address))
        caller |= CALLER_INDIRECT;
    for (unsigned api = 1; api < IPROF_MAX_APIS && iprof_apis[api].name; api++)
        if (module_of_api(api, 1, &module))
            caller |= CALLER_AMBIGUOUS;
    atomic_store_explicit(&cache_in_use, true, memory_order_relaxed);
    atomic_store_explicit(caller_cache_entry(return_address),
                          (uint64_t)(uintptr_t)return_address << 8 | caller, memory_order_relaxed);
    return caller;
}

void caller_forget(void)
{
    if (!atomic_exchange(&cache_in_use, false))
        return;
    for (int i = 0; i < CALLER_CACHE_SIZE; i++)
        atomic_store_explicit(&caller_cache[i], 0, memory_order_relaxed);
}
