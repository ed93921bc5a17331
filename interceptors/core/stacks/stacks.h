/* Call stacks, for --stacks. Native frames are taken as addresses, whose source lines the launcher finds
 * afterwards. Python frames are named here.
 */
#ifndef CORE_STACKS_STACKS_H
#define CORE_STACKS_STACKS_H

#include "core/record/call.h"

#define MAX_STACK_FRAMES 128 /* native ones */

/* Takes the stack of a recorded call that has just begun. Returns its id, or 0. */
uint32_t stack_record(const struct call *call);

/* Adds a call that has just ended to the totals of its call site. */
void stack_add_call(const struct call *call);

#endif
