/* The record of what was executed: a JSON object a line, each appended with one write, so that processes
 * can share the file and a killed one loses nothing. Log work before signalling its completion.
 *
 * Each line has type, pid and gpu. Times are CLOCK_MONOTONIC nanoseconds. The types and their other members:
 *
 *   queue       queue, kind (aql or sdma), ring_bytes
 *   kernel      name, queue, index, grid, workgroup, lds_bytes, scratch_bytes, has_signal, early, start_ns,
 *               end_ns
 *   begin       the same, when a kernel of 100 us or more starts. With no later `kernel`, it never finished.
 *   copy, fill  engine (sdma, rocr-blit or hip-blit), queue, source, source_gpu, target, target_gpu (-1 is
 *               the host), bytes, start_ns, end_ns. HIP's own kernels for these get a `kernel` line too.
 *   fault       address, access, migrated, dropped, start_ns, end_ns
 *   migration   address, bytes, source_gpu, target_gpu, trigger, failed, dropped, start_ns, end_ns
 *   eviction    dropped, start_ns, end_ns
 *   samples     one trap: time_ns, lost, invalid, and stored, which has each sample's XCC and ELF address
 *               and, if it is stochastic, issued, class, reason and waves
 *   counter     one kernel's part of one event: counter, event, slot; for each XCC the sums, maxima and
 *               minima over its units; the sum of each of the instances
 *
 * Faults, evictions, samples and counters carry their kernel's name, queue and index. `dropped` counts the
 * driver's events that a reader missed. tests/support/virtual_gpu.py parses the log. */
#pragma once

#include <stdint.h>

struct transfer {
    const char *engine;
    int gpu;
    unsigned queue;
    uint64_t source; /* 0 for a fill */
    uint64_t target;
    uint64_t bytes;
    uint64_t start_ns, end_ns;
};

void log_open(void);

/* `format` gives the members that follow "type" and "pid". Safe on any thread. */
void log_record(const char *type, const char *format, ...) __attribute__((format(printf, 2, 3)));

void log_transfer(const struct transfer *transfer);

/* `text` as the inside of a JSON string. The caller frees it. */
char *log_escape(const char *text);
