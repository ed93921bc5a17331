/* True time is CLOCK_MONOTONIC, in ns. Each GPU has a 100 MHz counter of its own. */
#pragma once

#include <stdint.h>

enum {
    GPU_COUNTER_KHZ = 100000
};

uint64_t now_ns(void);
void sleep_ns(uint64_t ns);

/* What the GPU writes into a signal or a sample for something that happened at `true_ns`. */
uint64_t clock_stamp(int gpu, uint64_t true_ns);

/* `true_ns` on the driver's clock, CLOCK_BOOTTIME. */
uint64_t clock_boottime(uint64_t true_ns);

int ioctl_get_clock_counters(void *argument);
