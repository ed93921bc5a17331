/* An OpenCL program with one fault at a time, its mended form, and things that only look like faults. */
#include <signal.h>

#include "common.h"
#include "faults.h"
#include "iprof/markers.h"

#define STEPS 200
#define BYTES (4 << 20)
#define PIECE_BYTES 64

static const char source[] = "kernel void advance(global uint *data, uint turns)\n"
                             "{\n"
                             "    uint x = data[0];\n"
                             "    for (uint i = 0; i < turns; i++)\n"
                             "        x = x * x + i;\n"
                             "    data[0] = x;\n"
                             "}\n";

static struct setup setup;
static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;
static char host[BYTES];

static cl_int try_launch(cl_mem data, cl_uint turns, size_t workgroup, cl_event *event)
{
    size_t one = 1;
    CHECK(clSetKernelArg(kernel, 0, sizeof data, &data));
    CHECK(clSetKernelArg(kernel, 1, sizeof turns, &turns));
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &workgroup, 0, NULL, event);
}

static void launch(cl_uint turns)
{
    CHECK(try_launch(buffer, turns, 1, NULL));
}

static void finish(void)
{
    CHECK(clFinish(queue));
}

static void prepare(void)
{
    setup = set_up();
    queue = make_queue(setup, CL_QUEUE_PROFILING_ENABLE);
    kernel = make_kernel(build_program(setup, source), "advance");
    buffer = make_buffer(setup, BYTES);
    memset(host, 1, BYTES);
    CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    launch(1);
    finish();
}

static void wait_for_each(bool mended)
{
    for (int i = 0; i < STEPS; i++) {
        launch(1000);
        if (!mended)
            finish();
    }
    finish();
}

static void launch_tiny(bool mended)
{
    for (int i = 0; i < (mended ? 1 : STEPS); i++)
        launch(mended ? STEPS * 200 : 200);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL));
}

static void allocate_each_time(bool mended)
{
    /* So large that the C library maps and unmaps it every time. */
    enum {
        SCRATCH_BYTES = 40 << 20
    };
    static char *input;
    static cl_mem scratch;
    cl_int status;
    if (!input)
        input = calloc(1, SCRATCH_BYTES);
    if (scratch) {
        CHECK(clEnqueueWriteBuffer(queue, scratch, CL_TRUE, 0, SCRATCH_BYTES, input, 0, NULL, NULL));
    } else {
        scratch = clCreateBuffer(setup.context, CL_MEM_COPY_HOST_PTR, SCRATCH_BYTES, input, &status);
        CHECK(status);
    }
    CHECK(try_launch(scratch, 1, 1, NULL));
    finish();
    if (!mended) {
        CHECK(clReleaseMemObject(scratch));
        scratch = NULL;
    }
}

static void copy_pieces(bool mended)
{
    size_t bytes = mended ? STEPS * PIECE_BYTES : PIECE_BYTES;
    for (size_t offset = 0; offset < STEPS * PIECE_BYTES; offset += bytes)
        CHECK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, bytes, host + offset, 0, NULL, NULL));
    launch(1000);
}

static void read_state(bool mended)
{
    for (int i = 1; i <= STEPS; i++) {
        launch(30000);
        if (!mended || i == STEPS)
            CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES / 4, host, 0, NULL, NULL));
    }
}

static void build_each_time(bool mended)
{
    if (!mended)
        CHECK(clReleaseProgram(build_program(setup, source)));
    launch(100000);
    finish();
}

static void leak(bool mended)
{
    cl_mem scratch = make_buffer(setup, 4096);
    CHECK(try_launch(scratch, 100000, 1, NULL));
    finish();
    if (mended)
        CHECK(clReleaseMemObject(scratch));
}

static void ignore_failure(bool mended)
{
    clEnqueueWriteBuffer(queue, buffer, CL_TRUE, mended ? 0 : BYTES, 4, host, 0, NULL, NULL);
    launch(100000);
    finish();
}

static void commit_many(bool mended)
{
    wait_for_each(mended);
    copy_pieces(mended);
    launch_tiny(mended);
    launch_tiny(mended);
    ignore_failure(mended);
    leak(mended);
}

