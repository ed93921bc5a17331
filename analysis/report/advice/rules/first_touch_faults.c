/* Kernels that stop for the driver to map each page that they are the first to touch. Needs --page-faults. */
#include <string.h>

#include "amd/common.h"
#include "amd/page_faults.h"
#include "model/compare.h"
#include "report/advice/rule.h"

#define MIN_FAULTS 16
#define KERNELS_NAMED 3

struct payer {
    const struct name *kernel;
    uint64_t faults, time_ns;
};

struct state {
    struct blame *blame; /* NULL if no faults were recorded */
    struct cost_sum cost_sum;
    GHashTable *payers;   /* by the kernel's name */
    GHashTable *until_ns; /* by device: the end of its latest fault, since many can be served at once */
};

static const struct wording change = {
    "first-touch-faults",
    "Map the pages before the kernel needs them: prefetch them once the host has filled the memory."};

static void begin(void *self, const struct rule_context *rule_context)
{
    if (hardware_was_asked(rule_context->run, IPROF_RECORD_PAGE_FAULTS))
        *(struct state *)self = (struct state){blame_new(rule_context->run),
                                               .payers = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                               .until_ns = g_hash_table_new(NULL, NULL)};
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    struct state *state = self;
    struct blamed fault;
    if (!state->blame || !blame_take(state->blame, span, &fault) || fault.event.kind != IPROF_PAGING_FAULT ||
        !fault.operation)
        return;
    uint64_t from_ns =
        MAX(fault.event.start_ns, GPOINTER_TO_SIZE(g_hash_table_lookup(state->until_ns, fault.device)));
    uint64_t until_ns = MAX(fault.event.end_ns, from_ns);
    g_hash_table_insert(state->until_ns, (void *)fault.device, GSIZE_TO_POINTER(until_ns));
    cost_sum_add(&state->cost_sum, fault.operation->thread, site_of_launch(fault.operation),
                 until_ns - from_ns);

    struct payer *payer = g_hash_table_lookup(state->payers, fault.kernel);
    if (!payer)
        g_hash_table_insert(state->payers, fault.kernel, payer = g_new0(struct payer, 1));
    *payer = (struct payer){names_base(rule_context->run->names, fault.operation->op.operation->symbol),
                            payer->faults + 1, payer->time_ns + until_ns - from_ns};
}

static int compare_payers(const void *left, const void *right)
{
    const struct payer *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->time_ns, a->time_ns);
    return strcmp(a->kernel->text, b->kernel->text);
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    (void)rule_context;
    const struct state *state = self;
    const struct cost_sum *cost_sum = &state->cost_sum;
    if (cost_sum->count < MIN_FAULTS)
        return;
    g_autoptr(GList) payers = g_list_sort(g_hash_table_get_values(state->payers), compare_payers);
    g_autoptr(GString) list = g_string_new(NULL);
    const GList *item = payers;
    for (unsigned i = 0; item && i < KERNELS_NAMED; i++, item = item->next) {
        const struct payer *payer = item->data;
        g_string_append_printf(list, "%s%s (%s)", i ? ", " : "", payer->kernel->text,
                               text_count(payer->faults).text);
    }
    advice_add(advice,
               (struct finding){cost_sum->count, cost_sum->worst_ns, COST_ESTIMATED, cost_sum_site(cost_sum),
                                &change},
               "Kernels waited for at least %s page faults: %s%s.", text_count(cost_sum->count).text,
               list->str, item ? " and others" : "");
}

static void clear(void *self)
{
    struct state *state = self;
    blame_free(state->blame);
    cost_sum_clear(&state->cost_sum);
    g_clear_pointer(&state->payers, g_hash_table_unref);
    g_clear_pointer(&state->until_ns, g_hash_table_unref);
}

const struct rule first_touch_faults_rule = {
    .id = "first-touch-faults",
    .state_bytes = sizeof(struct state),
    .other_spans = BLAME_SPANS,
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
