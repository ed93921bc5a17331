#include <glib.h>
#include <string.h>

#include "iprof/fold.h"

#define FUNCTIONS 4

struct totals {
    uint64_t calls[FUNCTIONS][IPROF_TOTAL_VALUES], errors[FUNCTIONS][IPROF_TOTAL_VALUES];
    uint64_t histogram[FUNCTIONS][IPROF_HISTOGRAM_BUCKETS];
};

static uint64_t *find(void *data, struct iprof_total_key key)
{
    struct totals *totals = data;
    g_assert_cmpuint(key.a, <, FUNCTIONS);
    if (key.kind == IPROF_TOTAL_HISTOGRAM)
        return &totals->histogram[key.a][key.c];
    return key.kind == IPROF_TOTAL_CALLS ? totals->calls[key.a] : totals->errors[key.a];
}

struct program {
    GRand *random;
    struct iprof_record records[IPROF_BLOCK_SLOTS];
    uint32_t count, ticks;
    struct {
        uint64_t calls, time_ns, self_ns, failed, max_ns;
    } truth[FUNCTIONS];
};

/* At two nanoseconds a tick. The call's own time is counted as it passes, not by subtraction. */
static void make_call(struct program *program, uint8_t depth)
{
    struct iprof_record *record = &program->records[program->count++];
    unsigned function = g_rand_int_range(program->random, 0, FUNCTIONS);
    bool fails = g_rand_int_range(program->random, 0, 5) == 0;
    *record = (struct iprof_record){program->ticks, 0, function, depth};
    for (bool more = true; more;) {
        uint32_t ticks = g_rand_int(program->random) >> g_rand_int_range(program->random, 14, 32);
        program->ticks += ticks;
        program->truth[function].self_ns += 2 * ticks;
        more = depth < 8 && program->count < IPROF_BLOCK_SLOTS && g_rand_boolean(program->random);
        if (more)
            make_call(program, depth + 1);
    }
    record->end = program->ticks;
    record->flags = IPROF_RECORD_DONE | (fails ? IPROF_RECORD_FAILED : 0);
    uint64_t time_ns = 2 * (uint64_t)(record->end - record->start);
    program->truth[function].calls++;
    program->truth[function].failed += fails;
    program->truth[function].time_ns += time_ns;
    program->truth[function].max_ns = MAX(program->truth[function].max_ns, time_ns);
}

static void fold_gives_what_the_program_did(void)
{
    for (unsigned seed = 0; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct program program = {random};
        while (program.count < seed * 10)
            make_call(&program, 0);
        struct totals totals = {0};
        iprof_fold_block(program.records, program.count, (struct iprof_block_clock){seed, 2ULL << 32}, find,
                         &totals);
        for (unsigned function = 0; function < FUNCTIONS; function++) {
            const uint64_t *row = totals.calls[function];
            uint64_t in_histogram = 0;
            for (unsigned bucket = 0; bucket < IPROF_HISTOGRAM_BUCKETS; bucket++)
                in_histogram += totals.histogram[function][bucket];
            g_assert_cmpuint(row[IPROF_COUNT], ==, program.truth[function].calls);
            g_assert_cmpuint(in_histogram, ==, program.truth[function].calls);
            g_assert_cmpuint(row[IPROF_TIME], ==, program.truth[function].time_ns);
            g_assert_cmpuint(row[IPROF_TIME] - row[IPROF_NESTED], ==, program.truth[function].self_ns);
            g_assert_cmpuint(row[IPROF_MAX], ==, program.truth[function].max_ns);
            g_assert_cmpuint(row[IPROF_FAILED], ==, program.truth[function].failed);
            g_assert_cmpuint(totals.errors[function][IPROF_COUNT], ==, program.truth[function].failed);
        }
    }
}

