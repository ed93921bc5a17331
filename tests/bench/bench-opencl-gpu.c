/* bench-opencl-gpu plain|events COUNT [WORKLOAD]: the wall time of commands on a device, as lines of
 * "figure WORKLOAD NS". With `events` the program times each command itself, which is the least that any
 * tracer can cost. The last line gives the time of all workloads together, as "whole".
 *
 * bench-opencl-gpu paired COUNT: launches, in turn as the tracer sees them and past it through the driver's
 * own table. A machine's speed changes less within a process than between two. */
#include <sched.h>

#include "common.h"
#include "iprof/clock.h"

#include <CL/cl_icd.h>

#define REPEATS 5
#define PAIRS 21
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

/* The fastest of the repeats is the one that the rest of the machine disturbed least. */
static void measure(const char *name, void (*workload)(long count), long count)
{
    uint64_t fastest_ns = UINT64_MAX;
    for (int i = 0; i < REPEATS; i++) {
        uint64_t start_ns = iprof_now_ns();
        workload(count);
        uint64_t time_ns = iprof_now_ns() - start_ns;
        fastest_ns = time_ns < fastest_ns ? time_ns : fastest_ns;
    }
    printf("figure %s %f\n", name, (double)fastest_ns / (double)count);
}

/* CPUs differ in their distance from the device, so every run launches from the same one. */
static void pin_this_thread(void)
{
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus));
    int cpu = CPU_SETSIZE - 1;
    while (!CPU_ISSET(cpu, &cpus))
        cpu--;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    CHECK(sched_setaffinity(0, sizeof cpus, &cpus));
}

static struct setup prepare(void)
{
    struct setup setup = set_up();
    queue = make_queue(setup, events ? CL_QUEUE_PROFILING_ENABLE : 0);
    buffer = make_buffer(setup, COPY_BYTES);
    kernel = make_kernel(build_program(setup, "kernel void touch(global int *out) { *out = 1; }"), "touch");
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    launches(1);
    pin_this_thread();
    return setup;
}

static void measure_all(long count, const char *only)
{
    static const struct {
        const char *name;
        void (*run)(long count);
        long share; /* it does COUNT / share commands */
    } workloads[] = {{"launches", launches, 1}, {"waits", waits, 5}, {"copies", copies, 5}};

    CHECK(count < 5);
    prepare();
    uint64_t start_ns = iprof_now_ns();
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        if (!*only || is(only, workloads[i].name))
            measure(workloads[i].name, workloads[i].run, count / workloads[i].share);
    printf("figure whole %llu\n", (unsigned long long)(iprof_now_ns() - start_ns));
}

static void measure_with_events(long count, const char *only)
{
    CHECK(!(events = calloc(count + 1, sizeof *events)));
    measure_all(count, only);
}

static void launch_unseen(const cl_icd_dispatch *driver, cl_command_queue own_queue, cl_event *own,
                          long count)
{
    const size_t one = 1;
    cl_ulong time;
    for (long i = 0; i < count; i++)
        CHECK(driver->clEnqueueNDRangeKernel(own_queue, kernel, 1, NULL, &one, &one, 0, NULL, &own[i]));
    CHECK(driver->clFinish(own_queue));
    for (long i = 0; i < count; i++) {
        CHECK(driver->clGetEventProfilingInfo(own[i], CL_PROFILING_COMMAND_START, sizeof time, &time, NULL));
        CHECK(driver->clGetEventProfilingInfo(own[i], CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
        CHECK(driver->clReleaseEvent(own[i]));
    }
}

static void measure_pairs(long count, const char *word)
{
    (void)word;
    struct setup setup = prepare();
    const cl_icd_dispatch *driver = *(const cl_icd_dispatch **)setup.context;
    cl_command_queue own_queue =
        driver->clCreateCommandQueue(setup.context, setup.device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_event *own = calloc(count, sizeof *own);
    CHECK(!own_queue || !own);
    for (int pair = 0; pair < PAIRS; pair++) {
        uint64_t start_ns = iprof_now_ns();
        launch_unseen(driver, own_queue, own, count);
        uint64_t middle_ns = iprof_now_ns();
        launches(count);
        printf("figure ratio %f\n", (double)(iprof_now_ns() - middle_ns) / (double)(middle_ns - start_ns));
    }
    free(own);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"plain", measure_all}, {"events", measure_with_events}, {"paired", measure_pairs}, {0}};
    return run_mode(modes, argc, argv);
}
