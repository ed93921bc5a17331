/* A library between the tracer and the loader, which stands in for what PoCL does not do. It offers a
 * function clEnqueueSomethingNewXYZ, and $CL_SPY adds any of these:
 *
 *     flushes            names on standard error each call that makes some driver flush
 *     stale-times        gives made-up times for a command that is not complete, as NVIDIA's driver may
 *     renamed            gives the platform the name of NVIDIA's
 *     needs-profiling    requires profiling of a command buffer's queues
 *     other-version      has the version of cl_khr_command_buffer on the other side of its change of
 * parameters
 */
#include <dlfcn.h>

#include "common.h"

#define NEXT(function) ((__typeof__(&function))dlsym(RTLD_NEXT, #function))

#define DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR 0x12AA

/* How often the calling thread has asked for an event's status or times. */
__thread long spy_queries;

static bool acts(const char *role)
{
    return strstr(getenv("CL_SPY") ?: "", role) != NULL;
}

static void tell(const char *call)
{
    if (acts("flushes"))
        fprintf(stderr, "%s\n", call);
}

cl_int clFlush(cl_command_queue queue)
{
    tell(__func__);
    return NEXT(clFlush)(queue);
}

cl_int clFinish(cl_command_queue queue)
{
    tell(__func__);
    return NEXT(clFinish)(queue);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    tell(__func__);
    return NEXT(clWaitForEvents)(count, events);
}

cl_int clSetEventCallback(cl_event event, cl_int when, void(CL_CALLBACK *callback)(cl_event, cl_int, void *),
                          void *data)
{
    tell(__func__);
    return NEXT(clSetEventCallback)(event, when, callback, data);
}

cl_int clGetEventInfo(cl_event event, cl_event_info name, size_t size, void *value, size_t *size_ret)
{
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS) {
        tell(__func__);
        spy_queries++;
    }
    return NEXT(clGetEventInfo)(event, name, size, value, size_ret);
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info name, size_t size, void *value,
                               size_t *size_ret)
{
    spy_queries++;
    cl_int status = NEXT(clGetEventProfilingInfo)(event, name, size, value, size_ret);
    if (status != CL_PROFILING_INFO_NOT_AVAILABLE || !acts("stale-times"))
        return status;
    *(cl_ulong *)value = name;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
                         size_t *size_ret)
{
    cl_int status = NEXT(clGetPlatformInfo)(platform, name, size, value, size_ret);
    if (acts("renamed") && name == CL_PLATFORM_NAME && value)
        snprintf(value, size, "NVIDIA CUDA");
    return status;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value, size_t *size_ret)
{
    cl_int status = NEXT(clGetDeviceInfo)(device, name, size, value, size_ret);
    if (acts("needs-profiling") && name == DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR)
        *(cl_command_queue_properties *)value = CL_QUEUE_PROFILING_ENABLE;
    if (name != CL_DEVICE_EXTENSIONS_WITH_VERSION || !value || !acts("other-version"))
        return status;
    for (cl_name_version *each = value; size >= sizeof *each; each++, size -= sizeof *each)
        if (is(each->name, "cl_khr_command_buffer"))
            each->version = each->version < CL_MAKE_VERSION(0, 9, 5) ? CL_MAKE_VERSION(0, 9, 7)
                                                                     : CL_MAKE_VERSION(0, 9, 0);
    return status;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    if (is(name, "clEnqueueSomethingNewXYZ"))
        return tell;
    return NEXT(clGetExtensionFunctionAddressForPlatform)(platform, name);
}
