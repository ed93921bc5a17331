/* The program's AQL queues. Each is an intercept queue: ROCr shows us every packet, then writes what we give
 * it to the queue that the GPU reads. */
#ifndef HSA_TIMING_QUEUES_H
#define HSA_TIMING_QUEUES_H

#include "agents.h"
#include "core/guest/map.h"
#include "hardware/counters.h"
#include "submitter.h"
#include "timing/collector.h"
#include "timing/pacing.h"

/* Who reserved a packet's slot. */
struct reservation {
    _Atomic uint64_t end; /* the packet's index + 1; stored last */
    uint64_t intent_id;
    struct intent intent;
};

#define CHARGED_THREADS 64

struct queue {
    hsa_queue_t *handle;
    struct gpu *gpu;
    uint32_t number;
    unsigned creator; /* a caller: the program, or an API's runtime */
    struct pending_list *lane;
    struct pacing pacing;
    struct queue *next;

    _Atomic uint64_t handled;          /* packets */
    uint64_t charged[CHARGED_THREADS]; /* by thread, the latest intent whose bytes went to a kernel */
    uint64_t reservation_count;        /* a power of two */
    struct reservation reservations[];
};

/* NULL if its packets are not timed. */
struct queue *queue_of(const hsa_queue_t *handle);

/* During OnLoad() and OnUnload(). */
void queues_load(void);
void queues_unload(void);

/* reservations.c */

/* During OnLoad(). */
void reservations_load(void);

/* In the packet handler: NULL if the slot was reserved in a way that we cannot see. */
const struct reservation *reservation_of(const struct queue *queue, uint64_t index);

/* packets.c */

/* How many packets a dispatch can become: when it is timed, and when it is also counted. */
#define TIMED_REWRITE 2
#define MAX_REWRITE (COUNTER_SLOT_PACKETS_BEFORE + TIMED_REWRITE + COUNTER_SLOT_PACKETS_AFTER)

/* The packet_handler of every queue, whose `data` is the struct queue. It runs under the queue's lock in
 * ROCr, on whichever thread rang the doorbell, or on ROCr's own when the GPU's queue was full. */
void packets_handle(const void *packets, uint64_t count, uint64_t index, void *data, packet_writer write);

#endif
