/* A thread launches one kernel, waits, and launches the next without having looked at a result. */
#include "explain/rule.h"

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
    struct stake stake;
};

static const struct wording changes[] = {
    {"hip", "Kernels on one stream already run in order. Unless the host uses or times each result, "
            "synchronize once, after the last launch."},
    {"cl", "Kernels on an in-order queue already run in order. Unless the host uses or times each result, "
           "call clFinish once, after the last launch."},
    {"omp", "Unless the host uses or times each result, merge consecutive target regions, or chain them with "
            "nowait and depend and end with one taskwait."},
    {NULL, "Unless the host uses or times each result, order the kernels on the device, with the barrier bit "
           "of their packets, and wait only for the last."},
};

static void begin(void *self, const struct scene *scene)
{
    ((struct state *)self)->threads = g_new0(struct launcher, scene->run->threads->len + 1);
}

static void take_kernel(struct state *state, const struct scene *scene, const struct span *span)
{
    const struct lull *lull = scene->lull;
    const struct past_op *previous = &lull->previous;
    struct launcher *launcher = &state->threads[span->thread->index];
    struct site wait = {0};
    uint64_t waited_ns = 0;
    /* A wait between the kernels of two devices may be what orders them. */
    if (previous->thread == span->thread && previous->submit_ns == launcher->submit_ns &&
        previous->operation->info.kind == IPROF_KIND_KERNEL)
        waited_ns = scene_waited_ns(scene, span->thread, previous->submit_ns, span->op.submit_ns, &wait);
    bool was_alone = launcher->was_waited_before;
    launcher->was_waited_before = waited_ns > 0;
    launcher->submit_ns = span->op.submit_ns;
    state->kernels++;
    if (!waited_ns || !was_alone ||
        MAX(launcher->needed_ns, scene->measured_ns[span->process->index]) > previous->submit_ns)
        return;

    stake_add(&state->stake, span->thread, wait, scene_launch_gap_ns(scene));
    launcher->waited_ns += waited_ns;
    state->most_waited_ns = MAX(state->most_waited_ns, launcher->waited_ns);
    launcher->waits++;
    launcher->bouts += !launcher->in_bout++;
    launcher->in_longest_bout = MAX(launcher->in_longest_bout, launcher->in_bout);
}

static void take(void *self, const struct scene *scene, const struct span *span)
{
    struct state *state = self;
    if (span->type == SPAN_CALL) {
        struct launcher *launcher = &state->threads[span->thread->index];
        launcher->needed_ns = span->start_ns;
        if (span->call.function->class == IPROF_CLASS_BUILD)
            launcher->in_bout = 0;
    } else if (span->thread && span->op.operation->info.kind == IPROF_KIND_KERNEL) {
        take_kernel(state, scene, span);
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
    return waits > state->stake.count / 2;
}

static void conclude(void *self, const struct scene *scene, struct advice *advice)
{
    const struct state *state = self;
    const struct stake *stake = &state->stake;
    if (stake->count < MIN_WAITS || is_tuning(state, scene->run))
        return;
    struct site site = stake_site(stake);
    advice_add(
        advice, (struct finding){stake->count, stake->worst_ns, COST_ESTIMATED, site, changes},
        "After %s of %s kernels the host waited in %s, copied nothing back and launched the next. Each "
        "round trip left the device idle for about %s.",
        text_count(stake->count).text, text_count(state->kernels).text, site.function->name->text,
        text_duration(stake->sum_ns / stake->count).text);
}

static void clear(void *self)
{
    struct state *state = self;
    g_free(state->threads);
    stake_clear(&state->stake);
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
