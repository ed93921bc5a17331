/* The bytes and direction of copies and fills. */
#include "core/device/sampling.h"
#include "state.h"

enum place {
    ON_DEVICE, /* or managed */
    PINNED,
    PAGEABLE
};

static enum place place_of_host(const void *address)
{
    struct allocation known;
    if (!address)
        return ON_DEVICE;
    if (!memory_find(address, &known))
        return PAGEABLE;
    return known.memory == IPROF_MEMORY_PINNED ? PINNED : ON_DEVICE;
}

static enum place place_of_unified(CUdeviceptr address)
{
    enum place place = place_of_host((const void *)(uintptr_t)address);
    if (place != PAGEABLE)
        return place;
    /* A module's variable, a graph's allocation or another process's buffer. For memory that the driver does
     * not know, this call succeeds and gives 0. */
    unsigned type = 0;
    REAL(cuPointerGetAttributes)
    (1, &(CUpointer_attribute){CU_POINTER_ATTRIBUTE_MEMORY_TYPE}, &(void *){&type}, address);
    return !type ? PAGEABLE : type == CU_MEMORYTYPE_HOST ? PINNED : ON_DEVICE;
}

/* The structs of 2D, 3D and peer copies name their ends alike. */
#define READ_ENDS(facts, copy)                                                                       \
    do {                                                                                             \
        (facts)->host_source = (copy)->srcMemoryType == CU_MEMORYTYPE_HOST ? (copy)->srcHost : NULL; \
        (facts)->host_target = (copy)->dstMemoryType == CU_MEMORYTYPE_HOST ? (copy)->dstHost : NULL; \
        (facts)->source = (copy)->srcMemoryType == CU_MEMORYTYPE_UNIFIED ? (copy)->srcDevice : 0;    \
        (facts)->target = (copy)->dstMemoryType == CU_MEMORYTYPE_UNIFIED ? (copy)->dstDevice : 0;    \
    } while (0)

static void read_parameters(struct cuda_move *facts)
{
    if (facts->plane) {
        READ_ENDS(facts, facts->plane);
        facts->bytes = facts->plane->WidthInBytes * facts->plane->Height;
    } else if (facts->volume) {
        READ_ENDS(facts, facts->volume);
        facts->bytes = facts->volume->WidthInBytes * facts->volume->Height * facts->volume->Depth;
    } else if (facts->peer_volume) {
        READ_ENDS(facts, facts->peer_volume);
        facts->bytes =
            facts->peer_volume->WidthInBytes * facts->peer_volume->Height * facts->peer_volume->Depth;
    }
}

struct transfer {
    enum iprof_direction direction;
    uint64_t bytes;
    bool is_pageable;
};

static struct transfer transfer_between(enum place source, enum place target, uint64_t bytes)
{
    enum iprof_direction to_device = source == ON_DEVICE ? IPROF_DIRECTION_D2D : IPROF_DIRECTION_H2D;
    enum iprof_direction to_host = source == ON_DEVICE ? IPROF_DIRECTION_D2H : IPROF_DIRECTION_H2H;
    return (struct transfer){target == ON_DEVICE ? to_device : to_host, bytes,
                             source == PAGEABLE || target == PAGEABLE};
}

/* A batch whose copies go different ways has no direction. */
static struct transfer transfer_of_batch(const struct cuda_move *facts)
{
    struct transfer sum = {0};
    for (size_t i = 0; i < facts->count; i++) {
        struct transfer one = transfer_between(place_of_unified(facts->sources[i]),
                                               place_of_unified(facts->targets[i]), facts->sizes[i]);
        sum.direction = !i || one.direction == sum.direction ? one.direction : IPROF_DIRECTION_NONE;
        sum.bytes += one.bytes;
        sum.is_pageable |= one.is_pageable;
    }
    return sum;
}

static struct transfer transfer_of(struct cuda_move *facts)
{
    if (facts->is_fill)
        return (struct transfer){IPROF_DIRECTION_FILL, facts->bytes};
    if (facts->sizes)
        return transfer_of_batch(facts);
    read_parameters(facts);
    return transfer_between(
        facts->source ? place_of_unified(facts->source) : place_of_host(facts->host_source),
        facts->target ? place_of_unified(facts->target) : place_of_host(facts->host_target), facts->bytes);
}

/* The bytes belong to the program's own copy or fill, if this call is the runtime's way of doing that. */
static struct call call_that_asked(const struct call *call, const struct origin *origin)
{
    if (call->caller == IPROF_CALLER_PROGRAM || !origin->has_call ||
        iprof_function_api(origin->function) != call->caller)
        return *call;
    return (struct call){
        .recorded = true, .function = origin->function, .thread = origin->thread, .number = origin->call};
}

/* Always timed are the copies whose size is in a struct, which may not be read yet, and those within the
 * host, of which only some reach a device. */
static void sample_move(struct call *call, struct cuda_move *facts)
{
    enum iprof_direction direction = facts->bytes ? transfer_of(facts).direction : IPROF_DIRECTION_NONE;
    facts->placeholder = (struct iprof_operation){.kind = facts->is_fill ? IPROF_KIND_FILL : IPROF_KIND_COPY,
                                                  .direction = direction};
    facts->work.submission.bytes = facts->bytes;
    work_sample(call, &facts->work,
                facts->bytes && direction != IPROF_DIRECTION_H2H ? &facts->placeholder : NULL,
                sampling_is_new(direction, facts->bytes));
}

void cuda_move_before(struct call *call, struct cuda_move *facts)
{
    if (work_begin(call, &facts->work, facts->stream, facts->per_thread))
        sample_move(call, facts);
}

/* The program's structs are read only now that the driver has accepted them. */
void cuda_move_after(struct call *call, struct cuda_move *facts)
{
    work_end(call, &facts->work);
    struct call asked = call_that_asked(call, &facts->work.submission.origin);
    if (call->failed || facts->work.is_captured || facts->has_no_size || !asked.recorded)
        return;
    struct transfer transfer = transfer_of(facts);
    memory_transferred(&asked, transfer.direction, transfer.bytes,
                       (facts->is_async ? IPROF_TRANSFER_ASYNC : 0) |
                           (transfer.is_pageable ? IPROF_TRANSFER_PAGEABLE : 0));
}