/* Durations that repeat, and more of them than there are batches, at any rate of the counter. */
static void short_calls_have_the_times_that_a_reader_works_out(void)
{
    for (unsigned seed = 1; seed < 100; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct iprof_block_clock clock = {seed, (uint64_t)g_rand_int(random) << seed % 7};
        struct iprof_record records[IPROF_BLOCK_SLOTS];
        struct totals truth = {0}, totals = {0};
        uint32_t ticks = g_rand_int(random) / 2;
        for (struct iprof_record *record = records; record < records + IPROF_BLOCK_SLOTS; record++) {
            *record = (struct iprof_record){ticks, ticks + g_rand_int_range(random, 0, (int)seed * 4),
                                            g_rand_int_range(random, 0, FUNCTIONS), 0, IPROF_RECORD_DONE};
            ticks = record->end;
            uint64_t time_ns = iprof_block_ns(clock, record->end) - iprof_block_ns(clock, record->start);
            iprof_total_add_time(truth.calls[record->function], time_ns);
            truth.histogram[record->function][iprof_histogram_bucket(time_ns)]++;
        }
        iprof_fold_block(records, IPROF_BLOCK_SLOTS, clock, find, &totals);
        g_assert_cmpmem(&totals, sizeof totals, &truth, sizeof truth);
    }
}

/* Rows of usual calls are folded several at a time. Anything else may come anywhere among them. */
static void a_row_of_short_calls_may_be_broken_anywhere(void)
{
    for (unsigned seed = 0; seed < 200; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        struct iprof_block_clock clock = {seed, g_rand_int(random)};
        struct iprof_record records[IPROF_BLOCK_SLOTS];
        struct totals truth = {0}, totals = {0};
        const struct iprof_record *parent = NULL;
        uint32_t ticks = g_rand_int(random) / 2 + 10, count = IPROF_BLOCK_SLOTS - seed;
        for (struct iprof_record *record = records; record < records + count; record++, ticks += 100) {
            *record = (struct iprof_record){ticks, ticks + g_rand_int_range(random, 0, 3) * 25,
                                            g_rand_int_range(random, 0, (int)(1 + seed % FUNCTIONS)), 0,
                                            IPROF_RECORD_DONE};
            int oddity = g_rand_int_range(random, 0, 100);
            if (oddity == 0)
                record->end = record->start - 5;
            record->flags = oddity == 1   ? 0
                            : oddity == 2 ? IPROF_RECORD_DONE | IPROF_RECORD_FAILED
                                          : IPROF_RECORD_DONE;
            record->depth = oddity == 3 && parent;
            if (!record->depth)
                parent = record->flags ? record : NULL;
            if (!record->flags)
                continue;
            uint64_t time_ns =
                oddity ? iprof_block_ns(clock, record->end) - iprof_block_ns(clock, record->start) : 0;
            iprof_total_add_time(truth.calls[record->function], time_ns);
            truth.histogram[record->function][iprof_histogram_bucket(time_ns)]++;
            if (record->depth)
                truth.calls[parent->function][IPROF_NESTED] += time_ns;
            truth.calls[record->function][IPROF_FAILED] += oddity == 2;
        }
        iprof_fold_block(records, count, clock, find, &totals);
        g_assert_cmpmem(totals.calls, sizeof totals.calls, truth.calls, sizeof truth.calls);
        g_assert_cmpmem(totals.histogram, sizeof totals.histogram, truth.histogram, sizeof truth.histogram);
    }
}

static void a_bucket_is_within_its_stated_error(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (unsigned i = 0; i < 100000; i++) {
        uint64_t duration_ns = ((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> i % 64;
        uint32_t bucket = iprof_histogram_bucket(duration_ns);
        g_assert_cmpuint(bucket, <, IPROF_HISTOGRAM_BUCKETS);
        g_assert_cmpuint(iprof_histogram_bucket(duration_ns / 2), <=, bucket);
        g_assert_cmpfloat(ABS((double)iprof_histogram_middle(bucket) - (double)duration_ns), <=,
                          0.032 * (double)duration_ns);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/totals/fold", fold_gives_what_the_program_did);
    g_test_add_func("/totals/short-calls", short_calls_have_the_times_that_a_reader_works_out);
    g_test_add_func("/totals/broken-rows", a_row_of_short_calls_may_be_broken_anywhere);
    g_test_add_func("/totals/histogram", a_bucket_is_within_its_stated_error);
    return g_test_run();
}
