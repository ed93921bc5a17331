/* The tracepoint provider, libiprof-provider.so. It links liblttng-ust, which starts threads and registers
 * with the session daemon of $LTTNG_HOME when it is loaded, so it is only ever opened with dlopen. */
#ifndef IPROF_PROVIDER_H
#define IPROF_PROVIDER_H

#include <signal.h>
#include <stdbool.h>

#include "iprof/events.h"

#define IPROF_PROVIDER_LIBRARY "libiprof-provider.so"
#define IPROF_PROVIDER_SYMBOL "iprof_provider" /* a struct iprof_provider */

struct iprof_provider {
    /* Whether a session is recording this process. */
    bool (*enabled)(void);
    /* `event` is the struct for that kind. May block as long as the channel allows. */
    void (*emit)(enum iprof_event kind, const void *event);
    /* liblttng-ust's own fork handlers. The last gives the process buffers and threads of its own. */
    void (*before_fork)(sigset_t *saved);
    void (*after_fork_in_parent)(sigset_t *saved);
    void (*after_fork_in_child)(sigset_t *saved);
};

#endif
