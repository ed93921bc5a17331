/* Describes each enqueued command, and makes sure that it has an event to be timed by. */
#include <string.h>

#include "core/device/memory.h"
#include "core/device/sampling.h"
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

static enum iprof_direction direction_between(bool from_device, bool to_device)
{
    if (from_device)
        return to_device ? IPROF_DIRECTION_D2D : IPROF_DIRECTION_D2H;
    return to_device ? IPROF_DIRECTION_H2D : IPROF_DIRECTION_H2H;
}

/* A map has no direction, since only the driver knows whether it moves anything. */
static enum iprof_direction direction_of(const struct cl_command *facts, enum iprof_kind kind)
{
    if (kind == IPROF_KIND_FILL)
        return IPROF_DIRECTION_FILL;
    if (facts->target)
        return direction_between(address_is_on_device(facts->source), address_is_on_device(facts->target));
    if (facts->target_object)
        return direction_between(!object_is_on_host(facts->source_object),
                                 !object_is_on_host(facts->target_object));
    return facts->direction;
}

static size_t extent(const size_t *sizes, cl_uint dimensions, cl_uint axis)
{
    if (axis >= dimensions)
        return 1;
    return sizes ? sizes[axis] : 0;
}

static void describe_kernel(const struct cl_command *facts, struct iprof_operation *operation)
{
    kernel_describe(facts->kernel, facts->timed_queue->device->handle, operation);
    operation->grid_x = extent(facts->grid, facts->dimensions, 0);
    operation->grid_y = extent(facts->grid, facts->dimensions, 1);
    operation->grid_z = extent(facts->grid, facts->dimensions, 2);
    if (facts->dimensions && !facts->workgroup)
        return;
    operation->workgroup_x = (uint32_t)extent(facts->workgroup, facts->dimensions, 0);
    operation->workgroup_y = (uint32_t)extent(facts->workgroup, facts->dimensions, 1);
    operation->workgroup_z = (uint32_t)extent(facts->workgroup, facts->dimensions, 2);
}

static void time_command(const struct call *call, struct cl_command *facts, struct iprof_operation *operation,
                         uint64_t bytes)
{
    if (facts->kernel)
        describe_kernel(facts, operation);
    else if (!(operation->name = facts->name))
        operation->name = intern_name(function_of(call)->name, strlen(function_of(call)->name));
    if (!operation->name) {
        device_passed_over(&facts->origin);
        return;
    }
    struct submission submission = {
        .origin = facts->origin,
        .operation = intern_operation(operation),
        .queue = facts->timed_queue->id,
        .bytes = bytes,
        .submit_ns = facts->submit_ns,
    };
    if (facts->is_passed_over) {
        sampling_pass_over(&submission);
        return;
    }
    if (facts->own_event || facts->timed_queue->hides_profiling)
        submission.driver_ns = facts->timed_queue->device->event_ns;
    if (sampling_is_on())
        sampling_mark(&submission, facts->in_window);
    cl_event event = facts->has_no_times || !*facts->event ? NULL : **facts->event;
    if (event && (facts->own_event || REAL(clRetainEvent)(event) == CL_SUCCESS)) {
        facts->own_event = NULL;
        pending_add(facts->timed_queue, event, submission);
    } else {
        device_submitted(&submission);
        device_untimed(&submission);
    }
}

static void note_wait_list(struct queue *queue, cl_uint wait_count)
{
    if (queue && wait_count && !queue->has_wait_lists)
        queue->has_wait_lists = true;
}

void cl_barrier_after(struct call *call, struct cl_barrier *facts)
{
    (void)call;
    note_wait_list(queue_of(facts->queue), facts->wait_count);
}

/* The driver has not checked the arguments yet, so this asks it nothing about them. */
static bool is_new(const struct call *call, const struct cl_command *facts)
{
    uint64_t key = facts->kernel ? kernel_known_name(facts->kernel) : (uint64_t)call->function << 32;
    for (cl_uint axis = 0; facts->dimensions <= 3 && axis < facts->dimensions; axis++)
        key = key * 1000003 + extent(facts->grid, facts->dimensions, axis);
    const size_t *region = facts->region;
    return sampling_is_new(key, region ? region[0] * region[1] * region[2] : facts->bytes);
}

void cl_command_before(struct call *call, struct cl_command *facts)
{
    struct queue *queue = queue_of(facts->queue);
    note_wait_list(queue, facts->wait_count);
    facts->origin = origin_of(call);
    facts->timed_queue = facts->origin.is_timed ? queue : NULL;
    if (!facts->timed_queue)
        return;
    facts->submit_ns = iprof_now_ns();
    if (unlikely(sampling_is_on())) {
        uint64_t until_ns;
        facts->in_window = sampling_window(facts->submit_ns, &until_ns);
        facts->is_passed_over = !is_new(call, facts) && !facts->in_window;
    }
    if (!*facts->event && !facts->is_passed_over)
        *facts->event = &facts->own_event;
}

/* A runtime that is built on OpenCL counts the kernels of its own launches. */
static void expect_kernel(const struct call *call, const struct origin *origin)
{
    if (iprof_function_api(origin->function) != THIS_API)
        return;
    device_expect(origin, 1);
    if (origin->is_timed && !iprof_caller_acts_for_program(call->caller))
        device_unattributed(call->caller);
}

void cl_command_after(struct call *call, struct cl_command *facts)
{
    if (!call->failed) {
        cl_event event = *facts->event ? **facts->event : NULL;
        enum iprof_kind kind = kind_of(call);
        struct iprof_operation operation = {.kind = kind, .direction = direction_of(facts, kind)};
        uint64_t bytes = bytes_of(facts);
        if (kind == IPROF_KIND_KERNEL)
            expect_kernel(call, &facts->origin);
        if (facts->timed_queue)
            time_command(call, facts, &operation, bytes);
        if (bytes)
            memory_transferred(call, operation.direction, bytes, facts->blocking ? 0 : IPROF_TRANSFER_ASYNC);
        /* With a function of its own, the program frees them itself. */
        for (cl_uint i = 0; i < facts->freed_count && !facts->free_function; i++)
            memory_freed(facts->origin, (uintptr_t)facts->freed[i]);
        if (facts->own_event)
            REAL(clReleaseEvent)(facts->own_event);
        struct queue *waited = facts->blocking ? queue_of(facts->queue) : NULL;
        if (waited)
            wait_ended(waited, (struct search){.is_flushed = true, .awaited = &event, .awaited_count = 1});
    }
    if (*facts->event == &facts->own_event)
        *facts->event = NULL;
}
