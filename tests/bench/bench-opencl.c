/* bench-opencl calls COUNT [THREADS] | clocked-calls COUNT | mixed COUNT | releases COUNT | kernels COUNT:
 * the CPU time of cheap OpenCL calls. */
#include <pthread.h>
#include <stdatomic.h>

#include "common.h"
#include "measure.h"

static struct setup setup;
static long count;
static _Atomic uint64_t cpu_ns;

static void query(void)
{
    cl_device_type type;
    clGetDeviceInfo(setup.device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
}

static void *query_many(void *unused)
{
    query();
    uint64_t start_ns = thread_cpu_ns();
    for (long i = 1; i < count; i++)
        query();
    cpu_ns += thread_cpu_ns() - start_ns;
    return unused;
}

static void calls(long calls_each, const char *threads_word)
{
    int thread_count = *threads_word ? atoi(threads_word) : 1;
    pthread_t threads[thread_count];
    count = calls_each;
    for (int i = 0; i < thread_count; i++)
        CHECK(pthread_create(&threads[i], NULL, query_many, NULL));
    for (int i = 0; i < thread_count; i++)
        CHECK(pthread_join(threads[i], NULL));
    print_result(cpu_ns, count * thread_count);
}

static void *query_many_between_clock_reads(void *unused)
{
    uint64_t start_ns = thread_cpu_ns(), sum = 0;
    for (long i = 0; i < count; i++) {
        uint64_t start = iprof_cycles();
        query();
        sum += iprof_cycles() - start;
    }
    __asm__ volatile("" : : "r"(sum));
    cpu_ns += thread_cpu_ns() - start_ns;
    return unused;
}

/* The same as one thread of calls(), with the least that any timing of a call takes. */
static void clocked_calls(long calls_made, const char *word)
{
    (void)word;
    pthread_t thread;
    count = calls_made;
    CHECK(pthread_create(&thread, NULL, query_many_between_clock_reads, NULL));
    CHECK(pthread_join(thread, NULL));
    print_result(cpu_ns, count);
}

/* Three functions in turn. */
static void mixed(long calls_made, const char *word)
{
    (void)word;
    cl_uint value;
    query();
    uint64_t start_ns = thread_cpu_ns();
    for (long i = 0; i < calls_made; i++) {
        if (i % 2)
            query();
        else if (i % 6)
            clGetContextInfo(setup.context, CL_CONTEXT_NUM_DEVICES, sizeof value, &value, NULL);
        else
            clGetPlatformIDs(0, NULL, &value);
    }
    print_result(thread_cpu_ns() - start_ns, calls_made);
}

/* A cheap call of a class that gets a stack. */
static void releases(long calls_made, const char *word)
{
    (void)word;
    clReleaseMemObject(NULL);
    uint64_t start_ns = thread_cpu_ns();
    for (long i = 0; i < calls_made; i++)
        clReleaseMemObject(NULL);
    print_result(thread_cpu_ns() - start_ns, calls_made);
}

/* Each batch waits behind an event, so that how often the driver's threads have to be woken is no part of it.
 */
static void kernels(long launches, const char *word)
{
    enum {
        BATCH = 100
    };
    (void)word;
    const size_t one = 1;
    cl_command_queue queue = make_queue(setup, 0);
    cl_kernel kernel = make_kernel(build_program(setup, "kernel void nothing() {}"), "nothing");
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    CHECK(clFinish(queue));

    uint64_t start_ns = thread_cpu_ns();
    for (long done = 0; done < launches; done += BATCH) {
        cl_event gate = clCreateUserEvent(setup.context, NULL);
        for (int i = 0; i < BATCH; i++)
            CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, i == 0, i == 0 ? &gate : NULL,
                                         NULL));
        CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
        CHECK(clFinish(queue));
        CHECK(clReleaseEvent(gate));
    }
    print_result(thread_cpu_ns() - start_ns, launches);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {{"calls", calls},     {"clocked-calls", clocked_calls},
                                        {"mixed", mixed},     {"releases", releases},
                                        {"kernels", kernels}, {0}};
    setup = set_up();
    return run_mode(modes, argc, argv);
}
