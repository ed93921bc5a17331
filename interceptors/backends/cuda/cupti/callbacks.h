/* CUPTI gives each call an id, which its records carry, and tells it to a callback on the calling thread.
 * Callbacks are slow, so only the functions that hand over work have one. */
#ifndef CUDA_CUPTI_CALLBACKS_H
#define CUDA_CUPTI_CALLBACKS_H

#include "library.h"

/* Under the session's lock. They use the client's subscription if it has one, and else our own. */
CUptiResult callbacks_start(void);
void callbacks_stop(void);

/* Sees a callback of the client's subscription. True if only we asked for it. */
bool callbacks_overhear(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data);

#endif
