/* The groups, tracks and counters of a timeline: their names, ids and order. Each is declared to the format
 * when it is first asked for, so nothing empty is drawn. */
#ifndef EXPORT_TIMELINE_TRACKS_H
#define EXPORT_TIMELINE_TRACKS_H

#include "export/timeline/format.h"
#include "export/timeline/lane_index.h"
#include "model/span.h"

/* A thread, stream or queue, or a list of ranges or notes. */
struct track {
    const struct timeline_group *group;
    const char *name;
    uint32_t first_id; /* of the made-up ids of its lanes */
    uint32_t tid;      /* the id of its first lane, or 0 */
    bool nests;        /* a slice inside another is its child */
    GPtrArray *lanes;  /* see lanes.c */
    struct lane_index lane_index;
    const struct device *device; /* of a queue, whose group is NULL until it is used */
};

struct counter {
    struct timeline_counter declared;
    double value;
    uint64_t changed_ns, next_ns;
    bool pending; /* `value` is not written yet */
};

struct tracks {
    struct run *run;
    const struct timeline_format *format;
    void *writer;
    struct track **of_threads, **of_queues; /* by index */
    GHashTable *groups, *named, *counters;  /* by place */
    GPtrArray *all_tracks, *all_counters;
    GHashTable *taken_ids;
    uint32_t next_id, lane_count;
};

void tracks_init(struct tracks *tracks, struct run *run, const struct timeline_format *format, void *writer);
void tracks_clear(struct tracks *tracks);

/* Of a call, operation, range, or note with a track. */
struct track *tracks_find(struct tracks *tracks, const struct span *span);

static inline struct track *tracks_of(struct tracks *tracks, const struct span *span)
{
    struct track *track = span->type == SPAN_CALL        ? tracks->of_threads[span->thread->index]
                          : span->type == SPAN_DEVICE_OP ? tracks->of_queues[span->op.queue->index]
                                                         : NULL;
    return G_LIKELY(track) ? track : tracks_find(tracks, span);
}

/* For what is said of the whole run. Ask once. */
struct track *tracks_of_run(struct tracks *tracks);

/* Fills `lane` and declares it. */
void tracks_declare_lane(struct tracks *tracks, struct track *track, uint32_t number,
                         struct timeline_track *lane);

/* Of a sample or an allocation. */
struct counter *tracks_counter(struct tracks *tracks, const struct span *span);

#endif
