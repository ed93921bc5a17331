/* One call through a wrapper: the hot path, and what hooks may know of the call. */
#ifndef CORE_CALL_H
#define CORE_CALL_H

#include "core/api.h"
#include "core/caller.h"
#include "core/process.h"
#include "core/record.h"

/* Lives in the wrapper's frame. */
struct call {
    void *real;
    uint64_t number; /* with `thread`, its identity in events */
    uint32_t thread;
    uint16_t function;
    uint8_t caller;
    uint8_t depth;
    bool recorded; /* it is in the tally; if not, only `real`, `function`, `caller` and the flags are set */
    bool hooked;   /* its hooks run: it is no runtime's call to itself or on our behalf. Also while paused. */
    bool detailed; /* it has a stack or arguments, and call_restart() must follow */
    bool failed;   /* set by call_end() */
    uint32_t stack;
    uint64_t site_start_ns;
    struct guest guest;
};

/* True if a wrapper that has no hooks can go straight to function->real. */
ALWAYS_INLINE bool call_is_skipped(const struct function *function)
{
    enum gate gate = atomic_load_explicit(&function->gate, memory_order_acquire);
    return unlikely(gate == GATE_CLOSED || (process_is_paused() && gate != GATE_UNDECIDED)) &&
           caller_is_unambiguous(__builtin_return_address(0));
}

ALWAYS_INLINE void call_prepare(struct call *call, const struct function *function, bool recorded)
{
    call->real = RELAXED(function->real);
    call->function = function->id;
    call->caller = IPROF_CALLER_PROGRAM;
    call->recorded = call->hooked = recorded;
    call->detailed = call->failed = false;
    call->stack = 0;
}

/* Gives the call a frame and a record in the open block, which has room. */
ALWAYS_INLINE void call_open(struct call *call, struct iprof_workspace *block, uint32_t depth, uint32_t slot,
                             const void *stack_pointer, uint64_t ticks)
{
    uint16_t function = call->function;
    uint8_t caller = call->caller;
    struct iprof_shared_frame *frame = &block->frames[depth];
    frame->call = call->number = iprof_call_number(RELAXED(block->number), slot);
    call->thread = block->thread;
    call->depth = (uint8_t)depth;
    frame->owner = call;
    frame->stack_pointer = stack_pointer;
    frame->function = function;
    frame->caller = caller;
    record_open(
        block, slot,
        (struct iprof_record){
            .start = (uint32_t)ticks, .function = function, .depth = (uint8_t)depth, .caller = caller});
}

/* The last two arguments of the three functions below, in the function that the program called. */
#define CALL_SITE __builtin_return_address(0), __builtin_dwarf_cfa()

/* Starts the clock of the usual call: from the program, inside no other, with no details, into a block that
 * has room. For any other it does nothing, and returns false. It calls nothing, so arguments stay in their
 * registers. */
HOT_PATH bool call_begin_usual(struct call *call, struct function *function, const void *return_address,
                               const void *stack_pointer)
{
    struct iprof_workspace *block = this_workspace;
    if (unlikely(atomic_load_explicit(&function->gate, memory_order_acquire) != GATE_OPEN ||
                 process_is_paused() || !block || RELAXED(block->depth) || !this_process.use_cycle_counter ||
                 !caller_is_known_program(return_address)))
        return false;
    uint64_t ticks = iprof_cycles() - block->start_ticks;
    uint32_t slot = RELAXED(block->used);
    if (unlikely(!record_fits(slot, ticks)))
        return false;

    call_prepare(call, function, true);
    call_open(call, block, 0, slot, stack_pointer, ticks);
    return true;
}

/* Starts the clock of any call. False if there is no real function, and then nothing else may follow.
 * For an interval that a runtime reports through two callbacks, set function->real to anything, pass NULL for
 * both addresses and keep `call` in place until call_end(), on the same thread. */
bool call_begin_slowly(struct call *call, struct function *function, const void *return_address,
                       const void *stack_pointer) SHARED(call_begin_slowly);

/* The same, with the usual call inlined. */
ALWAYS_INLINE bool call_begin(struct call *call, struct function *function, const void *return_address,
                              const void *stack_pointer)
{
    return call_begin_usual(call, function, return_address, stack_pointer) ||
           call_begin_slowly(call, function, return_address, stack_pointer);
}

/* Starts the clock again, so that our own work since call_begin() is not charged to the call. */
void call_restart(struct call *call) SHARED(call_restart);

void call_end_slowly(struct call *call, uint64_t ticks, int32_t status) SHARED(call_end_slowly);

HOT_PATH void call_end(struct call *call, int32_t status, bool failed)
{
    struct iprof_workspace *block = this_workspace;
    call->failed = failed;
    if (unlikely(!call->recorded || !block))
        return;
    uint64_t ticks = record_ticks(block);
    /* The usual end: nothing has been recorded since the call began. */
    uint32_t slot = RELAXED(block->used) - 1;
    if (likely(!failed && !call->stack && call->number == iprof_call_number(RELAXED(block->number), slot) &&
               call->thread == block->thread && record_fits(0, ticks)))
        record_close(block, slot, call->depth, call->caller, IPROF_RECORD_DONE, ticks, status);
    else
        call_end_slowly(call, ticks, status);
}

/* Brackets a hook: `if (hook_enter(call)) { ...; hook_leave(call); }` */
static inline bool hook_enter(struct call *call)
{
    if (call->hooked)
        call->guest = guest_enter();
    return call->hooked;
}

static inline void hook_leave(struct call *call)
{
    guest_leave(call->guest);
}

#endif
