/* Call stacks, for --stacks. Only addresses are taken here; the launcher finds their source lines afterwards.
 */
#ifndef CORE_STACKS_STACKS_H
#define CORE_STACKS_STACKS_H

#include "core/record/call.h"

#define MAX_STACK_FRAMES 128

/* Takes the stack of a recorded call that has just begun. Returns its id, or 0. */
uint32_t stack_record(const struct call *call);

/* Adds a call that has just ended to the totals of its call site. */
void stack_add_call(const struct call *call);

#endif
