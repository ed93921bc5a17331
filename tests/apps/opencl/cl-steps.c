/* Loops of kernels whose counts and times it prints, as "NAME COUNT NS", for the tests of --sample-kernels.
 */
#include <time.h>

#include "common.h"

#define SPIN(name)                                                                \
    "kernel void " name "(global int *out, int rounds) {"                         \
    "    int x = out[0];"                                                         \
    "    for (int i = 0; i < rounds; i++) x = x * 1664525 + 1013904223 ^ x >> 3;" \
    "    out[0] = x;"                                                             \
    "}"

static const char source[] = SPIN("brief") SPIN("longer") SPIN("rare");

struct kernel {
    const char *name;
    cl_kernel handle;
    unsigned long count, time_ns;
};

static struct kernel brief = {"brief"}, longer = {"longer"}, rare = {"rare"};
static struct kernel *const all[] = {&brief, &longer, &rare};
static cl_command_queue queue;
static cl_mem buffer;

static long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void run(struct kernel *kernel, int rounds)
{
    const size_t one = 1;
    cl_event event;
    cl_ulong start, end;
    CHECK(clSetKernelArg(kernel->handle, 1, sizeof rounds, &rounds));
    CHECK(clEnqueueNDRangeKernel(queue, kernel->handle, 1, NULL, &one, &one, 0, NULL, &event));
    CHECK(clWaitForEvents(1, &event));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    CHECK(clReleaseEvent(event));
    kernel->count++;
    kernel->time_ns += end - start;
}

/* Steps for so many milliseconds, and at least 100. `rare` runs once, in the middle. */
static void steps(long milliseconds, const char *word)
{
    (void)word;
    int value;
    for (long start_ms = now_ms(); now_ms() - start_ms < milliseconds || longer.count < 100;) {
        for (int i = 0; i < 3; i++)
            run(&brief, 2000);
        run(&longer, 20000);
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
        if (longer.count == 50)
            run(&rare, 1000000);
    }
}

/* Launches one kernel 41 times, and in the middle with so many rounds. */
static void outlier(long rounds, const char *word)
{
    (void)word;
    for (int i = 0; i < 41; i++)
        run(&brief, i == 20 ? (int)rounds : 100);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"steps", steps}, {"outlier", outlier}, {0}};
    struct setup setup = set_up();
    cl_program program = build_program(setup, source);
    queue = make_queue(setup, CL_QUEUE_PROFILING_ENABLE);
    buffer = make_buffer(setup, 64);
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        all[i]->handle = make_kernel(program, all[i]->name);
        CHECK(clSetKernelArg(all[i]->handle, 0, sizeof buffer, &buffer));
    }
    int status = run_mode(modes, argc, argv);
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        printf("%s %lu %lu\n", all[i]->name, all[i]->count, all[i]->time_ns);
    return status;
}
