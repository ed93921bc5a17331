/* Keeps fork() from copying the process in the middle of work that takes another library's locks. The child
 * would inherit them held, by a thread that it does not have. */
#ifndef CORE_GUEST_FORKS_H
#define CORE_GUEST_FORKS_H

#include "core/guest/guest.h"

/* Brackets such work, which must not wait for one of the program's threads. Any number of threads may be
 * inside, and the brackets nest. forks_delay() waits for a fork() that is under way. Inside guest_enter(),
 * and not under guest_lock(). */
void forks_delay(void) SHARED(forks_delay);
void forks_allow(void) SHARED(forks_allow);

/* Whether the calling thread is inside the brackets. */
bool forks_are_delayed_here(void);

/* Before a fork(): waits for the other threads to leave the brackets, and keeps them out. False if it gave up
 * waiting. forks_end() follows in either case. */
bool forks_begin(void);
void forks_end(bool in_child);

#endif
