/* Takes one run from its events to its outputs. Knows nothing of Babeltrace2's graphs. */
#ifndef DRIVER_H
#define DRIVER_H

#include "feed.h"
#include "output.h"

/* `only` is the name of the one EXPORT to write, or NULL for the report and every export that `params` names.
 * Only the members of `feed` that the program sets are read. */
struct driver *driver_new(const bt_value *params, const char *only, const struct feed *feed, GError **error);
void driver_free(struct driver *driver);

/* The most outputs that can `learn` one class of events. */
#define DRIVER_MAX_OUTPUTS 32

/* False once there is no point in reading on: driver_finish() says why. */
bool driver_event(struct driver *driver, enum iprof_event kind, const union iprof_any_event *event,
                  uint64_t written_ns);

/* Fills `learnt`, and returns whether any output wants these events. */
bool driver_learn(struct driver *driver, const bt_event_class *event_class, void *learnt[DRIVER_MAX_OUTPUTS]);
void driver_foreign(struct driver *driver, void *const learnt[DRIVER_MAX_OUTPUTS], const bt_event *event);

void driver_warn(struct driver *driver, enum iprof_loss loss, const char *text);

/* Optional: all summaries have been given. Prints the tables if the totals are whole. Returns whether the
 * detail is wanted. */
bool driver_summary_read(struct driver *driver);

/* Writes everything else. `regressed` may be NULL. */
bool driver_finish(struct driver *driver, bool *regressed, GError **error);

/* After driver_finish(). */
void driver_outline(const struct driver *driver, struct run_outline *outline);

#endif
