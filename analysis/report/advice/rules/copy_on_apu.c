/* Copies between host and device on an MI300A, where the two are the same memory. */
#include "report/advice/rule.h"

#define MIN_COPIES 10 /* the page faults of a first touch cost about as much as one copy */

struct state {
    struct cost_sum cost_sum;
    uint64_t bytes;
    bool has_kernels;
    const struct device *device;
};

static const struct wording change = {
    "copy-on-apu", "Drop the copies, and give the kernels pointers to memory that host and device share."};

/* Small APUs set memory aside for the GPU, which is faster for it than the host's. */
static bool shares_memory(const struct device *device)
{
    return device->info.apu == IPROF_YES && g_str_has_prefix(device->info.name, "gfx94");
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    (void)rule_context;
    struct state *state = self;
    const struct iprof_operation *info = &span->op.operation->info;
    const struct device *device = span->op.queue->device;
    state->has_kernels |= info->kind == IPROF_KIND_KERNEL;
    if ((info->direction != IPROF_DIRECTION_H2D && info->direction != IPROF_DIRECTION_D2H) ||
        !span->op.launch || span->op.launch->class != IPROF_CLASS_COPY ||
        (device != state->device && !shares_memory(device)))
        return;
    state->device = device;
    state->bytes += span->op.bytes;
    /* The copy itself, and the time for which the device had been waiting for it. */
    uint64_t asked_ns = MIN(span->op.launch_start_ns, span->start_ns);
    uint64_t lead_ns = MIN(rule_context->idle_gap->idle_ns, span->start_ns - asked_ns);
    cost_sum_add(&state->cost_sum, span->thread, site_of_launch(span), span_duration_ns(span) + lead_ns);
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    const struct state *state = self;
    const struct cost_sum *cost_sum = &state->cost_sum;
    /* With no kernel to use the data, the copies are the point: a test of bandwidth. */
    if (cost_sum->count < MIN_COPIES || !state->has_kernels)
        return;
    uint64_t cost_ns = rule_context_exposed_ns(rule_context, ACTIVITY_COPY, cost_sum->worst_ns);
    advice_add(advice,
               (struct finding){cost_sum->count, cost_ns, COST_ESTIMATED, cost_sum_site(cost_sum), &change},
               "%s copies moved %s between the host and %s, an APU on which both are the same memory.",
               text_count(cost_sum->count).text, text_bytes(state->bytes).text, state->device->label);
}

static void clear(void *self)
{
    cost_sum_clear(&((struct state *)self)->cost_sum);
}

const struct rule copy_on_apu_rule = {
    .id = "copy-on-apu",
    .state_bytes = sizeof(struct state),
    .other_spans = SPAN_BIT(SPAN_DEVICE_OP),
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
