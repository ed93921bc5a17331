#include "amd/plan.h"

#include <string.h>

#include "amd/metrics.h"
#include "cli/message.h"
#include "iprof/totals.h"
#include "summary/event_list.h"

#define ROOFLINE_GROUP "roofline"

struct schedule {
    const struct architecture *architecture;
    GPtrArray *shown;  /* struct definition */
    GPtrArray *passes; /* each an array of the definitions of counters */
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

/* The counters that a name needs, or NULL if its formula has no end. */
static GPtrArray *inputs_of(const struct architecture *architecture, const char *name)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    if (!metrics_expand(architecture, name, words))
        return NULL;
    GPtrArray *inputs = g_ptr_array_new();
    for (guint i = 0; i < words->len; i++)
        if (metrics_find(architecture, words->pdata[i]))
            add_once(inputs, metrics_find(architecture, words->pdata[i]));
    return inputs;
}

/* Two names for one event cannot share a pass: aqlprofile's values could not be told apart. */
static bool can_be_read_at_once(const struct architecture *architecture, const GPtrArray *counters)
{
    for (guint i = 0; i < counters->len; i++) {
        const struct definition *counter = counters->pdata[i];
        unsigned used = 1;
        for (guint j = 0; j < i; j++) {
            const struct definition *other = counters->pdata[j];
            if (g_str_equal(other->block, counter->block) && other->event == counter->event)
                return false;
            used += g_str_equal(other->block, counter->block);
        }
        if (used > GPOINTER_TO_UINT(g_hash_table_lookup(architecture->slots, counter->block)))
            return false;
    }
    return counters->len <= IPROF_MAX_COUNTERS;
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

/* Into the first pass that has room for them all. They must fit an empty one. */
static void place_together(struct schedule *schedule, void *const *counters, guint count)
{
    for (guint index = 0; !pass_with(schedule, counters, count); index++) {
        if (index == schedule->passes->len)
            g_ptr_array_add(schedule->passes, g_ptr_array_new());
        GPtrArray *pass = schedule->passes->pdata[index];
        guint before = pass->len;
        for (guint i = 0; i < count; i++)
            add_once(pass, counters[i]);
        if (!can_be_read_at_once(schedule->architecture, pass))
            g_ptr_array_set_size(pass, (int)before);
    }
}

/* No two runs are quite alike, so the inputs of a metric stay in one pass where they fit. */
static bool show(struct schedule *schedule, const struct definition *definition, GError **error)
{
    const struct architecture *architecture = schedule->architecture;
    if (definition->kind == DEFINITION_GROUP) {
        for (char **member = definition->words; *member; member++)
            if (!show(schedule, metrics_find(architecture, *member), error))
                return false;
        return true;
    }
    g_autoptr(GPtrArray) inputs = inputs_of(architecture, definition->name);
    if (!inputs || !inputs->len)
        return fail(error, "the formula of %s %s. Mend it in the file of --metrics.", definition->name,
                    inputs ? "uses no counter" : "is too long");
    add_once(schedule->shown, definition);
    if (can_be_read_at_once(architecture, inputs))
        place_together(schedule, inputs->pdata, inputs->len);
    for (guint i = 0; i < inputs->len; i++)
        place_together(schedule, &inputs->pdata[i], 1);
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

static bool refuse(const struct plan *plan, const char *name, GError **error)
{
    if (strchr(name, '['))
        return fail(error,
                    "\"%s\": single instances of a block are not counted. Leave out the index; "
                    "--per-xcc gives each XCC's value.",
                    name);
    const struct architecture *first = ((const struct schedule *)plan->schedules->pdata[0])->architecture;
    const char *similar = NULL;
    for (guint i = 0; i < first->definitions->len && !similar; i++) {
        const struct definition *definition = first->definitions->pdata[i];
        similar = g_ascii_strcasecmp(definition->name, name) == 0 ? definition->name : NULL;
    }
    if (similar)
        return fail(error, "\"%s\" is no counter or metric. Did you mean %s?", name, similar);
    return fail(error,
                "\"%s\" is no counter or metric%s%s. --list-counters names them, and --metrics adds more.",
                name, plan->are_present ? " of " : "", plan->are_present ? first->name : "");
}

static bool add_name(struct plan *plan, const char *name, GError **error)
{
    bool is_known = false;
    for (guint i = 0; i < plan->schedules->len; i++) {
        struct schedule *schedule = plan->schedules->pdata[i];
        const struct definition *definition = metrics_find(schedule->architecture, name);
        if (definition && !show(schedule, definition, error))
            return false;
        is_known |= definition != NULL;
    }
    return is_known || refuse(plan, name, error);
}

static bool add_names(struct plan *plan, const struct options *options, GError **error)
{
    g_autofree char *list = g_strjoinv(",", (char **)options_texts(options, "counters"));
    g_auto(GStrv) names = g_strsplit_set(list, ", ", 0);
    if (options_given(options, "counters") && !list[strspn(list, ", ")])
        return fail(error,
                    "--counters needs names, such as SQ_WAVES,VALUBusy. --list-counters has them all.");
    for (char **name = names; *name; name++)
        if (**name && !add_name(plan, *name, error))
            return false;
    for (guint i = 0; options_given(options, "roofline") && i < plan->schedules->len; i++) {
        struct schedule *schedule = plan->schedules->pdata[i];
        const struct definition *group = metrics_find(schedule->architecture, ROOFLINE_GROUP);
        if (group && !(has_roof(schedule, IPROF_METRIC_COMPUTE) && has_roof(schedule, IPROF_METRIC_MEMORY)) &&
            !show(schedule, group, error))
            return false;
    }
    return true;
}

struct plan *plan_new(const struct options *options, GError **error)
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
    if (architectures->len ? add_names(plan, options, error) : fail(error, "no counters are defined."))
        return plan;
    plan_free(plan);
    return NULL;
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
            g_string_append_printf(text, " %s:%u:%s", counter->block, counter->event,
                                   counter->is_clock ? "max" : "sum");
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
    metrics_expand(schedule->architecture, name, words);
    unsigned common = pass_with(schedule, inputs->pdata, inputs->len);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++) {
        void *counter = (void *)metrics_find(schedule->architecture, words->pdata[i]);
        g_string_append_printf(text, "%s%s", i ? " " : "", (const char *)words->pdata[i]);
        if (counter) {
            guint place, pass = common ? common : pass_with(schedule, &counter, 1);
            g_ptr_array_find(schedule->passes->pdata[pass - 1], counter, &place);
            g_string_append_printf(text, "@%u.%u", pass, place);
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
