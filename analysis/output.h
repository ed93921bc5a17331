/* An output: a section of the report, a file, or both. To add one, define `const struct output NAME_output`
 * in a file of its own, and name it in outputs.h and its file in meson.build. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include "order/order.h"
#include "write/json.h"
#include "write/report.h"

struct advice;
struct breakdown;

/* One of the runs of --diff. */
struct compared_run {
    struct run *run;
    const char *name;
    bool is_baseline; /* it is on side A */
};

/* What the outputs of one run share. */
struct analysis {
    const struct options *options;
    struct run *run;
    const char *run_name; /* its directory; NULL if that is not known, or will not be kept */
    struct order *order;
    struct report *report; /* NULL in a sink that only writes a file */
    struct run *baseline;  /* with --diff, the totals of the first run; else NULL */
    GArray *compared;      /* with --diff, all the runs: those of A, then those of B, which end with `run` */
    /* Set by the section that explains the run, where there is one. Final after `end`. */
    const struct breakdown *breakdown;
    const struct advice *advice;
    bool regressed; /* set by an output: --fail-over was exceeded */
};

/* The members are called in this order, on one thread; all but `open` may be NULL. After a failure only
 * `close` is called, the other outputs go on, and the error is shown at the end. */
struct output {
    /* For an EXPORT: where its own sink class writes, unless the parameter of its name says otherwise. */
    const char *default_path;

    /* Returns the `self` of the other members, or NULL if the options do not ask for this output. */
    void *(*open)(struct analysis *analysis, GError **error);

    /* While decoding, in any order of events and before run_link(). */
    void (*event)(void *self, enum iprof_event kind, const union iprof_any_event *event); /* all but blocks */
    /* Once for each class of `iprof_API:*` events in each sub-trace. A result other than NULL is passed to
     * `foreign` with every event of the class; it stays the output's to free. */
    void *(*learn)(void *self, const bt_event_class *event_class);
    void (*foreign)(void *self, void *learnt, const bt_event *event);

    /* Text that needs only the totals. It is on the screen before the detail is read, where possible. */
    void (*tables)(void *self, struct report *report);

    /* The detail. `begin` may narrow *types, the SPAN_BITs that `span` gets, from SPAN_ALL. With --range or a
     * lost summary, the totals are made from these same spans, so `tables` then comes after `end`. */
    bool (*begin)(void *self, unsigned *types, GError **error);
    void (*span)(void *self, const struct span *span);
    bool (*end)(void *self, GError **error);

    /* For an output that shows the JSON report. It gets its own copy: see `is_for_page` in struct json. So
     * `json` can be called twice, or as well as `text`. */
    bool (*view)(void *self, const char *json, GError **error);

    /* Either text, which follows all `tables`, or members of the JSON report's object. */
    void (*text)(void *self, struct report *report);
    void (*json)(void *self, struct json *json);

    /* Frees `self`, and removes any file that is not finished. */
    void (*close)(void *self);
};

#endif
