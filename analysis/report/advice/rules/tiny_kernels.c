/* Kernels that follow each other with no wait between them, and are so short that launching them is the work.
 */
#include "report/advice/rule.h"

#define TINY_NS 20000
#define MIN_KERNELS 500

struct state {
    struct cost_sum cost_sum;
    uint64_t kernel_ns;
    uint64_t batched; /* of those, how many one call launched together with another: a graph */
};

static const struct wording one_by_one = {"tiny-kernels",
                                          "Give each launch more work by fusing or batching kernels."};

static const struct wording in_graphs = {
    "tiny-kernels-in-graphs",
    "They are already launched in batches, so what is left is to fuse them into fewer, longer kernels."};

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    struct state *state = self;
    const struct idle_gap *idle_gap = rule_context->idle_gap;
    const struct past_op *previous = &idle_gap->previous;
    if (span->op.operation->info.kind != IPROF_KIND_KERNEL || span_duration_ns(span) >= TINY_NS ||
        !previous->operation || previous->operation->info.kind != IPROF_KIND_KERNEL ||
        previous->end_ns - previous->start_ns >= TINY_NS || previous->thread != span->thread)
        return;
    struct site wait;
    if (span->thread &&
        rule_context_waited_ns(rule_context, span->thread, previous->submit_ns, span->op.submit_ns, &wait))
        return;

    /* Either the host cannot launch fast enough, or it has, and waits while the device goes from one to the
     * next.
     */
    cost_sum_add(&state->cost_sum, span->thread, site_of_launch(span),
                 rule_context_launch_gap_ns(rule_context));
    state->kernel_ns += span_duration_ns(span);
    state->batched += span->op.launch && span->op.launch_id != span->op.id;
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    (void)rule_context;
    const struct state *state = self;
    const struct cost_sum *cost_sum = &state->cost_sum;
    if (cost_sum->count < MIN_KERNELS)
        return;
    const struct wording *change = state->batched >= cost_sum->count / 2 ? &in_graphs : &one_by_one;
    advice_add(advice,
               (struct finding){cost_sum->count, cost_sum->worst_ns, COST_ESTIMATED, cost_sum_site(cost_sum),
                                change},
               "%s back-to-back kernels ran for %s on average, and launching left the device idle for %s "
               "before each.",
               text_count(cost_sum->count).text, text_duration(state->kernel_ns / cost_sum->count).text,
               text_duration(cost_sum->sum_ns / cost_sum->count).text);
}

static void clear(void *self)
{
    cost_sum_clear(&((struct state *)self)->cost_sum);
}

const struct rule tiny_kernels_rule = {
    .id = "tiny-kernels",
    .state_bytes = sizeof(struct state),
    .other_spans = SPAN_BIT(SPAN_DEVICE_OP),
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
