/* Turns CUPTI's records of kernels, copies and fills on and off. Work that is in flight keeps its records. */
#ifndef CUDA_CUPTI_RECORD_SWITCH_H
#define CUDA_CUPTI_RECORD_SWITCH_H

#include "library.h"

/* Under the session's lock. In between these two, the records are on unless switch_rest() is called. */
CUptiResult switch_start(void);
void switch_stop(void);

/* For --sample-kernels, on any thread while the session is timing. The records are on from switch_hold() to
 * switch_release(). switch_rest() turns them off, if nobody has held them lately. */
void switch_hold(uint64_t now_ns);
void switch_release(void);
void switch_rest(uint64_t now_ns);

#endif
