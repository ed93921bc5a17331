/* Finds ROCr's GPUs, and describes each in the trace. */
#include "agents.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bridge.h"
#include "core/record/intern.h"
#include "generated-hsa.h"
#include "labels.h"

#define MAX_GPUS 256 /* eight cards of eight partitions are 64 */

/* Not in the headers of 5.2, whose runtime refuses them. */
#define AGENT_INFO_NUM_XCC 0xA111
#define AGENT_INFO_MEMORY_PROPERTIES 0xA114
#define MEMORY_PROPERTY_IS_APU 2

#define QUERY(agent, attribute, value) \
    (rocr.hsa_agent_get_info(agent, (hsa_agent_info_t)(attribute), &(value)) == HSA_STATUS_SUCCESS)

static struct gpu gpus[MAX_GPUS];
static uint32_t found_count;

struct gpu *gpu_of(hsa_agent_t agent)
{
    for (uint32_t i = 0; i < found_count; i++)
        if (gpus[i].agent.handle == agent.handle)
            return &gpus[i];
    return NULL;
}

struct gpu *gpu_at(uint32_t index)
{
    return index < found_count ? &gpus[index] : NULL;
}

uint32_t gpu_count(void)
{
    return found_count;
}

uint32_t hsa_agent_device(uint64_t handle)
{
    const struct gpu *gpu = rocr_is_up ? gpu_of((hsa_agent_t){handle}) : NULL;
    return gpu ? gpu->device : 0;
}

uint32_t hsa_gpu_device(uint32_t index, const char *uuid)
{
    for (uint32_t i = 0; rocr_is_up && i < found_count; i++)
        if (uuid ? *uuid && strstr(gpus[i].uuid, uuid) == gpus[i].uuid : i == index)
            return gpus[i].device;
    return 0;
}

uint32_t hsa_gpu_device_at(uint32_t location, uint32_t index)
{
    uint32_t device = 0, matches = 0;
    for (uint32_t i = 0; rocr_is_up && i < found_count; i++) {
        if (gpus[i].location != location)
            continue;
        if (i == index)
            return gpus[i].device;
        device = gpus[i].device;
        matches++;
    }
    return matches == 1 ? device : 0;
}

/* The first line of a file, without its newline. Empty if it cannot be read. */
static void read_line(const char *path, char *text, size_t size)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, text, size - 1);
    if (fd >= 0)
        close(fd);
    text[length > 0 ? length : 0] = '\0';
    text[strcspn(text, "\n")] = '\0';
}

uint32_t gpu_driver_id(const struct gpu *gpu)
{
    uint32_t node = 0;
    char path[80];
    char text[16];
    rocr.hsa_agent_get_info(gpu->agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, &node);
    snprintf(path, sizeof path, "/sys/class/kfd/kfd/topology/nodes/%u/gpu_id", node);
    read_line(path, text, sizeof text);
    return (uint32_t)strtoul(text, NULL, 10);
}

/* A partition's number takes the place of the PCI function, but only function 0 is in sysfs. */
static void read_card_file(const struct gpu *gpu, const char *name, char *text, size_t size)
{
    char path[128];
    snprintf(path, sizeof path, "/sys/bus/pci/devices/%.*s.0/%s", (int)strcspn(gpu->identity, "."),
             gpu->identity, name);
    read_line(path, text, size);
}

/* The pools of a GPU are views of one memory. */
static hsa_status_t find_memory_bytes(hsa_amd_memory_pool_t pool, void *largest)
{
    hsa_amd_segment_t segment = HSA_AMD_SEGMENT_GROUP;
    size_t bytes = 0;
    rocr.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT, &segment);
    rocr.hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &bytes);
    if (segment == HSA_AMD_SEGMENT_GLOBAL && bytes > *(uint64_t *)largest)
        *(uint64_t *)largest = bytes;
    return HSA_STATUS_SUCCESS;
}

