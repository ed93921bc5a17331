/* Enqueues commands whose number, bytes and times are known, and prints what it can see of them. */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "common.h"

#include <CL/cl_icd.h>

static const char source[] = "kernel void nothing(global int *out) {}"
                             "kernel void spin(global int *out, int rounds) {"
                             "    int x = out[0];"
                             "    for (int i = 0; i < rounds; i++) x = x * 1664525 + 1013904223 ^ x >> 3;"
                             "    out[0] = x;"
                             "}";

static struct setup setup;
static cl_program program;
static cl_mem scratch;

static void prepare(void)
{
    setup = set_up();
    program = build_program(setup, source);
    scratch = make_buffer(setup, 4096);
}

static cl_kernel kernel_for(const char *name, int rounds)
{
    cl_kernel kernel = make_kernel(program, name);
    CHECK(clSetKernelArg(kernel, 0, sizeof scratch, &scratch));
    if (rounds)
        CHECK(clSetKernelArg(kernel, 1, sizeof rounds, &rounds));
    return kernel;
}

static void launch(cl_command_queue queue, cl_kernel kernel, cl_event wait, cl_event *event)
{
    const size_t one = 1;
    CHECK(
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, wait != NULL, wait ? &wait : NULL, event));
}

static void *launch_many(void *count)
{
    cl_command_queue queue = make_queue(setup, 0);
    cl_kernel kernel = kernel_for("nothing", 0);
    for (long i = 0; i < *(long *)count; i++) {
        launch(queue, kernel, NULL, NULL);
        if (i % 100 == 99)
            CHECK(clFinish(queue));
    }
    CHECK(clFinish(queue));
    return NULL;
}

/* Four threads launch `count` kernels each, with neither events nor profiling. */
static void threads(long count, const char *ending)
{
    prepare();
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&workers[i], NULL, launch_many, &count));
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(workers[i], NULL));
    if (is(ending, "_exit"))
        _exit(0);
}

/* Prints each kernel's duration as its own event tells it. */
static void timed(long count, const char *order)
{
    prepare();
    cl_command_queue queue =
        make_queue(setup, CL_QUEUE_PROFILING_ENABLE |
                              (is(order, "out-of-order") ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0));
    cl_kernel kernel = kernel_for("spin", 1000000);
    cl_event events[count];
    for (long i = 0; i < count; i++)
        launch(queue, kernel, NULL, &events[i]);
    CHECK(clWaitForEvents(count, events));
    for (long i = 0; i < count; i++) {
        cl_ulong start;
        cl_ulong end;
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        CHECK(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        printf("%" PRIu64 "\n", end - start);
        CHECK(clReleaseEvent(events[i]));
    }
}

static void move_buffers(cl_command_queue queue, char *host)
{
    cl_mem a = make_buffer(setup, 65536);
    cl_mem b = make_buffer(setup, 65536);
    const size_t origin[3] = {0};
    const size_t region[] = {10, 20, 3};
    const int pattern = 7;
    for (int i = 0; i < 3; i++)
        CHECK(clEnqueueWriteBuffer(queue, a, i % 2, 0, 1000, host, 0, NULL, NULL));
    CHECK(clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 2000, host, 0, NULL, NULL));
    CHECK(clEnqueueCopyBuffer(queue, a, b, 0, 0, 3000, 0, NULL, NULL));
    CHECK(clEnqueueFillBuffer(queue, a, &pattern, sizeof pattern, 0, 4000, 0, NULL, NULL));
    CHECK(
        clEnqueueWriteBufferRect(queue, a, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host, 0, NULL, NULL));
    CHECK(
        clEnqueueReadBufferRect(queue, a, CL_TRUE, origin, origin, region, 0, 0, 0, 0, host, 0, NULL, NULL));
    CHECK(clEnqueueCopyBufferRect(queue, a, b, origin, origin, region, 0, 0, 0, 0, 0, NULL, NULL));
    void *mapped = clEnqueueMapBuffer(queue, a, CL_TRUE, CL_MAP_READ, 0, 5000, 0, NULL, NULL, NULL);
    CHECK(clEnqueueUnmapMemObject(queue, a, mapped, 0, NULL, NULL));
    CHECK(clEnqueueMigrateMemObjects(queue, 1, &a, 0, 0, NULL, NULL));
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(a));
    CHECK(clReleaseMemObject(b));
}

