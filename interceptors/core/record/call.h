/* One call through a wrapper: the hot path, and what hooks may know of the call. */
#ifndef CORE_RECORD_CALL_H
#define CORE_RECORD_CALL_H

#include "core/link/api.h"
#include "core/link/caller.h"
#include "core/record/process.h"
#include "core/record/record.h"

/* Lives in the wrapper's frame. */
struct call {
    void *real;
    const void *return_address;
    uint64_t number; /* with `thread`, its identity in events */
    uint32_t thread;
    uint16_t function;
    uint8_t caller;
    uint8_t depth;
    bool recorded;   /* it is in the tally; if not, only `real`, `function`, `caller` and the flags are set */
    bool hooked;     /* its hooks run, also while paused. Not for a runtime's call to itself or for us. */
    bool detailed;   /* it has a stack or arguments, and call_restart() must follow */
    bool failed;     /* set by call_end() */
    bool in_handler; /* a signal handler made it while the thread was busy: see handler_calls.h */
    uint32_t stack;
    uint64_t site_start_ns;
    struct guest guest;
};

enum call_route {
    CALL_USUAL,   /* try call_begin_usual() */
    CALL_SKIPPED, /* a wrapper that has no hooks can go straight to function->real */
    CALL_SLOW,
};

ALWAYS_INLINE enum call_route call_route(const struct function *function, const void *return_address)
{
    enum gate gate = atomic_load_explicit(&function->gate, memory_order_acquire);
    if (likely(gate == GATE_OPEN)) {
        if (likely(!process_is_paused()))
            return likely(caller_is_known_program(return_address)) ? CALL_USUAL : CALL_SLOW;
    } else if (gate != GATE_CLOSED && (gate == GATE_UNDECIDED || !process_is_paused())) {
        return CALL_SLOW; /* until a gate is decided, another thread may be attaching the process */
    }
    return likely(caller_is_unambiguous(return_address)) ? CALL_SKIPPED : CALL_SLOW;
}

/* Sets what call_open() does not. */
ALWAYS_INLINE void call_prepare(struct call *call, bool recorded)
{
    call->caller = IPROF_CALLER_PROGRAM;
    call->depth = 0;
    call->recorded = call->hooked = recorded;
    call->detailed = call->failed = call->in_handler = false;
    call->stack = 0;
}

/* Gives the call its identity, a frame, and a record in the open block, which has room. */
ALWAYS_INLINE void call_open(struct call *call, struct iprof_workspace *block, uint32_t slot, uint32_t depth,
                             uint8_t caller, uint16_t function, const void *stack_pointer, uint64_t ticks)
{
    struct iprof_shared_frame *frame = &block->frames[depth];
    frame->call = call->number = iprof_call_number(RELAXED(block->number), slot);
    frame->function = call->function = function;
    call->thread = block->thread;
    frame->owner = call;
    frame->stack_pointer = stack_pointer;
    frame->caller = caller;
    record_open(block, slot, depth, caller, function, ticks);
}

/* These two, in the function that the program called. */
#define RETURN_ADDRESS __builtin_return_address(0)
#define STACK_POINTER __builtin_dwarf_cfa()

/* Starts the clock of the usual call: on CALL_USUAL, inside no other, into a block that has room. For any
 * other it does nothing, and returns false. It calls nothing, so arguments stay in their registers. It sets
 * only what call_end_usual() needs, and what origin_current() reads from a call nested in this one. */
HOT_PATH bool call_begin_usual(struct call *call, const struct function *function, const void *return_address,
                               const void *stack_pointer)
{
    call->return_address = return_address;
    call->stack = 0;
    struct iprof_workspace *block = this_workspace;
    if (unlikely(!block || guest_busy || RELAXED(block->depth)))
        return false;
    guest_set_busy(STACK_POINTER);
    uint64_t ticks = iprof_cycles() - block->start_ticks;
    uint32_t slot = RELAXED(block->used);
    bool fits = record_fits(slot, ticks);
    if (likely(fits))
        call_open(call, block, slot, 0, IPROF_CALLER_PROGRAM, function->id, stack_pointer, ticks);
    guest_set_busy(NULL);
    return fits;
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
    if (unlikely(call_route(function, return_address) != CALL_USUAL ||
                 !call_begin_usual(call, function, return_address, stack_pointer)))
        return call_begin_slowly(call, function, return_address, stack_pointer);
    call_prepare(call, true);
    call->real = RELAXED(function->real);
    return true;
}

/* When a recorded call began, on the clock of iprof_anchor_now(). For a hook that runs before it. 0 if
 * its block has been closed. */
static inline uint64_t call_start_ticks(const struct call *call)
{
    const struct iprof_workspace *block = this_workspace;
    bool is_open = call->number / IPROF_BLOCK_SLOTS == RELAXED(block->number);
    return is_open ? block->start_ticks + block->records[call->number % IPROF_BLOCK_SLOTS].start : 0;
}

/* Starts the clock again, so that our own work since call_begin() is not charged to the call. */
void call_restart(struct call *call) SHARED(call_restart);

/* With the thread marked busy. */
void call_end_slowly(struct call *call, uint64_t ticks, int32_t status) SHARED(call_end_slowly);
void handler_call_end(const struct call *call, int32_t status) SHARED(handler_call_end);

/* Whether nothing has been recorded since the call began, and its end fits the block. */
ALWAYS_INLINE bool call_is_latest(const struct call *call, const struct iprof_workspace *block, uint32_t slot,
                                  uint64_t ticks)
{
    return call->number == iprof_call_number(RELAXED(block->number), slot) && call->thread == block->thread &&
           record_fits(0, ticks);
}

HOT_PATH void call_end(struct call *call, int32_t status, bool failed)
{
    struct iprof_workspace *block = this_workspace;
    call->failed = failed;
    if (unlikely(!call->recorded || !block)) {
        if (unlikely(call->in_handler))
            handler_call_end(call, status);
        return;
    }
    guest_set_busy(STACK_POINTER);
    uint64_t ticks = record_ticks(block);
    uint32_t slot = RELAXED(block->used) - 1;
    if (likely(!failed && !call->stack && call_is_latest(call, block, slot, ticks)))
        record_close(block, slot, call->depth, call->caller, IPROF_RECORD_DONE, ticks, status);
    else
        call_end_slowly(call, ticks, status);
    guest_set_busy(NULL);
}

/* For the rare half of a wrapper. With call_end() inlined there, wrappers take a third longer to compile. */
__attribute__((unused)) NEVER_INLINE void call_end_unusual(struct call *call, int32_t status, bool failed)
{
    call_end(call, status, failed);
}

/* Ends what call_begin_usual() began. Out of line, it leaves the wrapper no registers to save for it. */
__attribute__((unused)) NEVER_INLINE void call_end_usual(struct call *call, int32_t status, bool failed)
{
    struct iprof_workspace *block = this_workspace;
    if (unlikely(!block))
        return;
    guest_set_busy(call);
    uint64_t ticks = iprof_cycles() - block->start_ticks;
    uint32_t slot = RELAXED(block->used) - 1;
    if (likely(!failed && call_is_latest(call, block, slot, ticks))) {
        record_close(block, slot, 0, IPROF_CALLER_PROGRAM, IPROF_RECORD_DONE, ticks, status);
    } else {
        call_prepare(call, true);
        call->failed = failed;
        call_end_slowly(call, ticks, status);
    }
    guest_set_busy(NULL);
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
