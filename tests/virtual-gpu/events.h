/* The driver's events, on which host threads sleep, and the HSA signals that raise them. */
#pragma once

#include <stdint.h>

/* The head of amd_signal_t, to which a signal's handle points. */
struct signal {
    int64_t kind;
    _Atomic int64_t value;
    _Atomic uint64_t *mailbox;
    uint32_t event_id;
    uint64_t start_ticks, end_ticks;
};

void events_open(void);

/* The GPU's interrupt. Safe on any thread. */
void event_raise(uint32_t id);

/* These change the value and wake the waiters, who may free the signal at once. */
void signal_decrement(struct signal *signal);
void signal_set(struct signal *signal, int64_t value);

int ioctl_create_event(void *argument);
int ioctl_destroy_event(void *argument);
int ioctl_set_event(void *argument);
int ioctl_reset_event(void *argument);
int ioctl_wait_events(void *argument);
