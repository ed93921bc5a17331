/* Our use of CUPTI, from cuInit to exit. CUPTI serves one client, so it is lent to the program's own profiler
 * for as long as that needs it. Call these inside guest_enter(). */
#ifndef CUDA_CUPTI_SESSION_H
#define CUDA_CUPTI_SESSION_H

#include "library.h"

/* After cuInit: times the devices from now on, unless the program is using CUPTI or that has failed. */
void session_start(void);

/* Before a call that hands work to a device and wants it timed, if the session is not timing. Starts, or
 * takes CUPTI back, if it can. */
void session_expect_work(void);

/* Has the collector fetch what CUPTI holds. Safe in a signal handler, and outside guest_enter(). */
void session_collect_before_exit(void);

/* For client.c, whose state the session's lock guards too. */
void session_lock(void);
void session_unlock(void);
/* Under the lock: stops timing, so that the program can use the copy of CUPTI that holds `function`. False if
 * that is another than ours, or we will never use CUPTI: then its calls are none of our business. */
bool session_lend(const void *function);

bool session_is_timing(void);

#endif
