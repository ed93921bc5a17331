/* How busy and how full each GPU is. Processes with the same VGPU_LOG share these figures, so that one
 * which only reads sysfs sees the work of the others. Safe on any thread. */
#pragma once

#include <stdint.h>

enum gauge {
    GAUGE_RUNNING_KERNELS,
    GAUGE_VRAM_BYTES,
    GAUGE_COUNT
};

/* Gives the calling process gauges of its own, at zero. They stop counting when it is gone. */
void usage_join(void);
void usage_add(int gpu, enum gauge gauge, int64_t amount);
int64_t usage_total(int gpu, enum gauge gauge);
