#include "common.h"
#include "gpu.h"

#define MAX_LAUNCHES 4096
#define KERNEL(name) "kernel void " #name "(global int *out) { out[get_global_id(0)] += 1; }\n"

static const char *const names[] = {"timed_outside", "timed_outer", "timed_inner", "timed_late",
                                    "timed_shared"};
static struct setup setup;
static cl_command_queue queue;
static cl_kernel kernels[KERNEL_COUNT];
static cl_event gate;
static struct {
    enum kernel kernel;
    cl_event event;
} launches[MAX_LAUNCHES];
static unsigned launch_count;

void gpu_start(void)
{
    setup = set_up();
    queue = make_queue(setup, CL_QUEUE_PROFILING_ENABLE);
    cl_mem buffer = make_buffer(setup, 64 * sizeof(int));
    cl_program program = build_program(setup, KERNEL(timed_outside) KERNEL(timed_outer) KERNEL(timed_inner)
                                                  KERNEL(timed_late) KERNEL(timed_shared));
    for (int i = 0; i < KERNEL_COUNT; i++) {
        kernels[i] = make_kernel(program, names[i]);
        CHECK(clSetKernelArg(kernels[i], 0, sizeof buffer, &buffer));
    }
}

void gpu_launch(enum kernel kernel)
{
    size_t items = 64;
    CHECK(launch_count == MAX_LAUNCHES);
    if (kernel == KERNEL_LATE)
        gate = clCreateUserEvent(setup.context, NULL);
    launches[launch_count].kernel = kernel;
    CHECK(clEnqueueNDRangeKernel(queue, kernels[kernel], 1, NULL, &items, NULL, gate != NULL,
                                 gate ? &gate : NULL, &launches[launch_count++].event));
}

void gpu_wait(void)
{
    if (gate)
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    gate = NULL;
    CHECK(clFinish(queue));
}

void gpu_record(int on)
{
    (void)on;
    check_status(1, "OpenCL cannot switch recording");
}

void gpu_rename(const char *name)
{
    (void)name;
    check_status(1, "OpenCL has no agents");
}

void gpu_finish(void)
{
    for (unsigned i = 0; i < launch_count; i++) {
        cl_ulong start, end;
        CHECK(clGetEventProfilingInfo(launches[i].event, CL_PROFILING_COMMAND_START, sizeof start, &start,
                                      NULL));
        CHECK(clGetEventProfilingInfo(launches[i].event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        printf("event_ns %s %llu\n", names[launches[i].kernel], (unsigned long long)(end - start));
    }
}
