/* Records what the OpenMP runtime reports of target constructs, and passes it on to the user's own tool. */
#include "events.h"

#include <string.h>

#include "core/device/device.h"
#include "core/device/memory.h"
#include "core/record/intervals.h"
#include "generated-omp.h"

#define ASYNC_DATA_OP 16

/* From OpenMP 6.0. */
#define DATA_TRANSFER 7
#define DATA_MEMSET 8
#define DATA_TRANSFER_RECT 9

static _Atomic uint64_t offload_devices; /* a bit for each of the first 64 */
static _Atomic uint64_t timed_devices;   /* those of them whose kernels the HSA back end times */
static THREAD_LOCAL int construct_device;
static _Atomic ompt_id_t last_id;

static struct {
    ompt_callback_t _Atomic target, target_emi, data_op, data_op_emi, submit, submit_emi, device_initialize;
} user;

static struct call *record(ompt_scope_endpoint_t endpoint, struct function *function)
{
    if (endpoint != ompt_scope_end)
        interval_begin(function);
    return endpoint != ompt_scope_begin ? interval_end() : NULL;
}

static struct function *construct_function(ompt_target_t kind)
{
    static struct function *const functions[] = {
        [ompt_target] = &FUNCTION(event_target),
        [ompt_target_enter_data] = &FUNCTION(event_enter_data),
        [ompt_target_exit_data] = &FUNCTION(event_exit_data),
        [ompt_target_update] = &FUNCTION(event_update),
        [ompt_target_nowait] = &FUNCTION(event_target_nowait),
        [ompt_target_enter_data_nowait] = &FUNCTION(event_enter_data_nowait),
        [ompt_target_exit_data_nowait] = &FUNCTION(event_exit_data_nowait),
        [ompt_target_update_nowait] = &FUNCTION(event_update_nowait),
    };
    bool is_known = (size_t)kind < sizeof functions / sizeof *functions && functions[kind];
    return is_known ? functions[kind] : &FUNCTION(event_other_construct);
}

static struct function *data_op_function(unsigned kind)
{
    static struct function *const functions[] = {
        [0] = &FUNCTION(event_other_data_op),
        [ompt_target_data_alloc] = &FUNCTION(event_alloc),
        [ompt_target_data_transfer_to_device] = &FUNCTION(event_to_device),
        [ompt_target_data_transfer_from_device] = &FUNCTION(event_from_device),
        [ompt_target_data_delete] = &FUNCTION(event_delete),
        [ompt_target_data_associate] = &FUNCTION(event_associate),
        [ompt_target_data_disassociate] = &FUNCTION(event_disassociate),
        [DATA_TRANSFER] = &FUNCTION(event_transfer),
        [DATA_MEMSET] = &FUNCTION(event_memset),
        [DATA_TRANSFER_RECT] = &FUNCTION(event_transfer_rect),
    };
    return functions[kind < sizeof functions / sizeof *functions ? kind : 0];
}

static uint64_t bit_of(int device)
{
    return device >= 0 && device < 64 ? (uint64_t)1 << device : 0;
}

static bool is_offload_device(int number)
{
    return offload_devices & bit_of(number);
}

static enum iprof_direction direction_between(int source, int target)
{
    if (is_offload_device(source))
        return is_offload_device(target) ? IPROF_DIRECTION_D2D : IPROF_DIRECTION_D2H;
    return is_offload_device(target) ? IPROF_DIRECTION_H2D : IPROF_DIRECTION_H2H;
}

/* Before OpenMP 6.0, a copy between two devices is reported as one to or from either. */
static void count_bytes(struct call *call, unsigned kind, int source, int target, size_t bytes)
{
    enum iprof_direction direction = IPROF_DIRECTION_NONE;
    if (kind == ompt_target_data_transfer_to_device)
        direction = is_offload_device(source) ? IPROF_DIRECTION_D2D : IPROF_DIRECTION_H2D;
    else if (kind == ompt_target_data_transfer_from_device)
        direction = is_offload_device(target) ? IPROF_DIRECTION_D2D : IPROF_DIRECTION_D2H;
    else if (kind == DATA_TRANSFER || kind == DATA_TRANSFER_RECT)
        direction = direction_between(source, target);
    else if (kind == DATA_MEMSET)
        direction = IPROF_DIRECTION_FILL;
    if (direction != IPROF_DIRECTION_NONE && hook_enter(call)) {
        memory_transferred(call, direction, bytes, 0);
        hook_leave(call);
    }
}

static void expect_kernel(struct call *submission)
{
    if (timed_devices & bit_of(construct_device) && hook_enter(submission)) {
        struct origin origin = origin_of(submission);
        device_expect(&origin, 1);
        hook_leave(submission);
    }
}

