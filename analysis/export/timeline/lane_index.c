/* The tree of minima that finds a track's first free lane. */
#include "export/timeline/lane_index.h"

#include <string.h>

static void update_node(struct lane_index *index, size_t node)
{
    index->busy_until_ns[node] = MIN(index->busy_until_ns[2 * node], index->busy_until_ns[2 * node + 1]);
}

static void grow(struct lane_index *index)
{
    struct lane_index old = *index;
    index->leaves = MAX(2 * old.leaves, 4);
    index->busy_until_ns = g_new0(uint64_t, 2 * index->leaves);
    if (old.leaves)
        memcpy(index->busy_until_ns + index->leaves, old.busy_until_ns + old.leaves,
               old.leaves * sizeof(uint64_t));
    for (size_t node = index->leaves - 1; node; node--)
        update_node(index, node);
    g_free(old.busy_until_ns);
}

void lane_index_set(struct lane_index *index, size_t lane, uint64_t busy_until_ns)
{
    while (lane >= index->leaves)
        grow(index);
    size_t node = index->leaves + lane;
    index->busy_until_ns[node] = busy_until_ns;
    while (node /= 2)
        update_node(index, node);
}

size_t lane_index_next(const struct lane_index *index, size_t lane, uint64_t time_ns)
{
    if (lane >= index->leaves)
        return lane;
    /* Up and to the right, to the first subtree that has a free lane; then down to that lane. */
    size_t node = index->leaves + lane;
    while (index->busy_until_ns[node] > time_ns) {
        while (node % 2)
            node /= 2;
        if (!node)
            return index->leaves;
        node++;
    }
    while (node < index->leaves)
        node = 2 * node + (index->busy_until_ns[2 * node] > time_ns);
    return node - index->leaves;
}
