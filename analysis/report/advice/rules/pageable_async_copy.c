/* Copies that were asked not to wait, but did, because their host end is not pinned. */
#include "report/advice/rule.h"

#define MIN_BYTES (64 * 1024) /* smaller ones are staged at once */
#define MIN_COPIES 10         /* pinning for a single use costs about what it saves */

struct state {
    struct cost_sum cost_sum;
    uint64_t bytes;
};

static const struct wording change = {
    "pageable-async-copy",
    "Pin the host buffers once. The calls then return at once, and the copies can overlap other work."};

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    (void)rule_context;
    struct state *state = self;
    const struct call_facts *facts = span->call.facts;
    unsigned both = IPROF_TRANSFER_ASYNC | IPROF_TRANSFER_PAGEABLE;
    if (!facts || !facts->has_transfer || (facts->transfer_flags & both) != both ||
        facts->transfer_bytes < MIN_BYTES || facts->direction == IPROF_DIRECTION_H2H)
        return;
    cost_sum_add(&state->cost_sum, span->thread, site_of_call(span), span_duration_ns(span));
    state->bytes += facts->transfer_bytes;
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    const struct state *state = self;
    const struct cost_sum *cost_sum = &state->cost_sum;
    if (cost_sum->count < MIN_COPIES)
        return;
    struct site site = cost_sum_site(cost_sum);
    uint64_t cost_ns = rule_context_exposed_ns(rule_context, ACTIVITY_COPY, cost_sum->worst_ns);
    advice_add(
        advice, (struct finding){cost_sum->count, cost_ns, COST_AT_MOST, site, &change},
        "%s asynchronous copies, mostly by %s, moved %s to or from pageable memory, and blocked the host "
        "for %s.",
        text_count(cost_sum->count).text, site.function->name->text, text_bytes(state->bytes).text,
        text_duration(cost_sum->sum_ns).text);
}

static void clear(void *self)
{
    cost_sum_clear(&((struct state *)self)->cost_sum);
}

const struct rule pageable_async_copy_rule = {
    .id = "pageable-async-copy",
    .state_bytes = sizeof(struct state),
    .calls = CLASS_BIT(COPY),
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
