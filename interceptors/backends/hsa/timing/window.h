/* Keeps ROCr 7.2 from crashing on a backlog. It hands an intercept queue's handler all waiting packets at
 * once. If more than 256 of them cross the ring's end, it overruns a buffer; and if they are rewritten to as
 * many as the GPU's queue holds, it aborts.
 *
 * So the true write index is kept here, and the one that ROCr reads shows it only a window: at most an eighth
 * of the ring, and never past its end. When the handler moves the window over packets that were waiting, a
 * thread of ours rings the doorbell for them. */
#ifndef HSA_TIMING_WINDOW_H
#define HSA_TIMING_WINDOW_H

#include "rocr.h"

/* So that a whole window still fits the GPU's queue after the longest rewrite. */
#define WINDOWS_PER_RING 8

struct window;

/* `length` is in packets, from 1 to the ring's share. NULL when out of memory. */
struct window *window_open(hsa_queue_t *queue, uint32_t length);
/* Before the queue is destroyed: its doorbell is rung no more. */
void window_close(struct window *window);
/* Once the queue's handler cannot run any more. */
void window_free(struct window *window);

/* The program's operations on the write index. They return what it was before. */
uint64_t window_load(struct window *window);
uint64_t window_add(struct window *window, uint64_t count);
uint64_t window_compare_and_swap(struct window *window, uint64_t expected, uint64_t value);
void window_store(struct window *window, uint64_t value);

/* In the packet handler: ROCr has taken all packets before `index`. */
void window_move(struct window *window, uint64_t index);

/* In the child of a fork(). */
void windows_forget(void);

#endif
