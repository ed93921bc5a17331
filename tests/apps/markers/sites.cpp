/* Makes OpenCL calls from lines that the tests find by their "site:" comments. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))

static cl_context context;
static cl_command_queue queue;
static volatile int sink; /* stored to after a call, so that it cannot become a jump */

static cl_kernel make_kernel(const char *name, cl_mem buffer)
{
    std::string source = std::string("kernel void ") + name + "(global int *out) { out[0] += 1; }";
    const char *text = source.c_str();
    cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    sink = clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
    cl_kernel kernel = clCreateKernel(program, name, nullptr);
    if (clSetKernelArg(kernel, 0, sizeof buffer, &buffer) != CL_SUCCESS)
        abort();
    return kernel;
}

static inline __attribute__((always_inline)) void launch_inlined(cl_kernel kernel)
{
    size_t items = 1;
    sink = clEnqueueNDRangeKernel(queue, kernel, 1, 0, &items, 0, 0, 0, 0); // site: inlined
}

namespace solver
{
template <typename T> OWN_FRAME void step(cl_kernel kernel, T count)
{
    for (T i = 0; i < count; i++)
        launch_inlined(kernel);
    sink = clFinish(queue); // site: template
}
} // namespace solver

OWN_FRAME static void fail_after_call()
{
    clFinish(queue); // site: throws
    throw std::runtime_error("thrown");
}

static void run_sites()
{
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, 64, nullptr, nullptr); // site: alloc
    cl_kernel first = make_kernel("first", buffer), second = make_kernel("second", buffer);
    solver::step(first, 3);
    solver::step(first, 4);
    auto lambda = [&]() OWN_FRAME {
        size_t items = 1;
        sink = clEnqueueNDRangeKernel(queue, second, 1, 0, &items, 0, 0, 0, 0); // site: lambda
    };
    lambda();
    lambda();
    try {
        fail_after_call();
    } catch (const std::exception &error) {
        printf("caught %s\n", error.what());
    }
    Dl_info info;
    dladdr(dlsym(RTLD_DEFAULT, "_Unwind_RaiseException"), &info);
    printf("unwinder %s, libunwind %d\n", info.dli_fname, dlsym(RTLD_DEFAULT, "unw_backtrace") != nullptr);
}

/* The rest needs no device: this call fails at once, and takes a stack like any wait. */
OWN_FRAME static void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        clWaitForEvents(0, nullptr); // site: bottom
    sink = depth;
}

/* The child makes a call with a stack that its parent has had, and one with a new stack. */
static void run_fork()
{
    pid_t child = -1;
    for (volatile int round = 0; round < 2; round = round + 1) {
        descend(0);
        if (child < 0)
            child = fork();
    }
    descend(1);
    if (child)
        waitpid(child, nullptr, 0);
}

static void run_descriptors()
{
    descend(0);
    int pair[2];
    printf("next descriptor %d\n", dup(0));
    printf("pipe2 %d\n", pipe2(pair, O_CLOEXEC));
    for (int fd = 3; fd < 64; fd++)
        close(fd);
    for (int fd = 3; fd < 64; fd++)
        if (open("file", O_RDWR | O_CREAT, 0600) != fd)
            abort();
    descend(300);
    struct stat status;
    for (int fd = 3; fd < 64; fd++)
        if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size)
            printf("descriptor %d was touched\n", fd);
}

static void run_small_stack()
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    pthread_t thread;
    auto body = [](void *) -> void * { return descend(5), nullptr; };
    if (pthread_create(&thread, &attributes, body, nullptr) != 0 || pthread_join(thread, nullptr) != 0)
        abort();
}

/* Loads each library in turn, so that they get the same addresses, and has it make a call. */
static void run_plugins(char **paths)
{
    for (; *paths; paths++) {
        void *library = dlopen(*paths, RTLD_NOW);
        if (!library || chdir("/") != 0)
            abort();
        reinterpret_cast<void (*)()>(dlsym(library, "run"))();
        dlclose(library);
    }
}

/* Prints the CPU nanoseconds of one call that has about ten frames of the program above it. */
static void run_repeat()
{
    const int calls = 200000;
    descend(5);
    clock_t start = clock();
    for (int i = 0; i < calls; i++)
        descend(5);
    printf("%.1f\n", double(clock() - start) * 1e9 / CLOCKS_PER_SEC / calls);
}

int main(int argc, char **argv)
{
    std::string mode = argc > 1 ? argv[1] : "";
    if (mode == "sites") {
        cl_platform_id platform;
        cl_device_id device;
        if (clGetPlatformIDs(1, &platform, nullptr) ||
            clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr))
            return 2;
        context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
        run_sites();
    } else if (mode == "once") {
        descend(0);
    } else if (mode == "fork") {
        run_fork();
    } else if (mode == "descriptors") {
        run_descriptors();
    } else if (mode == "small-stack") {
        run_small_stack();
    } else if (mode == "plugins") {
        run_plugins(argv + 2);
    } else if (mode == "repeat") {
        run_repeat();
    } else {
        fprintf(stderr,
                "usage: %s sites | once | fork | descriptors | small-stack | plugins LIBRARY... | repeat\n",
                argv[0]);
        return 2;
    }
    return 0;
}
