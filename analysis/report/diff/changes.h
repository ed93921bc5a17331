/* The rows of two runs, side by side. */
#ifndef REPORT_DIFF_CHANGES_H
#define REPORT_DIFF_CHANGES_H

#include "report/tally/rows.h"

enum side {
    SIDE_A,
    SIDE_B,
    SIDE_COUNT
};

struct change {
    const struct row *row; /* from either side: for its key and heading */
    /* Zeros on a side that has no such row. An amount is nanoseconds, or bytes in the traffic table. */
    uint64_t calls[SIDE_COUNT], errors[SIDE_COUNT], amount[SIDE_COUNT];
};

/* An array of struct change, the largest difference of amounts first. It points into the rows. */
GPtrArray *changes_new(struct rows *const rows[SIDE_COUNT], enum row_table table);

#endif
