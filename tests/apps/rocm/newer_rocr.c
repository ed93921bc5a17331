/* A stand-in for what no runtime at hand has. Named first in HSA_TOOLS_LIB on ROCr 7.2, it lengthens AMD's
 * table by the functions of later releases, builds them on the real ones, and offers the table to tools as
 * AMD's builds do: through rocprofiler-register.
 *
 * $NEWER_ROCR_QUEUES sends every hsa_queue_create(), and so an unmodified HIP's, another way:
 *     descriptor   through hsa_amd_queue_create(), as HIP does from ROCm 10
 *     counted      through hsa_amd_counted_queue_acquire()
 *     hidden       to a queue that no tool hears of, although its hook was called */
#include "newer_rocr.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    CORE_QUEUE_CREATE = 7,
    CORE_QUEUE_DESTROY = 9,
    AMD_SET_MASK = 10,
    AMD_ASYNC_COPY = 15,
    AMD_SET_PRIORITY = 39,
    AMD_QUEUE_INFO = 68,
    AMD_COUNTED_ACQUIRE = 76,
    AMD_COUNTED_RELEASE,
    AMD_BATCH_COPY,
    AMD_QUEUE_CREATE = 86,
    AMD_SLOTS,
    CORE_SLOTS = 125,
    MAX_QUEUES = 64
};

/* As ROCr made them, and as the tools left them. */
static void *real_core[CORE_SLOTS], *real_amd[AMD_SLOTS], *hooked_core[CORE_SLOTS];
static struct table *amd;
#define AS(function, entry) ((__typeof__(&function))(entry))

static struct queue_settings settings[MAX_QUEUES];

struct queue_settings *newer_rocr_settings_of(const hsa_queue_t *queue)
{
    struct queue_settings *found = settings;
    while (found->queue && found->queue != queue && found < settings + MAX_QUEUES - 1)
        found++;
    if (found->queue != queue || !queue)
        *found = (struct queue_settings){queue, HSA_AMD_QUEUE_PRIORITY_NORMAL, UINT32_MAX};
    return found;
}

static hsa_status_t set_priority(hsa_queue_t *queue, hsa_amd_queue_priority_t priority)
{
    newer_rocr_settings_of(queue)->priority = priority;
    return AS(hsa_amd_queue_set_priority, real_amd[AMD_SET_PRIORITY])(queue, priority);
}

static hsa_status_t set_mask(const hsa_queue_t *queue, uint32_t bits, const uint32_t *mask)
{
    newer_rocr_settings_of(queue)->mask = bits ? mask[0] : UINT32_MAX;
    return AS(hsa_amd_queue_cu_set_mask, real_amd[AMD_SET_MASK])(queue, bits, mask);
}

static hsa_status_t create_one(hsa_agent_t agent, struct queue_descriptor *wanted)
{
    hsa_status_t status = AS(hsa_queue_create, real_core[CORE_QUEUE_CREATE])(
        agent, wanted->ring_bytes / 64, wanted->type, wanted->callback, wanted->data, wanted->scratch_bytes,
        UINT32_MAX, &wanted->queue);
    if (status == HSA_STATUS_SUCCESS)
        status = set_priority(wanted->queue, wanted->priority);
    if (status == HSA_STATUS_SUCCESS && wanted->cu_mask_bits)
        status = set_mask(wanted->queue, wanted->cu_mask_bits, wanted->cu_mask);
    return status;
}

/* A DMA queue is an AQL queue too, here. */
static hsa_status_t create_queues(hsa_agent_t agent, struct queue_descriptor *descriptors, uint32_t count)
{
    hsa_status_t first_error = HSA_STATUS_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        hsa_status_t status = create_one(agent, &descriptors[i]);
        first_error = first_error ? first_error : status;
    }
    return first_error;
}

/* It never shares. */
static hsa_status_t acquire(hsa_agent_t agent, hsa_queue_type_t type, hsa_amd_queue_priority_t priority,
                            error_callback *callback, void *data, uint64_t flags, hsa_queue_t **queue)
{
    (void)flags;
    if (!queue || priority > HSA_AMD_QUEUE_PRIORITY_HIGH)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    return AS(hsa_queue_create, real_core[CORE_QUEUE_CREATE])(agent, 16384, type, callback, data, 0, 0,
                                                              queue);
}

/* Of an operation's entries, only the last has its signal. They go to one engine, so it finishes last. */
static hsa_status_t copy_batch(const struct copy_operation *operations, uint32_t count,
                               uint32_t dependency_count, const hsa_signal_t *dependencies)
{
    static hsa_signal_t unwatched;
    __typeof__(&hsa_amd_memory_async_copy) copy = real_amd[AMD_ASYNC_COPY];
    hsa_status_t status =
        unwatched.handle ? HSA_STATUS_SUCCESS : hsa_signal_create(1000, 0, NULL, &unwatched);
    for (const struct copy_operation *op = operations; op < operations + count && !status; op++) {
        if (!op->entries)
            status = copy(op->target, op->target_agent, op->source, op->source_agent, op->bytes,
                          dependency_count, dependencies, op->signal);
        for (unsigned i = 0; i < op->entries && !status; i++)
            status = copy(((void **)op->target)[i], op->target_agents[i],
                          op->type == COPY_LINEAR ? ((void **)op->source)[i] : op->source, op->source_agent,
                          op->type == COPY_LINEAR ? op->sizes[i] : op->bytes, dependency_count, dependencies,
                          i + 1 == op->entries ? op->signal : unwatched);
    }
    return status;
}

