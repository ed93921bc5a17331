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
    /* By call site, and by the start of its library, which may have tens of thousands of sites. */
    static struct map known;
    void *real = map_get(&known, key_of(function, (uintptr_t)caller));
    if (likely(real))
        return real;

    struct guest guest = guest_enter();
    struct module library;
    uint64_t library_key = key_of(function, module_at(caller, &library) ? library.start : (uintptr_t)caller);
    if (!(real = map_get(&known, library_key)))
        map_set(&known, library_key, real = find_for_caller(function, caller));
    map_set(&known, key_of(function, (uintptr_t)caller), real);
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
