/* Packs the counters that the user named into passes, and binds the formulas of metrics to their places. */
#include "amd/plan.h"

#include <string.h>

#include "amd/formula.h"
#include "amd/metrics.h"
#include "cli/message.h"
#include "iprof/shared.h"
#include "iprof/totals.h"
#include "summary/event_list.h"

#define ROOFLINE_GROUP "roofline"

struct schedule {
    const struct architecture *architecture;
    GPtrArray *shown;  /* struct definition */
    GPtrArray *passes; /* each an array of the definitions of counters */
    /* The counter that was listed last, and the one that ACCUMULATES_PREVIOUS has come to mean. */
    const struct definition *last_listed, *previous;
};

struct plan {
    GPtrArray *architectures;
    GPtrArray *schedules;
    bool are_present;
};

static void free_schedule(void *data)
{
    struct schedule *schedule = data;
    g_ptr_array_unref(schedule->shown);
    g_ptr_array_unref(schedule->passes);
    g_free(schedule);
}

void plan_free(struct plan *plan)
{
    g_ptr_array_unref(plan->schedules);
    g_ptr_array_unref(plan->architectures);
    g_free(plan);
}

static bool add_once(GPtrArray *array, const void *item)
{
    bool is_new = !g_ptr_array_find(array, item, NULL);
    if (is_new)
        g_ptr_array_add(array, (void *)item);
    return is_new;
}

/* False for an accumulator whose level a later line has redefined as something that it cannot add up. */
static bool can_be_counted(const struct architecture *architecture, const struct definition *counter)
{
    return !counter->accumulates ||
           definitions_can_accumulate(architecture, counter->accumulates, counter->block);
}

/* The counters that a name needs, or NULL if its formula is too long or has lost one of them. */
static GPtrArray *inputs_of(const struct architecture *architecture, const char *name)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    if (!definitions_expand(architecture, name, words))
        return NULL;
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    for (guint i = 0; i < words->len; i++) {
        const struct definition *counter = definitions_find(architecture, words->pdata[i]);
        if (counter ? !can_be_counted(architecture, counter) : formula_needs_definition(words->pdata[i]))
            return NULL;
        if (counter)
            add_once(inputs, counter);
    }
    return g_steal_pointer(&inputs);
}

/* The counter that an accumulator adds up, or NULL. The hardware takes it from the slot before. */
static const struct definition *level_of(const struct schedule *schedule, const struct definition *counter)
{
    if (!counter->accumulates)
        return NULL;
    return g_str_equal(counter->accumulates, ACCUMULATES_PREVIOUS)
               ? schedule->previous
               : definitions_find(schedule->architecture, counter->accumulates);
}

static bool is_same_event(const struct definition *a, const struct definition *b)
{
    return a->event == b->event && g_str_equal(a->block, b->block);
}

/* The variants of one event share a slot. An accumulator needs the slot after its level's, and aqlprofile
 * could not tell two of them apart, so a pass has one at most. */
static bool can_be_read_at_once(const struct schedule *schedule, const GPtrArray *counters)
{
    g_autoptr(GPtrArray) events = g_ptr_array_new();
    for (guint i = 0; i < counters->len; i++) {
        const struct definition *counter = counters->pdata[i];
        unsigned used = 1;
        bool is_new = true;
        for (guint j = 0; j < events->len; j++) {
            const struct definition *other = events->pdata[j];
            bool is_same = is_same_event(counter, other);
            if (is_same ? level_of(schedule, counter) != level_of(schedule, other)
                        : counter->accumulates && other->accumulates)
                return false;
            is_new &= !is_same;
            used += g_str_equal(other->block, counter->block);
        }
        const struct block *block = g_hash_table_lookup(schedule->architecture->blocks, counter->block);
        if (is_new && used > block->slots)
            return false;
        if (is_new)
            g_ptr_array_add(events, (void *)counter);
    }
    return counters->len <= IPROF_MAX_COUNTERS;
}

/* A copy of a pass, or with NULL a new one, with more counters. Slots are given out in the order of a pass,
 * so a level and its accumulator go to the front. */
static GPtrArray *extended(const struct schedule *schedule, GPtrArray *pass, void *const *counters,
                           guint count)
{
    GPtrArray *result = pass ? g_ptr_array_copy(pass, NULL, NULL) : g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        void *level = (void *)level_of(schedule, counters[i]);
        if (!level) {
            add_once(result, counters[i]);
            continue;
        }
        g_ptr_array_remove(result, level);
        g_ptr_array_remove(result, counters[i]);
        g_ptr_array_insert(result, 0, counters[i]);
        g_ptr_array_insert(result, 0, level);
    }
    return result;
}

