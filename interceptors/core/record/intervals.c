/* Keeps a thread's open intervals, each of which is recorded as a call. */
#include "core/record/intervals.h"

#define MAX_OPEN 4 /* a construct and an operation inside it, with room to spare */

/* The begins on this thread that have not ended. Those beyond MAX_OPEN are only counted. */
static THREAD_LOCAL struct call open_calls[MAX_OPEN];
static THREAD_LOCAL unsigned open_count;

void interval_begin(struct function *function)
{
    if (open_count++ >= MAX_OPEN)
        return;
    struct call *call = &open_calls[open_count - 1];
    call_begin(call, function, NULL, NULL);
    if (call->detailed)
        call_restart(call);
}

struct call *interval_end(void)
{
    if (!open_count || --open_count >= MAX_OPEN)
        return NULL;
    call_end(&open_calls[open_count], 0, false);
    return &open_calls[open_count];
}
