/* --pc-sampling: where the GPUs' waves are and, by the stochastic method, what they do there. Call these
 * inside guest_enter(). Without a sampler, all but the first do nothing. */
#ifndef HSA_HARDWARE_PC_SAMPLING_H
#define HSA_HARDWARE_PC_SAMPLING_H

#include "rocr.h"

struct queue;
struct submitted_op;

/* During OnLoad(), after agents_load(), and during OnUnload(). */
void pc_sampling_load(void);
void pc_sampling_unload(void);

/* After an executable is frozen, and before it is destroyed. */
void pc_sampling_note_executable(hsa_executable_t executable, bool is_loaded);

/* For a new queue: learns by which number its samples will name it. */
void pc_sampling_note_queue(struct queue *queue);

/* For each dispatch. True if *barrier must be written before it: see pc_pauses.h. */
bool pc_sampling_barrier(struct queue *queue, bool is_recorded, hsa_barrier_and_packet_t *barrier);

/* Makes a packet for ROCr, which must follow the operation's dispatch at once. ROCr takes it out again, and
 * tells us where in the GPU's ring the dispatch went: that is all that a sample says of it. False if there is
 * no need. */
bool pc_sampling_marker(const struct queue *queue, struct submitted_op *operation, void *packet);

#endif
