/* Hands out wrappers for the functions that the program finds through clGetExtensionFunctionAddress. */
#include "core/record/second_copy.h"
#include "generated-cl.h"

void cl_lookup_after(struct call *call, struct cl_lookup *facts)
{
    if (!facts->result || call->caller != IPROF_CALLER_PROGRAM)
        return;
    struct function *function = api_find_function(&api_cl, facts->name);
    if (!function)
        return;
    /* For a function that the loader exports too, its own and a driver's do the same. */
    if (function->exported && function_real(function))
        facts->result = function->wrapper;
    else
        facts->result = function_intercept(function, facts->result);
}
