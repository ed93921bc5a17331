/* Memory that grows with the work and is never freed. What is allocated once and left to the exit is no leak,
 * so the allocations that survive must be spread over all of the process's launches. */
#include "report/advice/rule.h"

#define MIN_STEPS 16 /* different launches that a surviving allocation followed */
#define STRETCHES 4  /* equal parts of the launches, each of which must have one */
/* With so many allocations live at once, the run is judged as far as it got. */
#define MAX_FOLLOWED 131072

struct held {
    const struct process *process;
    uint64_t address;
    uint64_t bytes;
    uint64_t launches; /* of its process, before it */
    struct site site;
};

struct state {
    GHashTable *held;
    uint64_t *launches; /* by process */
    bool is_full;
};

static const struct wording change = {"leaked-memory",
                                      "Free each once its kernels are done, or allocate once and reuse it."};

static guint hash_held(const void *key)
{
    const struct held *held = key;
    return g_int64_hash(&held->address) + held->process->index;
}

static gboolean same_held(const void *left, const void *right)
{
    const struct held *a = left, *b = right;
    return a->process == b->process && a->address == b->address;
}

static void begin(void *self, const struct rule_context *rule_context)
{
    struct state *state = self;
    state->held = g_hash_table_new_full(hash_held, same_held, g_free, NULL);
    state->launches = g_new0(uint64_t, rule_context->run->processes->len + 1);
}

static void take_alloc(struct state *state, const struct span *span)
{
    const struct call_facts *facts = span->call.facts;
    uint64_t launches = state->launches[span->process->index];
    if (!facts || facts->allocated_bytes <= 0 || !launches)
        return;
    struct held held = {span->process, facts->address, (uint64_t)facts->allocated_bytes, launches,
                        site_of_call(span)};
    g_hash_table_add(state->held, g_memdup2(&held, sizeof held));
    state->is_full = g_hash_table_size(state->held) >= MAX_FOLLOWED;
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    (void)rule_context;
    struct state *state = self;
    if (span->type == SPAN_ALLOCATION) {
        if (span->allocation.bytes < 0)
            g_hash_table_remove(state->held, &(struct held){span->process, span->allocation.address});
    } else if (state->is_full) {
        return;
    } else if (span->type == SPAN_DEVICE_OP) {
        /* On HSA a launch is no call. */
        state->launches[span->process->index] +=
            !span->op.launch && span->op.operation->info.kind == IPROF_KIND_KERNEL;
    } else if (span->call.function->class == IPROF_CLASS_LAUNCH) {
        state->launches[span->process->index]++;
    } else {
        take_alloc(state, span);
    }
}

/* If not, it might still have freed everything. */
static bool ran_to_its_end(const struct process *process)
{
    const struct iprof_part_end *end = &process->part->end;
    return process->ended && !process->running && !end->signal && !end->exit_code && !end->running;
}

static int compare_held(const void *left, const void *right)
{
    const struct held *a = *(const struct held *const *)left, *b = *(const struct held *const *)right;
    if (a->process != b->process)
        return a->process->id < b->process->id ? -1 : 1;
    return (a->launches > b->launches) - (a->launches < b->launches);
}

/* `survivors` are those of one process, in order. */
static bool keeps_growing(struct held *const *survivors, guint count, uint64_t launches)
{
    unsigned steps = 0, stretches = 0;
    for (guint i = 0; i < count; i++) {
        steps += !i || survivors[i]->launches != survivors[i - 1]->launches;
        stretches |= 1u << (survivors[i]->launches - 1) * STRETCHES / launches;
    }
    return steps >= MIN_STEPS && stretches == (1u << STRETCHES) - 1;
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    const struct state *state = self;
    if (!rule_context->run->detail_complete || rule_context->run->detail_end_ns ||
        rule_context->run->options->is_narrowed)
        return;
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, state->held);
    for (void *held; g_hash_table_iter_next(&iterator, &held, NULL);)
        g_ptr_array_add(sorted, held);
    g_ptr_array_sort(sorted, compare_held);

    struct held **all = (struct held **)sorted->pdata;
    struct cost_sum bytes = {0};
    for (guint first = 0, end = 0; first < sorted->len; first = end) {
        const struct process *process = all[first]->process;
        while (end < sorted->len && all[end]->process == process)
            end++;
        if (ran_to_its_end(process) &&
            keeps_growing(all + first, end - first, state->launches[process->index]))
            for (guint i = first; i < end; i++)
                cost_sum_add(&bytes, NULL, all[i]->site, all[i]->bytes);
    }
    struct site site = cost_sum_site(&bytes);
    if (bytes.count)
        advice_add(
            advice, (struct finding){bytes.count, 0, COST_NONE, site, &change},
            "%s%s allocations between kernels, mostly by %s, were never freed. They hold %s, which grew "
            "from the first launches to the last.",
            state->is_full ? "At least " : "", text_count(bytes.count).text, site.function->name->text,
            text_bytes(bytes.sum_ns).text);
    cost_sum_clear(&bytes);
}

static void clear(void *self)
{
    struct state *state = self;
    g_hash_table_unref(state->held);
    g_free(state->launches);
}

const struct rule leaked_memory_rule = {
    .id = "leaked-memory",
    .state_bytes = sizeof(struct state),
    .calls = CLASS_BIT(ALLOC) | CLASS_BIT(LAUNCH),
    .other_spans = SPAN_BIT(SPAN_ALLOCATION) | SPAN_BIT(SPAN_DEVICE_OP),
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
