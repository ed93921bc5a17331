/* libiprof-provider.so: the tracepoints of iprof/events.h, behind the interface of iprof/provider.h. */
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"

#include <limits.h>
#include <lttng/urcu/urcu-ust.h>
#include <lttng/ust-fork.h>
#include <pthread.h>
#include <stdatomic.h>

#include "iprof/provider.h"

static _Atomic bool finished;
static void (*_Atomic before_finish)(void);

static void call_before_finish(void (*hook)(void))
{
    before_finish = hook;
}

/* Defined after the destructors that unregister the tracepoints, so it runs before them. From then on, the
 * core keeps the events of other threads and later destructors in shared memory. */
__attribute__((destructor)) static void finish(void)
{
    finished = true;
    /* Those destructors would also clear the function pointers of a tracepoint that another thread is in. */
    tracepoint_disable_destructors();
    /* If a signal handler called exit() from inside a tracepoint, those destructors would wait for this
     * thread to leave it. */
    while (lttng_ust_urcu_read_ongoing())
        lttng_ust_urcu_read_unlock();
    if (before_finish)
        before_finish();
}

static bool enabled(void)
{
    return !finished && lttng_ust_tracepoint_enabled(iprof, block);
}

static bool try_to_emit(enum iprof_event kind, const void *event)
{
    bool written = false;
#define EMIT(name, traits)                                  \
    case IPROF_EVENT_##name:                                \
        lttng_ust_tracepoint(iprof, name, event, &written); \
        break;
    switch (kind) {
        IPROF_EVENTS(EMIT)
    default:
        break;
    }
    return written;
}

static bool emit(enum iprof_event kind, const void *event)
{
    for (uint64_t first_ns = 0; !try_to_emit(kind, event);)
        if (!enabled() || !iprof_emit_again(&first_ns))
            return false;
    return true;
}

/* Declared in <lttng/urcu/static/urcu-ust.h>, which is for LGPL code to inline. */
extern __thread struct lttng_ust_urcu_reader *lttng_ust_urcu_reader;

static void forget_threads(void)
{
    lttng_ust_urcu_before_fork();
    lttng_ust_urcu_after_fork_child();
    /* LTTng drops this thread's entry if another thread connects the child. So the thread must register
     * again, and must not unregister the old entry when it ends: LTTng keeps that under a private key. */
    for (pthread_key_t key = 0; lttng_ust_urcu_reader && key < PTHREAD_KEYS_MAX; key++)
        if (pthread_getspecific(key) == lttng_ust_urcu_reader)
            pthread_setspecific(key, NULL);
    lttng_ust_urcu_reader = NULL;
}

__attribute__((visibility("default"))) const struct iprof_provider iprof_provider = {
    .enabled = enabled,
    .emit = emit,
    .before_fork = lttng_ust_before_fork,
    .after_fork_in_parent = lttng_ust_after_fork_parent,
    .after_fork_in_child = lttng_ust_after_fork_child,
    .forget_threads = forget_threads,
    .register_thread = lttng_ust_urcu_register_thread,
    .call_before_finish = call_before_finish,
};
