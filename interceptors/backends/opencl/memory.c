/* Follows buffers, images and shared virtual memory from creation to release. */
#include "core/device/memory.h"
#include "state.h"

/* Memory belongs to a context. It is shown on the context's first device. */
static uint32_t first_device(cl_context context)
{
    cl_device_id all[64];
    if (REAL(clGetContextInfo)(context, CL_CONTEXT_DEVICES, sizeof all, all, NULL) != CL_SUCCESS)
        return 0;
    const struct device *device = device_of(all[0]);
    return device ? device->id : 0;
}

bool address_is_on_device(const void *address)
{
    struct allocation allocation;
    return memory_find(address, &allocation) && allocation.memory != IPROF_MEMORY_PINNED;
}

static void *host_address_of(cl_mem object)
{
    void *address = NULL;
    REAL(clGetMemObjectInfo)(object, CL_MEM_HOST_PTR, sizeof address, &address, NULL);
    return address;
}

bool object_is_on_host(cl_mem object)
{
    cl_mem_flags flags = 0;
    REAL(clGetMemObjectInfo)(object, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    if (flags & CL_MEM_USE_HOST_PTR)
        return !address_is_on_device(host_address_of(object));
    return flags & CL_MEM_ALLOC_HOST_PTR;
}

/* An image made from a buffer has no memory of its own, and neither has an object over shared virtual memory.
 */
static bool borrows_memory(cl_mem object, cl_mem_flags flags)
{
    cl_mem parent = NULL;
    struct allocation allocation;
    REAL(clGetMemObjectInfo)(object, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, &parent, NULL);
    return parent || (flags & CL_MEM_USE_HOST_PTR && memory_find(host_address_of(object), &allocation));
}

static void CL_CALLBACK destroyed(cl_mem object, void *unused)
{
    (void)unused;
    struct guest guest = guest_enter();
    if (process_attach())
        memory_freed(origin_current(), (uintptr_t)object);
    guest_leave(guest);
}

void cl_new_memory_after(struct call *call, struct cl_new_memory *facts)
{
    size_t bytes;
    if (call->failed ||
        REAL(clGetMemObjectInfo)(facts->result, CL_MEM_SIZE, sizeof bytes, &bytes, NULL) != CL_SUCCESS)
        return;
    if (facts->flags & CL_MEM_COPY_HOST_PTR)
        memory_transferred(call, IPROF_DIRECTION_H2D, bytes, 0);

    if (borrows_memory(facts->result, facts->flags) || !REAL(clSetMemObjectDestructorCallback) ||
        REAL(clSetMemObjectDestructorCallback)(facts->result, destroyed, NULL) != CL_SUCCESS)
        return;
    bool on_host = facts->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR);
    memory_allocated(origin_of(call), call->function,
                     (struct allocation){
                         .address = (uintptr_t)facts->result,
                         .is_handle = true,
                         .bytes = bytes,
                         .device = first_device(facts->context),
                         .memory = on_host ? IPROF_MEMORY_PINNED : IPROF_MEMORY_DEVICE,
                     });
}

void cl_allocate_after(struct call *call, struct cl_allocate *facts)
{
    if (facts->result)
        memory_allocated(origin_of(call), call->function,
                         (struct allocation){
                             .address = (uintptr_t)facts->result,
                             .bytes = facts->bytes,
                             .device = first_device(facts->context),
                             .memory = facts->memory,
                         });
}

void cl_free_before(struct call *call, struct cl_free *facts)
{
    (void)call;
    facts->pending = memory_free_begin((uintptr_t)facts->address);
}

void cl_free_after(struct call *call, struct cl_free *facts)
{
    memory_free_end(origin_of(call), facts->pending, call->failed);
}
