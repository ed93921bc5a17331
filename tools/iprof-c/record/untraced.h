/* Finds the program's descendants that are not traced, and adds them to the run's list of gaps. */
#ifndef RECORD_UNTRACED_H
#define RECORD_UNTRACED_H

#include <glib.h>
#include <stdint.h>

/* Looks at the launcher's descendants now and then, for any that has a runtime loaded and is not part of the
 * run. That finds those that no traced process has listed, such as the children of a static program. */
struct untraced_watch;
struct untraced_watch *untraced_watch_new(const char *shared_dir);
void untraced_watch_free(struct untraced_watch *watch);

/* Looks, if it is time to, at the processes that `list_roots` gives and at their descendants. Returns the
 * nanoseconds until it is time again. */
uint64_t untraced_watch_poll(struct untraced_watch *watch, GArray *(*list_roots)(const void *data),
                             const void *data);

#endif
