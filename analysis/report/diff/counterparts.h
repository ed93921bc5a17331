/* Lines up the calls of a program and of its port to another API, by the back ends' `counterparts` texts. */
#ifndef REPORT_DIFF_COUNTERPARTS_H
#define REPORT_DIFF_COUNTERPARTS_H

#include "report/diff/comparison.h"

struct counterparts *counterparts_new(const struct comparison *comparison, enum row_table table);
void counterparts_free(struct counterparts *counterparts);

/* The row as it is to be matched: in the table of the other side's API, and under the name of its counterpart
 * if that side has one. Most rows stay as they are. */
struct row counterparts_translate(const struct counterparts *counterparts, enum side side,
                                  const struct row *row);

#endif
