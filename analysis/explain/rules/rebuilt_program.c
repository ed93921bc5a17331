/* A process builds the same source with the same options for the same devices again. */
#include "explain/rule.h"

#define MIN_REBUILDS 3
#define MAX_DIGESTS 65536 /* later programs are not followed */

struct state {
    GHashTable *digests;
    struct stake stake;
    uint64_t builds;
};

static const struct wording changes[] = {
    {"hip", "Compile and load each module once, and keep the hipModule_t and its functions."},
    {"cl",
     "Build each program once and keep the cl_program and its kernels. For a new context, pass the saved "
     "binary to clCreateProgramWithBinary."},
    {NULL, "Load each code object once and keep it."},
};

static void begin(void *self, const struct scene *scene)
{
    (void)scene;
    ((struct state *)self)->digests = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
}

static void take(void *self, const struct scene *scene, const struct span *span)
{
    (void)scene;
    struct state *state = self;
    if (!span->call.facts || !span->call.facts->has_digest)
        return;
    state->builds++;
    /* A digest is a good hash, so this keeps processes apart. */
    uint64_t key = span->call.facts->digest + span->process->index;
    if (g_hash_table_contains(state->digests, &key))
        stake_add(&state->stake, span->thread, site_of_call(span), span_duration_ns(span));
    else if (g_hash_table_size(state->digests) < MAX_DIGESTS)
        g_hash_table_add(state->digests, g_memdup2(&key, sizeof key));
}

static void conclude(void *self, const struct scene *scene, struct advice *advice)
{
    const struct state *state = self;
    const struct stake *stake = &state->stake;
    if (stake->count < MIN_REBUILDS)
        return;
    struct site site = stake_site(stake);
    uint64_t cost_ns = scene_exposed_ns(scene, ACTIVITY_BUILD, stake->worst_ns);
    advice_add(advice, (struct finding){stake->count, cost_ns, COST_MEASURED, site, changes},
               "%s of %s builds, mostly by %s, repeated an earlier one: the same code, options and devices.",
               text_count(stake->count).text, text_count(state->builds).text, site.function->name->text);
}

static void clear(void *self)
{
    struct state *state = self;
    g_hash_table_unref(state->digests);
    stake_clear(&state->stake);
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
