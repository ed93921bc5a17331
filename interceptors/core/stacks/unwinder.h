/* Unwinds the calling thread's native stack, and touches nothing of the program's. Both functions run inside
 * guest_enter(), and not under guest_lock(). */
#ifndef CORE_STACKS_UNWINDER_H
#define CORE_STACKS_UNWINDER_H

#include "iprof/native_frame.h"

/* Stores the return addresses, innermost first, and returns how many: 0, with a warning for the report, if
 * libunwind is not installed. */
int unwinder_backtrace(void **addresses, int capacity);

/* The same with each frame's stack pointer, and a hundred times slower. Call unwinder_backtrace() first. It
 * goes on through Python's trampolines and leaves them out; *trampoline is the innermost, or 0. */
unsigned unwinder_step_through(struct iprof_native_frame *frames, unsigned capacity, uint64_t *trampoline);

#endif
