/* The tracepoints of events.h. LTTng reads this file several times, with its macros redefined. */
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER iprof
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tracepoints.h"

#if !defined(PROVIDER_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define PROVIDER_TRACEPOINTS_H

#include <lttng/tracepoint.h>
#include <stdbool.h>

#include "iprof/events.h"

#define FIELD(type, name) FIELD_##type(name)
#define FIELD_u32(name) lttng_ust_field_integer(uint32_t, name, event->name)
#define FIELD_i32(name) lttng_ust_field_integer(int32_t, name, event->name)
#define FIELD_u64(name) lttng_ust_field_integer(uint64_t, name, event->name)
#define FIELD_i64(name) lttng_ust_field_integer(int64_t, name, event->name)
#define FIELD_hex(name) lttng_ust_field_integer_hex(uint64_t, name, event->name)
#define FIELD_real(name) lttng_ust_field_float(double, name, event->name)
#define FIELD_text(name) lttng_ust_field_string(name, event->name ? event->name : "")
#define FIELD_words(name) \
    lttng_ust_field_sequence_hex(uint64_t, name, event->name.items, uint32_t, event->name.count)

/* An integer field is evaluated only when there is room for the event, which is how `written` comes to be
 * set. */
#define TRACEPOINT(name, traits)                                                             \
    LTTNG_UST_TRACEPOINT_EVENT(                                                              \
        iprof, name, LTTNG_UST_TP_ARGS(const struct iprof_##name *, event, bool *, written), \
        LTTNG_UST_TP_FIELDS(lttng_ust_field_integer_hex(                                     \
            uint64_t, process, (*written = true, event->process)) IPROF_FIELDS_##name(FIELD)))

IPROF_EVENTS(TRACEPOINT)

#endif

#include <lttng/tracepoint-event.h>
