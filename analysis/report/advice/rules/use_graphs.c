/* A sequence of kernels that the host launches one by one, again and again, while the device waits for each.
 * A graph would replay it in one call, without the host code between the launches. */
#include "model/backend_text.h"
#include "report/advice/rule.h"

#define HISTORY 8     /* a kernel repeats if it has followed the same so many before */
#define MIN_REPEATS 3 /* earlier occurrences */
#define MIN_KERNELS 500
#define MAX_GAP_NS 200000 /* in a longer one, the host does more than prepare a launch */
/* A repetition also has longer gaps, and runs of one kernel. A graph removes those too, but they do not show
 * that one is called for, so they count for at most twice as much as the rest. */
#define MAX_OTHER_GAP_NS 5000000
#define OTHER_GAPS_FACTOR 2
#define PLACES 8192 /* for the sequences of one device; one that collides takes the place */

struct sequence {
    uint64_t hash;
    uint64_t count;
};

struct device_state {
    const struct operation *recent[HISTORY]; /* the latest first */
    uint64_t idle_ns, other_idle_ns;
    struct sequence seen[PLACES];
};

struct state {
    GPtrArray *devices; /* struct device_state or NULL, by index */
    struct cost_sum cost_sum;
    struct cost_sum
        of_user; /* without what a framework launches from its own threads, such as a backward pass */
    uint64_t kernel_ns;
    const struct api *api; /* of the latest launch */
    bool api_has_graphs;
};

static const struct wording change = {"use-graphs", "Record one repetition as a graph, and replay that."};

static struct device_state *state_of(struct state *state, const struct device *device)
{
    if (!state->devices)
        state->devices = g_ptr_array_new_with_free_func(g_free);
    if (device->index >= state->devices->len)
        g_ptr_array_set_size(state->devices, (int)device->index + 1);
    if (!state->devices->pdata[device->index])
        state->devices->pdata[device->index] = g_new0(struct device_state, 1);
    return state->devices->pdata[device->index];
}

/* One kernel over and over is not varied: tiny-kernels speaks of that. */
static bool continues_known_sequence(struct device_state *device, const struct operation *operation,
                                     bool *is_varied)
{
    memmove(device->recent + 1, device->recent, (HISTORY - 1) * sizeof(void *));
    device->recent[0] = operation;
    uint64_t hash = 0;
    *is_varied = false;
    for (unsigned i = 0; i < HISTORY && device->recent[i]; i++) {
        uint64_t id = (uint64_t)device->recent[i]->process->index << 32 | device->recent[i]->info.id;
        hash = (hash ^ id) * 0x9e3779b97f4a7c15 + (hash >> 32);
        *is_varied |= device->recent[i]->name != operation->name;
    }
    struct sequence *sequence = &device->seen[(hash >> 32) % PLACES];
    if (sequence->hash != hash)
        *sequence = (struct sequence){hash};
    return sequence->count++ >= MIN_REPEATS;
}

/* Only an API that has graphs has words for this rule. */
static bool has_graphs(struct state *state, const struct api *api)
{
    if (api != state->api)
        state->api_has_graphs = backend_text(api->name, change.key);
    state->api = api;
    return state->api_has_graphs;
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    struct state *state = self;
    struct site site = site_of_launch(span), wait;
    if (span->op.operation->info.kind != IPROF_KIND_KERNEL || !span->thread || !site.function ||
        span->op.launch_id != span->op.id || !has_graphs(state, site.function->api))
        return;
    struct device_state *device = state_of(state, span->op.queue->device);
    const struct idle_gap *gap = rule_context->idle_gap;
    bool is_varied;
    if (!continues_known_sequence(device, span->op.operation, &is_varied) ||
        gap->idle_ns > MAX_OTHER_GAP_NS || !gap->previous.operation ||
        gap->previous.operation->info.kind != IPROF_KIND_KERNEL ||
        rule_context_waited_ns(rule_context, span->thread, gap->previous.submit_ns, span->op.submit_ns,
                               &wait))
        return;
    uint64_t idle_ns = gap->idle_ns - gap->by_activity_ns[ACTIVITY_TRACER];
    if (!is_varied || gap->idle_ns > MAX_GAP_NS) {
        device->other_idle_ns += idle_ns;
        return;
    }
    cost_sum_add(&state->cost_sum, NULL, site, idle_ns);
    if (site.stack && site_is_users(rule_context->run->stacks, site))
        cost_sum_add(&state->of_user, NULL, site, idle_ns);
    device->idle_ns += idle_ns;
    state->kernel_ns += span_duration_ns(span);
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    (void)rule_context;
    const struct state *state = self;
    const struct cost_sum *cost_sum = &state->cost_sum;
    if (cost_sum->count < MIN_KERNELS)
        return;
    uint64_t worst_ns = 0, others_ns = 0;
    for (guint i = 0; i < state->devices->len; i++) {
        const struct device_state *device = state->devices->pdata[i];
        if (!device)
            continue;
        uint64_t other_ns = MIN(device->other_idle_ns, OTHER_GAPS_FACTOR * device->idle_ns);
        worst_ns = MAX(worst_ns, device->idle_ns + other_ns);
        others_ns += other_ns;
    }
    g_autofree char *others = others_ns ? g_strdup_printf(" Other gaps in the same repetitions add %s.",
                                                          text_duration(others_ns).text)
                                        : NULL;
    struct site site = cost_sum_site(state->of_user.count ? &state->of_user : cost_sum);
    advice_add(
        advice, (struct finding){cost_sum->count, worst_ns, COST_AT_MOST, site, &change},
        "%s kernels repeated an earlier sequence, with the same geometry, and were launched one by one. They "
        "ran for %s on average, and the device waited %s for each.%s",
        text_count(cost_sum->count).text, text_duration(state->kernel_ns / cost_sum->count).text,
        text_duration(cost_sum->sum_ns / cost_sum->count).text, others ? others : "");
}

static void clear(void *self)
{
    struct state *state = self;
    cost_sum_clear(&state->cost_sum);
    cost_sum_clear(&state->of_user);
    g_clear_pointer(&state->devices, g_ptr_array_unref);
}

const struct rule use_graphs_rule = {
    .id = "use-graphs",
    .state_bytes = sizeof(struct state),
    .other_spans = SPAN_BIT(SPAN_DEVICE_OP),
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
