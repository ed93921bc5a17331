/* Finds the library that a return address lies in, and remembers the answer. */
#include "core/link/caller.h"

#include "core/guest/map.h"
#include "core/link/modules.h"
#include "iprof/api.h"

_Atomic uint64_t caller_cache[CALLER_CACHE_SIZE];
static _Atomic bool cache_in_use;
/* A second level, since two sites in one loop may collide in the cache, and a search of the modules takes
 * microseconds. A value is era << 8 | caller; dlclose starts a new era. */
static struct map known_sites;
static _Atomic uintptr_t era = 1;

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

static bool is_vendor_library(const struct module *module)
{
    for (unsigned api = 1; api < IPROF_MAX_APIS && iprof_apis[api].name; api++)
        if (iprof_library_match(module->path, iprof_apis[api].libraries))
            return true;
    return false;
}

/* The answer holds for all of `module`, which stays empty if the address is in none. */
static unsigned classify_module(const void *address, struct module *module)
{
    unsigned caller = IPROF_CALLER_PROGRAM;
    if (!module_at(address, module))
        *module = (struct module){0};
    else if ((caller = module_runtime(module)) == IPROF_CALLER_PROGRAM && is_vendor_library(module))
        caller = IPROF_CALLER_LIBRARY;
    struct module second;
    for (unsigned api = 1; api < IPROF_MAX_APIS && iprof_apis[api].name; api++)
        if (module_of_api(api, 1, &second))
            caller |= CALLER_AMBIGUOUS;
    return caller;
}

static unsigned search_modules(const void *return_address)
{
    /* A framework's library registers its kernels from tens of thousands of sites in a row. */
    static THREAD_LOCAL struct {
        uint64_t changes; /* of the list of modules */
        struct module module;
        unsigned caller;
    } latest;
    uint64_t changes = module_changes();
    if (changes != latest.changes || !module_holds(&latest.module, return_address)) {
        latest.caller = classify_module(return_address, &latest.module);
        latest.changes = changes;
    }
    bool is_runtime = !iprof_caller_acts_for_program(latest.caller & ~CALLER_AMBIGUOUS);
    return latest.caller | (is_runtime && !follows_direct_call(return_address) ? CALLER_INDIRECT : 0);
}

unsigned caller_classify(const void *return_address)
{
    uintptr_t now = era;
    uintptr_t known = (uintptr_t)map_get(&known_sites, (uintptr_t)return_address);
    if (known >> 8 != now) {
        struct guest guest = guest_enter();
        known = now << 8 | search_modules(return_address);
        map_set(&known_sites, (uintptr_t)return_address, (void *)known);
        guest_leave(guest);
    }
    unsigned caller = (uint8_t)known;
    atomic_store_explicit(&cache_in_use, true, memory_order_relaxed);
    atomic_store_explicit(caller_cache_entry(return_address),
                          (uint64_t)caller << CALLER_SHIFT | (uintptr_t)return_address, memory_order_relaxed);
    return caller;
}

void caller_forget(void)
{
    if (!atomic_exchange(&cache_in_use, false))
        return;
    era++;
    for (int i = 0; i < CALLER_CACHE_SIZE; i++)
        atomic_store_explicit(&caller_cache[i], 0, memory_order_relaxed);
}
