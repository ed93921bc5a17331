/* Parses the postfix formulas of a trace's metrics, and evaluates them over the readings of the passes. */
#include "amd/metric.h"

#include <math.h>
#include <string.h>

#define MAX_STACK 2048

enum action {
    NUMBER,
    COUNTER,
    TIME,
    /* These have words. */
    CUS,
    XCCS,
    CLOCK_MHZ,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    MINIMUM,
    MAXIMUM,
    ACTION_COUNT
};

static const char *const words[ACTION_COUNT] = {[CUS] = "CUS", "XCCS", "CLOCK_MHZ", "+",  "-",
                                                "*",           "/",    "min",       "max"};

struct step {
    enum action action;
    uint64_t pass, place;
    double number;
};

GPtrArray *readings_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

void readings_add(GPtrArray *readings, uint32_t pass, const struct reading *sums, iprof_words values)
{
    if (!pass || pass > MAX_PASSES || sums->xccs > IPROF_MAX_XCCS)
        return;
    if (readings->len < pass)
        g_ptr_array_set_size(readings, (int)pass);
    size_t columns = 1 + sums->xccs;
    struct reading *into = readings->pdata[pass - 1];
    if (!into) {
        into = readings->pdata[pass - 1] = g_malloc0(sizeof *into + values.count * sizeof *into->values);
        into->xccs = sums->xccs;
        into->counters = (uint32_t)(values.count / columns);
    }
    if (into->xccs != sums->xccs) {
        for (size_t i = 0; i < into->counters; i++)
            into->values[i] = into->values[i * (1 + into->xccs)];
        into->xccs = 0;
    }
    into->dispatches += sums->dispatches;
    into->time_ns += sums->time_ns;
    for (size_t i = 0; i < MIN(into->counters, values.count / columns); i++)
        for (size_t column = 0; column <= into->xccs; column++)
            into->values[i * (1 + into->xccs) + column] += values.items[i * columns + column];
}

void readings_merge(GPtrArray *readings, const GPtrArray *more)
{
    for (guint i = 0; i < more->len; i++) {
        const struct reading *reading = more->pdata[i];
        if (reading)
            readings_add(readings, i + 1, reading,
                         (iprof_words){reading->values, reading->counters * (1 + reading->xccs)});
    }
}

unsigned readings_xccs(const GPtrArray *readings)
{
    unsigned xccs = readings->len ? IPROF_MAX_XCCS : 0;
    for (guint i = 0; i < readings->len; i++)
        if (readings->pdata[i])
            xccs = MIN(xccs, ((const struct reading *)readings->pdata[i])->xccs);
    return xccs;
}

static bool parse_step(const char *word, struct step *step)
{
    char *end;
    for (step->action = CUS; step->action < ACTION_COUNT; step->action++)
        if (g_str_equal(word, words[step->action]))
            return true;
    const char *at = strchr(word, '@');
    if (!at) {
        *step = (struct step){NUMBER, .number = g_ascii_strtod(word, &end)};
        return *word && !*end;
    }
    step->pass = g_ascii_strtoull(at + 1, &end, 10);
    step->action = *end == '.' ? COUNTER : TIME;
    if (step->action == COUNTER)
        step->place = g_ascii_strtoull(end + 1, &end, 10);
    return !*end && step->pass && step->pass <= MAX_PASSES;
}

static bool parse_formula(struct metric *metric)
{
    g_auto(GStrv) list = g_strsplit(metric->info.formula, " ", 0);
    int depth = 0;
    for (char **word = list; *word; word++) {
        struct step step = {0};
        if (!parse_step(*word, &step))
            return false;
        depth += step.action >= ADD ? -1 : 1;
        if (depth < 1 || depth > MAX_STACK)
            return false;
        metric->passes = MAX(metric->passes, (uint32_t)step.pass);
        g_array_append_val(metric->steps, step);
    }
    return depth == 1;
}

struct metric *metric_new(struct run *run, const struct iprof_metric *event)
{
    struct metric *metric = g_new(struct metric, 1);
    *metric = (struct metric){*event, g_array_new(false, false, sizeof(struct step))};
    iprof_text *texts[] = {&metric->info.architecture, &metric->info.name, &metric->info.unit,
                           &metric->info.formula};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        *texts[i] = names_intern(run->names, *texts[i])->text;
    /* Names become the headers of columns. */
    const char *name = metric->info.name;
    if (*name && !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_[]:")] && parse_formula(metric))
        return metric;
    metric_free(metric);
    return NULL;
}

void metric_free(void *metric)
{
    g_array_unref(((struct metric *)metric)->steps);
    g_free(metric);
}

static double combine(enum action action, double a, double b)
{
    if (isnan(a) || isnan(b))
        return NAN;
    switch (action) {
    case ADD:
        return a + b;
    case SUBTRACT:
        return a - b;
    case MULTIPLY:
        return a * b;
    case DIVIDE:
        return b != 0 ? a / b : NAN;
    default:
        return action == MINIMUM ? MIN(a, b) : MAX(a, b);
    }
}

/* `dispatches` is how many the passes that were read so far had, or 0. */
static double read_counter(const struct step *step, const GPtrArray *readings, int xcc, uint64_t *dispatches)
{
    const struct reading *reading = step->pass <= readings->len ? readings->pdata[step->pass - 1] : NULL;
    if (!reading || (*dispatches && *dispatches != reading->dispatches))
        return NAN;
    *dispatches = reading->dispatches;
    if (step->action == TIME)
        return (double)reading->time_ns;
    if (step->place >= reading->counters || xcc >= (int)reading->xccs)
        return NAN;
    return (double)reading->values[step->place * (1 + reading->xccs) + (size_t)(1 + xcc)];
}

double metric_value(const struct metric *metric, const GPtrArray *readings, const struct device *device,
                    int xcc)
{
    static double stack[MAX_STACK];
    double xccs = MAX(device->info.xccs, 1), share = xcc == WHOLE_DEVICE ? 1 : xccs;
    const double facts[ACTION_COUNT] = {[CUS] = device->info.compute_units / share,
                                        [XCCS] = xccs / share,
                                        [CLOCK_MHZ] = device->info.clock_mhz};
    uint64_t dispatches = 0;
    size_t depth = 0;
    for (guint i = 0; i < metric->steps->len; i++) {
        const struct step *step = &g_array_index(metric->steps, struct step, i);
        if (step->action >= ADD) {
            depth--;
            stack[depth - 1] = combine(step->action, stack[depth - 1], stack[depth]);
        } else if (step->pass) {
            stack[depth++] = read_counter(step, readings, xcc, &dispatches);
        } else {
            stack[depth++] = step->action == NUMBER ? step->number : facts[step->action];
        }
    }
    return isfinite(stack[0]) ? stack[0] : NAN;
}
