#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"

#include <lttng/ust-fork.h>
#include <stdatomic.h>

#include "iprof/provider.h"

static _Atomic bool finished;

/* Defined after the destructors that unregister the tracepoints, so it runs before them. Whatever other
 * threads and later destructors record must then go another way. */
__attribute__((destructor)) static void finish(void)
{
    finished = true;
}

static bool enabled(void)
{
    return !finished && lttng_ust_tracepoint_enabled(iprof, block);
}

static void emit(enum iprof_event kind, const void *event)
{
#define EMIT(name)                                \
    case IPROF_EVENT_##name:                      \
        lttng_ust_tracepoint(iprof, name, event); \
        break;
    switch (kind) {
        IPROF_EVENTS(EMIT)
    default:
        break;
    }
}

__attribute__((visibility("default"))) const struct iprof_provider iprof_provider = {
    enabled, emit, lttng_ust_before_fork, lttng_ust_after_fork_parent, lttng_ust_after_fork_child};
