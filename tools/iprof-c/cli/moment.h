/* The value of --from and --to, which the launcher checks and the plugin uses. */
#ifndef CLI_MOMENT_H
#define CLI_MOMENT_H

#include <glib.h>
#include <stdbool.h>

#define OPTION_MOMENTS "seconds from the start, such as 2 or 0.5, or first-kernel or last-kernel"

/* False unless `text` is one of OPTION_MOMENTS. *seconds is negative for one of the words. */
static inline bool option_parse_moment(const char *text, double *seconds)
{
    *seconds = -1;
    if (g_str_equal(text, "first-kernel") || g_str_equal(text, "last-kernel"))
        return true;
    char *rest;
    *seconds = g_ascii_strtod(text, &rest);
    return rest != text && !*rest && *seconds >= 0 && *seconds <= 1e9;
}

#endif
