/* The thread on which a back end reads the times of operations that the program does not wait for. */
#ifndef CORE_DEVICE_COLLECTOR_THREAD_H
#define CORE_DEVICE_COLLECTOR_THREAD_H

#include <semaphore.h>

#include "core/record/process.h"

/* Set the first three and leave the rest zero. The struct must last. */
struct collector_thread {
    const char *name;
    void *(*run)(void *unused);
    struct process_hooks hooks;
    sem_t wake_up; /* for the back end to sleep on and post */
    bool has_hooks;
};

/* Call it once in a process, and again in a forked child. It adds the hooks, starts LTTng and clears
 * `wake_up`. If there is no thread to be had, the report says so. Inside guest_enter(), and not under
 * guest_lock(). */
void collector_thread_start(struct collector_thread *thread) SHARED(collector_thread_start);

#endif
