/* Tells a change between two sets of repeated runs from their noise. */
#ifndef REPORT_DIFF_NOISE_H
#define REPORT_DIFF_NOISE_H

#include <stdbool.h>
#include <stdint.h>

enum side {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT
};

/* One figure over the runs of one side. Start from zero. */
struct figure {
    uint64_t sum;
    double mean, squares; /* the latter: of the deviations from the mean */
    unsigned count;
};

void figure_add(struct figure *figure, uint64_t value);

/* Counts the runs that did not have the figure as 0, until there are `runs`. */
void figure_fill(struct figure *figure, unsigned runs);

/* Exact for one run. */
uint64_t figure_mean(const struct figure *figure);

/* Half the width of the 95% confidence interval of the difference of the means. NAN with one run a side. */
double figures_noise(const struct figure sides[SIDE_COUNT]);

/* Whether the means differ by more than that. */
bool figures_differ(const struct figure sides[SIDE_COUNT]);

#endif
