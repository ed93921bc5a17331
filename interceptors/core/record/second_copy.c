/* Routes calls and look-ups that reach another implementation than the one that is bound. */
#include "core/record/second_copy.h"

#include "core/guest/map.h"
#include "core/link/binding.h"
#include "core/record/definitions.h"
#include "core/record/process.h"

static uint64_t key_of(const struct function *function, uintptr_t address)
{
    return (uint64_t)address * IPROF_MAX_FUNCTIONS + function->id;
}

static void *find_for_caller(struct function *function, const void *caller)
{
    struct module module;
    void *real = function->exported ? binding_find_in_scope(function, caller) : NULL;
    if (real && real != function->real && binding_keep_loaded(real, &module) && process_attach())
        define_warning(IPROF_LOSS_TOTALS,
                       "%s is a second %s runtime: its device operations and bytes are not recorded",
                       module.path, iprof_apis[iprof_function_api(function->id)].name);
    return real ? real : function->real;
}

void *function_for_caller(struct function *function, const void *caller)
{
    /* A library may have tens of thousands of sites. Another may take its addresses, so a site's value has
     * the low bits of module_requests above the function, and holds only until the next dlopen or dlclose. */
    static struct map by_site, by_library;
    uint64_t site_key = key_of(function, (uintptr_t)caller), era = module_requests << ADDRESS_BITS;
    uint64_t known = (uintptr_t)map_get(&by_site, site_key);
    if (likely(known && (known ^ era) >> ADDRESS_BITS == 0))
        return (void *)(known ^ era);

    struct guest guest = guest_enter();
    struct module library;
    uint64_t library_key =
        module_at(caller, &library) ? key_of(function, module_identity(&library)) : site_key;
    void *real = map_get(&by_library, library_key);
    if (!real)
        map_set(&by_library, library_key, real = find_for_caller(function, caller));
    if (real && !module_closes_under_way)
        map_set(&by_site, site_key, (void *)(era | (uintptr_t)real));
    guest_leave(guest);
    return real;
}

void *function_intercept(struct function *function, void *found)
{
    if (!found || found == function->wrapper)
        return found;
    struct guest guest = guest_enter();
    void *real = atomic_load(&function->real);
    if (!real)
        real = binding_adopt(function, found);
    if (real != found && process_attach())
        define_warning(IPROF_LOSS_TOTALS,
                       "the program looked up a second implementation of %s functions: calls through those "
                       "pointers were not traced",
                       iprof_apis[iprof_function_api(function->id)].name);
    guest_leave(guest);
    return real == found ? function->wrapper : found;
}
