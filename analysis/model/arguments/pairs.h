/* The arguments of a call in a run recorded with --args, as names and values to show.
 *
 * ATTACHMENT_ARGUMENTS has the parameters in their order. ATTACHMENT_RESULTS has "result", unless the
 * function returns nothing, and then "*NAME" for each output that was read. So the names of one call are all
 * different. Names and values are valid UTF-8 without control characters; a string has its quotes. */
#ifndef MODEL_ARGUMENTS_PAIRS_H
#define MODEL_ARGUMENTS_PAIRS_H

#include <string.h>

#include "model/span.h"

struct pairs {
    const char *name, *value; /* after pairs_next() */
    const char *next, *end;   /* NULL if the call has no such attachment */
};

/* for (struct pairs pairs = pairs_of(&span->call, ATTACHMENT_ARGUMENTS); pairs_next(&pairs);) */
static inline struct pairs pairs_of(const struct span_call *call, enum attachment_tag tag)
{
    for (uint32_t i = 0; call->facts && i < call->facts->attachment_count; i++) {
        const struct attachment *attachment = &call->facts->attachments[i];
        const char *data = attachment->data;
        if (attachment->tag == tag)
            return (struct pairs){.next = data, .end = data + attachment->bytes};
    }
    return (struct pairs){0};
}

static inline bool pairs_next(struct pairs *pairs)
{
    const char *name_end = pairs->next ? memchr(pairs->next, 0, pairs->end - pairs->next) : NULL;
    const char *value_end = name_end ? memchr(name_end + 1, 0, pairs->end - name_end - 1) : NULL;
    if (!value_end)
        return false;
    *pairs = (struct pairs){pairs->next, name_end + 1, value_end + 1, pairs->end};
    return true;
}

#endif
