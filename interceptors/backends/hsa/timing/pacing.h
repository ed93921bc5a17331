/* Before 6.0, ROCr mishandles an intercept queue whose real queue is full: it aborts, or lets later packets
 * overtake the ones that it put aside. So on those runtimes we never let it fill. The real queue's read index
 * is hidden from us, and barriers of ours at regular distances tell how far the GPU has come. */
#ifndef HSA_TIMING_PACING_H
#define HSA_TIMING_PACING_H

#include "timing/operations.h"

#define MAX_CHECKPOINTS 32

/* All zeros does no pacing. */
struct pacing {
    uint32_t distance, count; /* of checkpoints */
    uint32_t since_latest;    /* packets */
    uint32_t oldest;
    struct submitted_op *checkpoints[MAX_CHECKPOINTS];
};

/* `most_packets` is how many one of the program's can become. */
void pacing_start(struct pacing *pacing, uint32_t queue_size, uint32_t most_packets);
void pacing_stop(struct pacing *pacing);

/* In the packet handler, before it writes `count` packets: waits until they fit, as their producer would have
 * untraced. True if *checkpoint must be written after them. */
bool pacing_admit(struct pacing *pacing, uint32_t count, hsa_barrier_and_packet_t *checkpoint);

#endif
