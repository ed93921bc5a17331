/* Finds the first lane of a track that may be free, without trying each: ranges that are never stopped hold a
 * lane each until the end. It is a tree of minima over the times until which the lanes are known to be busy.
 */
#ifndef EXPORT_TIMELINE_LANE_INDEX_H
#define EXPORT_TIMELINE_LANE_INDEX_H

#include <glib.h>
#include <stdint.h>

/* Start from zero, and free `busy_until_ns` with g_free(). */
struct lane_index {
    uint64_t *busy_until_ns; /* node n has the children 2n and 2n + 1; lane n is node `leaves` + n */
    size_t leaves;
};

void lane_index_set(struct lane_index *index, size_t lane, uint64_t busy_until_ns);

/* The first lane from `lane` on that is not known to be busy at `time_ns`. */
size_t lane_index_next(const struct lane_index *index, size_t lane, uint64_t time_ns);

#endif
