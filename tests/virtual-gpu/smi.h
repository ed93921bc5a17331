/* The driver's stream of text events (page faults, migrations, evictions), one per reader and GPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum smi_event {
    SMI_MIGRATION_START = 5,
    SMI_MIGRATION_END,
    SMI_FAULT_START,
    SMI_FAULT_END,
    SMI_QUEUE_EVICTION,
    SMI_QUEUE_RESTORE,
};

void smi_open(void);

/* Tells the readers that asked for `event`; `format` gives the line after its pid. Returns how many of them
 * missed it because their FIFO was full. Safe on any thread. */
unsigned smi_emit(int gpu, enum smi_event event, uint64_t true_ns, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

int ioctl_smi_events(void *argument);
