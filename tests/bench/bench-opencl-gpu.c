/* bench-opencl-gpu plain|events COUNT WORKLOAD: serves turns of up to COUNT commands on a device. With
 * `events` the program times each command itself, which is the least that any tracer can cost. */
#include "common.h"
#include "turns.h"

#define COPY_BYTES 4096

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static cl_event *events; /* NULL when plain */

static cl_event *event_for(long index)
{
    return events ? &events[index] : NULL;
}

static void read_events(long count)
{
    for (long i = 0; events && i < count; i++) {
        cl_ulong time;
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof time, &time, NULL));
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
        CHECK(clReleaseEvent(events[i]));
    }
}

static void launches(long count)
{
    const size_t one = 1;
    for (long i = 0; i < count; i++)
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, event_for(i)));
    CHECK(clFinish(queue));
    read_events(count);
}

static void waits(long count)
{
    for (long i = 0; i < count; i++)
        launches(1);
}

static void copies(long count)
{
    static char host[COPY_BYTES];
    for (long i = 0; i < count; i++) {
        if (i % 2)
            CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof host, host, 0, NULL, event_for(0)));
        else
            CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof host, host, 0, NULL, event_for(0)));
        read_events(1);
    }
}

static void serve(long count, const char *workload)
{
    (void)count;
    struct setup setup = set_up();
    queue = make_queue(setup, events ? CL_QUEUE_PROFILING_ENABLE : 0);
    buffer = make_buffer(setup, COPY_BYTES);
    kernel = make_kernel(build_program(setup, "kernel void touch(global int *out) { *out = 1; }"), "touch");
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    serve_turns(is(workload, "copies") ? copies : is(workload, "waits") ? waits : launches);
}

static void serve_with_events(long count, const char *workload)
{
    CHECK(!(events = calloc(count + 1, sizeof *events)));
    serve(count, workload);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"plain", serve}, {"events", serve_with_events}, {0}};
    return run_mode(modes, argc, argv);
}
