/* Places each span on the first lane of its track that it fits, and merges short neighbours. */
#include "export/timeline/lanes.h"

/* A call's times come from the cycle counter and a range's from the system clock. An overlap up to this is
 * their disagreement; a longer one is real. */
#define CLOCK_SLACK_NS 2000
#define MAX_NESTING 256 /* Perfetto stops at 512 */

/* A slice that may still get children. */
struct parent {
    uint64_t end_ns;
    uint64_t end_call; /* of a range; UINT64_MAX for the others */
    int depth;         /* of a call; -1 for the others */
};

struct lane {
    struct timeline_track declared;
    uint64_t free_ns; /* nothing new may start earlier */
    struct merged merged;
    struct parent latest; /* of the merged spans */
    uint32_t nesting, capacity;
    struct parent *parents;
};

void lanes_init(struct lanes *lanes, struct tracks *tracks, struct slices *slices, struct ration ration)
{
    *lanes = (struct lanes){tracks, slices, ration, .launch_ns = g_new0(uint64_t, tracks->run->threads->len)};
    slices->long_ns = ration.long_ns;
}

static inline struct parent as_parent(const struct span *span, uint64_t end_ns)
{
    bool is_range = span->type == SPAN_RANGE && span->range.kind == IPROF_RANGE_THREAD;
    return (struct parent){end_ns, is_range ? span->range.end_call : UINT64_MAX,
                           span->type == SPAN_CALL ? span->call.depth : -1};
}

/* Whether a span that starts at `start_ns` comes after `parent`, and not inside it. */
static inline bool follows(const struct parent *parent, const struct span *span, uint64_t start_ns)
{
    if (parent->end_ns <= start_ns)
        return true;
    if (parent->end_ns - start_ns > CLOCK_SLACK_NS)
        return false;
    if (span->type == SPAN_CALL)
        return parent->depth >= span->call.depth || span->call.number >= parent->end_call;
    return span->end_ns > parent->end_ns + (parent->end_ns - start_ns);
}

static void flush(struct lanes *lanes, struct lane *lane)
{
    struct merged *merged = &lane->merged;
    if (!merged->count)
        return;
    slices_write_merged(lanes->slices, merged, &lane->declared);
    if (merged->count + merged->nested > 1)
        lanes->merged_spans += merged->count + merged->nested;
    lane->free_ns = MAX(lane->free_ns, merged->end_ns);
    merged->count = 0;
}

/* Fits a span to a lane, moving or cutting it by no more than the clocks disagree. */
static inline bool fit(struct lanes *lanes, struct lane *lane, bool nests, const struct span *span,
                       struct placing *placing)
{
    uint64_t start_ns = placing->start_ns, duration_ns = placing->end_ns - start_ns;
    while (lane->nesting) {
        const struct parent *parent = &lane->parents[lane->nesting - 1];
        if (nests ? !follows(parent, span, start_ns) : parent->end_ns > start_ns)
            break;
        flush(lanes, lane);
        lane->free_ns = MAX(lane->free_ns, parent->end_ns);
        lane->nesting--;
    }
    uint64_t free_ns = lane->free_ns;
    if (lane->merged.count && (!nests || follows(&lane->latest, span, start_ns)))
        free_ns = MAX(free_ns, lane->merged.end_ns);
    if (free_ns > start_ns && (!nests || free_ns - start_ns > CLOCK_SLACK_NS))
        return false;
    start_ns = MAX(start_ns, free_ns);

    uint64_t end_ns = start_ns + duration_ns;
    if (lane->nesting) {
        uint64_t limit_ns = lane->parents[lane->nesting - 1].end_ns;
        /* An end that was not seen is only a guess, so it gives way. */
        if (!nests || lane->nesting == MAX_NESTING || start_ns > limit_ns ||
            (end_ns > limit_ns + CLOCK_SLACK_NS && span->ending != ENDING_LOST))
            return false;
        end_ns = MIN(end_ns, limit_ns);
    }
    *placing = (struct placing){&lane->declared, start_ns, end_ns};
    return true;
}

