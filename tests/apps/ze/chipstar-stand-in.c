/* A stand-in for chipStar, which is not chipStar: libCHIP.so, with the habits that its source shows.
 *
 * CHIP_BE chooses "level0" or "opencl". It starts while a module is registered, before main(). On Level Zero
 * it has an in-order immediate list, launches without an event, waits for events without timestamps, and has
 * a thread that polls. On OpenCL it uses shared virtual memory, and finds some functions by their names. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <pthread.h>
#include <string.h>

#include "chipstar.h"
#include "common.h"

static bool is_opencl;

static ze_command_list_handle_t list;
static ze_kernel_handle_t kernel;
static ze_event_pool_handle_t pool;
static ze_event_handle_t event;

static cl_context opencl_context;
static cl_command_queue queue;
static cl_kernel opencl_kernel;

static void *monitor(void *unused)
{
    zeEventQueryStatus(event);
    return unused;
}

static void start_level_zero(void)
{
    open_device();
    list = new_immediate_list(0, QUEUE_FLAG_IN_ORDER);
    kernel = new_kernel("store", NULL);
    event = new_event(pool = new_pool(0));
    pthread_t thread;
    pthread_create(&thread, NULL, monitor, NULL);
    pthread_join(thread, NULL);
}

static void start_opencl(void)
{
    const char *source = "kernel void store(global uint *out, uint n) { *out = n; }";
    cl_platform_id platform;
    cl_device_id first;
    CHECK(clGetPlatformIDs(1, &platform, NULL));
    CHECK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, NULL));
    opencl_context = clCreateContext(NULL, 1, &first, NULL, NULL, NULL);
    queue = clCreateCommandQueueWithProperties(opencl_context, first, NULL, NULL);
    cl_program program = clCreateProgramWithSource(opencl_context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 1, &first, "", NULL, NULL));
    opencl_kernel = clCreateKernel(program, "store", NULL);

    /* chipStar gets Intel's allocation functions in this way. PoCL lacks those, and has this one. */
    cl_int (*release_buffer)(void *) =
        clGetExtensionFunctionAddressForPlatform(platform, "clReleaseCommandBufferKHR");
    if (release_buffer)
        release_buffer(NULL);
}

void **__hipRegisterFatBinary(const void *data)
{
    is_opencl = strcmp(getenv("CHIP_BE") ?: "", "opencl") == 0;
    if (is_opencl)
        start_opencl();
    else
        start_level_zero();
    return (void **)data;
}

void __hipUnregisterFatBinary(void **registered)
{
    (void)registered;
    if (is_opencl)
        return;
    /* The loader may be gone by now, and chipStar ignores that too. */
    zeEventDestroy(event);
    zeEventPoolDestroy(pool);
    zeKernelDestroy(kernel);
    zeCommandListDestroy(list);
    zeModuleDestroy(module);
    zeContextDestroy(context);
}

int hipMalloc(void **address, size_t bytes)
{
    *address = is_opencl ? clSVMAlloc(opencl_context, CL_MEM_READ_WRITE, bytes, 0)
                         : new_memory(ZE_MEMORY_TYPE_DEVICE, bytes);
    return 0;
}

int hipFree(void *address)
{
    if (is_opencl)
        clSVMFree(opencl_context, address);
    else
        CHECK(zeMemFree(context, address));
    return 0;
}

static void wait_for_event(void)
{
    CHECK(zeEventHostSynchronize(event, FOR_EVER));
    CHECK(zeEventHostReset(event));
}

int hipMemcpy(void *target, const void *source, size_t bytes, int kind)
{
    (void)kind;
    if (is_opencl) {
        CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, target, source, bytes, 0, NULL, NULL));
    } else {
        CHECK(zeCommandListAppendMemoryCopy(list, target, source, bytes, event, 0, NULL));
        wait_for_event();
    }
    return 0;
}

int hipLaunchKernel(const void *function, struct dim3 grid, struct dim3 block, void **arguments,
                    size_t shared_bytes, void *stream)
{
    (void)function, (void)shared_bytes, (void)stream;
    if (is_opencl) {
        size_t local = block.x, global = grid.x * local;
        CHECK(clSetKernelArgSVMPointer(opencl_kernel, 0, *(void **)arguments[0]));
        CHECK(clSetKernelArg(opencl_kernel, 1, sizeof(cl_uint), arguments[1]));
        CHECK(clEnqueueNDRangeKernel(queue, opencl_kernel, 1, NULL, &global, &local, 0, NULL, NULL));
    } else {
        ze_group_count_t groups = {grid.x, grid.y, grid.z};
        CHECK(zeKernelSetGroupSize(kernel, block.x, block.y, block.z));
        CHECK(zeKernelSetArgumentValue(kernel, 0, sizeof(void *), arguments[0]));
        CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof(uint32_t), arguments[1]));
        CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, NULL, 0, NULL));
    }
    return 0;
}

int hipDeviceSynchronize(void)
{
    if (is_opencl) {
        CHECK(clFinish(queue));
    } else {
        CHECK(zeCommandListAppendBarrier(list, event, 0, NULL));
        wait_for_event();
    }
    return 0;
}
