/* Hands out wrappers for the functions that the program finds through zeDriverGetExtensionFunctionAddress. */
#include <stdio.h>
#include <string.h>

#include "core/record/definitions.h"
#include "core/record/second_copy.h"
#include "state.h"

/* The driver's function is not the loader's of the same name: it may take other handles, and work where that
 * one does not. So it needs a wrapper of its own. */
static struct function *wrapped_as(const char *name)
{
    char twin[160];
    snprintf(twin, sizeof twin, "%s_direct", name);
    struct function *function = api_find_function(&api_ze, twin) ?: api_find_function(&api_ze, name);
    return function && (!function->exported || !function_real(function)) ? function : NULL;
}

void ze_lookup_after(struct call *call, struct ze_lookup *facts)
{
    if (call->failed || !facts->found || !*facts->found)
        return;
    struct function *function = wrapped_as(facts->name);
    if (function)
        *facts->found = function_intercept(function, *facts->found);
    else
        define_warning(
            strstr(facts->name, "Append") ? IPROF_LOSS_TOTALS : IPROF_LOSS_NONE,
            "the program looked up %.100s in the Level Zero driver: calls through that pointer are "
            "neither counted nor timed",
            facts->name);
}
