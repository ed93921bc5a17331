/* Sums each run of --diff, and decides whether side B passes --fail-over. */
#include "report/diff/comparison.h"

#include <math.h>

#include "model/ending.h"

const char *const side_names[SIDE_COUNT] = {"A", "B"};

static void add_run(struct comparison *comparison, const struct compared_run *of)
{
    enum side side = of->is_baseline ? SIDE_A : SIDE_B;
    struct compared_rows *run = &comparison->runs[side][comparison->counts[side]++];
    *run = (struct compared_rows){*of, rows_new(of->run, 0), .title = side_names[side]};
    const GPtrArray *operations = run->rows->tables[ROWS_DEVICE];
    for (guint i = 0; i < operations->len; i++)
        run->device_ns += ((const struct row *)operations->pdata[i])->time_ns;
    figure_add(&comparison->wall_ns[side], run_window_ns(of->run));
    figure_add(&comparison->device_ns[side], run->device_ns);
}

static bool lacks_range(const struct compared_rows *run)
{
    return *run->of.run->options->ranges && !run->rows->tables[ROWS_MARKERS]->len;
}

static bool lacks_window(const struct compared_rows *run)
{
    return run->of.run->options->has_window && !run_window_ns(run->of.run);
}

static int32_t exit_code_of(const struct compared_rows *run)
{
    const struct iprof_part_end *ending = run_ending(run->of.run);
    return ending ? ending->exit_code : 0;
}

static void add_warnings(GPtrArray *warnings, const struct compared_rows *run)
{
    const struct iprof_part_end *ending = run_ending(run->of.run);
    if (ending && (ending->signal || ending->exit_code))
        g_ptr_array_add(warnings, g_strdup_printf("Run %s ended with %s %d.", run->title,
                                                  ending->signal ? "signal" : "status",
                                                  ending->signal ? (int)ending->signal : ending->exit_code));
    if (lacks_range(run))
        g_ptr_array_add(warnings,
                        g_strdup_printf("Run %s has no marker range that --range names.", run->title));
    if (lacks_window(run))
        g_ptr_array_add(warnings, g_strdup_printf("Run %s has no time between --from and --to.", run->title));
    if (sampled_percent(run->of.run))
        g_ptr_array_add(warnings,
                        g_strdup_printf("Run %s was recorded with --sample-kernels: %s.", run->title,
                                        run->of.run->options->is_narrowed
                                            ? "only the operations that were timed are compared"
                                            : "its device times are estimates"));
    if (!run->of.run->complete)
        g_ptr_array_add(
            warnings, g_strdup_printf("Run %s is incomplete: its report says what is missing.", run->title));
}

/* A run that did less than the baseline is faster, and must not pass for that. NULL if there is no sign of
 * it. */
static const char *defect_of(const struct compared_rows *run, const struct compared_rows *baseline)
{
    const struct iprof_part_end *ending = run_ending(run->of.run);
    if (ending && ending->signal)
        return "was ended by a signal";
    if (exit_code_of(run) && exit_code_of(run) != exit_code_of(baseline))
        return "failed";
    if (!run->of.run->complete && baseline->of.run->complete)
        return "is incomplete, and A is not";
    if (lacks_range(run) && !lacks_range(baseline))
        return "lacks the range that A has";
    if (lacks_window(run) && !lacks_window(baseline))
        return "lacks the window that A has";
    if (!run->rows->timed && baseline->rows->timed)
        return "has no device work, and A has";
    return NULL;
}

static void find_defect(struct comparison *comparison)
{
    for (unsigned b = 0; b < comparison->counts[SIDE_B] && !comparison->defect; b++) {
        const struct compared_rows *run = &comparison->runs[SIDE_B][b];
        for (unsigned a = 0; a < comparison->counts[SIDE_A] && !comparison->defect; a++) {
            const char *defect = defect_of(run, &comparison->runs[SIDE_A][a]);
            if (defect)
                comparison->defect = names_printf(run->of.run->names, "run %s %s", run->title, defect)->text;
        }
    }
}

struct comparison *comparison_new(const struct analysis *analysis)
{
    const GArray *compared = analysis->compared;
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){
        .runs = {g_new0(struct compared_rows, compared->len), g_new0(struct compared_rows, compared->len)},
        .limit_percent = options_real(analysis->options, "fail-over", NAN),
        .warnings = g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < compared->len; i++)
        add_run(comparison, &g_array_index(compared, struct compared_run, i));

    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        for (unsigned i = 0; i < comparison->counts[side]; i++) {
            struct compared_rows *run = &comparison->runs[side][i];
            if (comparison->counts[side] > 1)
                run->title = names_printf(run->of.run->names, "%s (%s)", run->title, run->of.name)->text;
            add_warnings(comparison->warnings, run);
        }
    }
    const struct figure *device_ns = comparison->device_ns;
    if (!device_ns[SIDE_A].sum != !device_ns[SIDE_B].sum)
        g_ptr_array_add(comparison->warnings,
                        g_strdup_printf("Only run %s has device times.",
                                        side_names[device_ns[SIDE_B].sum ? SIDE_B : SIDE_A]));
    find_defect(comparison);
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    for (unsigned side = 0; side < SIDE_COUNT; side++) {
        for (unsigned i = 0; i < comparison->counts[side]; i++)
            rows_free(comparison->runs[side][i].rows);
        g_free(comparison->runs[side]);
    }
    g_ptr_array_unref(comparison->warnings);
    g_free(comparison);
}

enum growth comparison_growth(const struct comparison *comparison, const struct figure sides[SIDE_COUNT])
{
    if (!((sides[SIDE_B].mean - sides[SIDE_A].mean) * 100 > comparison->limit_percent * sides[SIDE_A].mean))
        return GROWTH_WITHIN_LIMIT;
    return comparison_is_repeated(comparison) && !figures_differ(sides) ? GROWTH_IN_NOISE : GROWTH_OVER_LIMIT;
}

bool comparison_fails(const struct comparison *comparison)
{
    return !isnan(comparison->limit_percent) &&
           (comparison->defect || comparison_growth(comparison, comparison->wall_ns) == GROWTH_OVER_LIMIT ||
            comparison_growth(comparison, comparison->device_ns) == GROWTH_OVER_LIMIT);
}