static void move_images(cl_command_queue queue, char *host)
{
    const cl_image_format format = {CL_RGBA, CL_FLOAT}; /* 16 bytes an element */
    const cl_image_desc description = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    const size_t origin[3] = {0};
    const size_t region[] = {4, 5, 1};
    const float colour[4] = {0};
    cl_int status;
    cl_mem image = clCreateImage(setup.context, CL_MEM_READ_WRITE, &format, &description, NULL, &status);
    CHECK(status);
    CHECK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    CHECK(clEnqueueReadImage(queue, image, CL_TRUE, origin, region, 0, 0, host, 0, NULL, NULL));
    CHECK(clEnqueueFillImage(queue, image, colour, origin, region, 0, NULL, NULL));
    CHECK(clEnqueueCopyImageToBuffer(queue, image, scratch, origin, region, 0, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void move_svm(cl_command_queue queue, char *host)
{
    const int pattern = 7;
    void *shared = clSVMAlloc(setup.context, CL_MEM_READ_WRITE, 8192, 0);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared, host, 6000, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, host, (char *)shared + 100, 700, 0, NULL, NULL));
    CHECK(clEnqueueSVMMemFill(queue, shared, &pattern, sizeof pattern, 800, 0, NULL, NULL));
    CHECK(clFinish(queue));
    clSVMFree(setup.context, shared);
}

static void transfers(long unused, const char *word)
{
    (void)unused, (void)word;
    static char host[65536];
    prepare();
    cl_command_queue queue = make_queue(setup, 0);
    move_buffers(queue, host);
    move_images(queue, host);
    move_svm(queue, host);

    /* Each of these fails, and moves nothing. */
    for (int i = 0; i < 5; i++)
        CHECK(clEnqueueReadBuffer(queue, scratch, CL_TRUE, 0, 1 << 20, host, 0, NULL, NULL) !=
              CL_INVALID_VALUE);
    for (int i = 0; i < 2; i++)
        CHECK(clCreateKernel(program, "absent", NULL) != NULL);
}

static cl_uint settled_count(cl_event event, cl_uint expected)
{
    /* The driver drops its own references a moment after it reports completion. */
    cl_uint count = 0;
    for (int i = 0; i < 5000 && count != expected; i++, usleep(1000))
        CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

static void show_queue(const char *title, cl_command_queue queue)
{
    cl_command_queue_properties bits;
    cl_queue_properties list[8] = {0};
    size_t size = 99;
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof bits, &bits, NULL));
    cl_int status = clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size);
    printf("%s: bits %" PRIu64 ", list %d %zu %" PRIu64 " %" PRIu64 "\n", title, bits, status, size, list[0],
           list[1]);

    cl_event gate = clCreateUserEvent(setup.context, NULL);
    cl_event event;
    cl_uint count;
    cl_kernel kernel = kernel_for("nothing", 0);
    launch(queue, kernel, gate, &event);
    launch(queue, kernel, gate, NULL);
    CHECK(clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    printf("  references while pending: event %u", count);
    CHECK(clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof count, &count, NULL));
    printf(", queue %u\n", count);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
    printf("  references when complete: %u\n", settled_count(event, 1));

    cl_ulong time = 12345;
    errno = EDOM;
    status = clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL);
    printf("  profiling: %d, %s, errno %d\n", status, time == 12345 ? "untouched" : "written", errno);
}

