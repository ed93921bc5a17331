/* A process builds the same source with the same options for the same devices again. */
#include "report/advice/rule.h"

#define MIN_REBUILDS 3
#define MAX_DIGESTS 65536 /* later programs are not followed */

struct state {
    GHashTable *digests;
    struct cost_sum cost_sum;
    uint64_t builds;
};

static const struct wording change = {"rebuilt-program", "Build or load each program once and keep it."};

static void begin(void *self, const struct rule_context *rule_context)
{
    (void)rule_context;
    ((struct state *)self)->digests = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    (void)rule_context;
    struct state *state = self;
    if (!span->call.facts || !span->call.facts->has_digest)
        return;
    state->builds++;
    /* A digest is a good hash, so this keeps processes apart. */
    uint64_t key = span->call.facts->digest + span->process->index;
    if (g_hash_table_contains(state->digests, &key))
        cost_sum_add(&state->cost_sum, span->thread, site_of_call(span), span_duration_ns(span));
    else if (g_hash_table_size(state->digests) < MAX_DIGESTS)
        g_hash_table_add(state->digests, g_memdup2(&key, sizeof key));
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    const struct state *state = self;
    const struct cost_sum *cost_sum = &state->cost_sum;
    if (cost_sum->count < MIN_REBUILDS)
        return;
    struct site site = cost_sum_site(cost_sum);
    uint64_t cost_ns = rule_context_exposed_ns(rule_context, ACTIVITY_BUILD, cost_sum->worst_ns);
    advice_add(advice, (struct finding){cost_sum->count, cost_ns, COST_MEASURED, site, &change},
               "%s of %s builds, mostly by %s, repeated an earlier one: the same code, options and devices.",
               text_count(cost_sum->count).text, text_count(state->builds).text, site.function->name->text);
}

static void clear(void *self)
{
    struct state *state = self;
    g_hash_table_unref(state->digests);
    cost_sum_clear(&state->cost_sum);
}

const struct rule rebuilt_program_rule = {
    .id = "rebuilt-program",
    .state_bytes = sizeof(struct state),
    .calls = CLASS_BIT(BUILD),
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
