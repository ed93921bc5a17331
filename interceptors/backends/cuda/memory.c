/* Allocations, as the program asked for them. */
#include "state.h"

static struct origin origin_of_driver_call(const struct call *call)
{
    struct origin origin = origin_current();
    return origin.has_call ? origin : origin_of(call);
}

void cuda_allocate_after(struct call *call, struct cuda_allocate *facts)
{
    if (call->failed || (facts->is_async && stream_is_captured(facts->stream, facts->per_thread)))
        return;
    memory_allocated(origin_of_driver_call(call), call->function,
                     (struct allocation){
                         .address = facts->address,
                         .bytes = facts->bytes,
                         .device = facts->memory == IPROF_MEMORY_PINNED ? 0 : driver_current_device(),
                         .memory = facts->memory,
                     });
}

/* Of one channel. The compressed and video formats take about a byte for each. */
static size_t format_bytes(CUarray_format format)
{
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
    case CU_AD_FORMAT_UNORM_INT16X1 ... CU_AD_FORMAT_UNORM_INT16X4:
    case CU_AD_FORMAT_SNORM_INT16X1 ... CU_AD_FORMAT_SNORM_INT16X4:
        return 2;
    default:
        return 1;
    }
}

void cuda_new_array_after(struct call *call, struct cuda_new_array *facts)
{
    if (call->failed)
        return;
    const CUDA_ARRAY_DESCRIPTOR *plane = facts->plane;
    CUDA_ARRAY3D_DESCRIPTOR shape =
        plane ? (CUDA_ARRAY3D_DESCRIPTOR){plane->Width, plane->Height, 0, plane->Format, plane->NumChannels}
              : *facts->volume;
    uint64_t elements = shape.Width * (shape.Height ? shape.Height : 1) * (shape.Depth ? shape.Depth : 1);
    memory_allocated(origin_of_driver_call(call), call->function,
                     (struct allocation){
                         .address = (uintptr_t)facts->array,
                         .bytes = elements * shape.NumChannels * format_bytes(shape.Format),
                         .device = driver_current_device(),
                         .is_handle = true,
                     });
}

void cuda_free_before(struct call *call, struct cuda_free *facts)
{
    (void)call;
    if (!facts->bytes && !(facts->is_async && stream_is_captured(facts->stream, facts->per_thread)))
        facts->pending = memory_free_begin(facts->address);
}

void cuda_free_after(struct call *call, struct cuda_free *facts)
{
    struct origin origin = origin_of_driver_call(call);
    memory_free_end(origin, facts->pending, call->failed);

    /* An unmapped range stays reserved, so no other thread can have been given it meanwhile. */
    struct allocation mapped;
    for (uintptr_t address = facts->address;
         !call->failed && address < facts->address + facts->bytes && memory_find((void *)address, &mapped);
         address = mapped.address + mapped.bytes)
        memory_freed(origin, mapped.address);
}
