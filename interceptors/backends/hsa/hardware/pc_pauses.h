/* Tells the PC samples of kernels that were launched during a pause from the others. The GPU may be far
 * behind the program, so the time of the pause does not tell. Instead, a barrier goes wherever a queue's
 * kernels begin or cease to be recorded, and the GPU stamps it. Call these inside guest_enter(). */
#ifndef HSA_HARDWARE_PC_PAUSES_H
#define HSA_HARDWARE_PC_PAUSES_H

#include "timing/queues.h"

/* In the packet handler, for each dispatch. True if *barrier must be written before it. */
bool pc_pauses_barrier(struct queue *queue, bool is_recorded, hsa_barrier_and_packet_t *barrier);

/* Whether the queue with that doorbell was running a kernel that is not recorded, at a time on ROCr's clock.
 */
bool pc_pauses_hide(uint32_t device, uint32_t doorbell_id, uint64_t ticks);

/* Stop waiting for the barriers of a queue that has been destroyed, or for all before ROCr shuts down. */
void pc_pauses_end_queue(const struct queue *queue);
void pc_pauses_end_all(void);

#endif
