/* The fields of an event, as LTTng wants them described. record.c writes the same fields in the same order.
 */
#ifndef LTTNG_ARGUMENTS_FIELDS_H
#define LTTNG_ARGUMENTS_FIELDS_H

#include <lttng/ust-events.h>

#include "lttng/arguments/tables.h"

struct fields {
    const struct lttng_ust_event_field **list; /* NULL without memory */
    size_t count;
    size_t max_bytes; /* of a payload */
};

/* The bytes kept of a string: --max-string-size. */
size_t arg_max_text(void);

/* The bytes read of an untyped value. It may be a string, or numbers, which that option must not cut. */
static inline size_t arg_max_untyped(void)
{
    size_t numbers = ARG_MAX_ITEMS * sizeof(uint64_t);
    return arg_max_text() > numbers ? arg_max_text() : numbers;
}

/* The bytes that such a value, or a list of strings, may take when it is spelt out. */
static inline size_t arg_max_spelt_text(void)
{
    size_t escaped = 4 * arg_max_text();
    return escaped > ARG_MAX_SPELT ? escaped : ARG_MAX_SPELT;
}

struct fields fields_make(const struct arg_event *event);
void fields_free(struct fields fields);

#endif
