/* The two tracepoints of a function.
 *
 * They are described to LTTng at run time, through the structures that its macros would fill in, and only
 * when the function is first called. Thousands of tracepoints made by the macros would take minutes to
 * compile, and every process would have to register them all and write them into its metadata. */
#ifndef LTTNG_ARGUMENTS_PROBE_H
#define LTTNG_ARGUMENTS_PROBE_H

#include <lttng/tracepoint-types.h>
#include <lttng/ust-events.h>

#include "core/record/arguments.h"
#include "lttng/arguments/tables.h"

struct probe_event {
    struct lttng_ust_tracepoint tracepoint;
    size_t max_bytes; /* of a payload */
    struct lttng_ust_tracepoint_class class;
    struct lttng_ust_event_desc description;
};

struct probe {
    _Atomic bool registered;
    size_t scratch_bytes;         /* in which a string or an untyped value is read */
    struct probe_event events[2]; /* by enum arguments_moment */
    struct lttng_ust_tracepoint *tracepoints[2];
    const struct lttng_ust_event_desc *descriptions[2];
    struct lttng_ust_probe_desc description;
};

/* Returns function->probe, which it makes if need be; NULL without memory. Does not call LTTng. */
struct probe *probe_make(struct arg_function *function);

/* Emits the event, if the budget and LTTng allow. The payload holds its fields, packed. */
void probe_emit(struct probe *probe, enum arguments_moment moment, const void *payload, size_t bytes,
                size_t *credit_bytes);

#endif
