/* Tells the core of streams, and of their capture into graphs. */
#include "core/device/sampling.h"
#include "cupti/record_switch.h"
#include "cupti/session.h"
#include "iprof/clock.h"
#include "state.h"

static _Atomic int open_captures;

bool capture_is_open(void)
{
    return open_captures > 0;
}

void cuda_new_stream_after(struct call *call, struct cuda_new_stream *facts)
{
    if (!call->failed)
        stream_created(facts->stream);
}

void cuda_end_stream_before(struct call *call, struct cuda_end_stream *facts)
{
    (void)call;
    /* Its capture ends with it. */
    if (stream_forget(facts->stream))
        open_captures--;
}

/* A capture that went wrong is over too, unless the call was refused. */
static bool has_ended(CUresult result)
{
    return result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
           result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

/* CUPTI may allocate on the device when its records are turned on, which would break a capture. So they go on
 * before one, and stay on while it is open. */
void cuda_capture_before(struct call *call, struct cuda_capture *facts)
{
    facts->holds_switch = facts->step == CAPTURE_BEGINS && sampling_is_on() && session_is_timing();
    if (facts->holds_switch)
        switch_enter(call, WISH_ON_ANYWAY, iprof_now_ns());
}

void cuda_capture_after(struct call *call, struct cuda_capture *facts)
{
    if (facts->step == CAPTURE_ENDS ? has_ended(facts->result) : !call->failed) {
        if (facts->step == CAPTURE_BEGINS || facts->step == CAPTURE_ENDS)
            open_captures += facts->step == CAPTURE_BEGINS ? 1 : -1;
        stream_capture(facts->step, facts->stream, facts->per_thread, facts->event);
    }
    if (facts->holds_switch)
        switch_leave();
}
