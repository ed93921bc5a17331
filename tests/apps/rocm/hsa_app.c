/* An HSA program of known behaviour, which writes its AQL packets itself. */
#include "hsa_support.h"
#include "iprof/markers.h"

#include <hsa/amd_hsa_queue.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SLOTS = 1024,
    PRODUCERS = 8
};

static void submit(hsa_queue_t *queue, struct job job, unsigned workgroups, unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        ring(queue, write_dispatch(queue, job, workgroups, NO_SIGNAL));
}

static void finish(hsa_queue_t *queue, const char *kernel, unsigned n)
{
    drain(queue);
    report_launched(kernel, n);
    CHECK(hsa_queue_destroy(queue));
    CHECK(hsa_shut_down());
}

static void mode_dispatch(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    submit(queue, prepare(gpus, "timed_raw", 20 * US), 2, n);
    finish(queue, "timed_raw", n);
}

static void mode_signals(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    hsa_signal_t signals[n + 1];
    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
    for (unsigned i = 0; i < n; i++) {
        signals[i] = create_signal();
        ring(queue, write_dispatch(queue, prepare(gpus, "timed_raw", 100 * US * (i + 1)), 1, signals[i]));
    }
    unsigned out_of_order = 0;
    for (unsigned i = n; i-- > 0;) {
        wait_for(signals[i]);
        out_of_order += i > 0 && hsa_signal_load_scacquire(signals[i - 1]) != 0;
    }
    for (unsigned i = 0; i < n; i++) {
        hsa_amd_profiling_dispatch_time_t time;
        CHECK(hsa_amd_profiling_get_dispatch_time(gpus->handle, signals[i], &time));
        report_event_ns("timed_raw", to_ns(time.end - time.start));
        report_value("start_ns", (int64_t)to_ns(time.start));
        CHECK(hsa_signal_destroy(signals[i]));
    }
    report_value("out_of_order", out_of_order);
    finish(queue, "timed_raw", n);
}

static void mode_batch(unsigned n)
{
    uint32_t slots = SLOTS;
    while (slots <= n)
        slots *= 2;
    hsa_queue_t *queue = create_queue(gpus, slots);
    struct job job = prepare(gpus, "timed_raw", 5 * US);
    for (unsigned i = 0; i < slots - n / 2 - 1; i++)
        ring(queue, write_barrier(queue, NO_SIGNAL, NO_SIGNAL));
    drain(queue);
    uint64_t last = hsa_queue_load_write_index_relaxed(queue) - 1;
    for (unsigned i = 0; i < n; i++)
        last = write_dispatch(queue, job, i + 1, NO_SIGNAL);
    ring(queue, last);
    finish(queue, "timed_raw", n);
}

static void submit_batch(unsigned thread, unsigned n)
{
    (void)thread;
    mode_batch(n);
}

static void mode_small_stack(unsigned n)
{
    pthread_attr_t attributes;
    CHECK(pthread_attr_init(&attributes));
    CHECK(pthread_attr_setstacksize(&attributes, 256 << 10));
    CHECK(pthread_setattr_default_np(&attributes));
    run_threads(1, submit_batch, n);
}

/* Every other packet's slot is reserved in memory, as by a producer that calls none of ROCr's functions for
 * it. */
static void mode_direct(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, 64);
    struct job job = prepare(gpus, "timed_raw", 2 * US);
    _Atomic uint64_t *write_index = (_Atomic uint64_t *)&((amd_queue_t *)queue)->write_dispatch_id;
    for (unsigned i = 0; i < n; i++) {
        uint64_t model = write_dispatch(queue, job, 1, NO_SIGNAL);
        hsa_kernel_dispatch_packet_t *packets = queue->base_address;
        uint64_t index = (*write_index)++;
        packets[index % queue->size] = packets[model % queue->size];
        CHECK(hsa_queue_load_write_index_relaxed(queue) != index + 1);
        ring(queue, index);
        drain(queue);
        drain(queue); /* so that the next pair does not straddle the ring's end */
    }
    finish(queue, "timed_raw", 2 * n);
}

