/* --pc-sampling: where the GPUs' waves are and, by the stochastic method, what they do there. Call these
 * inside guest_enter(). Without a sampler, all but the first do nothing. */
#ifndef HSA_HARDWARE_PC_SAMPLING_H
#define HSA_HARDWARE_PC_SAMPLING_H

#include "rocr.h"

/* During OnLoad(), after agents_load(), and during OnUnload(). */
void pc_sampling_load(void);
void pc_sampling_unload(void);

/* After an executable is frozen, and before it is destroyed. */
void pc_sampling_note_executable(hsa_executable_t executable, bool is_loaded);

/* Before each dispatch: samples count from a dispatch that is recorded until one that is not. */
void pc_sampling_note_dispatch(bool is_recorded);

/* Makes a packet for ROCr, which must follow the operation's dispatch at once. ROCr takes it out again, and
 * tells us where in the GPU's ring the dispatch went: that is all that a sample says of it. False if there is
 * no need. */
struct queue;
struct submitted_op;
bool pc_sampling_marker(struct queue *queue, struct submitted_op *operation, void *packet);

#endif
