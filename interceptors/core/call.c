#include "core/call.h"

#include "core/arena.h"
#include "core/block.h"
#include "core/caller.h"
#include "core/emit.h"
#include "core/gate.h"
#include "core/stacks.h"
#include "iprof/clock.h"

#define RELAXED(variable) atomic_load_explicit(&(variable), memory_order_relaxed)
#define PUBLISH(variable, value) atomic_store_explicit(&(variable), value, memory_order_release)

static inline uint64_t read_ticks(void)
{
    return likely(this_process.use_cycle_counter) ? iprof_cycles() : iprof_now_ns();
}

/* A frame that the stack has grown over again is told from a live one by what it no longer holds. */
__attribute__((no_sanitize("address"))) bool call_is_alive(const struct thread *thread, uint32_t depth,
                                                           const void *stack_pointer)
{
    const struct frame *frame = &thread->frames[depth];
    if (!frame->stack_pointer || !stack_pointer)
        return true;
    return stack_pointer < frame->stack_pointer &&
           frame->call->number == thread->workspace->frames[depth].call &&
           frame->call->function == thread->workspace->frames[depth].function;
}

/* Takes a slot in the open block, which has room, and starts the clock. */
static inline void open_record(struct call *call, struct thread *thread, uint32_t depth, uint32_t slot,
                               const void *stack_pointer, uint64_t now)
{
    struct iprof_workspace *block = thread->workspace;
    call->number = iprof_call_number(RELAXED(block->number), slot);
    call->thread = thread->id;
    call->depth = (uint8_t)depth;
    thread->frames[depth] = (struct frame){call, stack_pointer};

    struct iprof_shared_frame *frame = &block->frames[depth];
    frame->call = call->number;
    frame->start = now;
    frame->nested_ns = 0;
    frame->function = call->function;
    frame->caller = call->caller;
    block->records[slot] = (struct iprof_record){
        .start = (uint32_t)(now - block->start_ticks),
        .function = call->function,
        .depth = (uint8_t)depth,
        .caller = call->caller,
    };
    PUBLISH(block->depth, depth + 1);
    PUBLISH(block->used, slot + 1);
}

static inline bool block_takes(const struct iprof_workspace *block, uint32_t slot, uint64_t now)
{
    return slot < IPROF_BLOCK_SLOTS && now - block->start_ticks < this_process.block_ticks;
}

/* Returns false for a call that must pass unseen. */
static bool identify_caller(struct call *call, const void *return_address, const void *stack_pointer)
{
    unsigned caller = return_address ? caller_of(return_address) : IPROF_CALLER_PROGRAM;
    bool is_indirect = caller & CALLER_INDIRECT;
    caller &= ~CALLER_INDIRECT;
    if (caller != IPROF_CALLER_PROGRAM && guest_depth)
        return false;

    thread_abandon_calls(stack_pointer);
    if (caller == iprof_function_api(call->function)) {
        if (!is_indirect)
            return false;
        /* The last call of a callback, which belongs to whoever made the call that runs it. */
        const struct iprof_workspace *block = this_thread ? this_thread->workspace : NULL;
        caller = block && block->depth ? block->frames[block->depth - 1].caller : IPROF_CALLER_PROGRAM;
    }
    call->caller = (uint8_t)caller;
    return true;
}

