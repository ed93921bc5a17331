/* The program's own completion signals: it must find in them what it would find untraced. Call these inside
 * guest_enter(). */
#ifndef HSA_TIMING_SIGNALS_H
#define HSA_TIMING_SIGNALS_H

#include "timing/operations.h"

/* During OnLoad(). */
void signals_load(void);

/* At shutdown: no signal of ours stands in for one of the program's any more. */
void signals_unload(void);

/* The signal is about to go on a packet or a copy, which ends what it stood for before. */
void signal_is_reused(hsa_signal_t signal);

/* The operation has our signal in place of this one: ROCr's profiling functions now answer from ours. */
void signal_stand_in(hsa_signal_t signal, struct submitted_op *operation);

/* The operation's times will be in this signal, and are read before the program resets or destroys it. False
 * if they could not be told from those of something else. */
bool signal_watch(hsa_signal_t signal, struct submitted_op *operation);

#endif
