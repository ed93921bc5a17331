/* Puts spans on the lanes of their tracks, so that slices nest or are disjoint, and merges short ones when
 * there are too many. */
#ifndef EXPORT_TIMELINE_LANES_H
#define EXPORT_TIMELINE_LANES_H

#include "export/timeline/slices.h"
#include "export/timeline/tracks.h"

/* How the slices of a run that has too many are spent. */
struct ration {
    uint64_t long_ns;  /* a span of this weight or more is a slice of its own; 0 if all are */
    uint64_t merged;   /* the slices left for all the others */
    uint64_t spare;    /* of those, the ones that need not be kept for new lanes and beside long spans */
    uint64_t spans;    /* in the run */
    uint64_t pause_ns; /* a gap this long ends a merged slice while any are spare */
};

struct lanes {
    struct tracks *tracks;
    struct slices *slices;
    struct ration ration;
    uint64_t spans_seen, spare_spent;
    uint64_t *launch_ns; /* by thread index: the start of its latest launch that overtook an operation */
    uint64_t slice_count, merged_spans, omitted_spans;
};

/* A launch counts for as much as its longest operation, so that both ends of an arrow are kept or neither. */
static inline uint64_t span_weight_ns(const struct span *span)
{
    uint64_t weight_ns = span_duration_ns(span);
    if (span->type == SPAN_CALL && G_UNLIKELY(span->call.facts))
        for (uint32_t i = 0; i < span->call.facts->launched_count; i++)
            weight_ns = MAX(weight_ns, span->call.facts->launched[i].duration_ns);
    return weight_ns;
}

void lanes_init(struct lanes *lanes, struct tracks *tracks, struct slices *slices, struct ration ration);
void lanes_add(struct lanes *lanes, const struct span *span);

/* Writes what is still held back. */
void lanes_flush(struct lanes *lanes);
void lanes_clear(struct lanes *lanes);

#endif
