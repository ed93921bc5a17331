/* Connects wrappers to the runtime that the program loaded. We never load one ourselves. */
#include <dlfcn.h>

#include "core/guest/map.h"
#include "core/link/api.h"
#include "core/link/linker.h"
#include "core/link/modules.h"
#include "core/record/definitions.h"
#include "core/record/process.h"

static struct api *api_of(const struct function *function)
{
    return loaded_apis[iprof_function_api(function->id)];
}

/* If the program could unload the runtime, our pointers into it would dangle. */
static bool keep_loaded(const void *real, struct module *module)
{
    return module_at(real, module) && module->path[0] && linker_open(module->path, RTLD_LAZY | RTLD_NOLOAD);
}

/* Returns the function's real one, which may be another than that offered, or none. */
static void *adopt(struct function *function, void *real)
{
    struct api *api = api_of(function);
    struct module module;
    const void *home = NULL;
    if (keep_loaded(real, &module) && module_exports_api(&module, api->number) &&
        !atomic_compare_exchange_strong(&api->home, &home, real) && module_at(home, &module) &&
        function->exported)
        real = linker_symbol_in(&module, function->symbol);
    void *bound = NULL;
    return atomic_compare_exchange_strong(&function->real, &bound, real) ? real : bound;
}

/* As the linker would look: in the global scope, then in that of the caller, which an RTLD_LOCAL plugin has.
 */
static void *find_in_scope(const struct function *function, const void *caller)
{
    /* The core is preloaded after every wrapper library, so the next definition is never a wrapper. */
    void *real = linker_symbol(RTLD_NEXT, function->symbol);
    struct module module;
    if (!real && caller && module_at(caller, &module))
        real = linker_symbol_in(&module, function->symbol);
    return real == function->wrapper ? NULL : real;
}

void *function_bind(struct function *function, const void *caller)
{
    if (!function->exported)
        return NULL;
    struct guest guest = linker_enter();
    void *real = find_in_scope(function, caller);
    struct module module;
    if (!real && module_of_api(api_of(function)->number, 0, &module))
        real = linker_symbol_in(&module, function->symbol);
    if (real)
        real = adopt(function, real);
    linker_leave(guest);
    return real;
}

void *function_for_caller(struct function *function, const void *caller)
{
    static struct map known;
    uint64_t key = (uint64_t)(uintptr_t)caller * IPROF_MAX_FUNCTIONS + function->id;
    void *real = map_get(&known, key);
    if (likely(real))
        return real;

    struct guest guest = linker_enter();
    struct module module;
    real = function->exported ? find_in_scope(function, caller) : NULL;
    if (real && real != function->real && keep_loaded(real, &module) && process_attach())
        define_warning(IPROF_LOSS_TOTALS,
                       "%s is a second %s runtime: its device operations and bytes are not recorded",
                       module.path, iprof_apis[api_of(function)->number].name);
    if (!real)
        real = function->real;
    map_set(&known, key, real);
    linker_leave(guest);
    return real;
}

void *function_intercept(struct function *function, void *found)
{
    if (!found || found == function->wrapper)
        return found;
    struct guest guest = linker_enter();
    void *real = atomic_load(&function->real);
    if (!real)
        real = adopt(function, found);
    if (real != found && process_attach())
        define_warning(IPROF_LOSS_TOTALS,
                       "the program looked up a second implementation of %s functions: calls through those "
                       "pointers were not traced",
                       iprof_apis[iprof_function_api(function->id)].name);
    linker_leave(guest);
    return real == found ? function->wrapper : found;
}
