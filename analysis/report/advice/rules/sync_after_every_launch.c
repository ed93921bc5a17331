/* A thread launches one kernel, waits, and launches the next without having looked at a result. */
#include "report/advice/rule.h"

#define MIN_WAITS 50
#define MIN_CANDIDATES 3

struct launcher {
    uint64_t needed_ns; /* when it last did something that a wait may have been for */
    uint64_t submit_ns; /* of its latest kernel */
    bool was_waited_before;
    /* Its needless waits, and how builds divide them into bouts. */
    uint64_t waited_ns, waits, bouts, in_bout, in_longest_bout;
};

struct state {
    struct launcher *threads;
    uint64_t kernels;
    uint64_t most_waited_ns; /* by one thread */
    struct cost_sum cost_sum;
};

static const struct wording change = {"sync-after-every-launch",
                                      "Unless the host uses or times each result, order the kernels on the "
                                      "device, and wait only for the last."};

static void begin(void *self, const struct rule_context *rule_context)
{
    ((struct state *)self)->threads = g_new0(struct launcher, rule_context->run->threads->len + 1);
}

static void take_kernel(struct state *state, const struct rule_context *rule_context, const struct span *span)
{
    const struct idle_gap *idle_gap = rule_context->idle_gap;
    const struct past_op *previous = &idle_gap->previous;
    struct launcher *launcher = &state->threads[span->thread->index];
    struct site wait = {0};
    uint64_t waited_ns = 0;
    /* A wait between the kernels of two devices may be what orders them. */
    if (previous->thread == span->thread && previous->submit_ns == launcher->submit_ns &&
        previous->operation->info.kind == IPROF_KIND_KERNEL)
        waited_ns = rule_context_waited_ns(rule_context, span->thread, previous->submit_ns,
                                           span->op.submit_ns, &wait);
    bool was_alone = launcher->was_waited_before;
    launcher->was_waited_before = waited_ns > 0;
    launcher->submit_ns = span->op.submit_ns;
    state->kernels++;
    if (!waited_ns || !was_alone ||
        MAX(launcher->needed_ns, rule_context->measured_ns[span->process->index]) > previous->submit_ns)
        return;

    cost_sum_add(&state->cost_sum, span->thread, wait, rule_context_launch_gap_ns(rule_context));
    launcher->waited_ns += waited_ns;
    state->most_waited_ns = MAX(state->most_waited_ns, launcher->waited_ns);
    launcher->waits++;
    launcher->bouts += !launcher->in_bout++;
    launcher->in_longest_bout = MAX(launcher->in_longest_bout, launcher->in_bout);
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    struct state *state = self;
    if (span->type == SPAN_CALL) {
        struct launcher *launcher = &state->threads[span->thread->index];
        launcher->needed_ns = span->start_ns;
        if (span->call.function->class == IPROF_CLASS_BUILD)
            launcher->in_bout = 0;
    } else if (span->thread && span->op.operation->info.kind == IPROF_KIND_KERNEL) {
        take_kernel(state, rule_context, span);
    }
}

/* A tuner builds a candidate, times some launches by the host's clock, and builds the next. A program that
 * only builds its kernels as it first needs them settles down. */
static bool is_tuning(const struct state *state, const struct run *run)
{
    uint64_t waits = 0;
    for (const struct launcher *each = state->threads; each < state->threads + run->threads->len; each++)
        if (each->bouts >= MIN_CANDIDATES && each->in_longest_bout <= each->waits / 2)
            waits += each->waits;
    return waits > state->cost_sum.count / 2;
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    const struct state *state = self;
    const struct cost_sum *cost_sum = &state->cost_sum;
    if (cost_sum->count < MIN_WAITS || is_tuning(state, rule_context->run))
        return;
    struct site site = cost_sum_site(cost_sum);
    advice_add(
        advice, (struct finding){cost_sum->count, cost_sum->worst_ns, COST_ESTIMATED, site, &change},
        "After %s of %s kernels the host waited in %s, copied nothing back and launched the next. Each "
        "round trip left the device idle for about %s.",
        text_count(cost_sum->count).text, text_count(state->kernels).text, site.function->name->text,
        text_duration(cost_sum->sum_ns / cost_sum->count).text);
}

static void clear(void *self)
{
    struct state *state = self;
    g_free(state->threads);
    cost_sum_clear(&state->cost_sum);
}

const struct rule sync_after_every_launch_rule = {
    .id = "sync-after-every-launch",
    .state_bytes = sizeof(struct state),
    .calls = CLASS_BIT(COPY) | CLASS_BIT(MAP) | CLASS_BIT(FREE) | CLASS_BIT(BUILD),
    .other_spans = SPAN_BIT(SPAN_DEVICE_OP),
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
