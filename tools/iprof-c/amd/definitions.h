/* The counters and derived metrics of one architecture, and what each name that a user may write stands for.
 */
#ifndef AMD_DEFINITIONS_H
#define AMD_DEFINITIONS_H

#include <glib.h>
#include <stdbool.h>

#include "iprof/events.h"

/* As the `accumulates` of a counter: whichever counter the user lists before it. */
#define ACCUMULATES_PREVIOUS "previous"

enum definition_kind {
    DEFINITION_COUNTER,
    DEFINITION_METRIC,
    DEFINITION_GROUP
};

struct definition {
    enum definition_kind kind;
    char *name, *unit, *description;
    char **words; /* a metric's formula in postfix order, or a group's members */
    /* Of a counter. */
    char *block;
    uint32_t event;
    char reduction[12]; /* of its instances: sum, max, min, avr, or the index of the one to take */
    char *accumulates;  /* the name of the counter whose level it adds up, or NULL */
};

struct block {
    unsigned slots;     /* how many events it counts at once */
    unsigned instances; /* 0 if not known */
};

struct roof {
    enum iprof_metric_role role;
    char *metric, *label;
    double peak;
};

struct architecture {
    char *name;
    GHashTable *blocks;     /* struct block, by name */
    GPtrArray *definitions; /* struct definition, in the order of the files */
    GHashTable *by_name;    /* the same */
    GHashTable *variants;   /* those that definitions_find() has made from other names */
    GPtrArray *roofs;       /* struct roof */
};

struct architecture *architecture_new(const char *name);
void architecture_free(void *architecture);

/* Takes the members of `definition`, which replaces any of the same name. */
void definitions_add(struct architecture *architecture, struct definition definition);

/* Also knows COUNTER_sum, _max, _min and _avr, COUNTER[INSTANCE] and BLOCK:EVENT. NULL if there is none. The
 * result is valid until the next definitions_add(). */
const struct definition *definitions_find(const struct architecture *architecture, const char *name);

/* Whether a counter of `block` can have `level` as its `accumulates`. */
bool definitions_can_accumulate(const struct architecture *architecture, const char *level,
                                const char *block);

/* Appends the words of a counter's or a metric's formula, with the metrics in it replaced by their own. They
 * belong to the definitions. False if the formula depends on itself, or grows too long. */
bool definitions_expand(const struct architecture *architecture, const char *name, GPtrArray *words);

#endif
