/* Counts the kernels that a call launches, and tells CUPTI's callback whose work it is. */
#include "cupti/in_flight.h"
#include "cupti/session.h"
#include "state.h"

THREAD_LOCAL struct work *current_work;

struct origin origin_of_driver_call(const struct call *call)
{
    struct origin origin = origin_current();
    return origin.has_call ? origin : origin_of(call);
}

void work_begin(const struct call *call, struct work *work, CUstream stream, bool per_thread)
{
    work->is_captured = stream_is_captured(stream, per_thread);
    work->stream = stream_number(stream, per_thread);
    work->submission.origin = origin_of_driver_call(call);
    if (work->submission.origin.is_timed && !work->is_captured)
        session_expect_work();
    current_work = work;
}

void work_end(const struct call *call, struct work *work)
{
    current_work = NULL;
    if (call->failed)
        in_flight_withdraw(work);
}

void cuda_launch_before(struct call *call, struct cuda_launch *facts)
{
    facts->work.is_one_kernel = !facts->graph && !facts->devices;
    facts->work.kernels = facts->graph ? graph_kernels(facts->graph) : facts->devices ? facts->devices : 1;
    work_begin(call, &facts->work, facts->config ? facts->config->hStream : facts->stream, facts->per_thread);
}

void cuda_launch_after(struct call *call, struct cuda_launch *facts)
{
    work_end(call, &facts->work);
    if (!call->failed && !facts->work.is_captured)
        device_expect(&facts->work.submission.origin, facts->work.kernels);
}
