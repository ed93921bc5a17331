/* The steps that time one asynchronous copy, for the hooks of single copies and of batches. */
#ifndef HSA_TIMING_COPIES_H
#define HSA_TIMING_COPIES_H

#include "agents.h"
#include "hooks.h"

/* Sets the bytes and direction. Returns the GPU that does the work, or NULL if the host does. */
struct gpu *copy_examine(struct hsa_async_copy *facts);

/* Before the copy is handed to ROCr, which may get another signal for it; and after ROCr has returned. */
void copy_begin_timing(const struct call *call, struct hsa_async_copy *facts, struct gpu *gpu);
void copy_continue_timing(const struct call *call, const struct hsa_async_copy *facts);

/* Whether the call's bytes are ours to record. They count once, at the outermost API that is recorded. */
bool copy_counts_traffic(const struct call *call);

#endif
