/* Stands in for the thread functions with which LTTng prepares, names and ends its own threads. */
#include "core/guest/own_threads.h"
#include "core/link/linker.h"
#include "core/record/lttng.h"

#define USUAL_STACK_BYTES (8 << 20)

static __typeof__(&pthread_attr_setdetachstate) real_setdetachstate(void)
{
    static void *_Atomic next;
    return linker_next(&next, "pthread_attr_setdetachstate");
}

static __typeof__(&pthread_setname_np) real_setname(void)
{
    static void *_Atomic next;
    return linker_next(&next, "pthread_setname_np");
}

static __typeof__(&pthread_cancel) real_cancel(void)
{
    static void *_Atomic next;
    return linker_next(&next, "pthread_cancel");
}

__attribute__((constructor)) static void find_thread_functions(void)
{
    real_setdetachstate();
    real_setname();
    real_cancel();
}

/* Under a large `ulimit -s`, each of LTTng's threads would take that much of what `ulimit -v` allows the
 * program, or fail to start and hold it up for 15 s. */
INTERPOSED int pthread_attr_setdetachstate(pthread_attr_t *attributes, int state)
{
    size_t bytes;
    if (lttng_is_starting() && lttng_holds(__builtin_return_address(0)) &&
        pthread_attr_getstacksize(attributes, &bytes) == 0 && bytes > USUAL_STACK_BYTES)
        pthread_attr_setstacksize(attributes, USUAL_STACK_BYTES);
    return real_setdetachstate()(attributes, state);
}

/* The first thing that one of LTTng's threads does is to name itself. */
INTERPOSED int pthread_setname_np(pthread_t thread, const char *name)
{
    if (pthread_equal(thread, pthread_self()) && lttng_holds(__builtin_return_address(0)))
        own_threads_add_self();
    return real_setname()(thread, name);
}

/* At exit LTTng cancels its threads, which by then do nothing more in any case. Cancelling would load
 * libgcc_s, and abort the program if that fails. And in a forked child the handles are stale, or by now those
 * of the program's threads. */
INTERPOSED int pthread_cancel(pthread_t thread)
{
    return lttng_holds(__builtin_return_address(0)) ? 0 : real_cancel()(thread);
}
