/* Unwinds the calling thread's native stack, and touches nothing of the program's. These functions run inside
 * guest_enter(), and not under guest_lock(). */
#ifndef CORE_STACKS_UNWINDER_H
#define CORE_STACKS_UNWINDER_H

#include "iprof/native_frame.h"

/* Stores the return addresses, innermost first, and returns how many: 0, with a warning for the report, if
 * libunwind is not installed. Its cache says for each address how to find the caller, and is followed
 * unchecked. So it must not be used while other code is at an address that has been unwound through. */
int unwinder_backtrace(void **addresses, int capacity, bool may_use_cache);

/* For when a library has been unloaded: drops what the slower ways of unwinding remember. */
void unwinder_forget(void);

/* The same with each frame's stack pointer, and a hundred times slower. It
 * goes on through Python's trampolines and leaves them out; *trampoline is the innermost, or 0. */
unsigned unwinder_step_through(struct iprof_native_frame *frames, unsigned capacity, uint64_t *trampoline);

/* A word on the stack, and what it held. */
struct stack_word {
    const uint64_t *address;
    uint64_t value;
};

/* Stores, innermost first, the words that the unwinding of `capacity` frames depends on, from the return
 * address of the function whose CFA is `anchor` outwards. That function must have called
 * __builtin_unwind_init(). Whenever it has that CFA again and the words are unchanged, its callers are the
 * same. A word may be read only if those before it are unchanged. Returns how many there are, or 0 if this
 * stack is of a kind for which that is not certain. As slow as unwinder_step_through(). */
#define STACK_WORDS_PER_FRAME 7
unsigned unwinder_deciding_words(const void *anchor, unsigned capacity, struct stack_word *words);

#endif