/* No span that starts before this time fits the lane. */
static uint64_t busy_until_ns(const struct lane *lane, bool nests)
{
    uint64_t parent_end_ns = lane->nesting ? lane->parents[lane->nesting - 1].end_ns : 0;
    if (nests)
        return lane->nesting == MAX_NESTING ? parent_end_ns - MIN(parent_end_ns, CLOCK_SLACK_NS) : 0;
    return MAX(MAX(parent_end_ns, lane->free_ns), lane->merged.count ? lane->merged.end_ns : 0);
}

static struct lane *add_lane(struct lanes *lanes, struct track *track)
{
    struct lane *lane = g_new0(struct lane, 1);
    tracks_declare_lane(lanes->tracks, track, track->lanes->len, &lane->declared);
    g_ptr_array_add(track->lanes, lane);
    return lane;
}

static void push(struct lane *lane, struct parent parent)
{
    if (lane->nesting == lane->capacity) {
        lane->capacity = MAX(4, lane->capacity * 2);
        lane->parents = g_renew(struct parent, lane->parents, lane->capacity);
    }
    lane->parents[lane->nesting++] = parent;
}

/* Spare slices are given out evenly over the spans, with a head start for a program's varied beginning, and
 * with a quarter held back for pauses. */
static inline bool ends_merging(const struct lanes *lanes, const struct merged *merged,
                                const struct span *span, uint64_t start_ns)
{
    const struct ration *ration = &lanes->ration;
    if (lanes->spare_spent >= ration->spare || !ration->merged)
        return false;
    uint64_t gap_ns = start_ns - merged->end_ns;
    if (gap_ns < ration->pause_ns) {
        if (G_LIKELY(gap_ns < ration->long_ns && slice_name(span) == slice_name(&merged->first)))
            return false;
        double share = 0.15 + 0.6 * (double)lanes->spans_seen / (double)ration->spans;
        return (double)lanes->spare_spent < share * (double)ration->spare;
    }
    return true;
}

static inline void lengthen(struct lane *lane, const struct span *span, uint64_t end_ns)
{
    struct merged *merged = &lane->merged;
    merged->mixed |= slice_name(span) != slice_name(&merged->first);
    merged->count++;
    merged->time_ns += span_duration_ns(span);
    merged->end_ns = end_ns;
    lane->latest = as_parent(span, end_ns);
}

static inline void add_short(struct lanes *lanes, struct lane *lane, const struct span *span,
                             struct placing placing)
{
    struct merged *merged = &lane->merged;
    if (merged->count && placing.start_ns < merged->end_ns) {
        merged->nested++;
        merged->end_ns = MAX(merged->end_ns, placing.end_ns);
        return;
    }
    if (merged->count && !ends_merging(lanes, merged, span, placing.start_ns)) {
        lengthen(lane, span, placing.end_ns);
        return;
    }
    if (!lanes->ration.merged) {
        lanes->omitted_spans++;
        return;
    }
    lanes->spare_spent += merged->count > 0;
    flush(lanes, lane);
    lanes->ration.merged--;
    lanes->slice_count++;
    *merged = (struct merged){*span, placing.start_ns, placing.end_ns, 1, 0, span_duration_ns(span)};
    if (span->type == SPAN_CALL)
        merged->first.call.facts = NULL;
    else if (span->type == SPAN_NOTE)
        merged->first.note.attachment = (struct attachment){ATTACHMENT_PRIVATE};
    lane->latest = as_parent(span, placing.end_ns);
}

/* Whether a launch that is drawn at `start_ns` was moved so far that an operation of its does not follow it.
 */
static bool overtakes_its_operation(const struct span *span, uint64_t start_ns)
{
    const struct call_facts *facts = span->type == SPAN_CALL ? span->call.facts : NULL;
    for (uint32_t i = 0; facts && i < facts->launched_count; i++)
        if (facts->launched[i].start_ns <= start_ns)
            return true;
    return false;
}

