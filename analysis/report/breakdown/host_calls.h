/* What the host was really doing in a call of the program. Its class does not say it all: runtimes start up
 * inside whatever call comes first, and a blocking copy first waits for the work before it. */
#ifndef REPORT_BREAKDOWN_HOST_CALLS_H
#define REPORT_BREAKDOWN_HOST_CALLS_H

#include "report/breakdown/sweep.h"

/* The calls of one function. */
struct call_times {
    const struct name *name; /* NULL if there were none */
    /* Of a function that copies. */
    uint64_t calls, time_ns;
    uint64_t wait_ns;     /* for earlier operations */
    uint64_t transfer_ns; /* the device's time for its own */
    /* Of a function of ACTIVITY_OTHER: its time while none of its host's devices was busy. */
    uint64_t exposed_ns;
};

struct host_calls {
    struct sweep *sweep;
    struct process_calls *processes; /* by index */
    GArray *times;                   /* struct call_times, by the index of the name */
    uint64_t wait_ns;                /* of the latest call, if it copies */
};

void host_calls_init(struct host_calls *host_calls, const struct run *run, struct sweep *sweep);
void host_calls_clear(struct host_calls *host_calls);

/* Tells the sweep. */
void host_calls_take(struct host_calls *host_calls, const struct span *span);

/* The function with the most exposed_ns, or with the most wait_ns. NULL if none has any. */
const struct call_times *host_calls_longest_other(const struct host_calls *host_calls);
const struct call_times *host_calls_longest_wait(const struct host_calls *host_calls);

#endif
