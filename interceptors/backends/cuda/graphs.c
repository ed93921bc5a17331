/* Counts the kernels of each executable graph, so that a launch of it can be held against CUPTI's records. */
#include <stdlib.h>

#include "core/guest/map.h"
#include "state.h"

/* Only a timed launch tells which kernels a graph has. So each graph counts its own, and none goes without
 * for want of room in sampling_is_new(). */
#define FIRST_TIMED 8

/* What fits in a map's value. */
union packed_graph {
    void *value;
    struct {
        uint32_t serial, kernels : 28, timings_due : 4;
    };
};

static struct map graphs;

static union packed_graph find_graph(CUgraphExec executable)
{
    return (union packed_graph){map_get(&graphs, (uintptr_t)executable)};
}

struct graph graph_of(CUgraphExec executable)
{
    union packed_graph graph = find_graph(executable);
    return (struct graph){graph.serial, graph.kernels, graph.timings_due > 0};
}

void graph_was_timed(CUgraphExec executable)
{
    guest_lock();
    union packed_graph graph = find_graph(executable);
    if (graph.timings_due) {
        graph.timings_due--;
        map_set(&graphs, (uintptr_t)executable, graph.value);
    }
    guest_unlock();
}

/* A graph that has other kernels now counts as a new one. */
static void set_kernels(CUgraphExec executable, uint64_t kernels)
{
    static _Atomic uint32_t serials;
    union packed_graph graph = {
        .serial = ++serials, .kernels = (uint32_t)kernels, .timings_due = FIRST_TIMED};
    map_set(&graphs, (uintptr_t)executable, graph.value);
}

static bool has_type(CUgraphNode node, CUgraphNodeType wanted)
{
    CUgraphNodeType type;
    return REAL(cuGraphNodeGetType)(node, &type) == CUDA_SUCCESS && type == wanted;
}

/* Leaves out the bodies of conditional nodes, which may never run. */
static uint64_t count_kernels(CUgraph graph)
{
    size_t count = 0;
    if (REAL(cuGraphGetNodes)(graph, NULL, &count) != CUDA_SUCCESS || !count)
        return 0;
    CUgraphNode *nodes = calloc(count, sizeof(CUgraphNode));
    if (!nodes || REAL(cuGraphGetNodes)(graph, nodes, &count) != CUDA_SUCCESS)
        count = 0;
    uint64_t kernels = 0;
    for (size_t i = 0; i < count; i++) {
        CUgraph child;
        if (has_type(nodes[i], CU_GRAPH_NODE_TYPE_KERNEL))
            kernels++;
        else if (has_type(nodes[i], CU_GRAPH_NODE_TYPE_GRAPH) &&
                 REAL(cuGraphChildGraphNodeGetGraph)(nodes[i], &child) == CUDA_SUCCESS)
            kernels += count_kernels(child);
    }
    free(nodes);
    return kernels;
}

void cuda_new_graph_after(struct call *call, struct cuda_new_graph *facts)
{
    if (call->failed || !process_records(IPROF_RECORD_DEVICES))
        return;
    set_kernels(facts->executable, count_kernels(facts->graph));
}

static bool is_running_kernel(const struct cuda_switch_node *facts)
{
    unsigned is_enabled;
    return REAL(cuGraphNodeGetEnabled)(facts->executable, facts->node, &is_enabled) == CUDA_SUCCESS &&
           is_enabled && has_type(facts->node, CU_GRAPH_NODE_TYPE_KERNEL);
}

void cuda_switch_node_before(struct call *call, struct cuda_switch_node *facts)
{
    (void)call;
    facts->ran_before = is_running_kernel(facts);
}

void cuda_switch_node_after(struct call *call, struct cuda_switch_node *facts)
{
    uint64_t kernels = graph_of(facts->executable).kernels;
    if (!call->failed && kernels >= facts->ran_before && is_running_kernel(facts) != facts->ran_before)
        set_kernels(facts->executable, facts->ran_before ? kernels - 1 : kernels + 1);
}

/* Afterwards, the handle may already be another thread's new graph. */
void cuda_end_graph_before(struct call *call, struct cuda_end_graph *facts)
{
    (void)call;
    if (graph_of(facts->executable).serial)
        map_set(&graphs, (uintptr_t)facts->executable, NULL);
}
