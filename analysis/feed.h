/* The contract between the plugin and a program that runs it: a way to feed one analysis from many graphs.
 *
 * Babeltrace2 gives up on a whole graph when one source cannot be opened, and keeps every source's metadata
 * and files until the graph ends. So iprof-c reads each sub-trace with a graph of its own, and passes the
 * same feed to each `sink.iprof.report` as its initialize method data. Without a feed, a sink finishes by
 * itself. */
#ifndef FEED_H
#define FEED_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <signal.h>
#include <stdbool.h>

#include "iprof/events.h"

struct driver;

/* A run in a few words. The texts are the program's to free. */
struct run_outline {
    /* Set by the program. */
    char *path;
    uint64_t bytes;
    bool in_progress;
    /* Set by driver_outline(). */
    char *command; /* NULL if the run could not be read */
    uint64_t started_unix_ns, wall_ns;
    uint32_t signal;
    int32_t exit_code;
    bool complete, has_warnings;
};

/* The functions of these names in analysis/driver.h and report/runs/run_list.h. */
struct feed_methods {
    bool (*event)(struct driver *driver, enum iprof_event kind, const union iprof_any_event *event,
                  uint64_t written_ns);
    void (*warn)(struct driver *driver, enum iprof_loss loss, const char *text);
    bool (*summary_read)(struct driver *driver);
    bool (*finish)(struct driver *driver, bool *regressed, GError **error);
    void (*outline)(const struct driver *driver, struct run_outline *outline);
    bool (*list_runs)(const bt_value *params, const GArray *outlines, GError **error);
    void (*free)(struct driver *driver);
};

struct feed {
    /* Set by the program. */
    const volatile sig_atomic_t *interrupted;
    const char *title;  /* of the run, for errors */
    const char *name;   /* of the run, for the report; or NULL */
    bool is_silent;     /* the run gets no outputs: it is read to be compared or outlined */
    GPtrArray *earlier; /* in the last run of a comparison: the drivers of all the others, finished */
    unsigned baselines; /* how many of those, from the first, are on side A */

    /* Set by the first sink. The driver is the program's to free, while the plugin is loaded. */
    struct driver *driver;
    const struct feed_methods *methods;
    GError *error; /* why there is no driver */

    bool damaged;                      /* set by any sink whose input failed */
    volatile sig_atomic_t in_analysis; /* set while a sink works on events, and not Babeltrace2 */
};

#endif
