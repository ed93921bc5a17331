/* Ties the packets that a launch writes to the call and its stream. */
#include "state.h"

static THREAD_LOCAL hipStream_t configured_stream;

void hip_configure_after(struct call *call, struct hip_configure *facts)
{
    (void)call;
    configured_stream = facts->stream;
}

void hip_launch_before(struct call *call, struct hip_launch *facts)
{
    runtime_describe();
    hipStream_t stream = facts->is_configured ? configured_stream : facts->stream;
    submission_begins(&(struct intent){
        .origin = origin_of(call),
        .stream = facts->stream_unknown ? 0 : stream_number(stream, facts->per_thread),
    });
}

void hip_launch_after(struct call *call, struct hip_launch *facts)
{
    (void)call;
    (void)facts;
    submission_ends();
}

void hip_wait_after(struct call *call, struct hip_wait *facts)
{
    (void)call;
    if (facts->result != hipErrorNotReady)
        collect_finished();
}
