/* The hand-written part of the driver's wrappers. `annotations` says which functions get which hook, and
 * fills in its struct. The CUDA runtime does all its work through the driver, so these hooks serve its calls
 * too. */
#ifndef CUDA_HOOKS_H
#define CUDA_HOOKS_H

#include "core/device/memory.h"
#include "core/device/streams.h"
#include "prototypes.h"

/* driver.c */

struct cuda_start {
    CUresult result;
};
void cuda_start_after(struct call *call, struct cuda_start *facts);

struct cuda_private_table {
    const CUuuid *table;
};
void cuda_private_table_after(struct call *call, struct cuda_private_table *facts);

struct cuda_switch {
    bool pauses;
};
void cuda_switch_after(struct call *call, struct cuda_switch *facts);

/* lookup.c */

struct cuda_lookup {
    void **found;
};
void cuda_lookup_after(struct call *call, struct cuda_lookup *facts);

/* streams.c */

struct cuda_new_stream {
    CUstream stream;
};
void cuda_new_stream_after(struct call *call, struct cuda_new_stream *facts);

struct cuda_end_stream {
    CUstream stream;
};
void cuda_end_stream_before(struct call *call, struct cuda_end_stream *facts);

struct cuda_capture {
    enum capture_step step;
    CUstream stream;
    bool per_thread;
    CUevent event;
    CUresult result;
    bool holds_switch;
};
void cuda_capture_before(struct call *call, struct cuda_capture *facts);
void cuda_capture_after(struct call *call, struct cuda_capture *facts);

/* graphs.c */

struct cuda_new_graph {
    CUgraphExec *created, executable;
    CUgraph graph;
    unsigned long long flags;
    bool has_flags;
    CUDA_GRAPH_INSTANTIATE_PARAMS *parameters; /* or these, or neither in the forms of CUDA 11 */
    bool per_thread;
    CUresult result;
};
void cuda_new_graph_after(struct call *call, struct cuda_new_graph *facts);

struct cuda_switch_node {
    CUgraphExec executable;
    CUgraphNode node;
    bool ran_before;
};
void cuda_switch_node_before(struct call *call, struct cuda_switch_node *facts);
void cuda_switch_node_after(struct call *call, struct cuda_switch_node *facts);

struct cuda_end_graph {
    CUgraphExec executable;
};
void cuda_end_graph_before(struct call *call, struct cuda_end_graph *facts);

/* launches.c */

/* What a call hands to the device. CUPTI's callback finds it while the driver's function runs. */
struct work {
    struct submission submission; /* the origin; and the rest, once `is_submitted` */
    uint32_t stream;              /* its number, or 0 */
    uint32_t kernels;             /* at least */
    CUfunction kernel;            /* if it is one, and the call has its handle */
    bool is_one_kernel;
    bool is_captured;
    bool is_submitted;
    bool is_logged; /* then `correlation` is CUPTI's id */
    uint32_t correlation;
    uint64_t ticks; /* a moment inside the origin's call, or 0 */

    /* Under --sample-kernels. */
    const struct iprof_operation *placeholder; /* what the call itself tells, or NULL if that is too little */
    const struct sampled_launch *like;         /* an earlier launch that was passed over, or NULL */
    uint64_t like_key;
    uint32_t device;
    bool is_passed_over, holds_switch;
};

struct cuda_launch {
    CUfunction kernel;
    unsigned blocks_x, blocks_y, blocks_z, threads_x, threads_y, threads_z;
    CUstream stream;
    bool per_thread;
    const CUlaunchConfig *config; /* or this has the geometry and the stream */
    CUgraphExec graph;
    unsigned devices; /* one kernel on each of several */
    struct work work;
    struct iprof_operation placeholder;
};
void cuda_launch_before_unguarded(struct call *call, struct cuda_launch *facts);
void cuda_launch_after_unguarded(struct call *call, struct cuda_launch *facts);

/* copies.c */

struct cuda_move {
    CUdeviceptr target, source; /* unified addresses */
    const void *host_target, *host_source;
    size_t bytes;
    /* Or one of these three says all that. */
    const CUDA_MEMCPY2D *plane;
    const CUDA_MEMCPY3D *volume;
    const CUDA_MEMCPY3D_PEER *peer_volume;
    /* Or it is a batch. */
    const CUdeviceptr *targets, *sources;
    const size_t *sizes;
    size_t count;
    bool has_no_size; /* that the call tells: the device's operations have theirs */

    CUstream stream;
    bool per_thread;
    bool is_async;
    bool is_fill;
    struct work work;
    struct iprof_operation placeholder;
};
void cuda_move_before(struct call *call, struct cuda_move *facts);
void cuda_move_after(struct call *call, struct cuda_move *facts);

/* memory.c */

struct cuda_allocate {
    CUdeviceptr address;
    size_t bytes;
    enum iprof_memory memory;
    bool is_async;
    CUstream stream;
    bool per_thread;
};
void cuda_allocate_after(struct call *call, struct cuda_allocate *facts);

struct cuda_new_array {
    CUarray array;
    const CUDA_ARRAY_DESCRIPTOR *plane; /* one of these two */
    const CUDA_ARRAY3D_DESCRIPTOR *volume;
};
void cuda_new_array_after(struct call *call, struct cuda_new_array *facts);

struct cuda_free {
    CUdeviceptr address;
    size_t bytes; /* if it may cover several allocations */
    bool is_async;
    CUstream stream;
    bool per_thread;
    struct pending_free pending;
};
void cuda_free_before(struct call *call, struct cuda_free *facts);
void cuda_free_after(struct call *call, struct cuda_free *facts);

/* cupti/graph_leak.c */

bool cuda_new_graph_instead(struct call *call, struct cuda_new_graph *facts);

struct cuda_change_graph {
    CUgraphExec executable;
};
void cuda_change_graph_after_unguarded(struct call *call, struct cuda_change_graph *facts);

/* cupti/client.c */

struct cupti_client {
    enum {
        CLIENT_CONFIGURES,
        CLIENT_SUBSCRIBES,
        CLIENT_UNSUBSCRIBES,
        CLIENT_GIVES_BUFFERS,
        CLIENT_SETS_CLOCK,
        CLIENT_READS_CLOCK,
        CLIENT_ENABLES,
        CLIENT_DISABLES,
        CLIENT_FINALIZES,
        CLIENT_READS_HARDWARE,
    } step;
    CUpti_SubscriberHandle *subscriber;
    CUpti_CallbackFunc *callback;
    CUpti_BuffersCallbackRequestFunc *request;
    CUpti_BuffersCallbackCompleteFunc *complete;
    CUpti_TimestampCallbackFunc clock;
    uint64_t *timestamp;
    CUpti_ActivityKind kind;
    bool in_one_context;

    bool is_followed; /* the call goes to the copy of CUPTI that we share with the program */
};
void cupti_client_before(struct call *call, struct cupti_client *facts);
void cupti_client_after(struct call *call, struct cupti_client *facts);

#endif
