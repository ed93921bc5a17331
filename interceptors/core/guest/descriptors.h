/* Descriptors that the tracer keeps open inside the program. */
#ifndef CORE_GUEST_DESCRIPTORS_H
#define CORE_GUEST_DESCRIPTORS_H

#include "core/guest/guest.h"

/* Returns a high number for the descriptor, closed on exec, so that the program gets the numbers that it
 * would get untraced. If there is none free, it keeps its own. */
int descriptor_move_up(int fd) SHARED(descriptor_move_up);

/* Whether that many of the highest numbers that the limit allows are unused. */
bool descriptors_are_free(unsigned count);

#endif
