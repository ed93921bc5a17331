/* Work that was asked for and not done. Programs also fail on purpose, to find out what a device can do, so a
 * failure is judged by what its thread does next. The tally lists them all in any case. */
#include "report/advice/rule.h"

/* Of the other classes, queries and hints lose nothing by failing. */
#define WORK (CLASS_BIT(LAUNCH) | CLASS_BIT(COPY) | CLASS_BIT(FILL) | CLASS_BIT(FREE) | CLASS_BIT(WAIT))
/* These have a result that the program cannot do without, so it has noticed. They matter if it then gave up.
 */
#define RESOURCES (CLASS_BIT(ALLOC) | CLASS_BIT(BUILD))

/* A search for a size that works ends. What fails and succeeds in turn more often than this is a loop. */
#define MAX_SEARCHES 8
#define MAX_KINDS 64

/* A thread's latest failures of one function, whose sequel is not known yet. */
struct episode {
    const struct process *process;
    struct site site;
    int32_t status;
    uint64_t count;
};

struct kind {
    struct episode first;
    uint64_t ignored;
    uint64_t retried, searches; /* calls and episodes that a success of the same function followed */
};

struct state {
    struct episode *threads;
    struct kind kinds[MAX_KINDS];
    unsigned kind_count;
};

static const struct wording change = {"failed-calls",
                                      "Unless the program expects this, check the status that the call "
                                      "returns. iprof-c -t shows the arguments."};

static void begin(void *self, const struct rule_context *rule_context)
{
    ((struct state *)self)->threads = g_new0(struct episode, rule_context->run->threads->len + 1);
}

static bool is_of(const struct function *function, unsigned classes)
{
    return classes >> function->class & 1;
}

static void count_episode(struct state *state, const struct episode *episode, bool was_retried)
{
    struct kind *kind = state->kinds;
    while (kind < state->kinds + state->kind_count &&
           (kind->first.site.function->name != episode->site.function->name ||
            kind->first.status != episode->status))
        kind++;
    if (kind == state->kinds + MAX_KINDS)
        return;
    if (kind == state->kinds + state->kind_count)
        state->kinds[state->kind_count++].first = *episode;
    kind->searches += was_retried;
    *(was_retried ? &kind->retried : &kind->ignored) += episode->count;
}

static void end_episode(struct state *state, struct episode *episode, const struct span *next)
{
    const struct function *failed = episode->site.function;
    /* A tuner goes on to build its next candidate. */
    if (is_of(failed, WORK) && next->call.function->class != IPROF_CLASS_BUILD)
        count_episode(state, episode, next->call.function == failed && !next->call.failed);
    episode->count = 0;
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    (void)rule_context;
    struct state *state = self;
    struct episode *episode = &state->threads[span->thread->index];
    const struct span_call *call = &span->call;
    if (call->failed && !is_of(call->function, WORK | RESOURCES))
        return;
    bool goes_on =
        call->failed && call->function == episode->site.function && call->status == episode->status;
    if (episode->count && !goes_on)
        end_episode(state, episode, span);
    if (call->failed && !episode->count++)
        *episode = (struct episode){span->process, site_of_call(span), call->status, 1};
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    struct state *state = self;
    for (guint i = 0; i < rule_context->run->threads->len && !rule_context->run->detail_end_ns; i++) {
        const struct episode *last = &state->threads[i];
        if (last->count && (is_of(last->site.function, WORK) || last->process->part->end.exit_code))
            count_episode(state, last, false);
    }
    for (const struct kind *kind = state->kinds; kind < state->kinds + state->kind_count; kind++) {
        const struct function *function = kind->first.site.function;
        bool is_search =
            kind->searches <= MAX_SEARCHES || rule_context->measured_ns[kind->first.process->index];
        uint64_t count = kind->ignored + (is_search && !kind->ignored ? 0 : kind->retried);
        if (count)
            advice_add(advice, (struct finding){count, 0, COST_NONE, kind->first.site, &change},
                       "%s failed %s time%s with %s, so what it was asked to do was not done.",
                       function->name->text, text_count(count).text, text_plural(count),
                       run_status_name(rule_context->run, function, kind->first.status));
    }
}

static void clear(void *self)
{
    g_free(((struct state *)self)->threads);
}

const struct rule failed_calls_rule = {
    .id = "failed-calls",
    .state_bytes = sizeof(struct state),
    .calls = FAILED_CALLS | CLASS_BIT(LAUNCH) | CLASS_BIT(COPY) | CLASS_BIT(FILL) | RESOURCES,
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