/* A runtime calls only the newer ("EMI") form of a callback if both are set. So for a tool that has the
 * older, the three below do what the runtime would have done: give out ids, and report operations at their
 * begin. The tool's time is kept outside our intervals where it can be. */

static void on_target(ompt_target_t kind, ompt_scope_endpoint_t endpoint, int device, ompt_data_t *task,
                      ompt_data_t *target_task, ompt_data_t *target, const void *code)
{
    ompt_callback_target_emi_t newer = (ompt_callback_target_emi_t)user.target_emi;
    ompt_callback_target_t older = (ompt_callback_target_t)user.target;
    construct_device = device;
    if (endpoint != ompt_scope_begin)
        record(endpoint, construct_function(kind));
    if (newer) {
        newer(kind, endpoint, device, task, target_task, target, code);
    } else if (older) {
        if (endpoint != ompt_scope_end)
            target->value = ++last_id;
        older(kind, endpoint, device, task, target->value, code);
    }
    if (endpoint == ompt_scope_begin)
        record(endpoint, construct_function(kind));
}

static void on_data_op(ompt_scope_endpoint_t endpoint, ompt_data_t *target_task, ompt_data_t *target,
                       ompt_id_t *id, ompt_target_data_op_t type, void *source, int source_device,
                       void *destination, int destination_device, size_t bytes, const void *code)
{
    ompt_callback_target_data_op_emi_t newer = (ompt_callback_target_data_op_emi_t)user.data_op_emi;
    ompt_callback_target_data_op_t older = (ompt_callback_target_data_op_t)user.data_op;
    unsigned kind = type & ~ASYNC_DATA_OP;
    struct call *ended = endpoint != ompt_scope_begin ? record(endpoint, data_op_function(kind)) : NULL;
    if (ended)
        count_bytes(ended, kind, source_device, destination_device, bytes);
    if (newer)
        newer(endpoint, target_task, target, id, type, source, source_device, destination, destination_device,
              bytes, code);
    else if (older && endpoint != ompt_scope_end)
        older(target ? target->value : ompt_id_none, ++last_id, type, source, source_device, destination,
              destination_device, bytes, code);
    if (endpoint == ompt_scope_begin)
        record(endpoint, data_op_function(kind));
}

static void on_submit(ompt_scope_endpoint_t endpoint, ompt_data_t *target, ompt_id_t *id, unsigned teams)
{
    ompt_callback_target_submit_emi_t newer = (ompt_callback_target_submit_emi_t)user.submit_emi;
    ompt_callback_target_submit_t older = (ompt_callback_target_submit_t)user.submit;
    struct call *ended = endpoint != ompt_scope_begin ? record(endpoint, &FUNCTION(event_submit)) : NULL;
    if (ended)
        expect_kernel(ended);
    if (newer)
        newer(endpoint, target, id, teams);
    else if (older && endpoint != ompt_scope_end)
        older(target ? target->value : ompt_id_none, ++last_id, teams);
    if (endpoint == ompt_scope_begin)
        record(endpoint, &FUNCTION(event_submit));
}

static void on_device_initialize(int number, const char *type, ompt_device_t *device,
                                 ompt_function_lookup_t lookup, const char *documentation)
{
    ompt_callback_device_initialize_t users = (ompt_callback_device_initialize_t)user.device_initialize;
    offload_devices |= bit_of(number);
    if (type && strstr(type, "gfx"))
        timed_devices |= bit_of(number);
    if (users)
        users(number, type, device, lookup, documentation);
}

bool events_register(ompt_set_callback_t set_callback)
{
    set_callback(ompt_callback_device_initialize, (ompt_callback_t)on_device_initialize);
    set_callback(ompt_callback_target_data_op_emi, (ompt_callback_t)on_data_op);
    set_callback(ompt_callback_target_submit_emi, (ompt_callback_t)on_submit);
    return set_callback(ompt_callback_target_emi, (ompt_callback_t)on_target) >= ompt_set_sometimes;
}

bool events_saw_device(void)
{
    return offload_devices != 0;
}

ompt_callback_t _Atomic *events_user_callback(ompt_callbacks_t event)
{
    switch (event) {
    case ompt_callback_target:
        return &user.target;
    case ompt_callback_target_emi:
        return &user.target_emi;
    case ompt_callback_target_data_op:
        return &user.data_op;
    case ompt_callback_target_data_op_emi:
        return &user.data_op_emi;
    case ompt_callback_target_submit:
        return &user.submit;
    case ompt_callback_target_submit_emi:
        return &user.submit_emi;
    case ompt_callback_device_initialize:
        return &user.device_initialize;
    default:
        return NULL;
    }
}
