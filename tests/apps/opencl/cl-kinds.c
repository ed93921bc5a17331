/* The less usual kinds of commands and memory. */
#include <dlfcn.h>

#include "common.h"

static const char source[] = "kernel void add_one(global int *x) { *x += 1; }"
                             "kernel void double_it(global int *x) { *x *= 2; }"
                             "kernel void tiled(global int *x, local int *more) {"
                             "    local int tile[768];"
                             "    size_t i = get_local_id(0);"
                             "    tile[(i + *x) % 768] = more[i] = *x;"
                             "    barrier(CLK_LOCAL_MEM_FENCE);"
                             "    *x = tile[*x % 768] + more[0];"
                             "}";

static struct setup setup;
static cl_command_queue queue;
static cl_program program;
static cl_mem counter;

/* Their parameters differ between versions of the headers. */
#define EXTENSION(name, returns, ...) ((returns(*)(__VA_ARGS__))look_up(name))

static void *look_up(const char *name)
{
    void *function = clGetExtensionFunctionAddressForPlatform(setup.platform, name);
    check_status(!function, name);
    return function;
}

static cl_mem buffer_with(cl_mem_flags flags, size_t bytes, void *host)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(setup.context, flags, bytes, host, &status);
    CHECK(status);
    return buffer;
}

static cl_kernel kernel_on_counter(const char *name)
{
    static int zero;
    if (!program) {
        program = build_program(setup, source);
        counter = buffer_with(CL_MEM_COPY_HOST_PTR, sizeof zero, &zero);
    }
    cl_kernel kernel = make_kernel(program, name);
    CHECK(clSetKernelArg(kernel, 0, sizeof counter, &counter));
    return kernel;
}

static void *new_recording(cl_command_queue recorded, cl_int *status)
{
    return EXTENSION("clCreateCommandBufferKHR", void *, cl_uint, void *, void *, cl_int *)(1, &recorded,
                                                                                            NULL, status);
}

/* x = (x + 1) * 2 */
static void *record(cl_command_queue recorded)
{
    const size_t one = 1;
    cl_int status;
    void *recording = new_recording(recorded, &status);
    CHECK(status);
    for (int i = 0; i < 2; i++)
        CHECK(EXTENSION("clCommandNDRangeKernelKHR", cl_int, void *, void *, void *, cl_kernel, cl_uint,
                        void *, const size_t *, void *, cl_uint, void *, void *,
                        void *)(recording, NULL, NULL, kernel_on_counter(i ? "double_it" : "add_one"), 1,
                                NULL, &one, NULL, 0, NULL, NULL, NULL));
    CHECK(EXTENSION("clFinalizeCommandBufferKHR", cl_int, void *)(recording));
    return recording;
}

static cl_int replay(void *recording, cl_command_queue other)
{
    cl_int status = EXTENSION("clEnqueueCommandBufferKHR", cl_int, cl_uint, void *, void *, cl_uint, void *,
                              void *)(other != NULL, other ? &other : NULL, recording, 0, NULL, NULL);
    CHECK(clFinish(other ? other : queue));
    return status;
}

static void replays(long count, const char *word)
{
    (void)word;
    int value;
    void *recording = record(queue);
    for (long i = 0; i < count; i++)
        CHECK(replay(record(queue), NULL));
    CHECK(replay(recording, NULL));
    CHECK(clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    printf("%d\n", value);
}

/* Prints the status of a replay for each pair of queues with and without profiling. */
static void other_queues(long unused, const char *word)
{
    (void)unused, (void)word;
    for (int pair = 0; pair < 4; pair++) {
        void *recording = record(make_queue(setup, pair & 1 ? CL_QUEUE_PROFILING_ENABLE : 0));
        printf("%d\n", replay(recording, make_queue(setup, pair & 2 ? CL_QUEUE_PROFILING_ENABLE : 0)));
    }
}

/* Prints the status of recording on a queue without profiling. */
static void plain_queue(long unused, const char *word)
{
    (void)unused, (void)word;
    cl_int status;
    void *recording = new_recording(queue, &status);
    printf("%d %d\n", status, recording != NULL);
}

/* Prints the library that a look-up leads to. */
static void find(long unused, const char *name)
{
    (void)unused;
    Dl_info where;
    CHECK(!dladdr(look_up(name), &where));
    puts(where.dli_fname);
}

/* Launches a kernel with two sizes of a local argument, and prints the local memory that the driver gives for
 * each. */
static void local_memory(long unused, const char *word)
{
    (void)unused, (void)word;
    const size_t items = 4;
    cl_kernel kernel = kernel_on_counter("tiled");
    for (size_t extra = 1024; extra <= 2048; extra += 1024) {
        cl_ulong bytes;
        CHECK(clSetKernelArg(kernel, 1, extra, NULL));
        CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL));
        CHECK(clGetKernelWorkGroupInfo(kernel, setup.device, CL_KERNEL_LOCAL_MEM_SIZE, sizeof bytes, &bytes,
                                       NULL));
        printf("%lu\n", (unsigned long)bytes);
    }
    CHECK(clFinish(queue));
}

/* Each copy's size tells it from the others. */
static void host_buffers(long unused, const char *word)
{
    (void)unused, (void)word;
    static _Alignas(4096) char host[4096];
    const cl_buffer_region half = {0, 2048};
    cl_mem device = make_buffer(setup, 4096);
    cl_mem pinned = buffer_with(CL_MEM_ALLOC_HOST_PTR, 4096, NULL);
    cl_mem part = clCreateSubBuffer(pinned, 0, CL_BUFFER_CREATE_TYPE_REGION, &half, NULL);
    cl_mem own = buffer_with(CL_MEM_USE_HOST_PTR, sizeof host, host);
    const cl_mem pairs[][2] = {{pinned, device},
                               {device, pinned},
                               {pinned, own},
                               {device, make_buffer(setup, 4096)},
                               {part, device}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        CHECK(clEnqueueCopyBuffer(queue, pairs[i][0], pairs[i][1], 0, 0, (size_t)1 << i, 0, NULL, NULL));
    CHECK(clFinish(queue));
}

static void buffer_over_svm(long bytes, const char *word)
{
    (void)word;
    void *shared = clSVMAlloc(setup.context, CL_MEM_READ_WRITE, bytes, 0);
    CHECK(clReleaseMemObject(buffer_with(CL_MEM_USE_HOST_PTR, bytes, shared)));
    clSVMFree(setup.context, shared);
}

/* Compiles one source `count` times, with two different headers in turn. */
static void headers(long count, const char *word)
{
    (void)word;
    const char *code = "#include \"value.h\"\nkernel void set(global int *x) { *x = VALUE; }";
    const char *texts[] = {"#define VALUE 1\n", "#define VALUE 2\n"}, *name = "value.h";
    for (long i = 0; i < count; i++) {
        cl_program header = clCreateProgramWithSource(setup.context, 1, &texts[i % 2], NULL, NULL);
        cl_program includer = clCreateProgramWithSource(setup.context, 1, &code, NULL, NULL);
        CHECK(clCompileProgram(includer, 0, NULL, NULL, 1, &header, &name, NULL, NULL));
        CHECK(clReleaseProgram(includer));
        CHECK(clReleaseProgram(header));
    }
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"replays", replays},
        {"other-queues", other_queues},
        {"plain-queue", plain_queue},
        {"find", find},
        {"local-memory", local_memory},
        {"host-buffers", host_buffers},
        {"buffer-over-svm", buffer_over_svm},
        {"headers", headers},
        {0},
    };
    setup = set_up();
    queue = make_queue(setup, 0);
    return run_mode(modes, argc, argv);
}
