/* On whose behalf a device works. Call these from a hook or inside guest_enter(). */
#ifndef CORE_DEVICE_ORIGIN_H
#define CORE_DEVICE_ORIGIN_H

#include "core/record/call.h"

/* All zeros: nobody is known. */
struct origin {
    uint32_t thread;
    uint32_t context;
    bool is_timed;     /* device_is_timed(), at the time */
    bool has_call;     /* the call is recorded, and then `stack` and `call` are set */
    uint16_t function; /* 0 outside a call */
    uint32_t stack;
    uint64_t call;
};

/* The call, as far as it is recorded, and the marker ranges that are open on the calling thread. For a
 * call that a runtime made, the program's call around it, if there is one. */
struct origin origin_of(const struct call *call) SHARED(origin_of);

/* The same for the innermost call that the program has in progress on this thread, if any. */
struct origin origin_current(void) SHARED(origin_current);

/* That one, or else the call itself. For a hook that runs before the call; needs no guest_enter(). */
void origin_find(struct origin *origin, const struct call *call) SHARED(origin_find);

/* Set by the API that keeps marker ranges: returns the calling thread's `context` id, or 0. */
extern uint32_t (*_Atomic marker_context)(void) SHARED(marker_context);

/* Whether operations submitted now are to be timed. */
static inline bool device_is_timed(void)
{
    return process_records(IPROF_RECORD_DEVICES) && !process_is_paused();
}

#endif
