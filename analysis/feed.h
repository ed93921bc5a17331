/* The contract between the plugin and a program that runs it: a way to feed one analysis from many graphs.
 *
 * Babeltrace2 gives up on a whole graph when one source cannot be opened, and keeps every source's metadata
 * and files until the graph ends. So iprof-c reads each sub-trace with a graph of its own, and passes the
 * same feed to each `sink.iprof.report` as its initialize method data. Without a feed, a sink finishes by
 * itself. */
#ifndef FEED_H
#define FEED_H

#include <glib.h>
#include <signal.h>
#include <stdbool.h>

#include "iprof/events.h"

struct driver;

/* The functions of these names in analysis/driver.h. */
struct feed_methods {
    bool (*event)(struct driver *driver, enum iprof_event kind, const union iprof_any_event *event,
                  uint64_t written_ns);
    void (*warn)(struct driver *driver, enum iprof_loss loss, const char *text);
    bool (*summary_read)(struct driver *driver);
    bool (*finish)(struct driver *driver, bool *regressed, GError **error);
    void (*free)(struct driver *driver);
};

struct feed {
    /* Set by the program. */
    const volatile sig_atomic_t *interrupted;
    const char *title;       /* of the run, for errors */
    bool is_baseline;        /* the first run of a comparison: it gets no outputs */
    struct driver *baseline; /* that run, finished */

    /* Set by the first sink. The driver is the program's to free, while the plugin is loaded. */
    struct driver *driver;
    const struct feed_methods *methods;
    GError *error; /* why there is no driver */

    bool damaged;                      /* set by any sink whose input failed */
    volatile sig_atomic_t in_analysis; /* set while a sink works on events, and not Babeltrace2 */
};

#endif
