/* Host-trap PC sampling: the driver's request, and what ROCr's trap handler would store on the GPU. */
#pragma once

#include "dispatch.h"

void sampling_open(void);

/* Waits for the end of a kernel, sampling it whenever its GPU is being sampled. False if the queue was
 * destroyed first. */
bool sampling_wait(const struct dispatch *dispatch);

int ioctl_set_trap_handler(void *argument);
int ioctl_pc_sample(void *argument);
