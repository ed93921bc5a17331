/* A stand-in for rocprofiler-register and, with $SDK_STAND_IN, for a rocprofiler-sdk tool that traces
 * kernels. Like the SDK, it keeps a private copy of ROCr's table, puts a signal of its own on each kernel,
 * and moves the one that was there to a barrier. It makes intercept queues only if
 * ROCPROFILER_QUEUE_INTERPOSITION is 0, as the SDK does after 7.2; otherwise it makes plain ones and traces
 * nothing. At exit it prints each kernel's time as `event_ns sdk NS`. */
#include "newer_rocr.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NO_TOOLS = 1,
    MAX_KERNELS = 1 << 16
};

typedef void writer(const void *packets, uint64_t count);
typedef void handler(const void *packets, uint64_t count, uint64_t index, void *data, writer *write);

static struct {
    __typeof__(hsa_shut_down) *shut_down;
    __typeof__(hsa_queue_create) *plain_create, *intercept_create;
    hsa_status_t (*add_handler)(hsa_queue_t *queue, handler *handle, void *data);
    __typeof__(hsa_amd_signal_create) *create_signal;
    __typeof__(hsa_amd_profiling_get_dispatch_time) *dispatch_time;
} saved;

static hsa_agent_t gpu;
static hsa_signal_t signals[MAX_KERNELS];
static _Atomic unsigned kernel_count;

static void rewrite(const void *packets, uint64_t count, uint64_t index, void *data, writer *write)
{
    (void)index;
    (void)data;
    hsa_kernel_dispatch_packet_t *out = calloc(2 * count, sizeof *out), *end = out;
    for (const hsa_kernel_dispatch_packet_t *packet = packets; count--; packet++) {
        *end++ = *packet;
        if ((uint8_t)packet->header != HSA_PACKET_TYPE_KERNEL_DISPATCH)
            continue;
        hsa_signal_t *own = &signals[kernel_count++];
        saved.create_signal(1, 0, NULL, HSA_AMD_SIGNAL_AMD_GPU_ONLY, own);
        end[-1].completion_signal = *own;
        *end++ = (hsa_kernel_dispatch_packet_t){.header = HSA_PACKET_TYPE_BARRIER_AND |
                                                          1 << HSA_PACKET_HEADER_BARRIER,
                                                .completion_signal = packet->completion_signal};
    }
    write(out, end - out);
    free(out);
}

static hsa_status_t create_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                 error_callback *callback, void *data, uint32_t scratch_bytes,
                                 uint32_t lds_bytes, hsa_queue_t **queue)
{
    const char *interposition = getenv("ROCPROFILER_QUEUE_INTERPOSITION");
    if (!interposition || strcmp(interposition, "0") != 0)
        return saved.plain_create(agent, size, type, callback, data, scratch_bytes, lds_bytes, queue);
    gpu = agent;
    hsa_status_t status =
        saved.intercept_create(agent, size, type, callback, data, scratch_bytes, lds_bytes, queue);
    return status == HSA_STATUS_SUCCESS ? saved.add_handler(*queue, rewrite, NULL) : status;
}

static hsa_status_t shut_down(void)
{
    for (unsigned i = 0; i < kernel_count; i++) {
        hsa_amd_profiling_dispatch_time_t time = {0};
        saved.dispatch_time(gpu, signals[i], &time);
        printf("event_ns sdk %lu\n", time.end - time.start);
    }
    kernel_count = 0;
    return saved.shut_down();
}

int rocprofiler_register_library_api_table(const char *name, void *import_function, uint32_t version,
                                           void **tables, uint64_t table_count, void *id)
{
    (void)name, (void)import_function, (void)version, (void)table_count, (void)id;
    if (!getenv("SDK_STAND_IN"))
        return NO_TOOLS;
    struct table *root = tables[0], *core = root->slots[0], *amd = root->slots[1];
    saved = (__typeof__(saved)){core->slots[1], core->slots[7], amd->slots[37],
                                amd->slots[38], amd->slots[33], amd->slots[4]};
    core->slots[1] = shut_down;
    core->slots[7] = create_queue;
    return 0;
}
