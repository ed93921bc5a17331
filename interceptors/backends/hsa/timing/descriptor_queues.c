/* hsa_amd_queue_create(), with which HIP makes its queues from ROCm 10. It has no intercepting form, so each
 * compute queue is made by the older function and then given its priority and CU mask.
 *
 * No queue may be destroyed here. That waits for ROCr's event thread, which may be waiting for a lock that
 * HIP holds during this call. */
#include <string.h>

#include "timing/queues.h"

#define DESCRIPTOR_VERSION 1
#define ENGINE_COMPUTE 0
#define KNOWN_PLACEMENTS \
    3 /* of the ring and of its indices in device memory; an intercept queue has both on the host */
#define PACKET_BYTES 64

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

/* Whatever is wrong or new in a descriptor is for ROCr to answer. */
static bool is_understood(const struct descriptor *wanted)
{
    static const struct descriptor zeros;
    return wanted->version == DESCRIPTOR_VERSION && wanted->engine == ENGINE_COMPUTE &&
           !(wanted->placement & ~KNOWN_PLACEMENTS) && wanted->ring_bytes % PACKET_BYTES == 0 &&
           wanted->priority <= HSA_AMD_QUEUE_PRIORITY_HIGH && wanted->cu_mask_bits % 32 == 0 &&
           !wanted->cu_mask == !wanted->cu_mask_bits &&
           memcmp(wanted->reserved, zeros.reserved, sizeof zeros.reserved) == 0;
}

static hsa_status_t create_one(hsa_agent_t agent, struct descriptor *wanted)
{
    hsa_queue_t *queue;
    if (!queues_come_from_a_tool && is_understood(wanted) &&
        queue_create(agent, wanted->ring_bytes / PACKET_BYTES, wanted->type, wanted->callback,
                     wanted->callback_data, wanted->scratch_bytes, UINT32_MAX,
                     &queue) == HSA_STATUS_SUCCESS &&
        apply_settings(wanted, queue)) {
        wanted->queue = queue;
        return HSA_STATUS_SUCCESS;
    }
    hsa_status_t status = rocr.amd_queue_create(agent, wanted, 1);
    if (status != HSA_STATUS_SUCCESS || wanted->engine != ENGINE_COMPUTE)
        return status;
    if (queues_come_from_a_tool)
        queue_join(agent, wanted->queue);
    else
        queue_warn_untimed();
    return status;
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

    /* As in ROCr, the rest of a batch is made even if a part fails. */
    hsa_status_t first_error = HSA_STATUS_SUCCESS;
    for (uint32_t i = 0; i < count; i++) {
        hsa_status_t status = create_one(agent, &descriptors[i]);
        if (first_error == HSA_STATUS_SUCCESS)
            first_error = status;
    }
    return first_error;
}

void descriptor_queues_load(void)
{
    ROCR_REPLACE(amd_queue_create, create_queues);
}
