/* The clocks of a run. */
#ifndef IPROF_CLOCK_H
#define IPROF_CLOCK_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

static inline uint64_t iprof_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

/* The time of every event. */
static inline uint64_t iprof_now_ns(void)
{
    return iprof_clock_ns(CLOCK_MONOTONIC);
}

/* The cycle counter is trusted when the kernel keeps its own time by it: IPROF_CYCLE_CLOCKSOURCE is its name
 * in /sys/devices/system/clocksource. */
#if defined(__x86_64__)
#define IPROF_CYCLE_CLOCKSOURCE "tsc"
static inline uint64_t iprof_cycles(void)
{
    return __builtin_ia32_rdtsc();
}
#elif defined(__aarch64__)
#define IPROF_CYCLE_CLOCKSOURCE "arch_sys_counter"
static inline uint64_t iprof_cycles(void)
{
    uint64_t cycles;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
    return cycles;
}
#else
#define IPROF_CYCLE_CLOCKSOURCE "none"
static inline uint64_t iprof_cycles(void)
{
    return iprof_now_ns();
}
#endif

/* One moment on both clocks. */
struct iprof_anchor {
    uint64_t ticks;
    uint64_t ns;
};

static inline struct iprof_anchor iprof_anchor_now(bool use_cycle_counter)
{
    if (!use_cycle_counter) {
        uint64_t now = iprof_now_ns();
        return (struct iprof_anchor){now, now};
    }
    /* A thread can be preempted between the reads, so a wide pair is taken again. */
    struct iprof_anchor best = {0};
    uint64_t best_width = UINT64_MAX;
    for (int attempt = 0; attempt < 8 && best_width > 250; attempt++) {
        uint64_t before = iprof_now_ns();
        uint64_t ticks = iprof_cycles();
        uint64_t width = iprof_now_ns() - before;
        if (width < best_width) {
            best_width = width;
            best = (struct iprof_anchor){ticks, before + width / 2};
        }
    }
    return best;
}

#endif
