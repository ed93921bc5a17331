/* Allocations that no API above HSA answers for. */
#include "core/device/memory.h"
#include "agents.h"
#include "hooks.h"
#include "submitter.h"

bool hsa_locate(const void *address, uint32_t *device)
{
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    if (!rocr_is_up || !address ||
        rocr.hsa_amd_pointer_info((void *)address, &info, NULL, NULL, NULL) != HSA_STATUS_SUCCESS ||
        info.type == HSA_EXT_POINTER_TYPE_UNKNOWN || info.type == HSA_EXT_POINTER_TYPE_LOCKED)
        return false;
    const struct gpu *gpu = gpu_of(info.agentOwner);
    *device = gpu ? gpu->device : 0;
    return true;
}

/* These record what the program asked for, which is not what they take from ROCr. */
static bool has_own_account(unsigned caller)
{
    return caller_is_hip(caller) || caller_is_opencl(caller);
}

void hsa_allocate_after(struct call *call, struct hsa_allocate *facts)
{
    if (call->failed || has_own_account(call->caller))
        return;
    uint32_t device = 0;
    bool is_host = facts->locks || (hsa_locate(facts->address, &device) && !device);
    memory_allocated(origin_current(), call->function,
                     (struct allocation){
                         .address = (uintptr_t)facts->address,
                         .bytes = facts->bytes,
                         .device = device,
                         .memory = is_host ? IPROF_MEMORY_PINNED : IPROF_MEMORY_DEVICE,
                     });
}

/* Whoever frees it: this is also how the allocations of a HIP device that is reset come to an end. But HIP
 * locks and unlocks memory around its copies, and that frees nothing. */
void hsa_free_before(struct call *call, struct hsa_free *facts)
{
    if (!(facts->unlocks && has_own_account(call->caller)))
        facts->pending = memory_free_begin((uintptr_t)facts->address);
}

void hsa_free_after(struct call *call, struct hsa_free *facts)
{
    if (facts->pending.known)
        memory_free_end(origin_current(), facts->pending, call->failed);
}
