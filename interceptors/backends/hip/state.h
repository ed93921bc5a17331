/* What the HIP hooks know about the runtime's objects. Safe on any thread. */
#ifndef HIP_STATE_H
#define HIP_STATE_H

#include "backends/hsa/bridge.h"
#include "generated-hip.h"

/* Records the runtime's version, once. */
void runtime_describe(void);

/* HIP 6 renumbered hipMemoryType and widened HIP_MEMCPY3D. What counts is the runtime, not our headers. */
bool runtime_is_before_6(void);

/* The device id of the calling thread's hipSetDevice(), or 0. */
uint32_t runtime_current_device(void);

/* How many kernels a launch of a graph runs, at least. Either kind of graph handle will do. */
uint64_t graph_kernels(const void *graph);
void graph_set_kernels(const void *graph, uint64_t kernels);

/* 0 if the array is not known. */
size_t array_element_bytes(hipArray_const_t array);

/* Brackets the real function of a call that submits work. */
static inline void submission_begins(const struct intent *intent)
{
    if (hsa_intend)
        hsa_intend(intent);
}

static inline void submission_ends(void)
{
    submission_begins(NULL);
}

/* After a call that has waited for the device. */
static inline void collect_finished(void)
{
    if (hsa_collect)
        hsa_collect();
}

#endif