static void add_long(struct lanes *lanes, struct lane *lane, const struct span *span, struct placing placing)
{
    struct merged *merged = &lane->merged;
    if (merged->count && placing.start_ns < merged->end_ns) {
        /* A short span holds this one, which launches a long operation: it becomes an ordinary parent. */
        uint64_t free_ns = lane->free_ns;
        merged->end_ns = MAX(merged->end_ns, placing.end_ns);
        struct parent parent = {merged->end_ns, lane->latest.end_call, lane->latest.depth};
        flush(lanes, lane);
        lane->free_ns = free_ns;
        push(lane, parent);
    }
    flush(lanes, lane);
    slices_write(lanes->slices, span, placing);
    lanes->slice_count++;
    lane->free_ns = placing.start_ns;
    push(lane, as_parent(span, placing.end_ns));
    if (overtakes_its_operation(span, placing.start_ns))
        lanes->launch_ns[span->thread->index] = MAX(lanes->launch_ns[span->thread->index], placing.start_ns);
}

G_GNUC_NO_INLINE static void place(struct lanes *lanes, const struct span *span)
{
    struct track *track = tracks_of(lanes->tracks, span);
    struct placing placing = {NULL, span->start_ns, span->end_ns};
    /* Perfetto loses an arrow that does not go forward in time. */
    if (span->type == SPAN_DEVICE_OP && span->op.launch &&
        placing.start_ns <= lanes->launch_ns[span->thread->index]) {
        placing.start_ns = lanes->launch_ns[span->thread->index] + 1;
        placing.end_ns = placing.start_ns + span_duration_ns(span);
    }

    struct lane *lane;
    for (size_t number = 0;; number = lane_index_next(&track->lane_index, number + 1, placing.start_ns)) {
        lane = number < track->lanes->len ? track->lanes->pdata[number] : add_lane(lanes, track);
        if (G_LIKELY(fit(lanes, lane, track->nests, span, &placing)))
            break;
        lane_index_set(&track->lane_index, number, busy_until_ns(lane, track->nests));
    }

    if (span_weight_ns(span) < lanes->ration.long_ns)
        add_short(lanes, lane, span, placing);
    else
        add_long(lanes, lane, span, placing);
}

/* The lane of a call that fit() would take as it is, and that would only lengthen a merged slice of calls;
 * else NULL. That is nearly every span of a long run. */
static inline struct lane *lane_to_continue(const struct lanes *lanes, const struct span *call)
{
    const struct track *track = lanes->tracks->of_threads[call->thread->index];
    if (span_duration_ns(call) >= lanes->ration.long_ns || call->call.facts || !track || !track->lanes->len)
        return NULL;
    struct lane *lane = track->lanes->pdata[0];
    if (!lane->merged.count || lane->merged.first.type != SPAN_CALL ||
        call->start_ns < MAX(lane->merged.end_ns, lane->free_ns))
        return NULL;
    bool is_well_inside =
        !lane->nesting || (lane->nesting < MAX_NESTING &&
                           lane->parents[lane->nesting - 1].end_ns > call->end_ns + CLOCK_SLACK_NS);
    return is_well_inside && !ends_merging(lanes, &lane->merged, call, call->start_ns) ? lane : NULL;
}

void lanes_add(struct lanes *lanes, const struct span *span)
{
    lanes->spans_seen++;
    struct lane *lane = span->type == SPAN_CALL ? lane_to_continue(lanes, span) : NULL;
    if (lane)
        lengthen(lane, span, span->end_ns);
    else
        place(lanes, span);
}

void lanes_flush(struct lanes *lanes)
{
    for (guint i = 0; i < lanes->tracks->all_tracks->len; i++) {
        const struct track *track = lanes->tracks->all_tracks->pdata[i];
        for (guint j = 0; j < track->lanes->len; j++)
            flush(lanes, track->lanes->pdata[j]);
    }
}

void lanes_clear(struct lanes *lanes)
{
    for (guint i = 0; i < lanes->tracks->all_tracks->len; i++) {
        const struct track *track = lanes->tracks->all_tracks->pdata[i];
        for (guint j = 0; j < track->lanes->len; j++) {
            struct lane *lane = track->lanes->pdata[j];
            g_free(lane->parents);
            g_free(lane);
        }
    }
    g_free(lanes->launch_ns);
}