static void mode_cooperative(unsigned n)
{
    for (unsigned i = 0; i < n; i++) {
        hsa_queue_t *queue;
        CHECK(hsa_queue_create(gpus->handle, SLOTS, HSA_QUEUE_TYPE_COOPERATIVE, NULL, NULL, 0, 0, &queue));
        submit(queue, prepare(gpus, "timed_raw", 20 * US), 1, 1);
        drain(queue);
        CHECK(hsa_queue_destroy(queue));
    }
    report_launched("timed_raw", n);
    CHECK(hsa_shut_down());
}

/* The inner hsa_shut_down() leaves the runtime up. The outer one comes while the last kernel still runs. */
static void mode_nested(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    CHECK(hsa_init());
    submit(queue, prepare(gpus, "timed_raw", 20 * US), 1, n);
    CHECK(hsa_shut_down());
    submit(queue, prepare(gpus, "timed_raw", 20 * MS), 2, 1);
    report_launched("timed_raw", n + 1);
    CHECK(hsa_shut_down());
}

static void mode_two_rings(unsigned n)
{
    hsa_queue_t *queues[] = {create_queue(gpus, 64), create_queue(gpus, 64)};
    struct job job = prepare(gpus, "timed_raw", 70 * US);
    for (unsigned i = 0; i < 2 * n; i++) {
        if (i == n)
            iprof_range_push("middle");
        submit(queues[i % 2], job, i + 1, 1);
        if (i + 1 == n + n / 2)
            iprof_range_pop();
    }
    drain(queues[1]);
    CHECK(hsa_queue_destroy(queues[1]));
    finish(queues[0], "timed_raw", 2 * n);
}

static hsa_queue_t *shared_queue;
static struct job shared_job;

static void produce(unsigned thread, unsigned n)
{
    submit(shared_queue, shared_job, thread + 1, (n + PRODUCERS - 1 - thread) / PRODUCERS);
}

static void mode_producers(unsigned n)
{
    shared_queue = create_queue(gpus, SLOTS);
    shared_job = prepare(gpus, "timed_raw", 2 * US);
    run_threads(PRODUCERS, produce, n);
    finish(shared_queue, "timed_raw", n);
}

static void mode_late_doorbell(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    hsa_signal_t done = create_signal();
    uint64_t index = write_dispatch(queue, prepare(gpus, "timed_raw", 20 * US), 1, done);
    for (unsigned ms = 0; ms < n && hsa_signal_load_scacquire(done); ms++)
        usleep(1000);
    report_value("ran_before_doorbell", hsa_signal_load_scacquire(done) == 0);
    ring(queue, index);
    wait_for(done);
    CHECK(hsa_signal_destroy(done));
    finish(queue, "timed_raw", 1);
}

static void mode_gpus(unsigned n)
{
    hsa_queue_t *queues[MAX_GPUS] = {NULL};
    for (unsigned i = 0; i < gpu_count; i++) {
        queues[i] = create_queue(&gpus[i], SLOTS);
        submit(queues[i], prepare(&gpus[i], "timed_raw", 200 * US), i + 1, n);
    }
    for (unsigned i = 0; i < gpu_count; i++)
        drain(queues[i]);
    report_value("gpus", gpu_count);
    report_launched("timed_raw", n * gpu_count);
}

static void mode_chain(unsigned n)
{
    hsa_queue_t *queues[] = {create_queue(gpus, SLOTS), create_queue(gpus, SLOTS)};
    struct job job = prepare(gpus, "timed_raw", 200 * US);
    hsa_signal_t done[n + 1];
    for (unsigned i = 0; i < n; i++) {
        done[i] = create_signal();
        write_barrier(queues[i % 2], i ? done[i - 1] : NO_SIGNAL, NO_SIGNAL);
        ring(queues[i % 2], write_dispatch(queues[i % 2], job, i + 1, done[i]));
    }
    drain(queues[0]);
    drain(queues[1]);
    for (unsigned i = 0; i < n; i++)
        CHECK(hsa_signal_destroy(done[i]));
    CHECK(hsa_queue_destroy(queues[1]));
    finish(queues[0], "timed_raw", n);
}

static void timed_copy(const char *direction, void *target, const struct agent *to, const void *source,
                       const struct agent *from, size_t bytes)
{
    hsa_signal_t done = create_signal();
    hsa_amd_profiling_async_copy_time_t time;
    CHECK(hsa_amd_memory_async_copy(target, to->handle, source, from->handle, bytes, 0, NULL, done));
    wait_for(done);
    CHECK(hsa_amd_profiling_get_async_copy_time(done, &time));
    report_moved(direction, bytes, to_ns(time.end - time.start));
    CHECK(hsa_signal_destroy(done));
}

