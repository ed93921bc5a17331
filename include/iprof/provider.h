/* The tracepoint provider, libiprof-provider.so. It links liblttng-ust, which starts threads and registers
 * with the session daemon of $LTTNG_HOME when it is loaded, so it is only ever opened with dlopen. */
#ifndef IPROF_PROVIDER_H
#define IPROF_PROVIDER_H

#include <signal.h>
#include <stdbool.h>

#include "iprof/clock.h"
#include "iprof/events.h"

#define IPROF_PROVIDER_LIBRARY "libiprof-provider.so"
#define IPROF_PROVIDER_SYMBOL "iprof_provider" /* a struct iprof_provider */

/* Even a blocking channel refuses events at once when its ring has come round to a sub-buffer in which a
 * preempted thread is still writing. Waits a moment and returns true, for up to a second; *first_ns starts as
 * 0. LTTng's count of discarded events therefore counts attempts, not losses. */
static inline bool iprof_emit_again(uint64_t *first_ns)
{
    uint64_t now_ns = iprof_now_ns();
    if (!*first_ns)
        *first_ns = now_ns;
    if (now_ns - *first_ns > 1000000000)
        return false;
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    return true;
}

struct iprof_provider {
    /* Whether a session is recording this process. */
    bool (*enabled)(void);
    /* `event` is the struct for that kind. May block as long as the channel allows. False if LTTng refused
     * it. */
    bool (*emit)(enum iprof_event kind, const void *event);
    /* liblttng-ust's own fork handlers. The third gives the process buffers and threads of its own. */
    void (*before_fork)(sigset_t *saved);
    void (*after_fork_in_parent)(sigset_t *saved);
    void (*after_fork_in_child)(sigset_t *saved);
    /* In a child that puts that off: forgets the parent's threads, for which LTTng would wait if they were in
     * a tracepoint. */
    void (*forget_threads)(void);
    /* What a thread's first event would do. It takes a lock that the fork handlers leave out. */
    void (*register_thread)(void);
    /* Has `hook` called at exit, before the destructors of LTTng and of the provider. */
    void (*call_before_finish)(void (*hook)(void));
};

#endif
