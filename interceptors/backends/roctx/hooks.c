#include "core/markers/range.h"
#include "generated-roctx.h"
#include "labels.h"

void roctx_mark_after(struct call *call, struct roctx_mark *facts)
{
    (void)call;
    mark(facts->name);
}

void roctx_nested_after(struct call *call, struct roctx_nested *facts)
{
    (void)call;
    if (facts->opens)
        thread_range_push(facts->name);
    else
        thread_range_pop();
}

void roctx_start_after(struct call *call, struct roctx_start *facts)
{
    (void)call;
    process_range_start(SOURCE_ROCTX, facts->result, facts->name);
}

void roctx_stop_before(struct call *call, struct roctx_stop *facts)
{
    (void)call;
    process_range_stop(SOURCE_ROCTX, facts->id);
}

void roctx_switch_after(struct call *call, struct roctx_switch *facts)
{
    (void)call;
    switch_recording(facts->paused);
}

void roctx_name_after(struct call *call, struct roctx_name *facts)
{
    (void)call;
    if (facts->target == NAMED_THREAD)
        label_thread(facts->name);
    else if (facts->target == NAMED_AGENT)
        label_agent(facts->agent, facts->name);
    else if (facts->target == NAMED_DEVICE)
        label_hip_device(facts->device, facts->name);
    else
        label_stream(facts->stream, facts->name);
}
