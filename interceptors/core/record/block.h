/* The life of a thread's open block: everything about recording calls that is not the hot path. The thread
 * must be marked busy (guest_busy), or have its signals blocked. */
#ifndef CORE_RECORD_BLOCK_H
#define CORE_RECORD_BLOCK_H

#include "core/record/thread.h"

/* Starts the first block in a workspace. */
void block_open(struct thread *thread);

/* Emits the block, folds it into the totals and starts the next. */
void block_close(struct thread *thread);

/* Ends the innermost call in progress, which has outlived its block. */
void block_end_late(struct thread *thread, uint64_t end_ticks, int32_t status, unsigned flags);

/* Ends the innermost call in progress, which will never return. */
void block_abandon_call(struct thread *thread);

/* Undoes or completes what the thread had half done when a signal handler called exit() or longjmp(). */
void block_recover(struct thread *thread);

#endif
