/* Counts the kernels that a call launches, and tells CUPTI's callback whose work it is. */
#include "core/device/sampling.h"
#include "core/record/intern.h"
#include "cupti/graph_leak.h"
#include "cupti/in_flight.h"
#include "cupti/record_switch.h"
#include "cupti/session.h"
#include "state.h"

THREAD_LOCAL struct work *current_work;

NEVER_INLINE void expect_work(struct call *call)
{
    struct guest guest = guest_enter();
    session_expect_work();
    guest_leave(guest);
    call_restart(call);
}

bool work_begin(struct call *call, struct work *work, CUstream stream, bool per_thread)
{
    struct stream_state state = stream_state(stream, per_thread);
    work->is_captured = state.is_captured;
    work->stream = state.number;
    origin_find(&work->submission.origin, call);
    bool is_wanted = work->submission.origin.is_timed && !work->is_captured;
    if (unlikely(is_wanted && !session_is_timing()))
        expect_work(call);
    current_work = work;
    if (is_wanted && sampling_is_on() && session_is_timing())
        return true;
    /* Inside the program's call, the driver call's start serves as the submit time and saves reading the
     * clock. The origin's own start will not do: the log converts ticks separately, and could place it before
     * the call. */
    if (call->recorded && call->number != work->submission.origin.call)
        work->ticks = call_start_ticks(call);
    return false;
}

void work_end(const struct call *call, struct work *work)
{
    current_work = NULL;
    if (work->holds_switch)
        switch_leave();
    if (call->failed)
        in_flight_withdraw(work);
    else if (work->is_passed_over)
        work_pass_over(work);
}

/* A queue without a number is a copy engine. */
uint32_t work_queue(uint32_t device, enum iprof_kind kind, uint32_t stream)
{
    return intern_queue(device, kind != IPROF_KIND_COPY, stream);
}

void cuda_launch_before_unguarded(struct call *call, struct cuda_launch *facts)
{
    struct graph graph = facts->graph ? graph_of(facts->graph) : (struct graph){0};
    facts->work.kernel = facts->kernel;
    facts->work.is_one_kernel = !facts->graph && !facts->devices;
    facts->work.kernels = facts->graph ? graph.kernels : facts->devices ? facts->devices : 1;
    bool is_sampled = work_begin(call, &facts->work, facts->config ? facts->config->hStream : facts->stream,
                                 facts->per_thread);
    if (is_sampled && facts->graph)
        sample_graph(call, facts, graph);
    else if (is_sampled)
        sample_kernel(call, facts);
    if (unlikely(thread_is_leaking) && facts->work.is_one_kernel && !facts->work.is_captured)
        graph_leak_count();
}

void cuda_launch_after_unguarded(struct call *call, struct cuda_launch *facts)
{
    work_end(call, &facts->work);
    if (!call->failed && !facts->work.is_captured)
        device_expect(&facts->work.submission.origin, facts->work.kernels);
}
