/* The calls that call.h does not record inline: first, nested, failed and detailed ones, and those that cross
 * the end of a block. */
#include "core/record/call.h"

#include "core/link/caller.h"
#include "core/record/arena.h"
#include "core/record/block.h"
#include "core/record/emit.h"
#include "core/record/handler_calls.h"
#include "core/record/second_copy.h"
#include "core/record/selection.h"
#include "core/record/stack_source.h"
#include "iprof/clock.h"

static bool is_inside_own_api(const struct call *call)
{
    const struct iprof_workspace *block = this_workspace;
    unsigned api = iprof_function_api(call->function);
    for (uint32_t depth = block && loaded_apis[api]->counts_outermost ? block->depth : 0; depth-- > 0;)
        if (iprof_function_api(block->frames[depth].function) == api)
            return true;
    return false;
}

/* Returns false for a call that must pass unseen. */
static bool identify_caller(struct call *call, unsigned caller, const void *stack_pointer)
{
    bool is_indirect = caller & CALLER_INDIRECT;
    caller &= ~(CALLER_INDIRECT | CALLER_AMBIGUOUS);
    if (caller != IPROF_CALLER_PROGRAM && guest_depth)
        return false;

    if (this_workspace && RELAXED(this_workspace->depth))
        thread_abandon_calls(stack_pointer);
    if (is_inside_own_api(call))
        return false;
    if (caller == iprof_function_api(call->function)) {
        if (!is_indirect)
            return false;
        /* A callback ended in a tail call, which left the runtime's return address in place. It is charged to
         * whoever made the call that runs the callback. */
        const struct iprof_workspace *block = this_workspace;
        caller = block && block->depth ? block->frames[block->depth - 1].caller : IPROF_CALLER_PROGRAM;
    }
    call->caller = (uint8_t)caller;
    return true;
}

/* The calling thread, ready for one more call; or NULL, and the call is counted as lost. */
static struct thread *thread_with_room(void)
{
    struct thread *thread = likely(this_thread) ? this_thread : thread_attach();
    if (!thread) {
        atomic_fetch_add(&arena_header->lost_calls, 1);
        return NULL;
    }
    if (!thread->workspace) {
        struct guest guest = guest_enter();
        emit_start();
        thread_add_workspace(thread);
        guest_leave(guest);
    }
    if (thread->workspace && thread->workspace->depth < IPROF_MAX_DEPTH)
        return thread;
    atomic_fetch_add(&thread->shared->lost_calls, 1);
    return NULL;
}

static inline bool begin(struct call *call, struct function *function, const void *return_address,
                         const void *stack_pointer)
{
    call->real = RELAXED(function->real);
    if (unlikely(!call->real))
        call->real = function_bind(function, return_address);
    void *bound = call->real;
    unsigned caller = return_address ? caller_of(return_address) : IPROF_CALLER_PROGRAM;
    if (unlikely(caller & CALLER_AMBIGUOUS))
        call->real = function_for_caller(function, return_address);
    if (unlikely(!call->real || !bound))
        return call->real != NULL;
    if (unlikely(!this_workspace) && !process_attach()) {
        PUBLISH(function->gate, GATE_CLOSED);
        return true;
    }

    enum gate gate = gate_of(function);
    if (!identify_caller(call, caller, stack_pointer))
        return true;
    call->hooked = call->real == bound;
    if (gate == GATE_CLOSED || process_is_paused())
        return true;
    struct thread *thread = thread_with_room();
    if (!thread)
        return true;

    struct iprof_workspace *block = thread->workspace;
    uint64_t ticks;
    while (!record_fits(RELAXED(block->used), ticks = record_ticks(block)))
        block_close(thread);
    call->depth = (uint8_t)RELAXED(block->depth);
    call_open(call, block, RELAXED(block->used), call->depth, call->caller, call->function, stack_pointer,
              ticks);
    call->recorded = true;
    call->detailed = gate == GATE_DETAILED;
    if (call->detailed && gate_takes_stack(function) && iprof_caller_acts_for_program(call->caller))
        call->stack = stack_record(call);
    return true;
}

bool call_begin_slowly(struct call *call, struct function *function, const void *return_address,
                       const void *stack_pointer)
{
    call_prepare(call, false);
    call->return_address = return_address;
    call->function = function->id;
    if (unlikely(guest_busy)) {
        if (handler_is_running(__builtin_dwarf_cfa()))
            return handler_call_begin(call, function);
        thread_recover();
        guest_depth = 0;
    }
    guest_set_busy(__builtin_dwarf_cfa());
    bool has_real = begin(call, function, return_address, stack_pointer);
    guest_set_busy(NULL);
    return has_real;
}

/* A fork or a change of stack may have come between the call's two ends. */
static bool is_in_progress(const struct call *call, const struct iprof_workspace *block)
{
    return block && call->depth < RELAXED(block->depth) && block->frames[call->depth].owner == call;
}

static bool began_in(const struct call *call, const struct iprof_workspace *block)
{
    return call->number / IPROF_BLOCK_SLOTS == RELAXED(block->number);
}

static inline void restart(struct call *call)
{
    struct iprof_workspace *block = this_workspace;
    if (!is_in_progress(call, block))
        return;
    if (call->stack)
        call->site_start_ns = iprof_now_ns();
    /* Unless calls were recorded inside it meanwhile. */
    if (call->number + 1 != iprof_call_number(RELAXED(block->number), RELAXED(block->used)))
        return;
    uint64_t ticks = record_ticks(block);
    if (likely(record_fits(0, ticks))) {
        block->records[call->number % IPROF_BLOCK_SLOTS].start = (uint32_t)ticks;
    } else {
        block_close(this_thread);
        block->frames[call->depth].start_ns = iprof_now_ns();
    }
}

void call_restart(struct call *call)
{
    if (!call->recorded)
        return;
    guest_set_busy(__builtin_dwarf_cfa());
    restart(call);
    guest_set_busy(NULL);
}

void call_end_slowly(struct call *call, uint64_t ticks, int32_t status)
{
    struct iprof_workspace *block = this_workspace;
    if (!is_in_progress(call, block))
        return;
    uint64_t end_ticks = block->start_ticks + ticks;
    if (call->stack)
        stack_add_call(call);
    if (call->failed)
        gate_define_status(call->function, status);
    while (RELAXED(block->depth) > call->depth + 1u)
        block_abandon_call(this_thread);

    unsigned flags = IPROF_RECORD_DONE | (call->failed ? IPROF_RECORD_FAILED : 0);
    if (began_in(call, block) && record_fits(0, ticks))
        record_close(block, call->number % IPROF_BLOCK_SLOTS, call->depth, call->caller, flags, ticks,
                     status);
    else
        block_end_late(this_thread, end_ticks, status, flags);
}
