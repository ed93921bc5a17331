/* Makes totals from spans, for the processes marked `refold`: with --range, and where the summary is lost. */
#ifndef MODEL_TOTALS_FROM_SPANS_H
#define MODEL_TOTALS_FROM_SPANS_H

#include "model/span.h"

struct refold;

/* Empties the totals of those processes. NULL if there are none. */
struct refold *refold_new(struct run *run);

/* Takes every span, in order. */
void refold_span(struct refold *refold, const struct span *span);

/* Warns of any --range that no span had. Frees `refold`. */
void refold_end(struct refold *refold);

#endif
