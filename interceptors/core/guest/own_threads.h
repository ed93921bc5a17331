/* The threads that are in the process only because it is traced. See also guest_start_thread(). */
#ifndef CORE_GUEST_OWN_THREADS_H
#define CORE_GUEST_OWN_THREADS_H

/* Counts the calling thread as the tracer's, until it ends. */
void own_threads_add_self(void);

/* In the child of a fork(), which has none of them, and whose main thread is the calling one. */
void own_threads_forget(void);

#endif
