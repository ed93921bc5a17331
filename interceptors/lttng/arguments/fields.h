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

struct fields fields_make(const struct arg_event *event);
void fields_free(struct fields fields);

#endif
