/* Ends commands in every way in which a program can learn of it, and in some in which it never does. */
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "common.h"

#include <CL/cl_icd.h>

static struct setup setup;
static cl_mem scratch;
static cl_kernel kernel;
static const cl_icd_dispatch *driver; /* no tracer sees calls through this table */

static void prepare(void)
{
    setup = set_up();
    driver = *(const cl_icd_dispatch **)setup.context;
    scratch = make_buffer(setup, 64);
    cl_program program = build_program(setup, "kernel void touch(global int *out) { *out = 1; }");
    kernel = make_kernel(program, "touch");
    CHECK(clReleaseProgram(program));
    CHECK(clSetKernelArg(kernel, 0, sizeof scratch, &scratch));
}

static void launch(cl_command_queue queue, cl_event wait, cl_event *event)
{
    const size_t one = 1;
    CHECK(
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, wait != NULL, wait ? &wait : NULL, event));
}

/* Returns the event of the last. */
static cl_event launch_many(cl_command_queue queue, long count, cl_event wait)
{
    cl_event last = NULL;
    for (long i = 1; i <= count; i++)
        launch(queue, wait, i == count ? &last : NULL);
    return last;
}

static cl_int status_of(cl_event event)
{
    cl_int status;
    CHECK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

static void CL_CALLBACK post(cl_event event, cl_int status, void *semaphore)
{
    (void)event, (void)status;
    sem_post(semaphore);
}

static void wait_for(cl_command_queue queue, cl_event last, const char *how)
{
    static sem_t done;
    cl_event later;
    int value;
    if (is(how, "finish")) {
        CHECK(clFinish(queue));
    } else if (is(how, "event")) {
        CHECK(clWaitForEvents(1, &last));
    } else if (is(how, "poll")) {
        for (CHECK(clFlush(queue)); status_of(last) != CL_COMPLETE;)
            usleep(50);
    } else if (is(how, "read")) {
        CHECK(clEnqueueReadBuffer(queue, scratch, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    } else if (is(how, "callback")) {
        CHECK(sem_init(&done, 0, 0));
        CHECK(clSetEventCallback(last, CL_COMPLETE, post, &done));
        CHECK(clFlush(queue));
        CHECK(sem_wait(&done));
    } else if (is(how, "marker")) {
        CHECK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &later));
        CHECK(clWaitForEvents(1, &later));
    } else {
        CHECK(!is(how, "other-queue"));
        cl_command_queue other = make_queue(setup, 0);
        CHECK(clFlush(queue));
        CHECK(clEnqueueBarrierWithWaitList(other, 1, &last, NULL));
        CHECK(clFinish(other));
    }
}

/* Launches `count` kernels, waits for them, and is killed at once. */
static void waited(long count, const char *how)
{
    prepare();
    cl_command_queue queue = make_queue(setup, 0);
    wait_for(queue, launch_many(queue, count, NULL), how);
    raise(SIGKILL);
}

/* The same for one kernel that overtakes `count` others, which never start. */
static void overtook(long count, const char *how)
{
    prepare();
    cl_command_queue queue = make_queue(setup, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    launch_many(queue, count, clCreateUserEvent(setup.context, NULL));
    wait_for(queue, launch_many(queue, 1, NULL), how);
    raise(SIGKILL);
}

/* Waits in one call for `count` fills, which alternate between two queues and overtake as many kernels. It
 * prints how many queries cl-spy has seen, and is killed. */
static void interleaved(long count, const char *word)
{
    (void)word;
    prepare();
    cl_command_queue queues[] = {make_queue(setup, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE),
                                 make_queue(setup, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)};
    cl_event gate = clCreateUserEvent(setup.context, NULL), fills[count];
    cl_mem filled = make_buffer(setup, 64);
    for (long i = 0; i < count; i++) {
        launch(queues[i % 2], gate, NULL);
        CHECK(clEnqueueFillBuffer(queues[i % 2], filled, "", 1, 0, 1, 0, NULL, &fills[i]));
    }
    CHECK(clWaitForEvents(count, fills));
    printf("%ld\n", *(long *)dlsym(RTLD_DEFAULT, "spy_queries"));
    fflush(stdout);
    raise(SIGKILL);
}

/* A driver may keep the event of a buffer's latest command, so another kernel takes that place. */
static void finish_unseen(cl_command_queue queue)
{
    const size_t one = 1;
    CHECK(driver->clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    CHECK(driver->clFinish(queue));
}

static cl_uint true_references(cl_event event)
{
    cl_uint count;
    CHECK(driver->clGetEventInfo(event, CL_EVENT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

/* As far as a tracer can see, it never waits. It goes on after each thousand once nobody else holds the last
 * event, and is killed in the end. */
static void unwaited(long count, const char *word)
{
    (void)word;
    prepare();
    cl_command_queue queue = make_queue(setup, 0);
    for (long done = 0; done < count; done += 1000) {
        cl_event last = launch_many(queue, 1000, NULL);
        finish_unseen(queue);
        for (int i = 0; true_references(last) > 1; i++, usleep(1000))
            CHECK(i == 10000);
        CHECK(clReleaseEvent(last));
    }
    raise(SIGKILL);
}

/* `count` kernels run, and as many are terminated by the user event that they wait for. */
static void terminated(long count, const char *ending)
{
    prepare();
    cl_command_queue queue = make_queue(setup, 0);
    wait_for(queue, launch_many(queue, count, NULL), "finish");
    cl_event gate = clCreateUserEvent(setup.context, NULL);
    cl_event last = launch_many(queue, count, gate);
    CHECK(clSetUserEventStatus(gate, -1));
    if (is(ending, "kill")) {
        clWaitForEvents(1, &last);
        raise(SIGKILL);
    }
}

/* Leaves commands unflushed for many of the collector's rounds, and says when it flushes them. */
static void held_back(long count, const char *word)
{
    (void)word;
    prepare();
    cl_command_queue queue = make_queue(setup, 0);
    cl_event gate = clCreateUserEvent(setup.context, NULL);
    launch_many(queue, count, gate);
    usleep(100000);
    fputs("flushing\n", stderr);
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(queue));
}

#define REFERENCES(query, object, name)                           \
    ({                                                            \
        cl_uint count_;                                           \
        CHECK(query(object, name, sizeof count_, &count_, NULL)); \
        count_;                                                   \
    })

/* Prints how many references its objects have gained by finished commands that no tracer has seen it wait
 * for. */
static void references(long count, const char *word)
{
    (void)word;
    prepare();
    struct setup other = set_up();
    cl_command_queue other_queue = make_queue(other, 0), queue = make_queue(setup, 0);
    cl_mem other_buffer = make_buffer(other, 64);
    CHECK(clReleaseEvent(launch_many(queue, 1, NULL)));
    CHECK(clFinish(queue));
    cl_event last = launch_many(queue, count, NULL);
    finish_unseen(queue);
    /* The driver drops its own references a moment after it reports completion. If it has one worker thread,
     * that is over once a copy in another context has run. */
    CHECK(driver->clEnqueueWriteBuffer(other_queue, other_buffer, CL_TRUE, 0, 1, "", 0, NULL, NULL));
    for (int i = 0; i < 2000 && REFERENCES(clGetEventInfo, last, CL_EVENT_REFERENCE_COUNT) > 1; i++)
        usleep(1000);
    printf("event %u, queue %u, context %u, buffer %u\n",
           REFERENCES(clGetEventInfo, last, CL_EVENT_REFERENCE_COUNT),
           REFERENCES(clGetCommandQueueInfo, queue, CL_QUEUE_REFERENCE_COUNT),
           REFERENCES(clGetContextInfo, setup.context, CL_CONTEXT_REFERENCE_COUNT),
           REFERENCES(clGetMemObjectInfo, scratch, CL_MEM_REFERENCE_COUNT));
}

/* Releases everything while `count` kernels are pending, and does it all three times. */
static void torn_down(long count, const char *word)
{
    (void)word;
    for (int round = 0; round < 3; round++) {
        prepare();
        cl_command_queue queue = make_queue(setup, 0);
        finish_unseen(queue); /* PoCL compiles now, which may take longer than a tracer waits at exit */
        CHECK(clReleaseEvent(launch_many(queue, count, NULL)));
        CHECK(clReleaseKernel(kernel));
        CHECK(clReleaseMemObject(scratch));
        CHECK(clReleaseCommandQueue(queue));
        CHECK(clReleaseContext(setup.context));
    }
}

struct sharing {
    cl_command_queue queue;
    long count;
    _Atomic cl_ulong total_ns;
};

static void *write_and_wait(void *data)
{
    static const int value;
    struct sharing *sharing = data;
    sem_t done;
    CHECK(sem_init(&done, 0, 0));
    for (long i = 0; i < sharing->count; i++) {
        cl_event event;
        CHECK(clEnqueueWriteBuffer(sharing->queue, scratch, i % 3 == 0, 0, sizeof value, &value, 0, NULL,
                                   &event));
        if (i % 3 == 1)
            CHECK(clWaitForEvents(1, &event));
        if (i % 3 == 2) {
            CHECK(clSetEventCallback(event, CL_COMPLETE, post, &done));
            CHECK(clFlush(sharing->queue));
            CHECK(sem_wait(&done));
        }
        cl_ulong start, end;
        CHECK(driver->clWaitForEvents(1, &event));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
        CHECK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
        sharing->total_ns += end - start;
        CHECK(clReleaseEvent(event));
    }
    return NULL;
}

/* Four threads each make `count` copies on one queue and wait for each, in three ways. It prints their total
 * time, and is killed. */
static void shared(long count, const char *word)
{
    (void)word;
    prepare();
    struct sharing sharing = {make_queue(setup, CL_QUEUE_PROFILING_ENABLE), count};
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, write_and_wait, &sharing));
    for (int i = 0; i < 4; i++)
        CHECK(pthread_join(threads[i], NULL));
    printf("%lu\n", (unsigned long)sharing.total_ns);
    fflush(stdout);
    raise(SIGKILL);
}

int main(int argc, char **argv)
{
    static const struct mode modes[] = {
        {"waited", waited},           {"overtook", overtook},
        {"unwaited", unwaited},       {"terminated", terminated},
        {"held-back", held_back},     {"references", references},
        {"torn-down", torn_down},     {"shared", shared},
        {"interleaved", interleaved}, {0},
    };
    return run_mode(modes, argc, argv);
}
