/* cl-arguments MODE: OpenCL calls with arguments of every form. The modes are in main(). */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common.h"
#include "iprof/markers.h"
#include "tell.h"

#define SOURCE "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }"

static void launch(struct setup setup, cl_command_queue queue, cl_mem buffer)
{
    cl_int status;
    const char *parts[] = {SOURCE "not part of it", "\n// \"two\"\n"};
    cl_program program =
        clCreateProgramWithSource(setup.context, 2, parts, (size_t[]){strlen(SOURCE), 0}, &status);
    CHECK(status);
    CHECK(clBuildProgram(program, 1, &setup.device, "-DN=3 -w", NULL, NULL));
    cl_kernel kernel = make_kernel(program, "scale");
    CHECK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    CHECK(clSetKernelArg(kernel, 1, sizeof(float), &(float){2}));

    static size_t global[] = {64, 4};
    cl_event *first = malloc(sizeof *first);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, (size_t[]){8, 2}, 0, NULL, first));
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, global, NULL, 1, first, NULL));
    cl_event many[20];
    for (int i = 0; i < 20; i++)
        many[i] = *first;
    CHECK(clWaitForEvents(20, many));
    CHECK(clFinish(queue));
    TELL_HEX(kernel);
    TELL_HEX(*first);
    free(first);
}

static void CL_CALLBACK call_back(cl_event event, cl_int status, void *data)
{
    (void)status, (void)data;
    CHECK(clRetainEvent(event));
}

static void values(struct setup setup)
{
    char name[200];
    cl_uint units;
    CHECK(clGetDeviceInfo(setup.device, CL_DEVICE_NAME, sizeof name, name, NULL));
    CHECK(clGetDeviceInfo(setup.device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL));
    clGetDeviceInfo(setup.device, 0x7777, sizeof units, &units, NULL);
    TELL_TEXT(name);
    TELL_NUMBER(units);

    cl_command_queue queue = clCreateCommandQueue(setup.context, setup.device, 0, NULL);
    make_queue(setup, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    static float host[256];
    cl_int status;
    cl_mem buffer =
        clCreateBuffer(setup.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, sizeof host, host, &status);
    CHECK(status);
    clCreateBuffer(setup.context, CL_MEM_READ_ONLY | 1ull << 40, 0, NULL, NULL);
    clCreateImage(setup.context, CL_MEM_READ_ONLY, &(cl_image_format){CL_RGBA, CL_FLOAT},
                  &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, 16, 8}, NULL, &status);
    launch(setup, queue, buffer);
    CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4, 100, host, 0, NULL, NULL));
    TELL_HEX(queue);
    TELL_HEX(buffer);
    TELL_HEX(host);
    TELL_HEX(setup.device);

    cl_event user = clCreateUserEvent(setup.context, NULL);
    CHECK(clSetEventCallback(user, CL_COMPLETE, call_back, NULL));
    CHECK(clSetUserEventStatus(user, CL_COMPLETE));

    char long_name[1000] = {0};
    clCreateKernel(NULL, memset(long_name, 'k', sizeof long_name - 1), &status);
    clCreateKernel(NULL, long_name + sizeof long_name - 1 - 256, &status);
    clCreateKernel(NULL, "\033[2J\n\"\\\xff caf\xc3\xa9", &status);
    clCreateKernel(NULL, "", &status);
}

/* The loader rejects a null object before it looks at anything else. */
static void wild(void)
{
    size_t page = sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *forbidden = pages + page;
    CHECK(mprotect(forbidden, page, PROT_NONE));
    TELL_HEX(forbidden);

    errno = EDOM;
    void *const pointers[] = {NULL, (void *)8, forbidden, (void *)-8};
    for (size_t i = 0; i < sizeof pointers / sizeof *pointers; i++) {
        void *pointer = pointers[i];
        clEnqueueNDRangeKernel(NULL, NULL, 3, pointer, pointer, pointer, 5, pointer, pointer);
        clCreateKernel(NULL, pointer, NULL);
        clCreateProgramWithSource(NULL, 1, (const char *[]){pointer}, NULL, NULL);
        clCreateProgramWithSource(NULL, 2, pointer, pointer, NULL);
        clCreateImage(NULL, 0, pointer, pointer, pointer, NULL);
        clCreateSamplerWithProperties(NULL, pointer, NULL);
        clSetKernelArg(NULL, 0, -1, pointer);
        clGetDeviceInfo(NULL, CL_DEVICE_NAME, 100, pointer, pointer);
    }
    clCreateKernel(NULL, memcpy(forbidden - 4, "end", 4), NULL);
    clCreateKernel(NULL, memset(forbidden - 4, 'x', 4), NULL);
    clEnqueueBarrierWithWaitList(NULL, 2, (cl_event *)forbidden - 1, NULL);
    CHECK(errno != EDOM);
}

static void forbid_reading_processes(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}));
}

static void CL_CALLBACK die(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status, (void)data;
    _exit(3);
}

static void never_return(struct setup setup)
{
    cl_event user = clCreateUserEvent(setup.context, NULL);
    TELL_HEX(user);
    fflush(stdout);
    CHECK(clSetEventCallback(user, CL_COMPLETE, die, NULL));
    clSetUserEventStatus(user, CL_COMPLETE);
}

static void mark(void)
{
    iprof_range_push("outer");
    iprof_range_push("inner\033[2J");
    clFlush(NULL);
    iprof_range_pop();
    iprof_mark("between");
    clFinish(NULL);
    iprof_range_pop();
    clRetainEvent(NULL);
    iprof_range_push("open");
}

enum {
    THREADS = 4,
    CALLS = 3000
};
static pthread_barrier_t start;

static void *count_up(void *first)
{
    pthread_barrier_wait(&start);
    for (cl_uint i = 0; i < CALLS; i++)
        clSetKernelArg(NULL, (uintptr_t)first + i, 0, NULL);
    return NULL;
}

/* The threads of each process make their first call together. */
static void count_in_threads(uintptr_t first)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, count_up, (void *)(first + (uintptr_t)i * CALLS)));
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_join(threads[i], NULL));
}

static void family(void)
{
    count_in_threads(0);
    pid_t child = fork();
    if (child == 0) {
        count_in_threads((uintptr_t)THREADS * CALLS);
        clCreateKernel(NULL, "child", NULL);
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) != child || status);
    clCreateKernel(NULL, "parent", NULL);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    if (is(mode, "confined"))
        forbid_reading_processes();
    if (is(mode, "values"))
        values(set_up());
    else if (is(mode, "wild") || is(mode, "confined"))
        wild();
    else if (is(mode, "never-return"))
        never_return(set_up());
    else if (is(mode, "markers"))
        mark();
    else if (is(mode, "family"))
        family();
    else
        return 2;
    return 0;
}
