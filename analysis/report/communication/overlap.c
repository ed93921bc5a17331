/* Sums, for each process, the time for which it communicated while its other kernels ran. */
#include "report/communication/overlap.h"

struct process_overlap {
    uint64_t now_ns, communicates_until_ns, computes_until_ns;
};

void overlap_init(struct overlap *overlap, const struct run *run)
{
    *overlap = (struct overlap){g_new0(struct process_overlap, run->processes->len + 1), run->processes->len};
}

void overlap_clear(struct overlap *overlap)
{
    g_free(overlap->processes);
}

static void advance(struct overlap *overlap, struct process_overlap *process, uint64_t now_ns)
{
    now_ns = MAX(now_ns, process->now_ns);
    uint64_t until_ns = CLAMP(process->communicates_until_ns, process->now_ns, now_ns);
    overlap->time_ns += until_ns - process->now_ns;
    overlap->beside_kernels_ns +=
        CLAMP(process->computes_until_ns, process->now_ns, until_ns) - process->now_ns;
    process->now_ns = now_ns;
}

void overlap_take(struct overlap *overlap, const struct span *span)
{
    bool is_operation = span->type == SPAN_DEVICE_OP;
    if (is_operation && span->op.operation->info.kind != IPROF_KIND_KERNEL)
        return;
    bool computes = is_operation && !(span->op.launch && span->op.launch->class == IPROF_CLASS_COMMUNICATE);
    struct process_overlap *process = &overlap->processes[span->process->index];
    advance(overlap, process, span->start_ns);
    uint64_t *until_ns = computes ? &process->computes_until_ns : &process->communicates_until_ns;
    *until_ns = MAX(*until_ns, span->end_ns);
    overlap->kernels += computes;
}

void overlap_finish(struct overlap *overlap)
{
    for (guint i = 0; i < overlap->process_count; i++)
        advance(overlap, &overlap->processes[i], UINT64_MAX);
}
