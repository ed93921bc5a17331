/* A library that is linked to OpenCL. It makes as many calls as CL_PLUGIN_EARLY and CL_PLUGIN_LATE say in its
 * constructor and destructor. */
#include "common.h"

void plugin_calls(long count)
{
    cl_uint platforms;
    for (long i = 0; i < count; i++)
        CHECK(clGetPlatformIDs(0, NULL, &platforms));
}

static void calls_as_told(const char *variable)
{
    const char *count = getenv(variable);
    plugin_calls(count ? atol(count) : 0);
}

__attribute__((constructor)) static void early(void)
{
    calls_as_told("CL_PLUGIN_EARLY");
}

__attribute__((destructor)) static void late(void)
{
    calls_as_told("CL_PLUGIN_LATE");
}
