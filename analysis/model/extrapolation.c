/* Counts are exact, so an estimate is a count times the mean of the like operations that fell into windows.
 * Those that were timed for being new are the first of their kind and often unusual: they stand in only for
 * want of any. */
#include "model/extrapolation.h"

#include <math.h>

#include "iprof/sample_windows.h"

#define MIN_BATCHES 3

struct mean {
    uint64_t count, time_ns;
};

/* The operations of one kind and size class. */
struct stratum {
    uint64_t key;
    struct mean in_windows, as_new;
    uint64_t batches, passed_over;
    long double time_by_time, time_by_count, count_by_count;
};

struct extrapolation {
    struct run *run;
    struct process *process;
    GHashTable *strata;
    GHashTable *by_symbol; /* struct mean of all that was timed */
};

uint64_t sampling_period_ns(const struct process *process)
{
    const char *text = run_property(process->properties, IPROF_PERIOD_PROPERTY, 0);
    uint64_t period_ns = text ? g_ascii_strtoull(text, NULL, 10) : 0;
    return period_ns > IPROF_WINDOW_NS && period_ns < RUN_MAX_NS ? period_ns : 0;
}

double sampled_percent(const struct run *run)
{
    uint64_t period_ns = 0;
    for (guint i = 0; i < run->processes->len && !period_ns; i++)
        period_ns = sampling_period_ns(run->processes->pdata[i]);
    return period_ns ? 100.0 * IPROF_WINDOW_NS / (double)period_ns : 0;
}

static struct stratum *stratum_of(struct extrapolation *self, uint64_t key)
{
    struct stratum *stratum = g_hash_table_lookup(self->strata, &key);
    if (!stratum) {
        stratum = g_new0(struct stratum, 1);
        stratum->key = key;
        g_hash_table_add(self->strata, stratum);
    }
    return stratum;
}

static void add_to_mean(struct mean *mean, const uint64_t *values)
{
    mean->count += values[IPROF_COUNT];
    mean->time_ns += values[IPROF_TIME];
}

static long double wide(const uint64_t *halves)
{
    return halves[0] + ldexpl(halves[1], 32);
}

static void add_sampled(struct extrapolation *self, const struct total *total)
{
    struct stratum *stratum = stratum_of(self, stratum_key(total->key.a, total->key.b));
    const uint64_t *values = total->values;
    if (total->key.c == IPROF_SAMPLED_SQUARES) {
        stratum->time_by_time += wide(&values[IPROF_TIME_BY_TIME]);
        stratum->time_by_count += wide(&values[IPROF_TIME_BY_COUNT]);
        stratum->count_by_count += values[IPROF_COUNT_BY_COUNT];
        return;
    }
    add_to_mean(total->key.c == IPROF_SAMPLED_IN_WINDOWS ? &stratum->in_windows : &stratum->as_new, values);
    stratum->batches += values[IPROF_BATCHES];

    struct name *symbol = run_operation(self->run, self->process, total->key.a)->symbol;
    struct mean *mean = g_hash_table_lookup(self->by_symbol, symbol);
    if (!mean)
        g_hash_table_insert(self->by_symbol, symbol, mean = g_new0(struct mean, 1));
    add_to_mean(mean, values);
}

struct extrapolation *extrapolation_new(struct run *run, struct process *process)
{
    if (!sampling_period_ns(process))
        return NULL;
    struct extrapolation *self = g_new(struct extrapolation, 1);
    *self =
        (struct extrapolation){run, process, g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                               g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    EACH_TOTAL (total, &process->totals) {
        if (total->key.kind == IPROF_TOTAL_SAMPLED)
            add_sampled(self, total);
        else if (total->key.kind == IPROF_TOTAL_PASSED_OVER)
            stratum_of(self, stratum_key(total->key.a, total->key.c))->passed_over +=
                total->values[IPROF_COUNT];
    }
    return self;
}

void extrapolation_free(struct extrapolation *extrapolation)
{
    if (!extrapolation)
        return;
    g_hash_table_unref(extrapolation->strata);
    g_hash_table_unref(extrapolation->by_symbol);
    g_free(extrapolation);
}

/* Student's t for 95%, to within 2%. */
static double t_factor(uint64_t degrees)
{
    return 1.96 + 2.37 / (double)degrees + 4.6 / ((double)degrees * (double)degrees);
}

/* The standard error of a ratio estimator over batches, widened by how the untimed operations vary
 * themselves. */
static long double mean_error_ns(const struct stratum *stratum)
{
    long double count = stratum->in_windows.count, batches = stratum->batches;
    long double mean_ns = stratum->in_windows.time_ns / count;
    long double residuals = stratum->time_by_time - 2 * mean_ns * stratum->time_by_count +
                            mean_ns * mean_ns * stratum->count_by_count;
    long double variance = MAX(residuals, 0) * batches / (batches - 1) / (count * count);
    return t_factor(stratum->batches - 1) * sqrtl(variance * (1 + count / MAX(stratum->passed_over, 1)));
}

static uint64_t whole_ns(long double time_ns)
{
    return (uint64_t)MIN(time_ns + 0.5L, RUN_MAX_NS);
}

struct estimate extrapolate(const struct extrapolation *extrapolation, const struct total *passed_over)
{
    struct estimate estimate = {0, ERROR_UNKNOWN};
    if (!extrapolation)
        return estimate;
    uint64_t key = stratum_key(passed_over->key.a, passed_over->key.c);
    const struct stratum *stratum = g_hash_table_lookup(extrapolation->strata, &key);
    const struct mean *mean = stratum->in_windows.count ? &stratum->in_windows : &stratum->as_new;
    if (!mean->count)
        mean = g_hash_table_lookup(
            extrapolation->by_symbol,
            run_operation(extrapolation->run, extrapolation->process, passed_over->key.a)->symbol);
    if (!mean || !mean->count)
        return estimate;
    long double count = passed_over->values[IPROF_COUNT];
    estimate.time_ns = whole_ns(count * mean->time_ns / mean->count);
    if (mean == &stratum->in_windows && stratum->batches >= MIN_BATCHES)
        estimate.error_ns = whole_ns(count * mean_error_ns(stratum));
    return estimate;
}
