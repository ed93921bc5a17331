/* Allocations, as the program asked for them. */
#include "core/device/memory.h"
#include "core/guest/map.h"
#include "state.h"

static struct map element_sizes; /* of arrays, whose struct is private from HIP 6 */

static uint64_t volume_of(size_t width, size_t height, size_t depth)
{
    return (uint64_t)width * (height ? height : 1) * (depth ? depth : 1);
}

void hip_allocate_after(struct call *call, struct hip_allocate *facts)
{
    runtime_describe();
    if (call->failed || stream_is_captured(facts->stream, false))
        return;
    uint32_t device = 0;
    if (facts->memory != IPROF_MEMORY_PINNED &&
        !(hsa_locate && hsa_locate(facts->address, &device) && device))
        device = runtime_current_device();
    memory_allocated(origin_of(call), call->function,
                     (struct allocation){
                         .address = (uintptr_t)facts->address,
                         .bytes = volume_of(facts->width, facts->height, facts->depth),
                         .device = device,
                         .memory = facts->memory,
                     });
}

static size_t format_bytes(enum hipArray_Format format)
{
    switch (format) {
    case HIP_AD_FORMAT_UNSIGNED_INT8:
    case HIP_AD_FORMAT_SIGNED_INT8:
        return 1;
    case HIP_AD_FORMAT_UNSIGNED_INT16:
    case HIP_AD_FORMAT_SIGNED_INT16:
    case HIP_AD_FORMAT_HALF:
        return 2;
    default:
        return 4;
    }
}

void hip_new_array_after(struct call *call, struct hip_new_array *facts)
{
    if (call->failed)
        return;
    const hipChannelFormatDesc *bits = facts->channels;
    size_t element_bytes = bits ? (size_t)(bits->x + bits->y + bits->z + bits->w) / 8 : 0;
    uint64_t elements = volume_of(facts->width, facts->height, facts->depth);
    if (facts->plane) {
        element_bytes = format_bytes(facts->plane->Format) * facts->plane->NumChannels;
        elements = volume_of(facts->plane->Width, facts->plane->Height, 1);
    } else if (facts->volume) {
        element_bytes = format_bytes(facts->volume->Format) * facts->volume->NumChannels;
        elements = volume_of(facts->volume->Width, facts->volume->Height, facts->volume->Depth);
    }
    map_set(&element_sizes, (uintptr_t)facts->array, (void *)element_bytes);
    memory_allocated(origin_of(call), call->function,
                     (struct allocation){
                         .address = (uintptr_t)facts->array,
                         .bytes = elements * element_bytes,
                         .device = runtime_current_device(),
                         .is_handle = true,
                     });
}

size_t array_element_bytes(hipArray_const_t array)
{
    return (size_t)map_get(&element_sizes, (uintptr_t)array);
}

void hip_free_before(struct call *call, struct hip_free *facts)
{
    (void)call;
    if (!stream_is_captured(facts->stream, false))
        facts->pending = memory_free_begin((uintptr_t)facts->address);
}

void hip_free_after(struct call *call, struct hip_free *facts)
{
    memory_free_end(origin_of(call), facts->pending, call->failed);
    if (!facts->is_async)
        collect_finished();
}
