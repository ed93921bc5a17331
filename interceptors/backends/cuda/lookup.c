/* cuGetProcAddress, through which the runtime and most libraries reach the driver. It answers one name with
 * different exports, by the version and flags that it is given, so the wrapper is chosen by the address. */
#include <dlfcn.h>
#include <string.h>

#include "core/guest/map.h"
#include "core/link/linker.h"
#include "core/record/second_copy.h"
#include "state.h"

static struct map by_address; /* struct function */

/* `driver` is an address in it. Two threads may both list it, to the same effect. */
static void list_exports(const void *driver)
{
    static _Atomic bool listed;
    struct module module;
    if (likely(listed) || !module_at(driver, &module))
        return;
    struct guest guest = linker_enter();
    void *handle = linker_open(module.path, RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; handle && i < api_cuda.function_count; i++) {
        void *address = linker_symbol(handle, api_cuda.functions[i].symbol);
        if (address)
            map_set(&by_address, (uintptr_t)address, &api_cuda.functions[i]);
    }
    linker_leave(guest);
    listed = true;
}

/* The runtime and the libraries ask these in nearly every call of their own. Recording them would treble the
 * cost of a cheap call and tell the user nothing. */
static bool is_left_out(const struct call *call, const struct function *function)
{
    return call->caller != IPROF_CALLER_PROGRAM && this_process.control->mode != IPROF_MODE_FULL &&
           (strcmp(function->name, "cuCtxGetCurrent") == 0 || strcmp(function->name, "cuCtxGetDevice") == 0);
}

void cuda_lookup_after(struct call *call, struct cuda_lookup *facts)
{
    if (call->failed || !facts->found || !*facts->found)
        return;
    list_exports(call->real);
    struct function *function = map_get(&by_address, (uintptr_t)*facts->found);
    if (function && !is_left_out(call, function))
        *facts->found = function_intercept(function, *facts->found);
}