static void mode_copies(unsigned n)
{
    const struct agent *other = &gpus[gpu_count > 1];
    size_t bytes = (size_t)(n + 3) / 4 * 4;
    void *staging = allocate(&host, bytes), *first = allocate(gpus, bytes), *second = allocate(other, bytes);
    CHECK(hsa_amd_profiling_async_copy_enable(true));
    write_pattern(staging, n, 1);
    timed_copy("h2d", first, gpus, staging, &host, n);
    memset(staging, 0, n);
    timed_copy(other == gpus ? "d2d" : "p2p", second, other, first, gpus, n);
    timed_copy("d2h", staging, &host, second, other, n);
    expect_pattern(staging, n, 1);

    CHECK(hsa_amd_memory_fill(first, 0x01020304, bytes / 4));
    report_moved("fill", bytes, 0);
    CHECK(hsa_memory_copy(staging, first, bytes));
    report_moved("d2h", bytes, 0);
    expect_filled(staging, bytes, 0x01020304);
    CHECK(hsa_amd_memory_pool_free(staging));
    CHECK(hsa_amd_memory_pool_free(first));
    CHECK(hsa_amd_memory_pool_free(second));
    CHECK(hsa_shut_down());
}

static void mode_long(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    submit(queue, prepare(gpus, "timed_raw_long", n * MS), 1024, 1);
    finish(queue, "timed_raw_long", 1);
}

static void mode_mixed(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    for (unsigned i = 1; i <= n; i++)
        submit(queue, prepare(gpus, "timed_raw", i * 100 * US), i, 1);
    submit(queue, prepare(gpus, "timed_raw_long", 2 * MS), 1024, 1);
    report_launched("timed_raw", n);
    finish(queue, "timed_raw_long", 1);
}

static void mode_exit(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    submit(queue, prepare(gpus, "timed_raw", 20 * US), 1, 1);
    drain(queue);
    submit(queue, prepare(gpus, "timed_raw_long", n * MS), 1, 1);
    report_launched("timed_raw", 1);
    report_launched("timed_raw_long", 1);
}

static void mode_restart(unsigned n)
{
    (void)n;
    host = (struct agent){0};
    memset(gpus, 0, sizeof gpus);
    gpu_count = 0;
    find_agents();
}

/* A barrier holds back the first half of the kernels, and then all the copies, until they are submitted. */
static void mode_shared_signal(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, 64);
    hsa_signal_t gate = create_signal(), done = create_signal();
    struct job job = prepare(gpus, "timed_raw", 10 * US);
    hsa_signal_store_screlease(done, n);
    ring(queue, write_barrier(queue, gate, NO_SIGNAL));
    for (unsigned i = 0; i < n; i++) {
        if (i == n / 2)
            hsa_signal_store_screlease(gate, 0);
        ring(queue, write_dispatch(queue, job, i + 1, done));
    }
    hsa_signal_store_screlease(gate, 0);
    wait_for(done);

    char *staging = allocate(&host, (size_t)n * 4096), *device = allocate(gpus, (size_t)n * 4096);
    hsa_signal_store_screlease(gate, 1);
    for (unsigned i = 0; i < n; i++) {
        hsa_signal_add_screlease(done, 1);
        CHECK(hsa_amd_memory_async_copy(device + i * 4096UL, gpus->handle, staging + i * 4096UL, host.handle,
                                        1024 + i, 1, &gate, done));
        report_moved("h2d", 1024 + i, 0);
    }
    hsa_signal_store_screlease(gate, 0);
    wait_for(done);
    hsa_amd_profiling_async_copy_time_t time;
    report_value("copy_time_status", hsa_amd_profiling_get_async_copy_time(done, &time));
    CHECK(hsa_signal_destroy(gate));
    CHECK(hsa_signal_destroy(done));
    finish(queue, "timed_raw", n);
}

static void mode_fork(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    submit(queue, prepare(gpus, "timed_raw_long", n * MS), 1, 1);
    int status = -1;
    pid_t child = fork();
    if (child == 0)
        exit(0);
    CHECK(waitpid(child, &status, 0) != child);
    report_value("child_status", status);
    finish(queue, "timed_raw_long", 1);
}

