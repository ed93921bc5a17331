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

/* hipMemcpy3DPeerParms and hipMemcpy3DBatchOp, which headers before 7.1 lack. */
struct peer_volume {
    struct {
        hipArray_t array;
        struct hipPos position;
        struct hipPitchedPtr pointer;
        int device;
    } source, target;
    struct hipExtent extent;
};

#define OPERAND_IS_ARRAY 2
struct batch_volume {
    struct {
        int type;
        void *address; /* or an array */
        size_t layout[3];
    } source, target;
    struct hipExtent extent;
    int order;
    unsigned flags;
};

/* With an array, the width counts its elements. */
static size_t volume_bytes(struct hipExtent extent, hipArray_const_t array)
{
    return extent.width * (array ? array_element_bytes(array) : 1) * extent.height * extent.depth;
}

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
    facts->bytes = volume_bytes(copy->extent, array);
}

static void read_parameters(struct hip_move *facts)
{
    const hip_Memcpy2D *plane = facts->driver_plane;
    if (plane || facts->driver_volume)
        facts->kind = hipMemcpyDefault;
    if (facts->volume) {
        read_volume(facts);
    } else if (facts->peer_volume) {
        const struct peer_volume *copy = facts->peer_volume;
        facts->bytes =
            volume_bytes(copy->extent, copy->source.array ? copy->source.array : copy->target.array);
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

/* The GPU whose memory holds an address, or 0. */
static uint32_t device_of(const void *address)
{
    struct allocation known;
    return address && memory_find(address, &known) && known.memory == IPROF_MEMORY_DEVICE ? known.device : 0;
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
    uint32_t source = facts->direction == IPROF_DIRECTION_D2D ? device_of(facts->source) : 0;
    uint32_t target = source ? device_of(facts->target) : 0;
    bool is_peer = target && target != source;
    submission_begins(&(struct intent){
        .origin = origin_of(call),
        .stream = stream_number(facts->stream, facts->per_thread),
        .direction = facts->direction,
        .bytes = facts->bytes,
        .source_device = is_peer ? source : 0,
        .target_device = is_peer ? target : 0,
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

static struct hip_move batch_item(const struct hip_batch *facts, size_t index)
{
    struct hip_move item = {.kind = hipMemcpyDefault};
    if (facts->volumes) {
        const struct batch_volume *copy = (const struct batch_volume *)facts->volumes + index;
        bool from_array = copy->source.type == OPERAND_IS_ARRAY,
             to_array = copy->target.type == OPERAND_IS_ARRAY;
        item.source = from_array ? NULL : copy->source.address;
        item.target = to_array ? NULL : copy->target.address;
        item.bytes = volume_bytes(copy->extent, from_array ? copy->source.address
                                                : to_array ? copy->target.address
                                                           : NULL);
    } else {
        item.source = facts->sources[index];
        item.target = facts->targets[index];
        item.bytes = facts->sizes[index];
    }
    find_direction(&item);
    return item;
}

/* A copy kernel does not say which copy of the batch it carries out. So it has a direction only if all have
 * the same, and bytes only if all stay on the device, where no DMA copy takes a share of them. */
void hip_batch_before(struct call *call, struct hip_batch *facts)
{
    runtime_describe();
    bool is_readable = facts->volumes || (facts->targets && facts->sources && facts->sizes);
    if (!is_readable || stream_is_captured(facts->stream, false))
        return;
    struct intent intent = {.origin = origin_of(call), .stream = stream_number(facts->stream, false)};
    for (size_t i = 0; i < facts->count; i++) {
        struct hip_move item = batch_item(facts, i);
        facts->bytes[item.direction] += item.bytes;
        facts->flags[item.direction] |= item.flags;
        intent.direction =
            i == 0 || intent.direction == item.direction ? item.direction : IPROF_DIRECTION_NONE;
    }
    if (intent.direction == IPROF_DIRECTION_D2D)
        intent.bytes = facts->bytes[IPROF_DIRECTION_D2D];
    submission_begins(&intent);
}

void hip_batch_after(struct call *call, struct hip_batch *facts)
{
    submission_ends();
    for (enum iprof_direction direction = 0; direction < IPROF_DIRECTION_COUNT && !call->failed; direction++)
        if (facts->bytes[direction])
            memory_transferred(call, direction, facts->bytes[direction],
                               facts->flags[direction] | (facts->is_async ? IPROF_TRANSFER_ASYNC : 0));
}