/* The calling thread, ready for one more call; or NULL, and the call is counted as lost. */
static struct thread *thread_with_room(void)
{
    struct thread *thread = thread_attach();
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

__attribute__((noinline)) static bool begin_slowly(struct call *call, struct function *function,
                                                   const void *return_address, const void *stack_pointer)
{
    call->recorded = call->hooked = false;
    if (!call->real && !(call->real = function_bind(function, return_address)))
        return false;
    if (!process_attach()) {
        PUBLISH(function->gate, GATE_CLOSED);
        return true;
    }
    enum gate gate = gate_of(function);
    call->hooked = identify_caller(call, return_address, stack_pointer);
    if (!call->hooked || gate == GATE_CLOSED || process_is_paused())
        return true;
    struct thread *thread = thread_with_room();
    if (!thread)
        return true;

    struct iprof_workspace *block = thread->workspace;
    uint64_t now;
    while (!block_takes(block, RELAXED(block->used), now = read_ticks()))
        block_close(thread);
    open_record(call, thread, RELAXED(block->depth), RELAXED(block->used), stack_pointer, now);
    call->recorded = true;
    call->detailed = gate == GATE_DETAILED;
    if (call->detailed && gate_takes_stack(function) && call->caller == IPROF_CALLER_PROGRAM)
        thread->frames[call->depth].stack = call->stack = stack_record(call);
    return true;
}

bool call_begin(struct call *call, struct function *function, const void *return_address,
                const void *stack_pointer)
{
    enum gate gate = atomic_load_explicit(&function->gate, memory_order_acquire);
    call->real = atomic_load_explicit(&function->real, memory_order_acquire);
    call->function = function->id;
    call->caller = IPROF_CALLER_PROGRAM;
    call->recorded = call->hooked = true;
    call->detailed = call->failed = false;
    call->stack = 0;

    /* The usual call: from the program, inside no other, into a block that has room. */
    struct thread *thread = this_thread;
    struct iprof_workspace *block = likely(thread) ? thread->workspace : NULL;
    if (likely(block && gate == GATE_OPEN && !RELAXED(block->depth) && !process_is_paused() &&
               caller_is_known_program(return_address))) {
        uint32_t slot = RELAXED(block->used);
        uint64_t now = read_ticks();
        if (likely(block_takes(block, slot, now))) {
            open_record(call, thread, 0, slot, stack_pointer, now);
            return true;
        }
    }
    return begin_slowly(call, function, return_address, stack_pointer);
}

/* The thread, if the call is still in progress on it: a fork or a change of stack may have come between. */
static inline struct thread *thread_of(const struct call *call)
{
    struct thread *thread = this_thread;
    bool is_open = thread && thread->workspace && call->depth < RELAXED(thread->workspace->depth) &&
                   thread->frames[call->depth].call == call;
    return likely(is_open) ? thread : NULL;
}

void call_restart(struct call *call)
{
    struct thread *thread = call->recorded ? thread_of(call) : NULL;
    if (!thread)
        return;
    struct iprof_workspace *block = thread->workspace;
    if (call->stack)
        call->site_start_ns = iprof_now_ns();
    /* Unless calls were recorded inside it meanwhile. */
    uint32_t slot = call->number % IPROF_BLOCK_SLOTS;
    if (call->number + 1 != iprof_call_number(RELAXED(block->number), RELAXED(block->used)))
        return;
    uint64_t now = read_ticks();
    block->frames[call->depth].start = now;
    if (block_takes(block, slot, now))
        block->records[slot].start = (uint32_t)(now - block->start_ticks);
}

static inline bool close_record(const struct call *call, struct iprof_workspace *block, uint64_t now,
                                int32_t status, unsigned flags)
{
    uint32_t slot = call->number % IPROF_BLOCK_SLOTS;
    if (unlikely(call->number / IPROF_BLOCK_SLOTS != RELAXED(block->number) ||
                 !block_takes(block, slot, now)))
        return false;
    struct iprof_record *record = &block->records[slot];
    PUBLISH(block->depth, call->depth);
    record->end = (uint32_t)(now - block->start_ticks);
    record->status = status;
    IPROF_ORDER_STORES();
    record->flags = flags;
    return true;
}

__attribute__((noinline)) static void end_slowly(struct call *call, struct thread *thread, uint64_t now,
                                                 int32_t status)
{
    if (call->stack)
        stack_add_call(call);
    if (call->failed)
        gate_define_status(call->function, status);
    while (thread->workspace->depth > call->depth + 1u)
        block_abandon_call(thread);
    unsigned flags = IPROF_RECORD_DONE | (call->failed ? IPROF_RECORD_FAILED : 0);
    if (!close_record(call, thread->workspace, now, status, flags))
        block_end_late(thread, now, status, flags);
}

void call_end(struct call *call, int32_t status, bool failed)
{
    call->failed = failed;
    if (unlikely(!call->recorded))
        return;
    uint64_t now = read_ticks();
    struct thread *thread = thread_of(call);
    if (unlikely(!thread))
        return;
    bool is_plain = !failed && !call->stack && RELAXED(thread->workspace->depth) == call->depth + 1u;
    if (unlikely(!is_plain || !close_record(call, thread->workspace, now, status, IPROF_RECORD_DONE)))
        end_slowly(call, thread, now, status);
}
