/* Notices that operations have finished and records their times: on a thread of its own, and on the program's
 * after each wait. Call these inside guest_enter(). */
#ifndef HSA_TIMING_COLLECTOR_H
#define HSA_TIMING_COLLECTOR_H

#include "timing/operations.h"

/* Operations that finish more or less in order: those of one queue, or of one copy engine. */
struct pending_list;

/* Also starts the thread, and the wait at exit. NULL when out of memory. */
struct pending_list *pending_list_open(void);

/* What has not finished by now stays unfinished. Nothing may be added any more. */
void pending_list_close(struct pending_list *list);

/* Counts the operation as submitted, and takes over one hold on it. Takes no lock. */
void pending_list_add(struct pending_list *list, struct submitted_op *operation);

/* Times are read under this lock. Its holder may call ROCr, but must not wait for the GPU or for a queue. */
void collector_lock(void);
void collector_unlock(void);

/* Under the lock: records an operation now if it has finished. If not, with `last_chance`, it goes untimed.
 */
void collector_settle(struct submitted_op *operation, bool last_chance);

/* If set: how many packets the program has submitted that have yet to reach a list. They are in flight too.
 */
extern uint64_t (*collector_backlog)(void);

/* Waits a while for what is in flight: see device_drain(). */
void collector_drain(void);

/* During OnUnload(): drains, and closes all lists. */
void collector_unload(void);

/* In the child of a fork(). */
void collector_forget(void);

#endif
