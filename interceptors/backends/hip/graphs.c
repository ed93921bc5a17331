/* Counts the kernels of each graph, so that a launch of it can be held against what reaches the GPU. Asking
 * HIP would overwrite the program's last error, so the count follows the calls that build the graph. It is a
 * lower bound: child graphs and hipGraphAddNode() add nothing. */
#include "core/guest/map.h"
#include "state.h"

static struct map kernel_counts; /* by the handle of a graph or of an executable graph */

/* A node's handle does not say which graph loses it, or whether it is a kernel. */
static _Atomic bool nodes_were_removed;

static uintptr_t count_of(const void *graph)
{
    return graph ? (uintptr_t)map_get(&kernel_counts, (uintptr_t)graph) : 0;
}

uint64_t graph_kernels(const void *graph)
{
    return nodes_were_removed ? 0 : count_of(graph);
}

void graph_set_kernels(const void *graph, uint64_t kernels)
{
    if (graph && kernels != count_of(graph))
        map_set(&kernel_counts, (uintptr_t)graph, (void *)(uintptr_t)kernels);
}

/* Afterwards, the handle of a destroyed graph may already be another thread's new one. */
void hip_graph_before(struct call *call, struct hip_graph *facts)
{
    (void)call;
    if (facts->step == GRAPH_DESTROYED)
        graph_set_kernels(facts->graph, 0);
}

void hip_graph_after(struct call *call, struct hip_graph *facts)
{
    if (call->failed)
        return;
    if (facts->step == GRAPH_MADE)
        graph_set_kernels(facts->graph, count_of(facts->original));
    else if (facts->step == GRAPH_GAINS_KERNEL)
        graph_set_kernels(facts->graph, count_of(facts->graph) + 1);
    else if (facts->step == GRAPH_LOSES_NODE)
        nodes_were_removed = true;
}
