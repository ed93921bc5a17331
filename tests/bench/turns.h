/* For a program that the GPU benchmark runs side by side with others. Its directory has two pipes: for each
 * count that comes from `turns`, it does that much work and writes the nanoseconds taken to `times`. */
#ifndef BENCH_TURNS_H
#define BENCH_TURNS_H

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#include "iprof/clock.h"

/* CPUs differ in their distance from the device, so every program launches from the same one. */
static inline void pin_this_thread(void)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0)
        return;
    int cpu = CPU_SETSIZE - 1;
    while (!CPU_ISSET(cpu, &cpus))
        cpu--;
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
}

static inline void serve_turns(void (*work)(long count))
{
    work(1); /* the threads that this starts stay unpinned */
    pin_this_thread();
    FILE *turns = fopen("turns", "r"), *times = fopen("times", "w");
    if (!turns || !times) {
        perror("the benchmark's pipes");
        exit(1);
    }
    long count;
    for (char line[32]; fgets(line, sizeof line, turns) && (count = strtol(line, NULL, 10));) {
        uint64_t start_ns = iprof_now_ns();
        work(count);
        fprintf(times, "%llu\n", (unsigned long long)(iprof_now_ns() - start_ns));
        fflush(times);
    }
    fclose(turns);
    fclose(times);
}

#endif
