/* libunwind, kept from touching anything of the program's. */
#ifndef CORE_STACKS_UNWINDER_H
#define CORE_STACKS_UNWINDER_H

/* Stores the calling thread's return addresses, innermost first, and returns how many: 0, with a warning for
 * the report, if libunwind is not to be had. Inside guest_enter(), and not under guest_lock(). */
int unwinder_backtrace(void **addresses, int capacity);

#endif