/* The first pass, from 1, that reads all of these, or 0. */
static unsigned pass_with(const struct schedule *schedule, void *const *counters, guint count)
{
    for (guint pass = 0; pass < schedule->passes->len; pass++) {
        guint found = 0;
        while (found < count && g_ptr_array_find(schedule->passes->pdata[pass], counters[found], NULL))
            found++;
        if (found == count)
            return pass + 1;
    }
    return 0;
}

/* Puts them into the first pass that has room for them all. False if not even an empty one has. */
static bool place_together(struct schedule *schedule, void *const *counters, guint count)
{
    GPtrArray *passes = schedule->passes;
    for (guint index = 0; !pass_with(schedule, counters, count); index++) {
        bool is_new = index == passes->len;
        g_autoptr(GPtrArray) pass = extended(schedule, is_new ? NULL : passes->pdata[index], counters, count);
        if (can_be_read_at_once(schedule, pass)) {
            if (!is_new)
                g_ptr_array_remove_index(passes, index);
            g_ptr_array_insert(passes, (int)index, g_steal_pointer(&pass));
        } else if (is_new) {
            return false;
        }
    }
    return true;
}

/* rocprof's users write SQ_ACCUM_PREV_HIRES right after the counter that it is to add up. */
static bool bind_previous(struct schedule *schedule, const struct definition *counter, GError **error)
{
    const struct definition *level = schedule->last_listed;
    if (g_strcmp0(counter->accumulates, ACCUMULATES_PREVIOUS) != 0)
        return true;
    if (!level || g_strcmp0(level->block, counter->block) != 0 || level->accumulates)
        return fail(error,
                    "%s adds up the counter before it. List it right after one, such as SQ_LEVEL_WAVES.",
                    counter->name);
    if (schedule->previous && schedule->previous != level)
        return fail(error, "%s can follow only one counter in a run. Ask for %s_ACCUM instead.",
                    counter->name, level->name);
    schedule->previous = level;
    return true;
}

/* No two runs are quite alike, so the inputs of a metric stay in one pass where they fit. */
static bool show(struct schedule *schedule, const struct definition *definition, GError **error)
{
    const struct architecture *architecture = schedule->architecture;
    if (definition->kind == DEFINITION_GROUP) {
        for (char **name = definition->words; *name; name++) {
            const struct definition *member = definitions_find(architecture, *name);
            if (!member)
                return fail(error,
                            "%s, of the group %s, needs a counter that was redefined. Mend it in the file of "
                            "--metrics.",
                            *name, definition->name);
            if (!show(schedule, member, error))
                return false;
        }
        return true;
    }
    g_autoptr(GPtrArray) inputs = inputs_of(architecture, definition->name);
    if (!inputs || !inputs->len)
        return fail(error, "the formula of %s %s. Mend it in the file of --metrics.", definition->name,
                    inputs ? "uses no counter" : "is too long, or needs a counter that was redefined");
    for (guint i = 0; i < inputs->len; i++)
        if (!bind_previous(schedule, inputs->pdata[i], error))
            return false;
    add_once(schedule->shown, definition);
    schedule->last_listed = definition;
    if (place_together(schedule, inputs->pdata, inputs->len))
        return true;
    for (guint i = 0; i < inputs->len; i++)
        if (!place_together(schedule, &inputs->pdata[i], 1))
            return fail(error, "%s does not fit the slots of its block. Mend it in the file of --metrics.",
                        ((const struct definition *)inputs->pdata[i])->name);
    return true;
}

static bool is_counted(const struct schedule *schedule, const char *name)
{
    g_autoptr(GPtrArray) inputs = inputs_of(schedule->architecture, name);
    for (guint i = 0; inputs && i < inputs->len; i++)
        if (!pass_with(schedule, &inputs->pdata[i], 1))
            return false;
    return inputs != NULL;
}

static bool has_roof(const struct schedule *schedule, enum iprof_metric_role role)
{
    for (guint i = 0; i < schedule->architecture->roofs->len; i++) {
        const struct roof *roof = schedule->architecture->roofs->pdata[i];
        if (roof->role == role && is_counted(schedule, roof->metric))
            return true;
    }
    return false;
}

/* What a user who wrote an unknown name may have meant, or NULL. To be freed. */
static char *hint(const struct architecture *architecture, const char *name)
{
    g_autofree char *stem = g_strndup(name, strcspn(name, "["));
    const struct definition *counter = definitions_find(architecture, stem);
    if (counter && !counter->block)
        return g_strdup_printf("%s is derived, and has no instances.", stem);
    if (counter) {
        const struct block *block = g_hash_table_lookup(architecture->blocks, counter->block);
        return g_strdup_printf("%s has the instances 0 to %u; --per-xcc gives each XCC's value.", stem,
                               MAX(block->instances, 1) - 1);
    }
    for (guint i = 0; i < architecture->definitions->len; i++) {
        const char *known = ((const struct definition *)architecture->definitions->pdata[i])->name;
        if (g_ascii_strncasecmp(known, name, strlen(known)) != 0)
            continue;
        g_autofree char *suffix = g_ascii_strdown(name + strlen(known), -1);
        g_autofree char *similar = g_strconcat(known, suffix, NULL);
        if (definitions_find(architecture, similar))
            return g_strdup_printf("Did you mean %s?", similar);
    }
    return NULL;
}