/* No fault: each step is timed, or its result decides on the next. */
static void need_each(bool reads_result)
{
    cl_event event;
    cl_ulong end;
    CHECK(try_launch(buffer, 1000, 1, &event));
    finish();
    if (reads_result)
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, host, 0, NULL, NULL));
    else
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    CHECK(clReleaseEvent(event));
}

static void time_each(bool unused)
{
    (void)unused;
    need_each(false);
}

static void read_each(bool unused)
{
    (void)unused;
    need_each(true);
}

/* No fault: builds a candidate and launches it one at a time, as if timing it by the host's clock. */
static void tune(bool unused)
{
    (void)unused;
    cl_program candidate = clCreateProgramWithSource(setup.context, 1, &(const char *){source}, NULL, NULL);
    CHECK(clBuildProgram(candidate, 0, NULL, NULL, NULL, NULL));
    CHECK(clReleaseProgram(candidate));
    for (int i = 0; i < 5; i++)
        wait_for_each(false);
}

/* No fault: finds out what the device can do, sets up many buffers, and leaves them to the exit. */
static void probe(bool unused)
{
    (void)unused;
    cl_int status;
    clGetDeviceInfo(setup.device, 0x7fff, 0, NULL, NULL);
    for (size_t workgroup = 8; try_launch(buffer, 1, workgroup, NULL) != CL_SUCCESS && workgroup > 1;)
        workgroup /= 2;
    clCreateBuffer(setup.context, 0, (size_t)1 << 60, NULL, &status);
    for (int i = 0; i < 30; i++)
        CHECK(try_launch(make_buffer(setup, 4096), 100000, 1, NULL));
    for (int i = 0; i < 100; i++)
        launch(100000);
    finish();
}

/* No fault: it was killed before it could free its results. */
static void die_early(bool unused)
{
    (void)unused;
    for (int i = 0; i < 40; i++)
        leak(false);
    raise(SIGKILL);
}

/* A fault, in a twenty-fifth of the time. */
static void wait_harmlessly(bool mended)
{
    uint64_t start_ns = now_ns();
    wait_for_each(mended);
    sleep_ns(24 * (now_ns() - start_ns));
}

static void sleep_between(bool unused)
{
    (void)unused;
    iprof_range_push("round");
    iprof_range_push("think");
    print_value("slept_ns", sleep_ns(150 * MS));
    iprof_range_pop();
    cl_program program = clCreateProgramWithSource(setup.context, 1, &(const char *){source}, NULL, NULL);
    uint64_t start_ns = now_ns();
    CHECK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    print_value("built_ns", now_ns() - start_ns);
    CHECK(clReleaseProgram(program));
    start_ns = now_ns();
    launch(100000);
    finish();
    print_value("round_trip_ns", now_ns() - start_ns);
    iprof_range_pop();
}

static void pause_between(bool unused)
{
    (void)unused;
    uint64_t start_ns = now_ns();
    iprof_pause();
    launch(100000);
    finish();
    print_value("slept_ns", sleep_ns(150 * MS));
    iprof_resume();
    print_value("paused_ns", now_ns() - start_ns);
    launch(100000);
    finish();
}

static const struct fault faults[] = {
    {"sync-after-every-launch", wait_for_each, 2},
    {"tiny-kernels", launch_tiny, 10},
    {"alloc-in-loop", allocate_each_time, 22},
    {"small-copies", copy_pieces, 2},
    {"read-back-every-step", read_state, 1},
    {"rebuilt-program", build_each_time, 4},
    {"leaked-memory", leak, 40},
    {"failed-calls", ignore_failure, 5},
    {"many", commit_many, 40},
    {"timed-steps", time_each, 200},
    {"dependent-steps", read_each, 200},
    {"tuner", tune, 4},
    {"probes", probe, 1},
    {"killed", die_early, 1},
    {"harmless", wait_harmlessly, 1},
    {"sleeps", sleep_between, 1},
    {"pauses", pause_between, 1},
    {NULL},
};

int main(int argc, char **argv)
{
    return run_fault(argc, argv, faults, prepare);
}
