/* Turns CUPTI's records of kernels, copies and fills on and off. Work that is in flight keeps its records. */
#ifndef CUDA_CUPTI_RECORD_SWITCH_H
#define CUDA_CUPTI_RECORD_SWITCH_H

#include "library.h"

/* Under the session's lock. In between these two, the records are on unless a launch wishes them off. */
CUptiResult switch_start(void);
void switch_stop(void);

enum switch_wish {
    WISH_OFF,
    WISH_ON,
    WISH_ON_ANYWAY, /* even if another thread is inside a launch, and loses its times */
};

/* Under --sample-kernels, these bracket each call that hands work to a device while the session is timing.
 * Returns whether the records are on, which they then stay until switch_leave(). They need no guest_enter().
 */
bool switch_enter(struct call *call, enum switch_wish wish, uint64_t now_ns);
void switch_leave(void);

#endif