hsa_status_t hsa_amd_queue_create(hsa_agent_t agent, struct queue_descriptor *descriptors, uint32_t count)
{
    return AS(create_queues, amd->slots[AMD_QUEUE_CREATE])(agent, descriptors, count);
}

hsa_status_t hsa_amd_counted_queue_acquire(hsa_agent_t agent, hsa_queue_type_t type,
                                           hsa_amd_queue_priority_t priority, error_callback *callback,
                                           void *data, uint64_t flags, hsa_queue_t **queue)
{
    return AS(acquire, amd->slots[AMD_COUNTED_ACQUIRE])(agent, type, priority, callback, data, flags, queue);
}

hsa_status_t hsa_amd_counted_queue_release(hsa_queue_t *queue)
{
    return AS(hsa_queue_destroy, amd->slots[AMD_COUNTED_RELEASE])(queue);
}

hsa_status_t hsa_amd_memory_async_batch_copy(const struct copy_operation *operations, uint32_t count,
                                             uint32_t dependency_count, const hsa_signal_t *dependencies)
{
    return AS(copy_batch, amd->slots[AMD_BATCH_COPY])(operations, count, dependency_count, dependencies);
}

hsa_status_t newer_rocr_queue_info(hsa_queue_t *queue, int attribute, void *value)
{
    return AS(newer_rocr_queue_info, amd->slots[AMD_QUEUE_INFO])(queue, attribute, value);
}

static hsa_status_t create_another_way(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                       error_callback *callback, void *data, uint32_t scratch_bytes,
                                       uint32_t lds_bytes, hsa_queue_t **queue)
{
    const char *way = getenv("NEWER_ROCR_QUEUES");
    way = way ? way : "";
    if (strcmp(way, "counted") == 0)
        return AS(acquire, amd->slots[AMD_COUNTED_ACQUIRE])(agent, type, HSA_AMD_QUEUE_PRIORITY_NORMAL,
                                                            callback, data, 0, queue);
    struct queue_descriptor wanted = {1,
                                      .ring_bytes = size * 64,
                                      .priority = HSA_AMD_QUEUE_PRIORITY_NORMAL,
                                      .callback = callback,
                                      .data = data,
                                      .type = type,
                                      .scratch_bytes = scratch_bytes};
    hsa_status_t status;
    if (strcmp(way, "descriptor") == 0) {
        status = AS(create_queues, amd->slots[AMD_QUEUE_CREATE])(agent, &wanted, 1);
    } else {
        AS(hsa_queue_create, hooked_core[CORE_QUEUE_CREATE])
        (agent, size, type, callback, data, scratch_bytes, lds_bytes, queue);
        status = create_one(agent, &wanted);
    }
    *queue = wanted.queue;
    return status;
}

bool OnLoad(struct table *root, uint64_t version, uint64_t failed_count, const char *const *failed_names)
{
    (void)failed_count;
    (void)failed_names;
    struct table *core = root->slots[0], *short_amd = root->slots[1];
    size_t bytes = sizeof *amd + sizeof real_amd, short_bytes = short_amd->bytes - sizeof *amd;
    short_bytes = short_bytes < sizeof real_amd ? short_bytes : sizeof real_amd;
    memcpy(real_core, core->slots, sizeof real_core);
    memcpy(real_amd, short_amd->slots, short_bytes);
    amd = calloc(1, bytes);
    *amd = (struct table){short_amd->major, bytes, short_amd->step};
    memcpy(amd->slots, real_amd, sizeof real_amd);
    amd->slots[AMD_SET_MASK] = set_mask;
    amd->slots[AMD_SET_PRIORITY] = set_priority;
    amd->slots[AMD_COUNTED_ACQUIRE] = acquire;
    amd->slots[AMD_COUNTED_RELEASE] = real_core[CORE_QUEUE_DESTROY];
    amd->slots[AMD_BATCH_COPY] = copy_batch;
    amd->slots[AMD_QUEUE_CREATE] = create_queues;

    /* ROCr's own exports go on jumping through its own table. */
    root->slots[1] = amd;
    uint64_t id;
    rocprofiler_register_library_api_table("hsa", NULL, (uint32_t)version, (void *[]){root}, 1, &id);
    root->slots[1] = short_amd;
    memcpy(short_amd->slots, amd->slots, short_bytes);

    memcpy(hooked_core, core->slots, sizeof hooked_core);
    if (getenv("NEWER_ROCR_QUEUES"))
        core->slots[CORE_QUEUE_CREATE] = create_another_way;
    return true;
}
