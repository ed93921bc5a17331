/* What the recorder asks of --stacks. core/stacks implements it, on top of the recorder. */
#ifndef CORE_RECORD_STACK_SOURCE_H
#define CORE_RECORD_STACK_SOURCE_H

#include "core/record/call.h"

/* Takes the stack of a recorded call that has just begun. Returns its id, or 0. */
uint32_t stack_record(const struct call *call);

/* Adds a call that has just ended to the totals of its call site. */
void stack_add_call(const struct call *call);

#endif
