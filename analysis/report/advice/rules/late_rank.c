/* One rank comes to the collectives last, and the others wait for it. */
#include "report/advice/rule.h"
#include "report/communication/excess.h"
#include "report/communication/waits.h"

struct state {
    struct waits *waits;
};

static const struct wording change = {"late-rank",
                                      "Balance the work among the ranks. A faster network would not help."};

static void begin(void *self, const struct rule_context *rule_context)
{
    ((struct state *)self)->waits = waits_new(rule_context->run);
}

static void take(void *self, const struct rule_context *rule_context, const struct span *span)
{
    (void)rule_context;
    waits_take(((struct state *)self)->waits, span);
}

static void conclude(void *self, const struct rule_context *rule_context, struct advice *advice)
{
    const struct state *state = self;
    if (!messages_in(rule_context->run))
        return;
    waits_finish(state->waits);
    struct late_rank late = waits_late_rank(state->waits);
    if (!late.process)
        return;
    g_autofree char *cause = excess_sentence(rule_context->run, late.process, late.wait_ns);
    advice_add(advice,
               (struct finding){MAX(late.collectives, 1), late.wait_ns, COST_ESTIMATED, late.site, &change},
               "Rank %d was late: each other rank waited %s for it on average, mostly in %s.%s%s",
               late.process->rank, text_duration(late.wait_ns).text, late.site.function->name->text,
               cause ? " " : "", cause ? cause : "");
}

static void clear(void *self)
{
    waits_free(((struct state *)self)->waits);
}

const struct rule late_rank_rule = {
    .id = "late-rank",
    .state_bytes = sizeof(struct state),
    .calls = CLASS_BIT(COMMUNICATE),
    .begin = begin,
    .span = take,
    .conclude = conclude,
    .clear = clear,
};
