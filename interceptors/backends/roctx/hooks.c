/* Turns ROCTx's calls into markers. */
#include "backends/hip/labels.h"
#include "backends/hsa/labels.h"
#include "core/device/streams.h"
#include "core/markers/markers.h"
#include "core/record/thread.h"
#include "generated-roctx.h"

/* Pushes and pops are shared with iprof/markers.h, so that either may end what the other began. */
#define SCOPE (&api_roctx)

void roctx_mark_after(struct call *call, struct roctx_mark *facts)
{
    (void)call;
    marker_mark(facts->name);
}

void roctx_nested_after(struct call *call, struct roctx_nested *facts)
{
    (void)call;
    if (facts->opens)
        marker_push(SCOPE, facts->name);
    else
        marker_pop(SCOPE);
}

void roctx_start_after(struct call *call, struct roctx_start *facts)
{
    (void)call;
    marker_start(SCOPE, facts->result, facts->name);
}

void roctx_stop_before(struct call *call, struct roctx_stop *facts)
{
    (void)call;
    marker_stop(SCOPE, facts->id);
}

void roctx_switch_after(struct call *call, struct roctx_switch *facts)
{
    (void)call;
    marker_set_paused(facts->paused);
}

void roctx_name_after(struct call *call, struct roctx_name *facts)
{
    (void)call;
    switch (facts->target) {
    case NAMED_THREAD:
        marker_label(IPROF_LABEL_THREAD, thread_id(), facts->name);
        break;
    case NAMED_AGENT: /* the struct is nothing but a handle */
        if (facts->agent && hsa_agent_device)
            marker_label(IPROF_LABEL_DEVICE, hsa_agent_device(*(const uint64_t *)facts->agent), facts->name);
        break;
    case NAMED_DEVICE:
        marker_label_device(hip_device_id, facts->device, facts->name);
        break;
    case NAMED_STREAM:
        marker_label(IPROF_LABEL_STREAM, stream_number(facts->stream, false), facts->name);
        break;
    }
}
