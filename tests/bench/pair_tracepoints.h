#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER pair
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "pair_tracepoints.h"

#if !defined(BENCH_PAIR_TRACEPOINTS_H) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define BENCH_PAIR_TRACEPOINTS_H

#include <lttng/tracepoint.h>

/* clang-format off */
LTTNG_UST_TRACEPOINT_EVENT(pair, entry,
    LTTNG_UST_TP_ARGS(void *, device, uint32_t, name, size_t, size, void *, value, void *, size_ret),
    LTTNG_UST_TP_FIELDS(
        lttng_ust_field_integer_hex(uintptr_t, device, (uintptr_t)device)
        lttng_ust_field_integer(uint32_t, name, name)
        lttng_ust_field_integer(size_t, size, size)
        lttng_ust_field_integer_hex(uintptr_t, value, (uintptr_t)value)
        lttng_ust_field_integer_hex(uintptr_t, size_ret, (uintptr_t)size_ret)))

LTTNG_UST_TRACEPOINT_EVENT(pair, exit,
    LTTNG_UST_TP_ARGS(int32_t, status),
    LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int32_t, status, status)))
/* clang-format on */

#endif

#include <lttng/tracepoint-event.h>
