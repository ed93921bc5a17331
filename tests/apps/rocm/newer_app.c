/* An HSA program that uses what came after ROCr 7.2. It runs on the stand-in in newer_rocr.c. */
#include "hsa_support.h"
#include "newer_rocr.h"

#include <string.h>

static void run_kernels(hsa_queue_t *queue, unsigned workgroups, unsigned n)
{
    struct job job = prepare(gpus, "timed_raw", 20 * US);
    for (unsigned i = 0; i < n; i++)
        ring(queue, write_dispatch(queue, job, workgroups, NO_SIGNAL));
    drain(queue);
    report_launched("timed_raw", n);
}

static void mode_descriptors(unsigned n)
{
    uint32_t mask = 0xf0f0;
    struct queue_descriptor wanted[] = {
        {1, .ring_bytes = 64 * 256, .priority = HSA_AMD_QUEUE_PRIORITY_HIGH, .cu_mask = &mask,
         .cu_mask_bits = 32},
        {1, .ring_bytes = 64 * 100, .priority = HSA_AMD_QUEUE_PRIORITY_NORMAL}, /* no power of two */
        {1, .ring_bytes = 64 * 1024, .priority = HSA_AMD_QUEUE_PRIORITY_NORMAL},
        {1, .engine = ENGINE_DMA, .ring_bytes = 64 * 64, .priority = HSA_AMD_QUEUE_PRIORITY_LOW},
    };
    report_value("status", hsa_amd_queue_create(gpus->handle, wanted, 4));
    for (unsigned i = 0; i < 4; i++) {
        report_value("size", wanted[i].queue ? wanted[i].queue->size : 0);
        report_value("priority", newer_rocr_settings_of(wanted[i].queue)->priority);
    }
    report_value("mask", newer_rocr_settings_of(wanted[0].queue)->mask);
    run_kernels(wanted[0].queue, 1, n);
    run_kernels(wanted[2].queue, 2, n);
    for (unsigned i = 0; i < 4; i++)
        CHECK(wanted[i].queue && hsa_queue_destroy(wanted[i].queue));
    CHECK(hsa_shut_down());
}

static hsa_queue_t *acquire(hsa_amd_queue_priority_t priority)
{
    hsa_queue_t *queue;
    CHECK(hsa_amd_counted_queue_acquire(gpus->handle, HSA_QUEUE_TYPE_MULTI, priority, NULL, NULL, 0, &queue));
    return queue;
}

static void mode_counted(unsigned n)
{
    hsa_queue_t *queues[6], *unused;
    for (unsigned i = 0; i < 6; i++)
        queues[i] = acquire(i < 5 ? HSA_AMD_QUEUE_PRIORITY_NORMAL : HSA_AMD_QUEUE_PRIORITY_HIGH);
    for (unsigned i = 0; i < 6; i++) {
        uint32_t users, id;
        CHECK(newer_rocr_queue_info(queues[i], QUEUE_INFO_USE_COUNT, &users));
        CHECK(newer_rocr_queue_info(queues[i], QUEUE_INFO_HARDWARE_ID, &id));
        report_value("users", users);
        report_value("id", id);
        report_value("priority", newer_rocr_settings_of(queues[i])->priority);
    }
    for (unsigned i = 0; i < 6; i++) {
        run_kernels(queues[i], i + 1, n);
        CHECK(hsa_amd_counted_queue_release(queues[i]));
    }
    report_value("released_again", hsa_amd_counted_queue_release(queues[0]));
    report_value("bad_priority", hsa_amd_counted_queue_acquire(gpus->handle, HSA_QUEUE_TYPE_MULTI, 9, NULL,
                                                               NULL, 0, &unused));
    CHECK(hsa_shut_down());
}

/* Operations of N, 2 N + 3 N and twice 4 N bytes. The last two count down one signal. */
static void mode_batch_copy(unsigned n)
{
    char *staging = allocate(&host, 8UL * n), *device = allocate(gpus, 16UL * n);
    hsa_agent_t to_gpu[] = {gpus->handle, gpus->handle};
    hsa_signal_t alone = create_signal(), shared = create_signal();
    hsa_signal_store_screlease(shared, 2);
    write_pattern(staging, 4UL * n, 1);
    struct copy_operation batch[] = {
        {1, COPY_LINEAR, 0, 0, alone, device, gpus->handle, {host.handle}, staging + 4UL * n, {n}},
        {1,
         COPY_LINEAR,
         2,
         0,
         shared,
         (void *[]){staging, staging},
         host.handle,
         {.target_agents = to_gpu},
         (void *[]){device + n, device + 3UL * n},
         {.sizes = (size_t[]){2UL * n, 3UL * n}}},
        {1,
         COPY_BROADCAST,
         2,
         0,
         shared,
         staging,
         host.handle,
         {.target_agents = to_gpu},
         (void *[]){device + 8UL * n, device + 12UL * n},
         {4UL * n}},
    };
    CHECK(hsa_amd_memory_async_batch_copy(batch, 3, 0, NULL));
    CHECK(batch[1].signal.handle != shared.handle);
    wait_for(alone);
    wait_for(shared);
    expect_pattern(device + 12UL * n, 4UL * n, 1);
    CHECK(hsa_shut_down());
}

/* 5 x 3 x 2 clusters of 2 x 2 x 1 workgroups of 16 x 4 x 1. */
static uint64_t write_clustered(hsa_queue_t *queue, uint8_t format, hsa_signal_t completion)
{
    struct job job = prepare(gpus, "timed_raw", 300 * US);
    hsa_kernel_dispatch_packet_t packet = {.workgroup_size_x = 16,
                                           .workgroup_size_y = 4,
                                           .workgroup_size_z = 1,
                                           .grid_size_x = 5,
                                           .grid_size_y = 3 | 2 << 16,
                                           .grid_size_z = 2 | 2 << 8 | 1 << 16,
                                           .group_segment_size = 512,
                                           .kernel_object = job.kernel_object,
                                           .kernarg_address = job.arguments,
                                           .completion_signal = completion};
    return write_packet(queue, HSA_PACKET_TYPE_VENDOR_SPECIFIC, format | 3 << 8, &packet);
}

static void mode_clustered(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, 1024);
    hsa_signal_t done = create_signal();
    hsa_amd_profiling_dispatch_time_t time;
    CHECK(hsa_amd_profiling_set_profiler_enabled(queue, 1));
    for (unsigned i = 1; i <= n; i++)
        ring(queue, write_clustered(queue, 3, i == n ? done : NO_SIGNAL));
    wait_for(done);
    CHECK(hsa_amd_profiling_get_dispatch_time(gpus->handle, done, &time));
    report_event_ns("timed_raw", to_ns(time.end - time.start));
    report_launched("timed_raw", n);
}

static void mode_unknown_packet(unsigned n)
{
    hsa_queue_t *queue = create_queue(gpus, 1024);
    ring(queue, write_clustered(queue, n, NO_SIGNAL));
    drain(queue);
}

static const struct mode modes[] = {
    {"descriptors", mode_descriptors, 5,
     "a batch of queues of which one fails, and N kernels on each of two"},
    {"counted", mode_counted, 5, "six counted queues, the last of high priority, and N kernels on each"},
    {"batch-copy", mode_batch_copy, 1 << 16, "a batch of three copy operations"},
    {"clustered", mode_clustered, 3, "N clustered dispatches; the last has a signal, whose times are read"},
    {"unknown-packet", mode_unknown_packet, 77,
     "a packet of AMD's format N, which makes the virtual GPU abort"},
    {NULL},
};

int main(int argc, char **argv)
{
    return app_main(argc, argv, modes, find_agents);
}
