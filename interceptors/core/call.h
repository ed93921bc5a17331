/* One call through a wrapper: the hot path, and what hooks may know of the call. */
#ifndef CORE_CALL_H
#define CORE_CALL_H

#include "core/api.h"
#include "core/process.h"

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
static inline bool call_is_skipped(const struct function *function)
{
    enum gate gate = atomic_load_explicit(&function->gate, memory_order_acquire);
    return gate == GATE_CLOSED || (process_is_paused() && gate != GATE_UNDECIDED);
}

/* Starts the clock. False if there is no real function, and then nothing else may follow.
 * For an interval that a runtime reports through two callbacks, set function->real to anything, pass NULL for
 * both addresses and keep `call` in place until call_end(), on the same thread. */
bool call_begin(struct call *call, struct function *function, const void *return_address,
                const void *stack_pointer) SHARED(call_begin);

#define CALL_BEGIN(call, function) \
    call_begin(call, function, __builtin_return_address(0), __builtin_dwarf_cfa())

/* Starts the clock again, so that our own work since call_begin() is not charged to the call. */
void call_restart(struct call *call) SHARED(call_restart);

void call_end(struct call *call, int32_t status, bool failed) SHARED(call_end);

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

struct thread;
/* Whether the call in progress at `depth` can still return, judged from deeper in the stack. */
bool call_is_alive(const struct thread *thread, uint32_t depth, const void *stack_pointer);

#endif
