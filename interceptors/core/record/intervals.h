/* Work that a runtime reports through two callbacks, one at its begin and one at its end, on one thread. It
 * is recorded like a call of a function that the back end lists under @callbacks. */
#ifndef CORE_RECORD_INTERVALS_H
#define CORE_RECORD_INTERVALS_H

#include "core/record/call.h"

void interval_begin(struct function *function) SHARED(interval_begin);

/* Ends the innermost. Returns its call, for hook_enter() and until the next begin, or NULL if it is not
 * known. */
struct call *interval_end(void) SHARED(interval_end);

#endif
