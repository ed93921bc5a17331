/* Ties the packets that a launch writes to the call and its stream, and counts the kernels that must follow.
 */
#include "state.h"

/* How hipLaunchConfig_t and HIP_LAUNCH_CONFIG both begin. Headers before 7.0 have neither. */
struct launch_configuration {
    uint64_t sizes[4];
    hipStream_t stream;
};

static THREAD_LOCAL hipStream_t configured_stream;

void hip_configure_after(struct call *call, struct hip_configure *facts)
{
    (void)call;
    configured_stream = facts->stream;
}

void hip_launch_before(struct call *call, struct hip_launch *facts)
{
    runtime_describe();
    if (facts->is_configured)
        facts->stream = configured_stream;
    else if (facts->configuration)
        facts->stream = ((const struct launch_configuration *)facts->configuration)->stream;
    facts->origin = origin_of(call);
    submission_begins(&(struct intent){
        .origin = facts->origin,
        .stream = facts->stream_unknown ? 0 : stream_number(facts->stream, facts->per_thread),
    });
}

void hip_launch_after(struct call *call, struct hip_launch *facts)
{
    submission_ends();
    if (call->failed || facts->hides_failure)
        return;
    bool is_captured = facts->is_always_captured ? stream_captures_kernel(facts->stream, facts->per_thread)
                                                 : stream_is_captured(facts->stream, facts->per_thread);
    if (!is_captured)
        device_expect(&facts->origin, facts->graph ? graph_kernels(facts->graph) : 1);
}

void hip_wait_after(struct call *call, struct hip_wait *facts)
{
    (void)call;
    if (facts->result != hipErrorNotReady)
        collect_finished();
}
