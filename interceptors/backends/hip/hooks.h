/* The hand-written part of the HIP wrappers. `annotations` says which functions get which hook, and fills in
 * its struct. No hook calls HIP: every call would overwrite the program's last error. */
#ifndef HIP_HOOKS_H
#define HIP_HOOKS_H

#include "core/device/device.h"
#include "core/device/memory.h"
#include "core/device/streams.h"
#include "prototypes.h"

/* runtime.c */

struct hip_start {
    hipError_t result;
};
void hip_start_after(struct call *call, struct hip_start *facts);

struct hip_set_device {
    int device;
};
void hip_set_device_after(struct call *call, struct hip_set_device *facts);

struct hip_lookup {
    const char *name;
    void **found;
};
void hip_lookup_after(struct call *call, struct hip_lookup *facts);

struct hip_switch {
    bool pauses;
};
void hip_switch_after(struct call *call, struct hip_switch *facts);

/* programs.c */

struct hip_new_program {
    hiprtcProgram program;
    const char *source;
    int count;
    const char *const *texts; /* of its headers */
    bool adds;                /* a template's instance to a program that exists */
};
void hip_new_program_after(struct call *call, struct hip_new_program *facts);

struct hip_build {
    hiprtcProgram program;
    int count;
    const char *const *options;
};
void hip_build_after(struct call *call, struct hip_build *facts);

/* streams.c */

struct hip_new_stream {
    hipStream_t stream;
};
void hip_new_stream_after(struct call *call, struct hip_new_stream *facts);

struct hip_end_stream {
    hipStream_t stream;
};
void hip_end_stream_before(struct call *call, struct hip_end_stream *facts);

struct hip_capture {
    enum capture_step step;
    hipStream_t stream;
    bool per_thread;
    hipEvent_t event;
    hipGraph_t graph; /* that a capture ended in */
    hipError_t result;
};
void hip_capture_after(struct call *call, struct hip_capture *facts);

/* graphs.c */

enum graph_step {
    GRAPH_MADE, /* empty, or as a copy or an executable form of `original` */
    GRAPH_GAINS_KERNEL,
    GRAPH_LOSES_NODE,
    GRAPH_DESTROYED,
};

struct hip_graph {
    enum graph_step step;
    const void *graph, *original;
};
void hip_graph_before(struct call *call, struct hip_graph *facts);
void hip_graph_after(struct call *call, struct hip_graph *facts);

/* launches.c */

struct hip_launch {
    hipStream_t stream;
    bool per_thread;
    bool is_configured;        /* by hipConfigureCall, which named the stream */
    const void *configuration; /* a hipLaunchConfig_t or HIP_LAUNCH_CONFIG, which holds the stream */
    bool stream_unknown;
    hipGraphExec_t graph;
    bool
        is_always_captured; /* some releases run the others at once, on a stream that is being captured too */
    bool hides_failure;     /* it returns nothing */

    struct origin origin;
};
void hip_launch_before(struct call *call, struct hip_launch *facts);
void hip_launch_after(struct call *call, struct hip_launch *facts);

struct hip_configure {
    hipStream_t stream;
};
void hip_configure_after(struct call *call, struct hip_configure *facts);

struct hip_wait {
    hipError_t result;
};
void hip_wait_after(struct call *call, struct hip_wait *facts);

/* copies.c */

struct hip_move {
    const void *target;
    const void *source;
    size_t bytes;
    hipMemcpyKind kind;
    /* Or one of these four says all that. */
    const struct hipMemcpy3DParms *volume;
    const void *peer_volume;
    const hip_Memcpy2D *driver_plane;
    const void *driver_volume;

    hipStream_t stream;
    bool per_thread;
    bool is_async;
    bool is_fill;

    bool is_captured;
    enum iprof_direction direction;
    unsigned flags;
};
void hip_move_before(struct call *call, struct hip_move *facts);
void hip_move_after(struct call *call, struct hip_move *facts);

struct hip_batch {
    size_t count;
    void *const *targets, *const *sources;
    const size_t *sizes;
    const void *volumes; /* in place of those three: hipMemcpy3DBatchOp[count] */
    hipStream_t stream;
    bool is_async;

    uint64_t bytes[IPROF_DIRECTION_COUNT];
    unsigned flags[IPROF_DIRECTION_COUNT];
};
void hip_batch_before(struct call *call, struct hip_batch *facts);
void hip_batch_after(struct call *call, struct hip_batch *facts);

/* memory.c */

struct hip_allocate {
    void *address;
    size_t width, height, depth;
    enum iprof_memory memory;
    hipStream_t stream;
};
void hip_allocate_after(struct call *call, struct hip_allocate *facts);

struct hip_new_array {
    hipArray_t array;
    size_t width, height, depth;
    const hipChannelFormatDesc *channels;
    /* Or one of these two says all that. */
    const HIP_ARRAY_DESCRIPTOR *plane;
    const HIP_ARRAY3D_DESCRIPTOR *volume;
};
void hip_new_array_after(struct call *call, struct hip_new_array *facts);

struct hip_free {
    void *address;
    hipStream_t stream;
    bool is_async;
    struct pending_free pending;
};
void hip_free_before(struct call *call, struct hip_free *facts);
void hip_free_after(struct call *call, struct hip_free *facts);

#endif
