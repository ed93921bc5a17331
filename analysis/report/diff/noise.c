/* Welch's t-test, which does not assume that both sides are equally noisy. */
#include "report/diff/noise.h"

#include <glib.h>
#include <math.h>

void figure_add(struct figure *figure, uint64_t value)
{
    double before = (double)value - figure->mean;
    figure->sum += value;
    figure->mean += before / ++figure->count;
    figure->squares += before * ((double)value - figure->mean);
}

void figure_fill(struct figure *figure, unsigned runs)
{
    while (figure->count < runs)
        figure_add(figure, 0);
}

uint64_t figure_mean(const struct figure *figure)
{
    return figure->count ? (figure->sum + figure->count / 2) / figure->count : 0;
}

/* The 97.5% point of Student's distribution, with the degrees of freedom rounded down. */
static double student(double freedom)
{
    static const double points[] = {12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228};
    size_t whole = (size_t)MAX(freedom + 1e-9, 1);
    double inverse = 1 / (double)whole;
    return whole <= G_N_ELEMENTS(points) ? points[whole - 1]
                                         : 1.96 + 2.372 * inverse + 3.1 * inverse * inverse;
}

double figures_noise(const struct figure sides[SIDE_COUNT])
{
    const struct figure *a = &sides[SIDE_A], *b = &sides[SIDE_B];
    if (a->count + b->count < 3)
        return NAN;
    /* A single run is taken to be as noisy as the other side. */
    if (a->count == 1 || b->count == 1) {
        double freedom = a->count + b->count - 2;
        return student(freedom) *
               sqrt((a->squares + b->squares) / freedom * (1.0 / a->count + 1.0 / b->count));
    }
    double of_a = a->squares / (a->count - 1) / a->count, of_b = b->squares / (b->count - 1) / b->count;
    double variance = of_a + of_b;
    if (variance <= 0)
        return 0;
    return student(variance * variance / (of_a * of_a / (a->count - 1) + of_b * of_b / (b->count - 1))) *
           sqrt(variance);
}

bool figures_differ(const struct figure sides[SIDE_COUNT])
{
    return fabs(sides[SIDE_B].mean - sides[SIDE_A].mean) > figures_noise(sides);
}
