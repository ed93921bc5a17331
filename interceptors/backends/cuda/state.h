/* What the driver's hooks know about its objects. Safe on any thread, inside guest_enter(). */
#ifndef CUDA_STATE_H
#define CUDA_STATE_H

#include "generated-cuda.h"

/* driver.c */

#define MAX_DEVICES 64

/* As 13000 for CUDA 13.0; 0 until cuInit has succeeded. */
int driver_version(void);
unsigned driver_device_count(void);
/* The id of the device with that ordinal, or 0. Calls nothing. */
uint32_t driver_device(unsigned ordinal);
/* That of the calling thread's context, or 0. Needs no guest_enter(). */
uint32_t driver_current_device(void);

/* streams.c */

/* Whether any stream is being captured. */
bool capture_is_open(void);

/* graphs.c */

struct graph {
    uint32_t serial;  /* 0 if its making was not seen */
    uint32_t kernels; /* that each launch is sure to run */
    bool is_new;      /* --sample-kernels has yet to time its first few launches */
};
struct graph graph_of(CUgraphExec executable);
/* After a launch of a new graph was chosen to be timed. */
void graph_was_timed(CUgraphExec executable);

/* kernels.c */

/* Zeros for a kernel that has no name, or that the user does not want. */
struct kernel_ids {
    uint32_t name, operation; /* an operation with nothing but the name */
};
/* For a launch whose `symbol` CUPTI has told. Needs no guest_enter(). */
struct kernel_ids kernel_named(CUfunction handle, const char *symbol);

/* launches.c */

/* Bracket the real function of a call that hands work to a device. If work_begin() returns true,
 * work_sample() must follow. They need no guest_enter(). */
bool work_begin(struct call *call, struct work *work, CUstream stream, bool per_thread);
void work_end(const struct call *call, struct work *work);
/* The calling thread's, between those two, or NULL. */
extern THREAD_LOCAL struct work *current_work;

/* The id of the queue on which an operation of that kind runs, for a stream's number. */
uint32_t work_queue(uint32_t device, enum iprof_kind kind, uint32_t stream);

/* sampled_work.c. These need no guest_enter(). */

/* Work without a `placeholder` cannot be counted, and is always timed. New work is timed outside the windows
 * too, unless another thread holds the records off. */
void work_sample(struct call *call, struct work *work, const struct iprof_operation *placeholder,
                 bool is_new);
/* The same for launches, whose placeholders they make. */
void sample_kernel(struct call *call, struct cuda_launch *facts);
void sample_graph(struct call *call, struct cuda_launch *facts, struct graph graph);

/* Makes the placeholder the submission's operation. A kernel's gets its `name`. */
void work_describe(struct work *work, uint32_t name);

/* For work that is not timed: once CUPTI has told its `symbol`, and once the driver has accepted it. */
void work_name_passed_over(struct work *work, const char *symbol);
void work_pass_over(struct work *work);

#endif
