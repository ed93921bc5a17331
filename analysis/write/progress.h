/* A line on a terminal's standard error that shows how far long work has come. */
#ifndef WRITE_PROGRESS_H
#define WRITE_PROGRESS_H

#include <glib.h>
#include <stdbool.h>

struct progress {
    gint64 due_us;
    bool shown;
};

/* The line appears after a second, if it is `wanted`. */
struct progress progress_start(bool wanted);

/* Whether it is time for progress_show(). Costs a clock read. */
bool progress_is_due(const struct progress *progress);
void progress_show(struct progress *progress, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Before anything else is printed. */
void progress_clear(struct progress *progress);

#endif