static bool refuse(const struct plan *plan, const GPtrArray *names, GError **error)
{
    const struct architecture *first = ((const struct schedule *)plan->schedules->pdata[0])->architecture;
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GString) hints = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        const char *separator = i + 1 < names->len ? ", " : " and ";
        g_string_append_printf(list, "%s\"%s\"", i ? separator : "", (const char *)names->pdata[i]);
        g_autofree char *text = hint(first, names->pdata[i]);
        if (text && !strstr(hints->str, text))
            g_string_append_printf(hints, " %s", text);
    }
    return fail(error, "%s %s%s%s.%s --list-counters names them, and --metrics adds more.", list->str,
                names->len > 1 ? "are no counters or metrics" : "is no counter or metric",
                plan->are_present ? " of " : "", plan->are_present ? first->name : "", hints->str);
}

static bool is_defined_anywhere(const struct plan *plan, const char *name)
{
    for (guint i = 0; i < plan->architectures->len; i++)
        if (definitions_find(plan->architectures->pdata[i], name))
            return true;
    return false;
}

static void add_unknown(GPtrArray *unknown, const char *name)
{
    if (!g_ptr_array_find_with_equal_func(unknown, name, g_str_equal, NULL))
        g_ptr_array_add(unknown, (char *)name);
}

/* Adds the name to `unknown` if no GPU of this machine has it. */
static bool add_name(struct plan *plan, const char *name, GPtrArray *unknown, GError **error)
{
    bool is_known = false;
    for (guint i = 0; i < plan->schedules->len; i++) {
        struct schedule *schedule = plan->schedules->pdata[i];
        const struct definition *definition = definitions_find(schedule->architecture, name);
        if (definition && !show(schedule, definition, error))
            return false;
        is_known |= definition != NULL;
    }
    if (!is_known)
        add_unknown(unknown, name);
    return true;
}

/* An input file written for another GPU runs with the counters that this one has, if it has any. */
static bool settle_unknown(const struct plan *plan, GPtrArray *unknown, GError **error)
{
    bool may_go_on = plan_passes(plan, NULL) > 0;
    for (guint i = 0; i < unknown->len; i++)
        may_go_on &= !strchr(unknown->pdata[i], '[') && is_defined_anywhere(plan, unknown->pdata[i]);
    if (!may_go_on)
        return refuse(plan, unknown, error);
    g_ptr_array_add(unknown, NULL);
    g_autofree char *list = g_strjoinv(", ", (char **)unknown->pdata);
    say("left out, because only other GPUs than this machine's have them: %s.", list);
    return true;
}

/* Some may be empty. */
static char **listed_names(const struct options *options)
{
    g_autofree char *list = g_strjoinv(",", (char **)options_texts(options, "counters"));
    return g_strsplit_set(list, ", ", 0);
}

static bool add_names(struct plan *plan, const struct options *options, GError **error)
{
    g_auto(GStrv) names = listed_names(options);
    g_autofree char *letters = g_strjoinv("", names);
    if (options_given(options, "counters") && !*letters)
        return fail(error,
                    "--counters needs names, such as SQ_WAVES,VALUBusy. --list-counters has them all.");
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    for (char **name = names; *name; name++)
        if (**name && !add_name(plan, *name, unknown, error))
            return false;
    if (unknown->len && !settle_unknown(plan, unknown, error))
        return false;
    for (guint i = 0; options_given(options, "roofline") && i < plan->schedules->len; i++) {
        struct schedule *schedule = plan->schedules->pdata[i];
        const struct definition *group = definitions_find(schedule->architecture, ROOFLINE_GROUP);
        if (group && !(has_roof(schedule, IPROF_METRIC_COMPUTE) && has_roof(schedule, IPROF_METRIC_MEMORY)) &&
            !show(schedule, group, error))
            return false;
    }
    return true;
}

