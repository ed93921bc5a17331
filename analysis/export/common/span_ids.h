/* Numbers the spans and finds what each belongs to, so that all exports of a run have the same ids. It keeps
 * only what is open: the calls and ranges of each thread, and the launches whose operations are to come. */
#ifndef EXPORT_COMMON_SPAN_IDS_H
#define EXPORT_COMMON_SPAN_IDS_H

#include "model/span.h"

/* Ids ascend from 1, and 0 is none. Calls and ranges share one series; each other type has its own. */
struct link {
    uint64_t id;
    uint64_t call;       /* around a call, or that made an operation or an allocation */
    uint64_t range;      /* the innermost thread's range around a call or a range */
    bool hides_counters; /* of a dispatch: the export's filters leave them out */
};

struct span_ids;

struct span_ids *span_ids_new(void);
void span_ids_free(struct span_ids *links);

/* Must be given every span, in order. */
struct link span_ids_take(struct span_ids *links, const struct span *span);

#endif
