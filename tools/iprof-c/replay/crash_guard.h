/* Babeltrace 2.0 trusts the lengths inside an event: a damaged one makes it crash, or allocate without end.
 * This keeps either from ending the process, so that the rest of a run can still be reported. */
#ifndef REPLAY_CRASH_GUARD_H
#define REPLAY_CRASH_GUARD_H

#include <signal.h>
#include <stdbool.h>

/* Runs `work` with a limit on new memory. Returns false if it crashed, and abandons all that it held. A crash
 * while *in_own_code is set is our own bug, and takes its usual course. One thread only. */
bool crash_guard(void (*work)(void *data), void *data, const volatile sig_atomic_t *in_own_code);

#endif
