/* --cpu where perf_event_open is forbidden: polls /proc for the CPU time of every thread, and reads the
 * stacks of those that run Python. A native stack cannot be had without stopping its thread. */
#ifndef SAMPLE_PROC_SAMPLING_H
#define SAMPLE_PROC_SAMPLING_H

#include "sample/sampled_threads.h"

struct proc_sampling {
    pid_t program;
    uint64_t next_search_ns;
    GHashTable *programs; /* the file that each process runs, by pid */
};

void proc_sampling_init(struct proc_sampling *sampling, pid_t program);
void proc_sampling_clear(struct proc_sampling *sampling);

/* At every period. `periods` have passed since the last time. */
void proc_sampling_tick(struct proc_sampling *sampling, struct sampled_threads *all, uint64_t now_ns,
                        uint32_t periods);

#endif
