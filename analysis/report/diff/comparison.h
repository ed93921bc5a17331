/* The two sides of --diff as wholes: their times, what makes them hard to compare, and the gate of
 * --fail-over. */
#ifndef REPORT_DIFF_COMPARISON_H
#define REPORT_DIFF_COMPARISON_H

#include "output.h"
#include "report/diff/noise.h"
#include "report/tally/rows.h"

struct compared_rows {
    struct compared_run of;
    struct rows *rows;
    uint64_t device_ns;
    const char *title; /* "B", or "B (after-2)" where a side has several runs */
};

struct comparison {
    struct compared_rows *runs[SIDE_COUNT];
    unsigned counts[SIDE_COUNT];
    struct figure wall_ns[SIDE_COUNT], device_ns[SIDE_COUNT];
    double limit_percent; /* NAN without --fail-over */
    GPtrArray *warnings;  /* sentences */
    const char *defect;   /* why B fails a gate whatever its times, or NULL */
};

extern const char *const side_names[SIDE_COUNT];

/* After the spans: totals that are made from them are final only then. */
struct comparison *comparison_new(const struct analysis *analysis);
void comparison_free(struct comparison *comparison);

static inline bool comparison_is_repeated(const struct comparison *comparison)
{
    return comparison->counts[SIDE_A] + comparison->counts[SIDE_B] > 2;
}

enum growth {
    GROWTH_WITHIN_LIMIT,
    GROWTH_IN_NOISE, /* over the limit, but no more than repeated runs differ among themselves */
    GROWTH_OVER_LIMIT,
};

enum growth comparison_growth(const struct comparison *comparison, const struct figure sides[SIDE_COUNT]);

/* Whether --fail-over was given and B does not pass. */
bool comparison_fails(const struct comparison *comparison);

#endif
