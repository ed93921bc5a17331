/* Runs the rules, and reports their findings. */
#ifndef REPORT_ADVICE_ADVICE_H
#define REPORT_ADVICE_ADVICE_H

#include "report/advice/rule.h"
#include "write/report.h"

#define RULE_INDEX(name) RULE_##name,
enum {
    RULES(RULE_INDEX) RULE_COUNT
};

struct advice {
    struct rule_context rule_context;
    struct stacks *stacks;
    void *states[RULE_COUNT];
    /* A bit for each rule that wants them. */
    uint32_t of_class[IPROF_CLASS_COUNT], of_failure, of_type[SPAN_TYPE_COUNT];
    GArray *is_timer; /* bool, by the index of a name: a program reads a device's times with that function */
    const struct rule *concluding;
    uint64_t whole_ns; /* what a cost is a share of */
    GArray *findings;  /* the largest cost first */
};

/* Returns the SPAN_BITs that the rules want. */
unsigned advice_init(struct advice *advice, struct run *run, struct stacks *stacks,
                     const struct sweep *sweep);
void advice_clear(struct advice *advice);

/* Gives a span to a set of rules. */
void advice_give(struct advice *advice, uint32_t rules, const struct span *span);
void advice_note_wait(struct advice *advice, const struct span *span);

/* A call that the program made. */
static inline void advice_call(struct advice *advice, const struct span *span)
{
    const struct function *function = span->call.function;
    uint32_t rules = span->call.failed ? advice->of_failure : advice->of_class[function->class];
    if (rules)
        advice_give(advice, rules, span);
    if (function->class == IPROF_CLASS_WAIT)
        advice_note_wait(advice, span);
    uint32_t name = function->name->index;
    if (name < advice->is_timer->len && g_array_index(advice->is_timer, bool, name))
        advice->rule_context.measured_ns[span->process->index] = span->start_ns;
}

/* After the sweep is finished. */
void advice_conclude(struct advice *advice);

/* "small-copies: an estimated 3.10ms (12.00% of the time)", or NULL without a finding. Free it with g_free().
 */
char *advice_first(const struct advice *advice);

/* Both take an advice that is all zeros, too. */
void advice_text(const struct advice *advice, struct report *report, bool all);
void advice_json(const struct advice *advice, struct json *json);

#endif
