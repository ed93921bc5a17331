/* A process's totals. A job has millions, mostly of small numbers and zeros, so they are kept packed: about
 * 15 bytes each, where the struct has 88. */
#ifndef MODEL_TOTAL_LIST_H
#define MODEL_TOTAL_LIST_H

#include <stdbool.h>
#include <stddef.h>

#include "iprof/totals.h"

struct thread;

struct total {
    struct thread *thread; /* NULL if it is of no thread */
    struct iprof_total_key key;
    uint64_t values[IPROF_TOTAL_VALUES];
};

/* Start from zero. */
struct total_list {
    uint8_t *bytes;
    size_t length, capacity;
    uint64_t count;
    const struct thread *last_thread;
};

void total_list_add(struct total_list *list, const struct total *total);

/* Gives back the room that was kept for more. */
void total_list_trim(struct total_list *list);

/* Leaves it empty. */
void total_list_clear(struct total_list *list);

/* Start from {list}. */
struct total_walk {
    const struct total_list *list;
    size_t offset;
    struct total total;
};

/* NULL at the end. The result is valid until the next call. */
const struct total *total_walk_next(struct total_walk *walk);

/* A loop over a list, in which `name` is a const struct total *. */
#define EACH_TOTAL(name, totals)                                                              \
    for (struct total_walk name##_walk = {totals}; name##_walk.list; name##_walk.list = NULL) \
        for (const struct total *name; (name = total_walk_next(&name##_walk));)

#endif