static void mode_cancel(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, SLOTS);
    hsa_signal_t never = create_signal();
    write_barrier(queue, never, NO_SIGNAL);
    submit(queue, prepare(gpus, "timed_raw_long", MS), 1, n);
    CHECK(hsa_queue_destroy(queue));
    CHECK(hsa_signal_destroy(never));
}

/* The kernels wait behind a barrier until all are launched. */
static void mode_pauses(unsigned n)
{
    hsa_queue_t *queues[] = {create_queue(gpus, 16 * SLOTS), create_queue(gpus, 16 * SLOTS)};
    struct job recorded = prepare(gpus, "timed_raw", 20 * US),
               paused = prepare(gpus, "timed_raw_long", 20 * US);
    hsa_signal_t gate = create_signal();
    for (unsigned i = 0; i < 2; i++)
        ring(queues[i], write_barrier(queues[i], gate, NO_SIGNAL));
    for (unsigned i = 0; i < n; i++) {
        iprof_pause();
        submit(queues[i % 2], paused, 1, 1);
        iprof_resume();
        submit(queues[i % 3 == 0], recorded, 1, 1);
    }
    hsa_signal_store_screlease(gate, 0);
    drain(queues[1]);
    CHECK(hsa_queue_destroy(queues[1]));
    report_launched("timed_raw_long", n);
    finish(queues[0], "timed_raw", n);
}

static void mode_null_executable(unsigned n)
{
    (void)n;
    prepare(gpus, "timed_raw", US);
    CHECK(hsa_executable_destroy((hsa_executable_t){0}) != HSA_STATUS_ERROR_INVALID_EXECUTABLE);
}

static const struct mode modes[] = {
    {"dispatch", mode_dispatch, 10, "N packets without completion signals"},
    {"signals", mode_signals, 10, "N packets with signals, whose times are read; packet i lasts 100 i us"},
    {"batch", mode_batch, 1000,
     "N packets behind one doorbell, across the ring's end; packet i has i groups"},
    {"small-stack", mode_small_stack, 4096, "the same on a thread with a stack of 256 KiB"},
    {"direct", mode_direct, 50, "N pairs of packets, of which the second is reserved in the queue's memory"},
    {"cooperative", mode_cooperative, 3, "the cooperative queue, borrowed N times for one kernel"},
    {"nested", mode_nested, 3,
     "N kernels inside a second hsa_init, and one that runs at the last hsa_shut_down"},
    {"two-rings", mode_two_rings, 200,
     "N packets on each of two small queues; packet i has i groups, and a range has the third quarter"},
    {"producers", mode_producers, 8000, "N packets from 8 threads on one queue; thread i launches i groups"},
    {"late-doorbell", mode_late_doorbell, 50, "rings for a packet after N ms, or once it has run"},
    {"gpus", mode_gpus, 10, "N packets on each GPU; GPU i launches i + 1 groups"},
    {"chain", mode_chain, 10, "N packets on two queues in turn, each behind the signal of the one before"},
    {"copies", mode_copies, 1 << 20, "timed asynchronous copies of N bytes, a fill and a blocking copy"},
    {"long", mode_long, 200, "one kernel of N ms, waited for"},
    {"exit", mode_exit, 200, "returns from main while a kernel of N ms runs"},
    {"mixed", mode_mixed, 3, "N short kernels of growing length, then one of 2 ms"},
    {"restart", mode_restart, 0, "starts the runtime again, after a mode that has shut it down"},
    {"shared-signal", mode_shared_signal, 32,
     "N packets on a small queue, then N copies, counting down one signal"},
    {"fork", mode_fork, 100, "a child exits while a kernel of N ms runs"},
    {"cancel", mode_cancel, 2, "destroys a queue whose N kernels wait behind a barrier"},
    {"pauses", mode_pauses, 300,
     "N kernels on two queues, and N of timed_raw_long in the pauses between them"},
    {"null-executable", mode_null_executable, 0,
     "loads the kernels, then fails to destroy a null executable"},
    {NULL},
};

int main(int argc, char **argv)
{
    return app_main(argc, argv, modes, find_agents);
}
