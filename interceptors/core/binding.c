/* Connects wrappers to the runtime that the program loaded. We never load one ourselves. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "core/api.h"
#include "core/definitions.h"
#include "core/linker.h"
#include "core/modules.h"
#include "core/process.h"

static int compare_symbol(const void *symbol, const void *function)
{
    return strcmp(symbol, ((const struct function *)function)->symbol);
}

struct function *api_find_function(const struct api *api, const char *symbol)
{
    return bsearch(symbol, api->functions, api->function_count, sizeof *api->functions, compare_symbol);
}

/* If the program could unload the runtime, our pointers into it would dangle. */
static void *adopt(struct function *function, void *real)
{
    struct module module;
    if (module_at(real, &module) && module.path[0])
        linker_open(module.path, RTLD_LAZY | RTLD_NOLOAD);
    void *bound = NULL;
    return atomic_compare_exchange_strong(&function->real, &bound, real) ? real : bound;
}

static void *find_real(const struct function *function, const void *caller)
{
    /* The core is preloaded after every wrapper library, so the next definition is never a wrapper. */
    void *real = linker_symbol(RTLD_NEXT, function->symbol);

    /* A runtime that came in with an RTLD_LOCAL plugin is in no scope of ours. */
    struct module module;
    if (!real && caller && module_at(caller, &module))
        real = linker_symbol_in(&module, function->symbol);
    if ((!real || real == function->wrapper) && module_of_api(iprof_function_api(function->id), 0, &module))
        real = linker_symbol_in(&module, function->symbol);
    return real == function->wrapper ? NULL : real;
}

void *function_bind(struct function *function, const void *caller)
{
    struct guest guest = linker_enter();
    void *real = function->exported ? find_real(function, caller) : NULL;
    if (real)
        real = adopt(function, real);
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
