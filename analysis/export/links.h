/* Numbers the spans and finds what each belongs to, so that all exports of a run have the same ids. It keeps
 * only what is open: the calls and ranges of each thread, and the launches whose operations are to come. */
#ifndef EXPORT_LINKS_H
#define EXPORT_LINKS_H

#include "span.h"

/* Ids ascend from 1, and 0 is none. Calls and ranges share one series; each other type has its own. */
struct link {
    uint64_t id;
    uint64_t call;  /* around a call, or that made an operation or an allocation */
    uint64_t range; /* the innermost thread's range around a call or a range */
};

struct links;

struct links *links_new(void);
void links_free(struct links *links);

/* Must be given every span, in order. */
struct link links_take(struct links *links, const struct span *span);

#endif
