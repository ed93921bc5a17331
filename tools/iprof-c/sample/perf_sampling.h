/* --cpu with perf_event_open: applies the kernel's records to the table of threads. */
#ifndef SAMPLE_PERF_SAMPLING_H
#define SAMPLE_PERF_SAMPLING_H

#include "sample/perf_rings.h"
#include "sample/sampled_threads.h"

/* Takes all that is in the rings. */
void perf_sampling_drain(struct sampled_threads *all, struct perf_rings *rings);

/* Samples the threads that are blocked, at every period. `periods` have passed since the last time. */
void perf_sampling_tick(struct sampled_threads *all, uint64_t now_ns, uint32_t periods);

#endif
