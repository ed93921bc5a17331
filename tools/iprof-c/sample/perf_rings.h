/* The kernel's CPU-time samples of a process and its descendants, through perf_event_open. Every CPU has a
 * ring buffer, and this merges them into one stream of records. */
#ifndef SAMPLE_PERF_RINGS_H
#define SAMPLE_PERF_RINGS_H

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

#include "sample/unwind.h"

enum perf_record_type {
    PERF_SAMPLE,  /* `thread` ran for one period */
    PERF_MAPPING, /* of code */
    PERF_FORK,    /* of a process or a thread, from the process `parent` */
    PERF_EXEC,
    PERF_EXIT,    /* of a thread */
    PERF_BLOCKED, /* it left its CPU, and not because it was preempted */
    PERF_RESUMED,
    PERF_LOST, /* `lost` records had no room */
};

struct perf_record {
    enum perf_record_type type;
    pid_t pid, tid;
    uint64_t time_ns;
    union {
        struct thread_state thread; /* no register is known if the thread had no state in user space */
        struct {
            uint64_t start, bytes, file_offset;
            const char *path;
        } mapping;
        pid_t parent;
        uint64_t lost;
    };
};

struct perf_rings;

/* Sampling begins when `program` calls exec. `ranks` launchers on this host share the memory that a user may
 * lock. The error says what to ask the administrator. */
struct perf_rings *perf_rings_open(pid_t program, uint64_t period_ns, unsigned ranks, GError **error);
void perf_rings_close(struct perf_rings *rings);

/* Whether the time that threads spend in the kernel is sampled too. */
bool perf_rings_see_kernel(const struct perf_rings *rings);

/* All records that have had no room, or 0 before Linux 6.0. PERF_LOST comes only when there is room again. */
uint64_t perf_rings_lost(const struct perf_rings *rings);

/* Makes an epoll descriptor ready whenever there is a new sample. */
void perf_rings_watch(const struct perf_rings *rings, int epoll);

/* The records since the last time, as an array of struct perf_record in order of time. They point into the
 * rings, and are valid until perf_rings_release(). */
const GArray *perf_rings_read(struct perf_rings *rings);
void perf_rings_release(struct perf_rings *rings);

#endif
