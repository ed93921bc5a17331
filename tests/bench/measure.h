/* What the benchmark's programs print. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stdio.h>
#include <time.h>

#include "iprof/clock.h"

static inline uint64_t thread_cpu_ns(void)
{
    return iprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* One line: CPU nanoseconds for each repetition, peak resident KiB, and the time now. */
static inline void print_result(uint64_t cpu_ns, long repetitions)
{
    char line[256];
    long peak_kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &peak_kib) != 1)
        ;
    printf("result %f %ld %llu\n", (double)cpu_ns / (double)repetitions, peak_kib,
           (unsigned long long)iprof_now_ns());
}

#endif
