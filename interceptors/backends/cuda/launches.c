/* Counts the kernels that a call launches, and tells CUPTI's callback whose work it is. */
#include "core/device/sampling.h"
#include "core/record/intern.h"
#include "cupti/in_flight.h"
#include "cupti/record_switch.h"
#include "cupti/session.h"
#include "state.h"

THREAD_LOCAL struct work *current_work;

struct origin origin_of_driver_call(const struct call *call)
{
    struct origin origin = origin_current();
    return origin.has_call ? origin : origin_of(call);
}

bool work_begin(const struct call *call, struct work *work, CUstream stream, bool per_thread)
{
    work->is_captured = stream_is_captured(stream, per_thread);
    work->stream = stream_number(stream, per_thread);
    work->submission.origin = origin_of_driver_call(call);
    bool is_wanted = work->submission.origin.is_timed && !work->is_captured;
    if (is_wanted)
        session_expect_work();
    current_work = work;
    return is_wanted && sampling_is_on() && session_is_timing();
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

static void sample_kernel(struct cuda_launch *facts)
{
    CUlaunchConfig shape = facts->config
                               ? *facts->config
                               : (CUlaunchConfig){facts->blocks_x,  facts->blocks_y,  facts->blocks_z,
                                                  facts->threads_x, facts->threads_y, facts->threads_z};
    facts->placeholder = (struct iprof_operation){
        .kind = IPROF_KIND_KERNEL,
        .grid_x = (uint64_t)shape.gridDimX * shape.blockDimX,
        .grid_y = (uint64_t)shape.gridDimY * shape.blockDimY,
        .grid_z = (uint64_t)shape.gridDimZ * shape.blockDimZ,
        .workgroup_x = shape.blockDimX,
        .workgroup_y = shape.blockDimY,
        .workgroup_z = shape.blockDimZ,
    };
    const uint64_t key[] = {(uintptr_t)facts->kernel, facts->placeholder.grid_x, facts->placeholder.grid_y,
                            facts->placeholder.grid_z};
    work_sample(&facts->work, facts->kernel ? &facts->placeholder : NULL,
                sampling_is_new(hash_bytes(0, key, sizeof key), 0));
}

/* Its serial number, in the place of a grid, tells a graph's placeholder from the others. */
static void sample_graph(struct cuda_launch *facts, struct graph graph)
{
    static const char name[] = "Graph"; /* the analysis knows it by this */
    facts->placeholder = (struct iprof_operation){
        .kind = IPROF_KIND_OTHER, .name = intern_name(name, sizeof name - 1), .grid_x = graph.serial};
    work_sample(&facts->work, graph.kernels ? &facts->placeholder : NULL, graph.is_new);
    if (facts->work.is_passed_over)
        facts->work.kernels = 1; /* its placeholder */
    else if (graph.is_new)
        graph_was_timed(facts->graph);
}

void cuda_launch_before(struct call *call, struct cuda_launch *facts)
{
    struct graph graph = facts->graph ? graph_of(facts->graph) : (struct graph){0};
    facts->work.kernel = facts->kernel;
    facts->work.is_one_kernel = !facts->graph && !facts->devices;
    facts->work.kernels = facts->graph ? graph.kernels : facts->devices ? facts->devices : 1;
    bool is_sampled = work_begin(call, &facts->work, facts->config ? facts->config->hStream : facts->stream,
                                 facts->per_thread);
    if (is_sampled && facts->graph)
        sample_graph(facts, graph);
    else if (is_sampled)
        sample_kernel(facts);
    if (facts->work.is_one_kernel && facts->work.submission.origin.is_timed && !facts->work.is_passed_over)
        graph_count_leak();
}

/* Outside guest_enter(): what this calls enters for the rare work that needs it. */
void cuda_launch_after_unguarded(struct call *call, struct cuda_launch *facts)
{
    work_end(call, &facts->work);
    if (!call->failed && !facts->work.is_captured)
        device_expect(&facts->work.submission.origin, facts->work.kernels);
}
