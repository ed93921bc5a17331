/* Connects wrappers to the runtime that the program loaded. We never load one ourselves. */
#include "core/link/binding.h"

#include <dlfcn.h>

#include "core/link/linker.h"
#include "core/link/modules.h"

static struct api *api_of(const struct function *function)
{
    return loaded_apis[iprof_function_api(function->id)];
}

bool binding_keep_loaded(const void *real, struct module *module)
{
    return module_at(real, module) && module->path[0] && linker_open(module->path, RTLD_LAZY | RTLD_NOLOAD);
}

void *binding_adopt(struct function *function, void *real)
{
    struct api *api = api_of(function);
    struct module module;
    const void *home = NULL;
    if (binding_keep_loaded(real, &module) && module_exports_api(&module, api->number) &&
        !atomic_compare_exchange_strong(&api->home, &home, real) && module_at(home, &module) &&
        function->exported)
        real = linker_symbol_in(&module, function->symbol);
    void *bound = NULL;
    return atomic_compare_exchange_strong(&function->real, &bound, real) ? real : bound;
}

void *binding_find_in_scope(const struct function *function, const void *caller)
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
    void *real = binding_find_in_scope(function, caller);
    struct module module;
    if (!real && module_of_api(api_of(function)->number, 0, &module))
        real = linker_symbol_in(&module, function->symbol);
    if (real)
        real = binding_adopt(function, real);
    linker_leave(guest);
    return real;
}
