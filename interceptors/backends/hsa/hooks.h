/* The hand-written part of the HSA wrappers. `annotations` says which functions get which hook, and fills in
 * its struct; a pointer to an argument lets the hook replace it. What has to see every caller, however it
 * reached ROCr, replaces an entry of ROCr's own table instead: see rocr.h. */
#ifndef HSA_HOOKS_H
#define HSA_HOOKS_H

#include "core/device/memory.h"
#include "prototypes.h"

/* queues.c */

struct hsa_new_queue {
    hsa_status_t result;
};
void hsa_new_queue_before(struct call *call, struct hsa_new_queue *facts);
void hsa_new_queue_after(struct call *call, struct hsa_new_queue *facts);

/* collector.c */

struct hsa_wait {
    bool unused;
};
void hsa_wait_after(struct call *call, struct hsa_wait *facts);

/* copies.c */

struct hsa_async_copy {
    const void *to, *from;
    hsa_agent_t target, source;
    size_t bytes;
    /* Or these three say all that. */
    const hsa_dim3_t *range;
    hsa_agent_t engine;
    hsa_amd_copy_direction_t way;

    hsa_signal_t *signal;

    enum iprof_direction direction;
    uint32_t source_device, target_device; /* if the agents are two GPUs */
    struct submitted_op *operation;
    struct pending_list *pending_list;
};
void hsa_async_copy_before(struct call *call, struct hsa_async_copy *facts);
void hsa_async_copy_after(struct call *call, struct hsa_async_copy *facts);

struct hsa_blocking_copy {
    const void *target;
    const void *source; /* NULL for a fill */
    size_t bytes;
};
void hsa_blocking_copy_after(struct call *call, struct hsa_blocking_copy *facts);

/* batch_copies.c */

struct hsa_batch_copy {
    const void **operations; /* hsa_amd_memory_copy_op_t[count] */
    uint32_t count;

    const void *given;             /* the program's own array, while ROCr gets a copy that has our signals */
    struct hsa_async_copy *copies; /* one for each operation */
    uint64_t traffic[IPROF_DIRECTION_COUNT];
    bool has_unknown;
};
void hsa_batch_copy_before(struct call *call, struct hsa_batch_copy *facts);
void hsa_batch_copy_after(struct call *call, struct hsa_batch_copy *facts);

/* memory.c */

struct hsa_allocate {
    void *address;
    size_t bytes;
    bool locks;
};
void hsa_allocate_after(struct call *call, struct hsa_allocate *facts);

struct hsa_free {
    void *address;
    bool unlocks;
    struct pending_free pending;
};
void hsa_free_before(struct call *call, struct hsa_free *facts);
void hsa_free_after(struct call *call, struct hsa_free *facts);

#endif
