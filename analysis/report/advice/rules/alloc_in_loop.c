/* Memory is freed and allocated again: allocations that stay below the most that the process has held. */
#include "report/advice/rule.h"

#define MIN_ALLOCATIONS 20
#define MIN_HIDDEN_WAIT_NS 20000
#define RECENT_FREES 4

struct holder {
    int64_t held_bytes, peak_bytes;
    uint64_t freeing_ns;                  /* since its last allocation */
    struct past_wait frees[RECENT_FREES]; /* its latest releases that were long enough to have waited */
    unsigned next_free;
};

struct state {
    struct holder *processes;
    struct cost_sum calls;
    struct cost_sum
        stalls; /* what the host could have done meanwhile, had a release not waited for the device */
    uint64_t hidden_wait_ns;
};

static const struct wording change = {"alloc-in-loop", "Allocate once before the loop and reuse the memory."};

static void begin(void *self, const struct rule_context *rule_context)
{
    ((struct state *)self)->processes = g_new0(struct holder, rule_context->run->processes->len + 1);
}

static void take_free(struct holder *holder, const struct span *span)
{
    holder->freeing_ns += span_duration_ns(span);
    if (span_duration_ns(span) >= MIN_HIDDEN_WAIT_NS)
        holder->frees[holder->next_free++ % RECENT_FREES] =
            (struct past_wait){span->start_ns, span->end_ns, site_of_call(span)};
}

static void take_alloc(struct state *state, struct holder *holder, const struct span *span)
{
    int64_t bytes = span->call.facts ? span->call.facts->allocated_bytes : 0;
    if (bytes > 0 && bytes <= holder->peak_bytes - holder->held_bytes)
        cost_sum_add(&state->calls, span->thread, site_of_call(span),
                     span_duration_ns(span) + holder->freeing_ns);
    holder->freeing_ns = 0;
}

/* A release has waited if the device was at work when it began, and had run dry when it returned. */
static void take_op(struct state *state, struct holder *holder, const struct idle_gap *idle_gap,
                    const struct span *span)
{
    for (unsigned i = 0; i < RECENT_FREES && idle_gap->idle_ns; i++) {
        const struct past_wait *release = &holder->frees[i];
        if (idle_gap->start_ns < release->start_ns + MIN_HIDDEN_WAIT_NS ||
            idle_gap->start_ns > release->end_ns)
            continue;
        uint64_t waited_ns = idle_gap->start_ns - release->start_ns;
        uint64_t after_ns =
            idle_gap->by_activity_ns[ACTIVITY_OWN] + idle_gap->by_activity_ns[ACTIVITY_LAUNCH];
        cost_sum_add(&state->stalls, span->thread, release->site, MIN(waited_ns, after_ns));
        state->hidden_wait_ns += waited_ns;
        return;
    }
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    struct state *state = self;
    struct holder *holder = &state->processes[span->process->index];
    if (span->type == SPAN_ALLOCATION) {
        /* The sizes are the trace's word, so their sum may wrap. */
        holder->held_bytes = (int64_t)((uint64_t)holder->held_bytes + (uint64_t)span->allocation.bytes);
        holder->held_bytes = MAX(holder->held_bytes, 0);
        holder->peak_bytes = MAX(holder->peak_bytes, holder->held_bytes);
    } else if (span->type == SPAN_DEVICE_OP) {
        take_op(state, holder, rule_context->idle_gap, span);
    } else if (span->call.function->class == IPROF_CLASS_FREE) {
        take_free(holder, span);
    } else {
        take_alloc(state, holder, span);
    }
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    const struct state *state = self;
    const struct cost_sum *calls = &state->calls;
    if (calls->count < MIN_ALLOCATIONS)
        return;
    uint64_t cost_ns = rule_context_exposed_ns(rule_context, ACTIVITY_ALLOC, calls->worst_ns);
    g_autofree char *waits = NULL;
    /* A few may have coincided with the end of a kernel by chance. */
    if (state->stalls.count >= MIN_ALLOCATIONS / 2 && state->hidden_wait_ns >= calls->sum_ns / 4) {
        cost_ns += state->stalls.worst_ns;
        waits =
            g_strdup_printf(" %s is also a hidden wait: %s calls blocked for %s until the device was done.",
                            cost_sum_site(&state->stalls).function->name->text,
                            text_count(state->stalls.count).text, text_duration(state->hidden_wait_ns).text);
    }
    struct site site = cost_sum_site(calls);
    advice_add(
        advice, (struct finding){calls->count, cost_ns, COST_ESTIMATED, site, &change},
        "%s allocations, mostly by %s, took back memory that had been freed. Freeing and allocating it "
        "took %s.%s",
        text_count(calls->count).text, site.function->name->text, text_duration(calls->sum_ns).text,
        waits ? waits : "");
}

static void clear(void *self)
{
    struct state *state = self;
    g_free(state->processes);
    cost_sum_clear(&state->calls);
    cost_sum_clear(&state->stalls);
}

const struct rule alloc_in_loop_rule = {
    .id = "alloc-in-loop",
    .state_bytes = sizeof(struct state),
    .calls = CLASS_BIT(ALLOC) | CLASS_BIT(FREE),
    .other_spans = SPAN_BIT(SPAN_ALLOCATION) | SPAN_BIT(SPAN_DEVICE_OP),
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
