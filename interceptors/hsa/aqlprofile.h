/* Hardware counters through AMD's aqlprofile library, which ROCr opens: packets that start and stop them, and
 * the values that they leave. Call these inside guest_enter(). */
#ifndef HSA_AQLPROFILE_H
#define HSA_AQLPROFILE_H

#include "agents.h"
#include "iprof/totals.h"

/* The counters of this pass on one GPU. */
struct counter_set;

/* Buffers for one dispatch at a time. */
struct meter;

#define METER_STOP_PACKETS 2

/* Their headers and completion signals are the caller's to set. */
struct meter_packets {
    hsa_barrier_and_packet_t start, stop[METER_STOP_PACKETS]; /* vendor packets, which have that shape */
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
struct meter *meter_new(struct counter_set *set);
void meter_free(struct meter *meter);
void counter_set_free(struct counter_set *set);

/* Clears the meter for its next dispatch. */
const struct meter_packets *meter_arm(struct meter *meter);

/* After the last packet has completed. For one meter at a time. */
bool meter_read(const struct meter *meter, struct reading *reading);

#endif
