/* The hand-written part of the OpenCL wrappers. `annotations` says which functions get which hook, and fills
 * in its struct; a pointer to an argument lets the hook replace it. */
#ifndef OPENCL_HOOKS_H
#define OPENCL_HOOKS_H

#include "core/device/memory.h"
#include "prototypes.h"

/* lookup.c */

struct cl_lookup {
    cl_platform_id platform;
    const char *name;
    void *result;
};
void cl_lookup_after(struct call *call, struct cl_lookup *facts);

/* queues.c: every queue profiles, and a program that did not ask for it cannot tell. */

struct cl_new_queue {
    cl_device_id device;
    cl_command_queue_properties *bits; /* one of these two */
    const cl_queue_properties **list;
    cl_command_queue result;
    struct queue *queue;
};
void cl_new_queue_before(struct call *call, struct cl_new_queue *facts);
void cl_new_queue_after(struct call *call, struct cl_new_queue *facts);

struct cl_change_queue {
    cl_command_queue queue;
    cl_command_queue_properties *bits;
    cl_bool enable;
    cl_command_queue_properties *old_bits;
    bool changes_profiling;
};
void cl_change_queue_before(struct call *call, struct cl_change_queue *facts);
void cl_change_queue_after(struct call *call, struct cl_change_queue *facts);

struct cl_queue_info {
    cl_command_queue queue;
    cl_command_queue_info name;
    size_t size;
    void *value;
    size_t *size_ret;
    cl_int result;
};
bool cl_queue_info_instead(struct call *call, struct cl_queue_info *facts);
void cl_queue_info_after(struct call *call, struct cl_queue_info *facts);

struct cl_event_times {
    cl_event event;
    cl_int result;
};
bool cl_event_times_instead(struct call *call, struct cl_event_times *facts);

/* commands.c */

struct cl_command {
    cl_command_queue queue;
    cl_event **event;
    cl_uint wait_count;
    cl_bool blocking;

    cl_kernel kernel;
    cl_uint dimensions;
    const size_t *grid;
    const size_t *workgroup;

    enum iprof_direction direction;
    size_t bytes;
    const size_t *region;
    cl_mem image;
    const void *target;
    const void *source;
    cl_mem target_object;
    cl_mem source_object;

    cl_uint freed_count;
    void **freed;
    void *free_function;

    uint32_t name;                  /* if it is not the kernel's or the function's */
    bool has_no_times;              /* its event says nothing of its length */
    bool in_window, is_passed_over; /* under --sample-kernels */
    struct origin origin;
    struct queue *timed_queue;
    cl_event own_event;
    uint64_t submit_ns;
};
void cl_command_before(struct call *call, struct cl_command *facts);
void cl_command_after(struct call *call, struct cl_command *facts);

/* Markers, barriers and semaphores only order other commands, and are not timed. */
struct cl_barrier {
    cl_command_queue queue;
    cl_uint wait_count;
};
void cl_barrier_after(struct call *call, struct cl_barrier *facts);

/* command_buffers.c */

struct cl_new_recording {
    cl_uint queue_count;
    const cl_command_queue *queues;
    cl_int *error;
    void *result;
};
bool cl_new_recording_instead(struct call *call, struct cl_new_recording *facts);
void cl_new_recording_after(struct call *call, struct cl_new_recording *facts);

struct cl_record_kernel {
    void *buffer;
    cl_kernel kernel;
};
void cl_record_kernel_after(struct call *call, struct cl_record_kernel *facts);

struct cl_replay {
    cl_uint queue_count;
    const cl_command_queue *queues;
    void *buffer;
    cl_uint wait_count;
    cl_event **event;
    cl_int result;
    bool is_refused;
    struct cl_command command;
};
void cl_replay_before(struct call *call, struct cl_replay *facts);
bool cl_replay_instead(struct call *call, struct cl_replay *facts);
void cl_replay_after(struct call *call, struct cl_replay *facts);

/* waits.c */

struct cl_finish {
    cl_command_queue queue;
    uint64_t start_ns;
};
void cl_finish_before(struct call *call, struct cl_finish *facts);
void cl_finish_after(struct call *call, struct cl_finish *facts);

struct cl_release {
    void *object;
};
void cl_release_after(struct call *call, struct cl_release *facts);

struct cl_wait {
    cl_uint count;
    const cl_event *events;
    cl_int result;
};
void cl_wait_after(struct call *call, struct cl_wait *facts);

struct cl_user_status {
    cl_int execution_status;
};
void cl_user_status_after(struct call *call, struct cl_user_status *facts);

typedef void(CL_CALLBACK *event_callback)(cl_event event, cl_int status, void *data);
struct cl_callback {
    cl_event event;
    cl_int when;
    event_callback *function;
    void **data;
};
void cl_callback_before(struct call *call, struct cl_callback *facts);
void cl_callback_after(struct call *call, struct cl_callback *facts);

struct cl_event_info {
    cl_event event;
    cl_event_info name;
    size_t size;
    void *value;
    size_t *size_ret;
    cl_int result;
};
bool cl_event_info_instead(struct call *call, struct cl_event_info *facts);
void cl_event_info_after(struct call *call, struct cl_event_info *facts);

struct cl_object_info {
    cl_uint name;
    cl_uint reference_count_name;
    cl_int result;
};
bool cl_object_info_instead(struct call *call, struct cl_object_info *facts);

/* programs.c */

struct cl_new_program {
    cl_uint count;
    const char **parts;
    const size_t *lengths;
    cl_program result;
};
void cl_new_program_after(struct call *call, struct cl_new_program *facts);

struct cl_build {
    cl_program program;
    cl_uint device_count;
    const cl_device_id *devices;
    const char *options;
    cl_uint header_count;
    const cl_program *headers;
    const char **header_names;
};
void cl_build_after(struct call *call, struct cl_build *facts);

struct cl_new_kernels {
    cl_uint count;
    const cl_kernel *kernels;
    cl_uint **count_ret;
    cl_uint own_count;
};
void cl_new_kernels_before(struct call *call, struct cl_new_kernels *facts);
void cl_new_kernels_after(struct call *call, struct cl_new_kernels *facts);

struct cl_kernel_argument {
    cl_kernel kernel;
    const void *value;
    cl_int result;
};
bool cl_kernel_argument_instead(struct call *call, struct cl_kernel_argument *facts);

/* memory.c */

struct cl_new_memory {
    cl_context context;
    cl_mem_flags flags;
    cl_mem result;
};
void cl_new_memory_after(struct call *call, struct cl_new_memory *facts);

struct cl_allocate {
    cl_context context;
    size_t bytes;
    enum iprof_memory memory;
    void *result;
};
void cl_allocate_after(struct call *call, struct cl_allocate *facts);

struct cl_free {
    void *address;
    struct pending_free pending;
};
void cl_free_before(struct call *call, struct cl_free *facts);
void cl_free_after(struct call *call, struct cl_free *facts);

#endif
