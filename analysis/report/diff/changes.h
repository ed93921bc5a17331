/* The rows of the two sides of --diff, matched by name. */
#ifndef REPORT_DIFF_CHANGES_H
#define REPORT_DIFF_CHANGES_H

#include "report/diff/comparison.h"

struct change {
    const struct row *row; /* from either side: for its key and heading */
    /* Where the sides use different APIs: the name in each, or NULL. Of several, the one with the largest
     * amount. */
    const char *names[SIDE_COUNT];
    /* Over the runs of each side; a run that has no such row counts as 0. An amount is nanoseconds, or bytes
     * in the traffic table. */
    struct figure calls[SIDE_COUNT], errors[SIDE_COUNT], amount[SIDE_COUNT];
};

/* An array of struct change, the largest difference of amounts first. It points into the rows. */
GPtrArray *changes_new(const struct comparison *comparison, enum row_table table);

#endif
