/* Hands the spans to the rules that want them, ranks their findings, and writes those as text and JSON. */
#include "report/advice/advice.h"

#include <string.h>

#include "model/backend_text.h"
#include "model/compare.h"

#define MIN_SHARE_PERCENT 5
#define FINDINGS_SHOWN 3
#define COMPACT_FINDINGS_SHOWN 2
#define TEXT_INDENT 5

#define RULE_ADDRESS(name) &name##_rule,
static const struct rule *const all_rules[RULE_COUNT] = {RULES(RULE_ADDRESS)};

struct entry {
    const struct rule *rule;
    struct finding finding;
    char *evidence;
};

static void clear_entry(void *entry)
{
    g_free(((struct entry *)entry)->evidence);
}

static void find_timers(struct advice *advice, struct run *run)
{
    advice->is_timer = g_array_new(false, true, sizeof(bool));
    for (const struct backend_text *entry = backend_texts; entry->key; entry++) {
        g_auto(GStrv) words = g_strsplit(strcmp(entry->key, "timers") == 0 ? entry->text : "", " ", 0);
        for (char **word = words; *word; word++) {
            uint32_t name = names_intern(run->names, *word)->index;
            g_array_set_size(advice->is_timer, MAX(advice->is_timer->len, name + 1));
            g_array_index(advice->is_timer, bool, name) = true;
        }
    }
}

unsigned advice_init(struct advice *advice, struct run *run, struct stacks *stacks, const struct sweep *sweep)
{
    *advice = (struct advice){
        .rule_context = {.run = run,
                         .sweep = sweep,
                         .measured_ns = g_new0(uint64_t, run->processes->len + 1),
                         .waits = g_malloc0_n(run->threads->len + 1, sizeof *advice->rule_context.waits)},
        .stacks = stacks,
        .findings = g_array_new(false, false, sizeof(struct entry)),
    };
    g_array_set_clear_func(advice->findings, clear_entry);
    find_timers(advice, run);

    unsigned types = SPAN_BIT(SPAN_CALL);
    for (unsigned i = 0; i < RULE_COUNT; i++) {
        const struct rule *rule = all_rules[i];
        for (unsigned bit = 0; bit < IPROF_CLASS_COUNT; bit++)
            advice->of_class[bit] |= (rule->calls >> bit & 1) << i;
        for (unsigned type = 0; type < SPAN_TYPE_COUNT; type++)
            advice->of_type[type] |= (rule->other_spans >> type & 1) << i;
        advice->of_failure |= (uint32_t)((rule->calls & FAILED_CALLS) != 0) << i;
        types |= rule->other_spans;
        advice->states[i] = g_malloc0(rule->state_bytes);
        if (rule->begin)
            rule->begin(advice->states[i], &advice->rule_context);
    }
    return types;
}

void advice_clear(struct advice *advice)
{
    for (unsigned i = 0; i < RULE_COUNT && advice->states[i]; i++) {
        all_rules[i]->clear(advice->states[i]);
        g_free(advice->states[i]);
    }
    g_free(advice->rule_context.measured_ns);
    g_free(advice->rule_context.waits);
    g_clear_pointer(&advice->is_timer, g_array_unref);
    g_clear_pointer(&advice->findings, g_array_unref);
}

void advice_give(struct advice *advice, uint32_t rules, const struct span *span)
{
    for (; rules; rules &= rules - 1) {
        int i = __builtin_ctz(rules);
        all_rules[i]->span(advice->states[i], &advice->rule_context, span);
    }
}

void advice_note_wait(struct advice *advice, const struct span *span)
{
    struct past_wait *waits = advice->rule_context.waits[span->thread->index];
    memmove(waits + 1, waits, (RECENT_WAITS - 1) * sizeof *waits);
    waits[0] = (struct past_wait){span->start_ns, span->end_ns, site_of_call(span)};
}

void advice_add(struct advice *advice, struct finding finding, const char *evidence, ...)
{
    finding.cost_ns = MIN(finding.cost_ns, advice->whole_ns);
    if (finding.certainty != COST_NONE && finding.cost_ns * 100 <= advice->whole_ns * MIN_SHARE_PERCENT)
        return;
    va_list arguments;
    va_start(arguments, evidence);
    struct entry entry = {advice->concluding, finding, g_strdup_vprintf(evidence, arguments)};
    va_end(arguments);
    g_array_append_val(advice->findings, entry);
}

bool advice_has(const struct advice *advice, const struct rule *rule)
{
    for (guint i = 0; i < advice->findings->len; i++)
        if (g_array_index(advice->findings, struct entry, i).rule == rule)
            return true;
    return false;
}

