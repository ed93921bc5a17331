/* Finds the call and the marker ranges to which a device operation belongs. */
#include "core/device/origin.h"

#include "core/guest/safe_read.h"
#include "core/record/thread.h"

uint32_t (*_Atomic marker_context)(void);

/* An origin is filled in where it stays: copying it whole would stall on the stores of its members. */
ALWAYS_INLINE void start_origin(struct origin *origin, uint32_t thread)
{
    *origin = (struct origin){.thread = thread, .is_timed = device_is_timed()};
    uint32_t (*context)(void) = atomic_load_explicit(&marker_context, memory_order_acquire);
    if (context) {
        struct guest guest = guest_enter();
        origin->context = context();
        guest_leave(guest);
    }
}

ALWAYS_INLINE void take_call(struct origin *origin, const struct call *call)
{
    origin->function = call->function;
    if (call->recorded) {
        origin->has_call = true;
        origin->stack = call->stack;
        origin->call = call->number;
    }
}

/* An outer call may be on the stack of a fiber that has been freed. */
NEVER_INLINE uint32_t stack_of(const struct call *call)
{
    struct guest guest = guest_enter();
    uint32_t stack;
    bool is_read = safe_read(&stack, &call->stack, sizeof stack);
    guest_leave(guest);
    return is_read ? stack : 0;
}

ALWAYS_INLINE void take_programs_call(struct origin *origin)
{
    const struct iprof_workspace *block = this_workspace;
    for (uint32_t depth = block ? RELAXED(block->depth) : 0; depth-- > 0;) {
        const struct iprof_shared_frame *frame = &block->frames[depth];
        if (!iprof_caller_acts_for_program(frame->caller))
            continue;
        origin->has_call = true;
        origin->function = frame->function;
        origin->stack = unlikely(process_records(IPROF_RECORD_STACKS)) ? stack_of(frame->owner) : 0;
        origin->call = frame->call;
        return;
    }
}

struct origin origin_current(void)
{
    thread_abandon_calls(__builtin_dwarf_cfa());
    struct origin origin;
    start_origin(&origin, thread_id());
    take_programs_call(&origin);
    return origin;
}

struct origin origin_of(const struct call *call)
{
    struct origin origin;
    if (iprof_caller_acts_for_program(call->caller))
        start_origin(&origin, thread_id());
    else
        origin = origin_current();
    if (!origin.has_call)
        take_call(&origin, call);
    return origin;
}

void origin_find(struct origin *origin, const struct call *call)
{
    /* The frames have been checked as the call began. */
    start_origin(origin, likely(call->recorded && this_thread) ? this_thread->id : thread_id());
    take_programs_call(origin);
    if (!origin->has_call)
        take_call(origin, call);
}
