/* Tells the core of HIP's streams, and of their capture into graphs. */
#include "state.h"

void hip_new_stream_after(struct call *call, struct hip_new_stream *facts)
{
    if (!call->failed)
        stream_created(facts->stream);
}

void hip_end_stream_before(struct call *call, struct hip_end_stream *facts)
{
    (void)call;
    stream_forget(facts->stream);
}

void hip_capture_after(struct call *call, struct hip_capture *facts)
{
    /* A capture that went wrong is over too, unless the wrong thread tried to end it. */
    bool ends = facts->step == CAPTURE_ENDS;
    if (ends ? facts->result == hipErrorStreamCaptureWrongThread : call->failed)
        return;
    uint64_t kernels = stream_capture(facts->step, facts->stream, facts->per_thread, facts->event);
    if (ends)
        graph_set_kernels(facts->graph, kernels);
}
