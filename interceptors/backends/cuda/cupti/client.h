/* The program's own use of CUPTI, as by torch.profiler. All but client_is_idle() need the session's lock. */
#ifndef CUDA_CUPTI_CLIENT_H
#define CUDA_CUPTI_CLIENT_H

#include "library.h"

/* Whether it asks for no records, and has had all that it asked for. It may still be subscribed to callbacks.
 */
bool client_is_idle(void);

/* An address in the copy of CUPTI that it has used, or NULL. */
const void *client_library(void);

/* Its subscription, or NULL. Its callbacks pass through callbacks_overhear(). */
CUpti_SubscriberHandle client_subscriber(void);

/* From now on CUPTI fills our buffers and stamps by our clock; or again the client's. */
CUptiResult client_take_over(void);
void client_hand_back(void);

#endif
