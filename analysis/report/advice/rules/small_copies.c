/* Small copies that could be one: each follows another in its direction, with no kernel between them. A
 * single small copy for each kernel, such as a residual, cannot be merged and is left alone. */
#include "report/advice/rule.h"

#define SMALL_BYTES (16 * 1024)
#define MIN_COPIES 100

/* A thread's latest small copy, while nothing has come after it. */
struct series {
    enum iprof_direction direction;
    uint64_t start_ns;
};

/* Uploads and downloads are different loops, so each direction is a finding of its own. */
struct copies {
    struct cost_sum cost_sum;
    uint64_t bytes;
};

struct state {
    struct series *threads;
    struct copies uploads, downloads;
};

static const struct wording change = {"small-copies", "Pack the pieces into one buffer and copy that once."};

static void begin(void *self, const struct rule_context *rule_context)
{
    ((struct state *)self)->threads = g_new0(struct series, rule_context->run->threads->len + 1);
}

static bool is_small_copy(const struct call_facts *facts)
{
    return facts && facts->has_transfer && facts->transfer_bytes <= SMALL_BYTES &&
           (facts->direction == IPROF_DIRECTION_H2D || facts->direction == IPROF_DIRECTION_D2H);
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    struct state *state = self;
    if (span->type == SPAN_DEVICE_OP) {
        /* On HSA a launch is no call. */
        if (span->thread && !span->op.launch && span->op.operation->info.kind == IPROF_KIND_KERNEL)
            state->threads[span->thread->index] = (struct series){0};
        return;
    }
    struct series *series = &state->threads[span->thread->index];
    const struct call_facts *facts = span->call.facts;
    if (span->call.function->class != IPROF_CLASS_COPY || !is_small_copy(facts)) {
        *series = (struct series){0};
        return;
    }
    if (series->direction == facts->direction &&
        rule_context->measured_ns[span->process->index] < series->start_ns) {
        struct site wait;
        uint64_t waited_ns =
            rule_context_waited_ns(rule_context, span->thread, series->start_ns, span->start_ns, &wait);
        struct copies *copies = facts->direction == IPROF_DIRECTION_H2D ? &state->uploads : &state->downloads;
        cost_sum_add(&copies->cost_sum, span->thread, site_of_call(span),
                     span_duration_ns(span) - rule_context->copy_wait_ns + waited_ns);
        copies->bytes += facts->transfer_bytes;
    }
    *series = (struct series){facts->direction, span->start_ns};
}

static void add_finding(const struct copies *copies, const char *way, const struct rule_context *rule_context,
                        struct advice *advice)
{
    const struct cost_sum *cost_sum = &copies->cost_sum;
    if (cost_sum->count < MIN_COPIES)
        return;
    struct site site = cost_sum_site(cost_sum);
    uint64_t exposed_ns = rule_context_exposed_ns(rule_context, ACTIVITY_COPY, cost_sum->worst_ns) +
                          rule_context_exposed_ns(rule_context, ACTIVITY_WAIT, cost_sum->worst_ns);
    advice_add(
        advice,
        (struct finding){cost_sum->count, MIN(cost_sum->worst_ns, exposed_ns), COST_ESTIMATED, site, &change},
        "%s copies of %s on average %s the device, mostly by %s, came straight after another small copy in "
        "the same direction. Each took %s.",
        text_count(cost_sum->count).text, text_bytes(copies->bytes / cost_sum->count).text, way,
        site.function->name->text, text_duration(cost_sum->sum_ns / cost_sum->count).text);
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    const struct state *state = self;
    add_finding(&state->uploads, "to", rule_context, advice);
    /* Packing the pieces of a read-back saves less than leaving it out, and is often a library's business. */
    if (!advice_has(advice, &read_back_every_step_rule))
        add_finding(&state->downloads, "from", rule_context, advice);
}

static void clear(void *self)
{
    struct state *state = self;
    g_free(state->threads);
    cost_sum_clear(&state->uploads.cost_sum);
    cost_sum_clear(&state->downloads.cost_sum);
}

const struct rule small_copies_rule = {
    .id = "small-copies",
    .state_bytes = sizeof(struct state),
    .calls = CLASS_BIT(COPY) | CLASS_BIT(LAUNCH),
    .other_spans = SPAN_BIT(SPAN_DEVICE_OP),
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
