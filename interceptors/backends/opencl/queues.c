/* Turns profiling on in every queue, and hides it from a program that did not. */
#include <stdlib.h>
#include <string.h>

#include "core/record/intern.h"
#include "state.h"

static struct map queues; /* an entry stays until its address is a new queue's */
struct queue *_Atomic newest_queue;

struct queue *queue_of(cl_command_queue handle)
{
    return map_get(&queues, (uintptr_t)handle);
}

struct queue *queue_of_event(cl_event event)
{
    cl_command_queue handle;
    cl_int status = REAL(clGetEventInfo)(event, CL_EVENT_COMMAND_QUEUE, sizeof handle, &handle, NULL);
    return status == CL_SUCCESS ? queue_of(handle) : NULL;
}

static bool hides_profiling(cl_command_queue handle)
{
    const struct queue *queue = queue_of(handle);
    return queue && queue->hides_profiling;
}

static size_t list_length(const cl_queue_properties *list)
{
    size_t length = 0;
    while (list && list[length])
        length += 2;
    return list ? length + 1 : 0;
}

/* Makes the driver's list after the program's, and returns the place of its CL_QUEUE_PROPERTIES value. */
static cl_queue_properties *copy_list(struct queue *queue, const cl_queue_properties *given)
{
    cl_queue_properties *copy = queue->list + queue->list_length;
    size_t end = given ? queue->list_length - 1 : 0;
    for (size_t i = 0; i < end; i++)
        queue->list[i] = copy[i] = given[i];
    for (size_t i = 0; i < end; i += 2)
        if (copy[i] == CL_QUEUE_PROPERTIES)
            return &copy[i + 1];
    copy[end] = CL_QUEUE_PROPERTIES;
    return &copy[end + 1];
}

void cl_new_queue_before(struct call *call, struct cl_new_queue *facts)
{
    (void)call;
    if (!process_records(IPROF_RECORD_DEVICES))
        return;
    size_t length = facts->list ? list_length(*facts->list) : 0;
    struct queue *queue = calloc(1, sizeof *queue + (2 * length + 3) * sizeof *queue->list);
    if (!queue)
        return;
    queue->list_length = length;
    cl_command_queue_properties *bits = facts->list ? copy_list(queue, *facts->list) : facts->bits;
    /* The host enqueues nothing on a queue that lives on the device. */
    if (*bits & CL_QUEUE_ON_DEVICE) {
        free(queue);
        return;
    }
    queue->in_order = !(*bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    queue->hides_profiling = !(*bits & CL_QUEUE_PROFILING_ENABLE);
    *bits |= CL_QUEUE_PROFILING_ENABLE;
    queue->list_replaced = facts->list && queue->hides_profiling;
    if (queue->list_replaced)
        *facts->list = queue->list + length;
    facts->queue = queue;
}

void cl_new_queue_after(struct call *call, struct cl_new_queue *facts)
{
    static _Atomic uint32_t queue_count;
    struct queue *queue = facts->queue;
    if (queue && !call->failed && (queue->device = device_of(facts->device))) {
        queue->id = intern_queue(queue->device->id, ++queue_count, 0);
        pending_init(&queue->pending);
        queue->older = newest_queue;
        while (!atomic_compare_exchange_weak(&newest_queue, &queue->older, queue))
            ;
        map_set(&queues, (uintptr_t)facts->result, queue);
        return;
    }
    free(queue);
    map_set(&queues, (uintptr_t)facts->result, NULL);
}

void cl_change_queue_before(struct call *call, struct cl_change_queue *facts)
{
    (void)call;
    facts->changes_profiling = queue_of(facts->queue) && *facts->bits & CL_QUEUE_PROFILING_ENABLE;
    if (facts->changes_profiling && !facts->enable)
        *facts->bits &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
}

void cl_change_queue_after(struct call *call, struct cl_change_queue *facts)
{
    struct queue *queue = queue_of(facts->queue);
    if (!queue || call->failed)
        return;
    if (facts->old_bits && queue->hides_profiling)
        *facts->old_bits &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    if (facts->changes_profiling)
        queue->hides_profiling = !facts->enable;
    if (*facts->bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        queue->in_order = !facts->enable;
}

/* Drivers differ in what they keep of a list that asks for nothing, so we ask a queue that is made from it.
 */
static bool ask_a_twin(const struct queue *queue, struct cl_queue_info *facts)
{
    bool asks_nothing = queue->list_length == 1 || (queue->list_length == 3 && !queue->list[1]);
    cl_context context;
    if (!asks_nothing || !REAL(clCreateCommandQueueWithProperties) ||
        REAL(clGetCommandQueueInfo)(facts->queue, CL_QUEUE_CONTEXT, sizeof context, &context, NULL) !=
            CL_SUCCESS)
        return false;
    struct guest guest = guest_enter();
    cl_command_queue twin =
        REAL(clCreateCommandQueueWithProperties)(context, queue->device->handle, queue->list, NULL);
    if (twin) {
        facts->result =
            REAL(clGetCommandQueueInfo)(twin, facts->name, facts->size, facts->value, facts->size_ret);
        REAL(clReleaseCommandQueue)(twin);
    }
    guest_leave(guest);
    return twin != NULL;
}

bool cl_queue_info_instead(struct call *call, struct cl_queue_info *facts)
{
    (void)call;
    if (facts->name == CL_QUEUE_REFERENCE_COUNT)
        release_finished_events();
    const struct queue *queue = facts->name == CL_QUEUE_PROPERTIES_ARRAY ? queue_of(facts->queue) : NULL;
    size_t bytes;
    /* A driver that does not know the query gives its own error. */
    if (!queue || !queue->list_replaced ||
        REAL(clGetCommandQueueInfo)(facts->queue, facts->name, 0, NULL, &bytes) != CL_SUCCESS)
        return false;
    if (ask_a_twin(queue, facts))
        return true;

    bytes = queue->list_length * sizeof *queue->list;
    facts->result = facts->value && facts->size < bytes ? CL_INVALID_VALUE : CL_SUCCESS;
    if (facts->result == CL_SUCCESS && facts->value)
        memcpy(facts->value, queue->list, bytes);
    if (facts->result == CL_SUCCESS && facts->size_ret)
        *facts->size_ret = bytes;
    return true;
}

void cl_queue_info_after(struct call *call, struct cl_queue_info *facts)
{
    if (call->failed || facts->name != CL_QUEUE_PROPERTIES || !facts->value || !hides_profiling(facts->queue))
        return;
    cl_command_queue_properties bits;
    memcpy(&bits, facts->value, sizeof bits);
    bits &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
    memcpy(facts->value, &bits, sizeof bits);
}

bool cl_event_times_instead(struct call *call, struct cl_event_times *facts)
{
    (void)call;
    const struct queue *queue = queue_of_event(facts->event);
    facts->result = CL_PROFILING_INFO_NOT_AVAILABLE;
    return queue && queue->hides_profiling;
}