/* Everything in which a timed queue could differ from the one asked for. */
static void observe(long unused, const char *word)
{
    (void)unused, (void)word;
    const cl_queue_properties empty[] = {0};
    const cl_queue_properties zero[] = {CL_QUEUE_PROPERTIES, 0, 0};
    prepare();
    show_queue("no list", make_queue(setup, 0));
    show_queue("empty list", clCreateCommandQueueWithProperties(setup.context, setup.device, empty, NULL));
    show_queue("zero", clCreateCommandQueueWithProperties(setup.context, setup.device, zero, NULL));
    show_queue("out of order", make_queue(setup, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE));
    show_queue("profiling", make_queue(setup, CL_QUEUE_PROFILING_ENABLE));
    show_queue("old call", clCreateCommandQueue(setup.context, setup.device, 0, NULL));
}

/* Leaves `count` kernels running, after releasing their queue or not. */
static void leave(long count, const char *how)
{
    prepare();
    cl_command_queue queue = make_queue(setup, 0);
    cl_kernel kernel = kernel_for("spin", 5000000);
    /* PoCL compiles a kernel at its first launch, for longer than a tracer may wait at exit. No tracer sees
     * calls through the driver's own table. */
    const cl_icd_dispatch *driver = *(const cl_icd_dispatch **)setup.context;
    const size_t one = 1;
    CHECK(driver->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    CHECK(driver->clFinish(queue));
    for (long i = 0; i < count; i++)
        launch(queue, kernel, NULL, NULL);
    if (is(how, "release"))
        CHECK(clReleaseCommandQueue(queue));
}

static void *kill_when_waiting(void *main_thread)
{
    char path[64];
    char text[256] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", *(int *)main_thread);
    while (!strstr(text, ") S ")) {
        usleep(10000);
        FILE *file = fopen(path, "r");
        CHECK(!file || !fgets(text, sizeof text, file));
        fclose(file);
    }
    raise(SIGKILL);
    return NULL;
}

/* `count` kernels finish; one more never starts. The program exits, or is killed while it waits. */
static void hang(long count, const char *ending)
{
    prepare();
    cl_command_queue queue = make_queue(setup, 0);
    cl_kernel kernel = kernel_for("nothing", 0);
    for (long i = 0; i < count; i++)
        launch(queue, kernel, NULL, NULL);
    CHECK(clFinish(queue));
    launch(queue, kernel_for("spin", 1), clCreateUserEvent(setup.context, NULL), NULL);
    if (!is(ending, "kill"))
        return;
    pthread_t killer;
    static int main_thread;
    main_thread = getpid();
    CHECK(pthread_create(&killer, NULL, kill_when_waiting, &main_thread));
    clFinish(queue);
}

/* Frees through the driver's own table, which no tracer sees, and allocates until an address comes again. */
static void stale(long bytes, const char *word)
{
    (void)word;
    setup = set_up();
    const cl_icd_dispatch *driver = *(const cl_icd_dispatch **)setup.context;
    void *last = NULL, *next;
    for (int unseen = 0; unseen < 100; unseen++, last = next) {
        next = clSVMAlloc(setup.context, CL_MEM_READ_WRITE, bytes, 0);
        if (next == last) {
            printf("%d\n", unseen);
            clSVMFree(setup.context, next);
            return;
        }
        driver->clSVMFree(setup.context, next);
    }
}

__attribute__((noinline)) static void ask(void)
{
    for (int i = 0; i < 50000; i++)
        CHECK(
            clGetDeviceInfo(setup.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof(cl_uint), &(cl_uint){0}, NULL));
}

__attribute__((noinline)) static void compute(void)
{
    for (volatile unsigned i = 0, x = 1; i < 3000000; i++)
        x = x * x + i;
}

/* Before each of `count` kernels, one function only makes calls and another only computes. */
static void queries(long count, const char *word)
{
    (void)word;
    prepare();
    cl_command_queue queue = make_queue(setup, 0);
    cl_kernel kernel = kernel_for("nothing", 0);
    for (long i = 0; i < count; i++) {
        ask();
        compute();
        launch(queue, kernel, NULL, NULL);
        CHECK(clFinish(queue));
    }
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"threads", threads}, {"timed", timed},     {"transfers", transfers},
        {"observe", observe}, {"leave", leave},     {"hang", hang},
        {"stale", stale},     {"queries", queries}, {0},
    };
    return run_mode(modes, argc, argv);
}
