/* hsa_amd_queue_create(), with which HIP makes its queues from ROCm 10. There is no intercepting form of it.
 * So ROCr checks the descriptors and makes the queues, and then each compute queue is exchanged for an
 * intercept queue. */
#include "timing/queues.h"

#define DESCRIPTOR_VERSION 1
#define ENGINE_COMPUTE 0

/* hsa_amd_queue_create_desc_t, as it is for the compute engine. */
struct descriptor {
    uint16_t version, placement;
    uint8_t engine;
    uint32_t ring_bytes;
    hsa_amd_queue_priority_t priority;
    queue_error_callback callback;
    void *callback_data;
    hsa_queue_t *queue;
    const uint32_t *cu_mask;
    hsa_queue_type32_t type;
    uint32_t scratch_bytes, cu_mask_bits;
    uint8_t reserved[36];
};
_Static_assert(sizeof(struct descriptor) == 96, "the runtime's layout");

static bool apply_settings(const struct descriptor *wanted, hsa_queue_t *queue)
{
    if (wanted->priority != HSA_AMD_QUEUE_PRIORITY_NORMAL &&
        rocr.hsa_amd_queue_set_priority(queue, wanted->priority) != HSA_STATUS_SUCCESS)
        return false;
    if (!wanted->cu_mask_bits)
        return true;
    int status = rocr.hsa_amd_queue_cu_set_mask(queue, wanted->cu_mask_bits, wanted->cu_mask);
    return status == HSA_STATUS_SUCCESS || status == HSA_STATUS_CU_MASK_REDUCED;
}

/* False if the program keeps the queue that it has. */
static bool exchange(hsa_agent_t agent, struct descriptor *descriptor)
{
    hsa_queue_t *intercepted;
    if (queue_create(agent, descriptor->queue->size, descriptor->type, descriptor->callback,
                     descriptor->callback_data, descriptor->scratch_bytes, UINT32_MAX,
                     &intercepted) != HSA_STATUS_SUCCESS)
        return false;
    if (!apply_settings(descriptor, intercepted)) {
        queue_destroy(intercepted);
        return false;
    }
    rocr.hsa_queue_destroy(descriptor->queue);
    descriptor->queue = intercepted;
    return true;
}

static hsa_status_t create_queues(hsa_agent_t agent, void *given, uint32_t count)
{
    struct descriptor *descriptors = given;
    bool is_timed = queues_are_timed(agent) && descriptors && count;
    if (!is_timed || descriptors->version != DESCRIPTOR_VERSION) {
        hsa_status_t status = rocr.amd_queue_create(agent, given, count);
        if (is_timed && status == HSA_STATUS_SUCCESS)
            queue_warn_untimed();
        return status;
    }

    /* Part of a batch may fail, and the rest is still the program's. */
    for (uint32_t i = 0; i < count; i++)
        descriptors[i].queue = NULL;
    hsa_status_t status = rocr.amd_queue_create(agent, descriptors, count);
    for (struct descriptor *each = descriptors; each < descriptors + count; each++) {
        if (!each->queue || each->engine != ENGINE_COMPUTE)
            continue;
        if (queues_come_from_a_tool)
            queue_join(agent, each->queue);
        else if (!exchange(agent, each))
            queue_warn_untimed();
    }
    return status;
}

void descriptor_queues_load(void)
{
    ROCR_REPLACE(amd_queue_create, create_queues);
}
