/* Describes each enqueued command, and makes sure that it has an event to be timed by. */
#include <string.h>

#include "core/device/memory.h"
#include "core/record/intern.h"
#include "iprof/clock.h"
#include "state.h"

static const struct function *function_of(const struct call *call)
{
    return &cl_functions[call->function % (1 << IPROF_FUNCTION_BITS)];
}

static enum iprof_kind kind_of(const struct call *call)
{
    switch (function_of(call)->class_) {
    case IPROF_CLASS_LAUNCH:
        return IPROF_KIND_KERNEL;
    case IPROF_CLASS_COPY:
        return IPROF_KIND_COPY;
    case IPROF_CLASS_FILL:
        return IPROF_KIND_FILL;
    case IPROF_CLASS_MAP:
        return IPROF_KIND_MAP;
    default:
        return IPROF_KIND_OTHER;
    }
}

static uint64_t bytes_of(const struct cl_command *facts)
{
    if (!facts->region)
        return facts->bytes;
    size_t element_bytes = 1;
    if (facts->image)
        REAL(clGetImageInfo)(facts->image, CL_IMAGE_ELEMENT_SIZE, sizeof element_bytes, &element_bytes, NULL);
    return (uint64_t)facts->region[0] * facts->region[1] * facts->region[2] * element_bytes;
}

static bool is_on_device(const void *address)
{
    struct allocation allocation;
    return memory_find(address, &allocation) && allocation.memory != IPROF_MEMORY_PINNED;
}

/* A map has no direction: whether it moves anything is the driver's secret. */
static enum iprof_direction direction_of(const struct cl_command *facts, enum iprof_kind kind)
{
    if (kind == IPROF_KIND_FILL)
        return IPROF_DIRECTION_FILL;
    if (!facts->target)
        return facts->direction;
    if (is_on_device(facts->source))
        return is_on_device(facts->target) ? IPROF_DIRECTION_D2D : IPROF_DIRECTION_D2H;
    return is_on_device(facts->target) ? IPROF_DIRECTION_H2D : IPROF_DIRECTION_H2H;
}

static size_t extent(const size_t *sizes, cl_uint dimensions, cl_uint axis)
{
    if (axis >= dimensions)
        return 1;
    return sizes ? sizes[axis] : 0;
}

static void describe_kernel(const struct cl_command *facts, struct iprof_operation *operation)
{
    operation->name = kernel_name(facts->kernel);
    operation->grid_x = extent(facts->grid, facts->dimensions, 0);
    operation->grid_y = extent(facts->grid, facts->dimensions, 1);
    operation->grid_z = extent(facts->grid, facts->dimensions, 2);
    if (facts->dimensions && !facts->workgroup)
        return;
    operation->workgroup_x = (uint32_t)extent(facts->workgroup, facts->dimensions, 0);
    operation->workgroup_y = (uint32_t)extent(facts->workgroup, facts->dimensions, 1);
    operation->workgroup_z = (uint32_t)extent(facts->workgroup, facts->dimensions, 2);
}

static void time_command(const struct call *call, const struct cl_command *facts,
                         struct iprof_operation *operation, uint64_t bytes)
{
    if (facts->kernel)
        describe_kernel(facts, operation);
    else
        operation->name = intern_name(function_of(call)->name, strlen(function_of(call)->name));
    if (!operation->name)
        return;
    struct submission submission = {
        .origin = origin_of(call),
        .operation = intern_operation(operation),
        .queue = facts->timed_queue->id,
        .bytes = bytes,
        .submit_ns = facts->submit_ns,
    };
    if (**facts->event) {
        pending_add(facts->timed_queue, **facts->event, submission);
    } else {
        device_submitted(&submission);
        device_untimed(&submission);
    }
}

void cl_command_before(struct call *call, struct cl_command *facts)
{
    (void)call;
    facts->timed_queue = device_is_timed() ? queue_of(facts->queue) : NULL;
    if (!facts->timed_queue)
        return;
    if (!*facts->event)
        *facts->event = &facts->own_event;
    facts->submit_ns = iprof_now_ns();
}

void cl_command_after(struct call *call, struct cl_command *facts)
{
    if (!call->failed) {
        enum iprof_kind kind = kind_of(call);
        struct iprof_operation operation = {.kind = kind, .direction = direction_of(facts, kind)};
        uint64_t bytes = bytes_of(facts);
        if (facts->timed_queue)
            time_command(call, facts, &operation, bytes);
        if (bytes)
            memory_transferred(call, operation.direction, bytes, facts->blocking ? 0 : IPROF_TRANSFER_ASYNC);
        /* With a function of its own, the program frees them itself. */
        for (cl_uint i = 0; i < facts->freed_count && !facts->free_function; i++)
            memory_freed(origin_of(call), (uintptr_t)facts->freed[i]);
        if (facts->blocking && facts->timed_queue && facts->timed_queue->in_order)
            pending_collect(facts->timed_queue);
        if (facts->own_event)
            REAL(clReleaseEvent)(facts->own_event);
    }
    if (*facts->event == &facts->own_event)
        *facts->event = NULL;
}

void cl_finish_after(struct call *call, struct cl_finish *facts)
{
    struct queue *queue = call->failed ? NULL : queue_of(facts->queue);
    if (queue)
        pending_collect(queue);
}
