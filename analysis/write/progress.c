/* Draws and clears the progress line. */
#include "write/progress.h"

#include <stdio.h>
#include <unistd.h>

#define REDRAW_US 100000

struct progress progress_start(bool wanted)
{
    bool is_seen =
        wanted && tcgetpgrp(STDERR_FILENO) == getpgrp() && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    return (struct progress){.due_us = is_seen ? g_get_monotonic_time() + G_USEC_PER_SEC : G_MAXINT64};
}

bool progress_is_due(const struct progress *progress)
{
    return progress->due_us != G_MAXINT64 && g_get_monotonic_time() >= progress->due_us;
}

void progress_show(struct progress *progress, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fprintf(stderr, "\riprof-c: %s\033[K", text);
    progress->shown = true;
    progress->due_us = g_get_monotonic_time() + REDRAW_US;
}

void progress_clear(struct progress *progress)
{
    if (progress->shown)
        fputs("\r\033[K", stderr);
    progress->shown = false;
}
