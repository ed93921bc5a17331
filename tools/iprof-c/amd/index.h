/* What an event_list.h says about the GPUs' kernels, by id. It all points into the list, which must not grow
 * meanwhile. */
#ifndef AMD_INDEX_H
#define AMD_INDEX_H

#include <glib.h>

#include "iprof/events.h"
#include "iprof/totals.h"

struct index {
    GHashTable *definitions;
    GArray *totals; /* struct iprof_total of one kind, sorted by process and key */
};

struct index index_new(const GByteArray *events, enum iprof_total_kind kind);
void index_clear(struct index *index);

/* A `name`, `device` or `code_object`; all zeros if the list lacks it. */
const union iprof_any_event *index_find(const struct index *index, enum iprof_event kind, uint64_t process,
                                        uint32_t id);

static inline uint64_t total_value(const struct iprof_total *total, enum iprof_total_value which)
{
    return which < total->values.count ? total->values.items[which] : 0;
}

#endif
