/* Checks what was read against what the recorder says that it recorded. Both need a linked run. */
#ifndef MODEL_COMPLETENESS_H
#define MODEL_COMPLETENESS_H

#include "model/run.h"

/* Whether every part and process that is known so far has all its totals. */
bool audit_totals_are_whole(const struct run *run);

/* Warns of everything that is missing, and marks the processes whose totals must be made from their spans.
 * `detail_read` is false if the detail was skipped. Follows order_finish(). */
void completeness_check(struct run *run, bool detail_read);

#endif
