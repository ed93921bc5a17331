/* Small copies that could be one: each follows another in its direction, with no kernel between them. A
 * single small copy for each kernel, such as a residual, cannot be merged and is left alone. */
#include "explain/rule.h"

#define SMALL_BYTES (16 * 1024)
#define MIN_COPIES 100

/* A thread's latest small copy, while nothing has come after it. */
struct series {
    enum iprof_direction direction;
    uint64_t start_ns;
};

struct state {
    struct series *threads;
    struct stake stake;
    uint64_t bytes;
};

static const struct wording changes[] = {
    {"hip",
     "Pack the pieces into one pinned buffer and copy that once. For evenly spaced pieces, use hipMemcpy2D."},
    {"cl",
     "Pack the pieces and copy them with one call. For evenly spaced pieces, use clEnqueueWriteBufferRect or "
     "clEnqueueReadBufferRect."},
    {"omp", "Map one array or struct in place of many small ones, and pass scalars as firstprivate."},
    {NULL, "Pack the pieces into one buffer and copy that once."},
};

static void begin(void *self, const struct scene *scene)
{
    ((struct state *)self)->threads = g_new0(struct series, scene->run->threads->len + 1);
}

static bool is_small_copy(const struct call_facts *facts)
{
    return facts && facts->has_transfer && facts->transfer_bytes <= SMALL_BYTES &&
           (facts->direction == IPROF_DIRECTION_H2D || facts->direction == IPROF_DIRECTION_D2H);
}

static void take(void *self, const struct scene *scene, const struct span *span)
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
        scene->measured_ns[span->process->index] < series->start_ns) {
        struct site wait;
        uint64_t waited_ns = scene_waited_ns(scene, span->thread, series->start_ns, span->start_ns, &wait);
        stake_add(&state->stake, span->thread, site_of_call(span), span_duration_ns(span) + waited_ns);
        state->bytes += facts->transfer_bytes;
    }
    *series = (struct series){facts->direction, span->start_ns};
}

static void conclude(void *self, const struct scene *scene, struct advice *advice)
{
    const struct state *state = self;
    const struct stake *stake = &state->stake;
    if (stake->count < MIN_COPIES)
        return;
    struct site site = stake_site(stake);
    uint64_t exposed_ns = scene_exposed_ns(scene, ACTIVITY_COPY, stake->worst_ns) +
                          scene_exposed_ns(scene, ACTIVITY_WAIT, stake->worst_ns);
    advice_add(
        advice,
        (struct finding){stake->count, MIN(stake->worst_ns, exposed_ns), COST_ESTIMATED, site, changes},
        "%s copies of %s on average, mostly by %s, came straight after another small copy in the same "
        "direction. Each took %s.",
        text_count(stake->count).text, text_bytes(state->bytes / stake->count).text,
        site.function->name->text, text_duration(stake->sum_ns / stake->count).text);
}

static void clear(void *self)
{
    struct state *state = self;
    g_free(state->threads);
    stake_clear(&state->stake);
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
