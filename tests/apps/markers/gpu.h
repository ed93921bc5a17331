/* The little that phases.c needs of a GPU, through OpenCL or HIP. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* Kernel KERNEL_X is named timed_x. */
enum kernel {
    KERNEL_OUTSIDE,
    KERNEL_OUTER,
    KERNEL_INNER,
    KERNEL_LATE, /* does not finish before gpu_wait(), or on HIP for 50 ms */
    KERNEL_SHARED,
    KERNEL_COUNT
};

void gpu_start(void);
void gpu_launch(enum kernel kernel);
void gpu_wait(void);

/* Through the runtime's own functions, where it has them. */
void gpu_record(int on);

/* Names the device again, through the layer below the runtime, where there is one. */
void gpu_rename(const char *name);

/* Prints "event_ns KERNEL NS" for each launch, where the runtime is asked. */
void gpu_finish(void);

#ifdef __cplusplus
}
#endif