/* A plan without counters. */
static struct plan *load_plan(const struct options *options, GError **error)
{
    GPtrArray *all = metrics_load(options, error);
    if (!all)
        return NULL;
    struct plan *plan = g_new(struct plan, 1);
    *plan = (struct plan){all, g_ptr_array_new_with_free_func(free_schedule)};
    g_autoptr(GPtrArray) architectures = metrics_of_this_machine(all, &plan->are_present);
    for (guint i = 0; i < architectures->len; i++) {
        struct schedule schedule = {architectures->pdata[i], g_ptr_array_new(),
                                    g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref)};
        g_ptr_array_add(plan->schedules, g_memdup2(&schedule, sizeof schedule));
    }
    if (architectures->len)
        return plan;
    set_error(error, "no counters are defined.");
    plan_free(plan);
    return NULL;
}

struct plan *plan_new(const struct options *options, GError **error)
{
    struct plan *plan = load_plan(options, error);
    if (plan && !add_names(plan, options, error))
        g_clear_pointer(&plan, plan_free);
    return plan;
}

bool plan_check_names(const struct options *options, GError **error)
{
    struct plan *plan = load_plan(options, error);
    if (!plan)
        return false;
    g_auto(GStrv) names = listed_names(options);
    g_autoptr(GPtrArray) unknown = g_ptr_array_new();
    for (char **name = names; *name; name++)
        if (**name && !is_defined_anywhere(plan, *name))
            add_unknown(unknown, *name);
    bool valid = !unknown->len || refuse(plan, unknown, error);
    plan_free(plan);
    return valid;
}

unsigned plan_passes(const struct plan *plan, const char *architecture)
{
    unsigned most = 0;
    for (guint i = 0; i < plan->schedules->len; i++) {
        const struct schedule *schedule = plan->schedules->pdata[i];
        if (architecture ? g_str_equal(architecture, schedule->architecture->name) : plan->are_present)
            most = MAX(most, schedule->passes->len);
    }
    return most;
}

char **plan_settings(const struct plan *plan, unsigned pass)
{
    char **settings = g_new0(char *, plan->schedules->len + 1), **next = settings;
    for (guint i = 0; i < plan->schedules->len; i++) {
        const struct schedule *schedule = plan->schedules->pdata[i];
        if (!schedule->passes->len)
            continue;
        const GPtrArray *counters = pass <= schedule->passes->len ? schedule->passes->pdata[pass - 1] : NULL;
        GString *text = g_string_new(schedule->architecture->name);
        for (guint j = 0; counters && j < counters->len; j++) {
            const struct definition *counter = counters->pdata[j];
            g_string_append_printf(text, " %s:%u:%s", counter->block, counter->event, counter->reduction);
        }
        *next++ = g_string_free(text, false);
    }
    return settings;
}

/* As a `metric` event has it: with the pass and the place of each counter. */
static char *bind_formula(const struct schedule *schedule, const char *name)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_autoptr(GPtrArray) inputs = inputs_of(schedule->architecture, name);
    definitions_expand(schedule->architecture, name, words);
    unsigned common = pass_with(schedule, inputs->pdata, inputs->len);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++) {
        struct definition *counter = (void *)definitions_find(schedule->architecture, words->pdata[i]);
        g_string_append_printf(text, "%s%s", i ? " " : "", (const char *)words->pdata[i]);
        if (counter) {
            guint place, pass = common ? common : pass_with(schedule, (void *[]){counter}, 1);
            g_ptr_array_find(schedule->passes->pdata[pass - 1], counter, &place);
            g_string_append_printf(text, "@%u.%u", pass, place);
            if (g_str_equal(counter->reduction, "avr"))
                g_string_append_printf(text, " %d /", IPROF_AVERAGE_SCALE);
        } else if (g_str_equal(words->pdata[i], "NS")) {
            g_string_append_printf(text, "@%u", MAX(common, 1));
        }
    }
    return g_string_free(text, false);
}

static void describe(const struct schedule *schedule, struct iprof_metric metric, GByteArray *events)
{
    g_autofree char *formula = bind_formula(schedule, metric.name);
    metric.architecture = schedule->architecture->name;
    metric.formula = formula;
    event_list_add(events, IPROF_EVENT_metric, &metric);
}

void plan_describe(const struct plan *plan, uint64_t part, GByteArray *events)
{
    for (guint i = 0; i < plan->schedules->len; i++) {
        const struct schedule *schedule = plan->schedules->pdata[i];
        uint32_t place = 0;
        for (; place < schedule->shown->len; place++) {
            const struct definition *shown = schedule->shown->pdata[place];
            describe(schedule,
                     (struct iprof_metric){part, .place = place, .name = shown->name, .unit = shown->unit},
                     events);
        }
        for (guint j = 0; j < schedule->architecture->roofs->len; j++) {
            const struct roof *roof = schedule->architecture->roofs->pdata[j];
            if (is_counted(schedule, roof->metric))
                describe(schedule,
                         (struct iprof_metric){part, .role = roof->role, .place = place++,
                                               .name = roof->metric, .unit = roof->label, .peak = roof->peak},
                         events);
        }
    }
}