/* The first ISA's name ends in ":xnack+" or ":xnack-" on a GPU that has the choice. */
static hsa_status_t find_xnack(hsa_isa_t isa, void *answer)
{
    char name[128] = "";
    uint32_t length = 0;
    rocr.hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length);
    if (length < sizeof name && rocr.hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name) == HSA_STATUS_SUCCESS)
        *(uint32_t *)answer = strstr(name, "xnack+") ? IPROF_YES : IPROF_NO;
    return HSA_STATUS_INFO_BREAK;
}

static uint32_t describe(const struct gpu *gpu, uint32_t index)
{
    char product[64 + 1] = "";
    char compute_partition[16];
    char memory_partition[16];
    uint8_t properties[8] = {0};
    struct iprof_device device = {
        .api = THIS_API,
        .index = index,
        .identity = gpu->identity,
        .name = gpu->name,
        .product = product,
        .is_gpu = true,
        .xccs = gpu->xccs,
        .compute_partition = compute_partition,
        .memory_partition = memory_partition,
    };
    (void)QUERY(gpu->agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME, product);
    (void)QUERY(gpu->agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, device.compute_units);
    (void)QUERY(gpu->agent, HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, device.clock_mhz);
    if (QUERY(gpu->agent, AGENT_INFO_MEMORY_PROPERTIES, properties))
        device.apu = properties[0] & MEMORY_PROPERTY_IS_APU ? IPROF_YES : IPROF_NO;
    rocr.hsa_agent_iterate_isas(gpu->agent, find_xnack, &device.xnack);
    rocr.hsa_amd_agent_iterate_memory_pools(gpu->agent, find_memory_bytes, &device.memory_bytes);
    read_card_file(gpu, "current_compute_partition", compute_partition, sizeof compute_partition);
    read_card_file(gpu, "current_memory_partition", memory_partition, sizeof memory_partition);
    return define_device(device);
}

static void find_identity(struct gpu *gpu)
{
    uint32_t domain = 0;
    uint32_t place = 0;
    (void)QUERY(gpu->agent, HSA_AMD_AGENT_INFO_DOMAIN, domain);
    (void)QUERY(gpu->agent, HSA_AMD_AGENT_INFO_BDFID, place);
    gpu->location = place & 0xffff;
    int length = snprintf(gpu->identity, sizeof gpu->identity, "%04x:%02x:%02x.%x", domain, place >> 8 & 0xff,
                          place >> 3 & 0x1f, place & 7);

    /* Older drivers give all partitions of a card one address. */
    uint32_t node = 0;
    for (const struct gpu *earlier = gpus; earlier < gpus + found_count; earlier++)
        if (strcmp(earlier->identity, gpu->identity) == 0 &&
            QUERY(gpu->agent, HSA_AMD_AGENT_INFO_DRIVER_NODE_ID, node))
            snprintf(gpu->identity + length, sizeof gpu->identity - length, "#%u", node);
}

static hsa_status_t add_agent(hsa_agent_t agent, void *unused)
{
    (void)unused;
    hsa_device_type_t type;
    if (!QUERY(agent, HSA_AGENT_INFO_DEVICE, type) || type != HSA_DEVICE_TYPE_GPU || found_count == MAX_GPUS)
        return HSA_STATUS_SUCCESS;
    struct gpu gpu = {.agent = agent};
    (void)QUERY(agent, HSA_AGENT_INFO_NAME, gpu.name);
    (void)QUERY(agent, HSA_AMD_AGENT_INFO_UUID, gpu.uuid);
    (void)QUERY(agent, AGENT_INFO_NUM_XCC, gpu.xccs);
    find_identity(&gpu);

    /* A runtime that is started again finds the same GPUs under new handles. */
    const struct gpu *before = &gpus[found_count];
    gpu.device = strcmp(before->identity, gpu.identity) == 0 ? before->device : describe(&gpu, found_count);
    gpus[found_count++] = gpu;
    return HSA_STATUS_SUCCESS;
}

void agents_load(void)
{
    found_count = 0;
    rocr.hsa_iterate_agents(add_agent, NULL);
}
