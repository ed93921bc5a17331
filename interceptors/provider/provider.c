#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "tracepoints.h"

#include "iprof/provider.h"

static bool enabled(void)
{
    return lttng_ust_tracepoint_enabled(iprof, block);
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

__attribute__((visibility("default"))) const struct iprof_provider iprof_provider = {enabled, emit};
