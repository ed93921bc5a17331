/* Hardware counters through AMD's aqlprofile library, which ROCr opens: packets that start and stop them, and
 * the values that they leave. Call these inside guest_enter(). */
#ifndef HSA_HARDWARE_AQLPROFILE_H
#define HSA_HARDWARE_AQLPROFILE_H

#include "agents.h"
#include "iprof/totals.h"

/* The counters of this pass on one GPU. */
struct counter_set;

/* Buffers for one dispatch at a time. */
struct counter_buffer;

#define COUNTER_BUFFER_STOP_PACKETS 2

/* Their headers and completion signals are the caller's to set. */
struct counter_buffer_packets {
    hsa_barrier_and_packet_t start,
        stop[COUNTER_BUFFER_STOP_PACKETS]; /* vendor packets, which have that shape */
    unsigned stop_count;
};

/* As in a `counts` event. */
struct reading {
    uint32_t counters, xccs;
    uint64_t values[IPROF_MAX_COUNTERS * IPROF_COUNTER_COLUMNS];
};

/* During OnLoad(). NULL, with a warning for the report where something is missing, if nothing is to be
 * counted.
 */
struct counter_set *counter_set_new(const struct gpu *gpu);

/* NULL when there is no memory. Both free functions take NULL, and only the host's memory: ROCr frees its own
 * when it shuts down. */
struct counter_buffer *counter_buffer_new(struct counter_set *set);
void counter_buffer_free(struct counter_buffer *counter_buffer);
void counter_set_free(struct counter_set *set);

/* Clears the buffer for its next dispatch. */
const struct counter_buffer_packets *counter_buffer_arm(struct counter_buffer *counter_buffer);

/* After the last packet has completed. For one buffer at a time. */
bool counter_buffer_read(const struct counter_buffer *counter_buffer, struct reading *reading);

#endif
