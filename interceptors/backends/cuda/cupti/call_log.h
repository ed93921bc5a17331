/* Carries the calls that hand over work from the launching threads to the collector. A call costs its thread
 * one cache line and no atomic instruction. */
#ifndef CUDA_CUPTI_CALL_LOG_H
#define CUDA_CUPTI_CALL_LOG_H

#include "core/device/origin.h"

struct logged_call {
    struct origin origin;
    uint64_t ticks; /* if it is 0, call_log_add() reads the clock */
    union {
        uint64_t dispatch; /* if it has a `name` */
        uint64_t bytes;    /* if not */
    };
    uint32_t id; /* CUPTI's */
    uint32_t stream, name, operation, kernels;
    bool is_one_kernel, is_sampled, in_window;
    bool is_withdrawn; /* the driver has refused the earlier call with this id */
};

/* Before the first call is added. */
void call_log_start(void);

/* The calling thread's next entry, to fill in whole and then to add. NULL when out of memory. These two need
 * no guest_enter(). */
struct logged_call *call_log_next(void);
void call_log_add(void);

/* Gives each new call to `take`, with its ticks as a time. A thread's calls keep their order. For
 * one thread at a time. */
void call_log_read(void (*take)(const struct logged_call *call, uint64_t time_ns));

#endif
