/* The definitions of counters and derived metrics: counters.conf, which explains the form, and --metrics. */
#ifndef AMD_METRICS_H
#define AMD_METRICS_H

#include "cli/options.h"
#include "iprof/events.h"

enum definition_kind {
    DEFINITION_COUNTER,
    DEFINITION_METRIC,
    DEFINITION_GROUP
};

struct definition {
    enum definition_kind kind;
    char *name, *unit, *description;
    char *block; /* a counter's */
    uint32_t event;
    bool is_clock;
    char **words; /* a metric's formula in postfix order, or a group's members */
};

struct roof {
    enum iprof_metric_role role;
    char *metric, *label;
    double peak;
};

struct architecture {
    char *name;
    GHashTable *slots;      /* how many events a block counts at once, by its name */
    GPtrArray *definitions; /* struct definition, in the order of the files */
    GPtrArray *roofs;       /* struct roof */
};

/* An array of struct architecture. An error names the file and the line. */
GPtrArray *metrics_load(const struct options *options, GError **error);

/* Those that this machine's GPUs have, as an array that does not own them; all if it has none of them.
 * `are_present` says which. */
GPtrArray *metrics_of_this_machine(GPtrArray *architectures, bool *are_present);

/* NULL if there is none. */
const struct definition *metrics_find(const struct architecture *architecture, const char *name);

/* Appends the words of a counter's or a metric's formula, with the metrics in it replaced by their own. They
 * belong to the definitions. False if that would have no end, or nearly none. */
bool metrics_expand(const struct architecture *architecture, const char *name, GPtrArray *words);

/* The action --list-counters. */
int metrics_list(const struct options *options, GError **error);

#endif
