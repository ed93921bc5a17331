/* The bytes and direction of copies and fills. */
#include "core/device/memory.h"
#include "state.h"

/* HIP_MEMCPY3D, whose numbers are `unsigned` before HIP 6 and `size_t` since. */
#define DRIVER_VOLUME(number)                  \
    struct {                                   \
        struct {                               \
            number x, y, z, level;             \
            int memory_type;                   \
            const void *host, *device, *array; \
            number pitch, height;              \
        } source, target;                      \
        number width_bytes, height, depth;     \
    }
typedef DRIVER_VOLUME(unsigned) narrow_volume;
typedef DRIVER_VOLUME(size_t) wide_volume;

/* The address of one end of a driver-style copy, or NULL for an array. */
static const void *driver_end(int memory_type, const void *host, const void *device)
{
    bool is_old = runtime_is_before_6();
    if (memory_type == (is_old ? 0 : 1))
        return host;
    return memory_type == (is_old ? 2 : 10) ? NULL : device;
}

#define READ_DRIVER_VOLUME(facts, type)                                                                 \
    do {                                                                                                \
        const type *copy = (facts)->driver_volume;                                                      \
        (facts)->source = driver_end(copy->source.memory_type, copy->source.host, copy->source.device); \
        (facts)->target = driver_end(copy->target.memory_type, copy->target.host, copy->target.device); \
        (facts)->bytes = (size_t)copy->width_bytes * copy->height * copy->depth;                        \
    } while (0)

static void read_volume(struct hip_move *facts)
{
    const struct hipMemcpy3DParms *copy = facts->volume;
    hipArray_const_t array = copy->srcArray ? copy->srcArray : copy->dstArray;
    facts->source = copy->srcArray ? NULL : copy->srcPtr.ptr;
    facts->target = copy->dstArray ? NULL : copy->dstPtr.ptr;
    facts->kind = copy->kind;
    /* With an array, the width counts its elements. */
    facts->bytes = copy->extent.width * (array ? array_element_bytes(array) : 1) * copy->extent.height *
                   copy->extent.depth;
}

static void read_parameters(struct hip_move *facts)
{
    const hip_Memcpy2D *plane = facts->driver_plane;
    if (plane || facts->driver_volume)
        facts->kind = hipMemcpyDefault;
    if (facts->volume) {
        read_volume(facts);
    } else if (plane) {
        facts->source = driver_end(plane->srcMemoryType, plane->srcHost, plane->srcDevice);
        facts->target = driver_end(plane->dstMemoryType, plane->dstHost, plane->dstDevice);
        facts->bytes = plane->WidthInBytes * plane->Height;
    } else if (facts->driver_volume && runtime_is_before_6()) {
        READ_DRIVER_VOLUME(facts, narrow_volume);
    } else if (facts->driver_volume) {
        READ_DRIVER_VOLUME(facts, wide_volume);
    }
}

enum place {
    ON_DEVICE, /* or managed */
    PINNED,
    PAGEABLE
};

static enum place place_of(const void *address)
{
    struct allocation known;
    uint32_t device;
    if (!address)
        return ON_DEVICE;
    if (memory_find(address, &known))
        return known.memory == IPROF_MEMORY_PINNED ? PINNED : ON_DEVICE;
    /* A module's variable, or another process's buffer. */
    if (hsa_locate && hsa_locate(address, &device))
        return device ? ON_DEVICE : PINNED;
    return PAGEABLE;
}

static void find_direction(struct hip_move *facts)
{
    int kind = facts->kind;
    bool is_deduced = kind == hipMemcpyDefault;
    bool from_host = kind == hipMemcpyHostToHost || kind == hipMemcpyHostToDevice;
    bool to_host = kind == hipMemcpyHostToHost || kind == hipMemcpyDeviceToHost;
    enum place source = from_host || is_deduced ? place_of(facts->source) : ON_DEVICE;
    enum place target = to_host || is_deduced ? place_of(facts->target) : ON_DEVICE;
    from_host |= source != ON_DEVICE;
    to_host |= target != ON_DEVICE;

    if (from_host)
        facts->direction = to_host ? IPROF_DIRECTION_H2H : IPROF_DIRECTION_H2D;
    else
        facts->direction = to_host ? IPROF_DIRECTION_D2H : IPROF_DIRECTION_D2D;
    if (source == PAGEABLE || target == PAGEABLE)
        facts->flags |= IPROF_TRANSFER_PAGEABLE;
}

void hip_move_before(struct call *call, struct hip_move *facts)
{
    runtime_describe();
    facts->is_captured = stream_is_captured(facts->stream, facts->per_thread);
    if (facts->is_captured)
        return;
    facts->flags = facts->is_async ? IPROF_TRANSFER_ASYNC : 0;
    facts->direction = IPROF_DIRECTION_FILL;
    if (!facts->is_fill) {
        read_parameters(facts);
        find_direction(facts);
    }
    submission_begins(&(struct intent){
        .origin = origin_of(call),
        .stream = stream_number(facts->stream, facts->per_thread),
        .direction = facts->direction,
        .bytes = facts->bytes,
    });
}

void hip_move_after(struct call *call, struct hip_move *facts)
{
    submission_ends();
    if (call->failed || facts->is_captured)
        return;
    memory_transferred(call, facts->direction, facts->bytes, facts->flags);
    if (!facts->is_async)
        collect_finished();
}
