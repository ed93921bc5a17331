/* Tells the core of streams, and of their capture into graphs. */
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
    stream_forget(facts->stream);
}

/* A capture that went wrong is over too, unless the call was refused. */
static bool has_ended(CUresult result)
{
    return result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
           result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

void cuda_capture_after(struct call *call, struct cuda_capture *facts)
{
    if (facts->step == CAPTURE_ENDS ? !has_ended(facts->result) : call->failed)
        return;
    if (facts->step == CAPTURE_BEGINS || facts->step == CAPTURE_ENDS)
        open_captures += facts->step == CAPTURE_BEGINS ? 1 : -1;
    stream_capture(facts->step, facts->stream, facts->per_thread, facts->event);
}
