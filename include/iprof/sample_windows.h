/* The windows in which --sample-kernels times device operations. Part of the trace format: they follow from
 * the share and CLOCK_MONOTONIC alone, so all processes of a host agree on them, and the analysis finds them
 * again.
 *
 * Time is divided into periods, and each has one window at a place that is a hash of its number. So the
 * windows cover the run evenly, and cannot fall in step with the program. A window that would run past the
 * end of its period takes the rest from the period's start. */
#ifndef IPROF_SAMPLE_WINDOWS_H
#define IPROF_SAMPLE_WINDOWS_H

#include <stdbool.h>
#include <stdint.h>

#define IPROF_WINDOW_NS 10000000
/* A process's property: the length of a period in nanoseconds, which is more than that of a window. */
#define IPROF_PERIOD_PROPERTY "sample-period"

/* Whether `time_ns` is in a window. That answer holds at least until *until_ns. */
static inline bool iprof_in_window(uint64_t period_ns, uint64_t time_ns, uint64_t *until_ns)
{
    uint64_t hash = (time_ns / period_ns + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    uint64_t place_ns = time_ns % period_ns;
    uint64_t phase_ns = (place_ns + (hash ^ hash >> 32) % period_ns) % period_ns;
    bool is_inside = phase_ns < IPROF_WINDOW_NS;
    uint64_t left_ns = (is_inside ? IPROF_WINDOW_NS : period_ns) - phase_ns;
    *until_ns = time_ns + (left_ns < period_ns - place_ns ? left_ns : period_ns - place_ns);
    return is_inside;
}

#endif
