/* Routes calls and look-ups that reach another implementation than the one that is bound. */
#include "core/record/second_copy.h"

#include "core/guest/map.h"
#include "core/link/binding.h"
#include "core/record/definitions.h"
#include "core/record/process.h"

void *function_for_caller(struct function *function, const void *caller)
{
    static struct map known;
    uint64_t key = (uint64_t)(uintptr_t)caller * IPROF_MAX_FUNCTIONS + function->id;
    void *real = map_get(&known, key);
    if (likely(real))
        return real;

    struct guest guest = guest_enter();
    struct module module;
    real = function->exported ? binding_find_in_scope(function, caller) : NULL;
    if (real && real != function->real && binding_keep_loaded(real, &module) && process_attach())
        define_warning(IPROF_LOSS_TOTALS,
                       "%s is a second %s runtime: its device operations and bytes are not recorded",
                       module.path, iprof_apis[iprof_function_api(function->id)].name);
    if (!real)
        real = function->real;
    map_set(&known, key, real);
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
