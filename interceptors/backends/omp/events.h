/* The OMPT callbacks that record offloading. A runtime has room for one tool, so they pass each event on to
 * the user's tool too. */
#ifndef OMP_EVENTS_H
#define OMP_EVENTS_H

#include <omp-tools.h>
#include <stdbool.h>

/* False if the runtime does not report offloading. */
bool events_register(ompt_set_callback_t set_callback);

bool events_saw_device(void);

/* If `event` is one that we take, or its older form, where the user's tool's callback is kept; else NULL. */
ompt_callback_t _Atomic *events_user_callback(ompt_callbacks_t event);

#endif
