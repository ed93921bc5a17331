/* Calls from a signal handler that interrupted the recorder (guest_busy). They cannot touch the thread's
 * block, so they are set aside, and added to its totals later. They are not on the timeline, and their hooks
 * do not run. */
#ifndef CORE_RECORD_HANDLER_CALLS_H
#define CORE_RECORD_HANDLER_CALLS_H

#include "core/record/call.h"

/* For a call that finds the thread busy: whether it comes from a handler. If not, a handler has left the
 * recorder by longjmp. */
bool handler_is_running(const void *stack_pointer);

/* call_begin_slowly(), for a handler's call. call_end() goes on to handler_call_end(). */
bool handler_call_begin(struct call *call, struct function *function);

/* Adds the calls that were set aside to the thread's totals. */
void handler_calls_collect(void);

/* In the child of a fork(). */
void handler_calls_forget(void);

#endif
