/* Hands out wrappers for the functions that the program finds through clGetExtensionFunctionAddress. */
#include <fnmatch.h>

#include "core/record/definitions.h"
#include "core/record/second_copy.h"
#include "state.h"

/* Headers older than these macros are older than the changes below. */
#ifndef CL_KHR_COMMAND_BUFFER_EXTENSION_VERSION
#define CL_KHR_COMMAND_BUFFER_EXTENSION_VERSION 0
#endif
#ifndef CL_KHR_COMMAND_BUFFER_MUTABLE_DISPATCH_EXTENSION_VERSION
#define CL_KHR_COMMAND_BUFFER_MUTABLE_DISPATCH_EXTENSION_VERSION 0
#endif

/* Functions of provisional extensions that changed their parameters and kept their names. */
static const struct {
    const char *functions;
    const char *extension;
    cl_uint changed_in;
    cl_uint ours;
} changes[] = {
    {"clCommand[BCFS]*KHR", "cl_khr_command_buffer", CL_MAKE_VERSION(0, 9, 5),
     CL_KHR_COMMAND_BUFFER_EXTENSION_VERSION},
    {"clUpdateMutableCommandsKHR", "cl_khr_command_buffer_mutable_dispatch", CL_MAKE_VERSION(0, 9, 2),
     CL_KHR_COMMAND_BUFFER_MUTABLE_DISPATCH_EXTENSION_VERSION},
};

static cl_uint platform_extension_version(cl_platform_id platform, const char *extension)
{
    cl_device_id devices[64];
    cl_uint count = 0, version = 0;
    if (!platform || REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 64, devices, &count) != CL_SUCCESS)
        return 0;
    for (cl_uint i = 0; i < count && i < 64 && !version; i++)
        version = extension_version(devices[i], extension);
    return version;
}

/* A wrapper with other parameters than the driver's function would pass it garbage. */
static bool wrapper_fits(const struct cl_lookup *facts)
{
    for (size_t i = 0; i < sizeof changes / sizeof *changes; i++) {
        if (fnmatch(changes[i].functions, facts->name, 0) != 0)
            continue;
        cl_uint theirs = platform_extension_version(facts->platform, changes[i].extension);
        if (theirs && (theirs >= changes[i].changed_in) == (changes[i].ours >= changes[i].changed_in))
            return true;
        define_warning(IPROF_LOSS_NONE,
                       "the driver's version of %s is not known to match this build's: some of its functions "
                       "work, but are not counted",
                       changes[i].extension);
        return false;
    }
    return true;
}

void cl_lookup_after(struct call *call, struct cl_lookup *facts)
{
    (void)call;
    if (!facts->result)
        return;
    struct function *function = api_find_function(&api_cl, facts->name);
    if (!function && fnmatch("clEnqueue*", facts->name, 0) == 0)
        define_warning(
            IPROF_LOSS_TOTALS,
            "the program looked up %.100s, which this build does not know: commands enqueued with it "
            "are neither counted nor timed",
            facts->name);
    if (!function || !wrapper_fits(facts))
        return;
    /* For a function that the loader exports too, its own and a driver's do the same. */
    if (function->exported && function_real(function))
        facts->result = function->wrapper;
    else
        facts->result = function_intercept(function, facts->result);
}
