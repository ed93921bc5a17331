#include "hsa_support.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct agent host, gpus[MAX_GPUS];
unsigned gpu_count;

static hsa_status_t choose_pool(hsa_amd_memory_pool_t pool, void *data)
{
    struct agent *agent = data;
    hsa_amd_segment_t segment;
    uint32_t flags = 0;
    CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment));
    if (segment == HSA_AMD_SEGMENT_GLOBAL)
        CHECK(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if (!(flags & (agent == &host ? HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT
                                  : HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)))
        return HSA_STATUS_SUCCESS;
    agent->pool = pool;
    return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t add_agent(hsa_agent_t handle, void *unused)
{
    (void)unused;
    hsa_device_type_t type;
    CHECK(hsa_agent_get_info(handle, HSA_AGENT_INFO_DEVICE, &type));
    if (type == HSA_DEVICE_TYPE_GPU ? gpu_count == MAX_GPUS : host.pool.handle != 0)
        return HSA_STATUS_SUCCESS;
    struct agent *agent = type == HSA_DEVICE_TYPE_GPU ? &gpus[gpu_count++] : &host;
    agent->handle = handle;
    CHECK(hsa_amd_agent_iterate_memory_pools(handle, choose_pool, agent) != HSA_STATUS_INFO_BREAK);
    return HSA_STATUS_SUCCESS;
}

void find_agents(void)
{
    CHECK(hsa_init());
    CHECK(hsa_iterate_agents(add_agent, NULL));
    CHECK(gpu_count == 0);
}

void *allocate(const struct agent *owner, size_t bytes)
{
    void *memory;
    hsa_agent_t users[MAX_GPUS];
    for (unsigned i = 0; i < gpu_count; i++)
        users[i] = gpus[i].handle;
    CHECK(hsa_amd_memory_pool_allocate(owner->pool, bytes, 0, &memory));
    CHECK(hsa_amd_agents_allow_access(gpu_count, users, NULL, memory));
    return memory;
}

static void load_code(struct agent *gpu)
{
    char arch[64];
    hsa_code_object_reader_t reader;
    CHECK(hsa_agent_get_info(gpu->handle, HSA_AGENT_INFO_NAME, arch));
    int fd = open(code_object_path("first", arch), O_RDONLY | O_CLOEXEC);
    CHECK(hsa_code_object_reader_create_from_file(fd, &reader));
    CHECK(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL,
                                    &gpu->executable));
    CHECK(hsa_executable_load_agent_code_object(gpu->executable, gpu->handle, reader, NULL, NULL));
    CHECK(hsa_executable_freeze(gpu->executable, NULL));
}

struct job prepare(struct agent *gpu, const char *kernel, uint64_t ns)
{
    if (!gpu->executable.handle)
        load_code(gpu);
    char name[64];
    hsa_executable_symbol_t symbol;
    struct job job = {.arguments = allocate(&host, 4096)};
    snprintf(name, sizeof name, "%s.kd", kernel);
    CHECK(hsa_executable_get_symbol_by_name(gpu->executable, name, &gpu->handle, &symbol));
    CHECK(
        hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &job.kernel_object));
    memcpy(job.arguments, &ns, sizeof ns);
    return job;
}

hsa_queue_t *create_queue(const struct agent *gpu, uint32_t slots)
{
    hsa_queue_t *queue;
    CHECK(hsa_queue_create(gpu->handle, slots, HSA_QUEUE_TYPE_MULTI, NULL, NULL, 0, 0, &queue));
    return queue;
}

hsa_signal_t create_signal(void)
{
    hsa_signal_t signal;
    CHECK(hsa_signal_create(1, 0, NULL, &signal));
    return signal;
}

void wait_for(hsa_signal_t signal)
{
    while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED))
        continue;
}

uint64_t to_ns(uint64_t system_ticks)
{
    uint64_t hz;
    CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &hz));
    return (uint64_t)((unsigned __int128)system_ticks * 1000000000 / hz);
}

/* The first word, which holds the header, goes last: the GPU may take the packet from then on. */
uint64_t write_packet(hsa_queue_t *queue, hsa_packet_type_t type, uint16_t setup, const void *packet)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size)
        usleep(50);
    char *slot = (char *)queue->base_address + index % queue->size * 64;
    memcpy(slot + 4, (const char *)packet + 4, 60);
    *(_Atomic uint32_t *)slot = type | 1 << HSA_PACKET_HEADER_BARRIER |
                                HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                                HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE |
                                setup << 16;
    return index;
}

uint64_t write_dispatch(hsa_queue_t *queue, struct job job, unsigned workgroups, hsa_signal_t completion)
{
    hsa_kernel_dispatch_packet_t packet = {.workgroup_size_x = WORKGROUP,
                                           .workgroup_size_y = 1,
                                           .workgroup_size_z = 1,
                                           .grid_size_x = workgroups * WORKGROUP,
                                           .grid_size_y = 1,
                                           .grid_size_z = 1,
                                           .kernel_object = job.kernel_object,
                                           .kernarg_address = job.arguments,
                                           .completion_signal = completion};
    return write_packet(queue, HSA_PACKET_TYPE_KERNEL_DISPATCH, 1, &packet);
}

uint64_t write_barrier(hsa_queue_t *queue, hsa_signal_t dependency, hsa_signal_t completion)
{
    hsa_barrier_and_packet_t packet = {.dep_signal = {dependency}, .completion_signal = completion};
    return write_packet(queue, HSA_PACKET_TYPE_BARRIER_AND, 0, &packet);
}

void ring(hsa_queue_t *queue, uint64_t index)
{
    hsa_signal_store_screlease(queue->doorbell_signal, (hsa_signal_value_t)index);
}

void drain(hsa_queue_t *queue)
{
    hsa_signal_t done = create_signal();
    ring(queue, write_barrier(queue, NO_SIGNAL, done));
    wait_for(done);
    CHECK(hsa_signal_destroy(done));
}
