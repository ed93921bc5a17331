/* A call, and where the program made it. */
#ifndef REPORT_ADVICE_SITE_H
#define REPORT_ADVICE_SITE_H

#include "model/span.h"
#include "model/stacks.h"
#include "write/json.h"

struct site {
    const struct function *function; /* NULL if no call is known */
    uint32_t stack;                  /* an id of the function's process, or 0 */
    const struct stack_frame *frame; /* for a site that is no call's: that of a CPU sample */
};

static inline struct site site_of_call(const struct span *span)
{
    return (struct site){span->call.function, span->call.facts ? span->call.facts->stack : 0};
}

static inline struct site site_of_launch(const struct span *span)
{
    return (struct site){span->op.launch, span->op.stack};
}

/* Whether its stack has a frame of the user's own code. */
bool site_is_users(struct stacks *stacks, struct site site);

/* "main (a.c:12)", or NULL without a stack. Free it with g_free(). */
char *site_text(struct stacks *stacks, struct site site);

/* The member "callsite", if there is a stack. */
void site_json(struct stacks *stacks, struct site site, struct json *json);

#endif
