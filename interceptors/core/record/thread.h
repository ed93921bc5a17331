/* A thread that records. */
#ifndef CORE_RECORD_THREAD_H
#define CORE_RECORD_THREAD_H

#include "core/guest/guest.h"
#include "core/record/totals.h"
#include "iprof/shared.h"

struct thread {
    struct iprof_workspace *workspace; /* NULL for a thread that has only completed device operations */
    struct iprof_shared_thread *shared;
    uint32_t id;
    bool is_closing_block; /* only a signal handler can find this set */
    struct cells cells;
    uint64_t active_until_ns; /* the latest end of a call in a closed block, while calls are in progress */
};

extern THREAD_LOCAL struct thread *this_thread;

/* The calling thread, set up if it is new. NULL if there is no room. */
struct thread *thread_attach(void);

/* Gives the thread somewhere to record calls. False if there is no room. */
bool thread_add_workspace(struct thread *thread);

/* The calling thread's id in events, or 0 if there is no room for it. */
uint32_t thread_id(void) SHARED(thread_id);

/* No call of the calling thread has this number yet, and every later one has at least this. */
uint64_t thread_next_call(void) SHARED(thread_next_call);

/* Ends the calls in progress that a longjmp or an exception has left, as seen from `stack_pointer`. */
void thread_abandon_calls(const void *stack_pointer);

/* The thread will not return to what a signal handler interrupted: makes its records whole, and marks it not
 * busy. */
void thread_recover(void);

/* In the child of a fork(). */
void thread_forget(void);

#endif