static int compare_entries(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->finding.cost_ns, a->finding.cost_ns);
    RETURN_IF_ORDERED(strcmp(a->rule->id, b->rule->id));
    RETURN_IF_DIFFERENT(b->finding.count, a->finding.count);
    return strcmp(a->evidence, b->evidence);
}

void advice_conclude(struct advice *advice)
{
    const struct sweep *sweep = advice->rule_context.sweep;
    for (unsigned i = 0; i < sweep->device_count; i++)
        advice->whole_ns = MAX(advice->whole_ns, times_whole_ns(&sweep->devices[i].times));
    if (!advice->whole_ns)
        advice->whole_ns = sweep->end_ns;
    for (unsigned i = 0; i < RULE_COUNT; i++) {
        advice->concluding = all_rules[i];
        all_rules[i]->conclude(advice->states[i], &advice->rule_context, advice);
    }
    g_array_sort(advice->findings, compare_entries);
}

static const char *change_of(const struct finding *finding)
{
    const char *api = finding->site.function ? finding->site.function->api->name : "";
    const char *text = backend_text(api, finding->change->key);
    return text ? text : finding->change->fallback;
}

/* NULL if the finding is not about time. */
static char *cost_text(const struct advice *advice, const struct finding *finding)
{
    static const char *const qualifiers[] = {
        [COST_MEASURED] = "", [COST_ESTIMATED] = "an estimated ", [COST_AT_MOST] = "at most "};
    if (finding->certainty == COST_NONE)
        return NULL;
    return g_strdup_printf("%s%s (%s of the time)", qualifiers[finding->certainty],
                           text_duration(finding->cost_ns).text,
                           text_percent(finding->cost_ns, advice->whole_ns).text);
}

char *advice_first(const struct advice *advice)
{
    if (!advice->findings || !advice->findings->len)
        return NULL;
    const struct entry *entry = &g_array_index(advice->findings, struct entry, 0);
    g_autofree char *cost = cost_text(advice, &entry->finding);
    return g_strconcat(entry->rule->id, cost ? ": " : NULL, cost, NULL);
}

static void print_entry(const struct advice *advice, unsigned index, struct report *report)
{
    const struct entry *entry = &g_array_index(advice->findings, struct entry, index);
    g_autofree char *cost = cost_text(advice, &entry->finding);
    g_autofree char *site = site_text(advice->stacks, entry->finding.site);
    report_line(report, STYLE_WARNING, "  %u. %s%s%s", index + 1, entry->rule->id, cost ? ": " : "",
                cost ? cost : "");
    report_paragraph(report, TEXT_INDENT, entry->evidence);
    if (site)
        report_line(report, STYLE_PLAIN, "     At %s", site);
    report_paragraph(report, TEXT_INDENT, change_of(&entry->finding));
}

void advice_text(const struct advice *advice, struct report *report, bool all)
{
    unsigned count = advice->findings ? advice->findings->len : 0;
    if (!count)
        return;
    unsigned shown = all ? count : MIN(count, report->is_compact ? COMPACT_FINDINGS_SHOWN : FINDINGS_SHOWN);
    report_gap(report);
    report_line(report, STYLE_HEADING, "Advice");
    for (unsigned i = 0; i < shown; i++)
        print_entry(advice, i, report);
    if (shown < count)
        report_line(report, STYLE_PLAIN, "  (%u more: --all-rows)", count - shown);
    report_gap(report);
}

static void write_entry(const struct advice *advice, const struct entry *entry, struct json *json)
{
    static const char *const certainties[] = {
        [COST_MEASURED] = "measured", [COST_ESTIMATED] = "estimate", [COST_AT_MOST] = "upper bound"};
    const struct finding *finding = &entry->finding;
    g_autofree char *cost = cost_text(advice, finding);
    g_autofree char *text = g_strconcat(entry->evidence, cost ? " At stake: " : "", cost ? cost : "",
                                        cost ? ". " : " ", change_of(finding), NULL);
    json_begin_object(json, NULL);
    json_text(json, "rule", entry->rule->id);
    json_unsigned(json, "cost_ns", finding->cost_ns);
    json_text(json, "cost_is", certainties[finding->certainty]);
    json_unsigned(json, "count", finding->count);
    json_text(json, "call", finding->site.function ? finding->site.function->name->text : NULL);
    site_json(advice->stacks, finding->site, json);
    json_text(json, "text", text);
    json_text(json, "evidence", entry->evidence);
    json_text(json, "at_stake", cost);
    json_text(json, "change", change_of(finding));
    json_end_object(json);
}

void advice_json(const struct advice *advice, struct json *json)
{
    json_begin_list(json, "advice");
    for (guint i = 0; advice->findings && i < advice->findings->len; i++)
        write_entry(advice, &g_array_index(advice->findings, struct entry, i), json);
    json_end_list(json);
}
