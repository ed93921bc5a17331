/* Points ./trace.json at the newest timeline, unless that name is the user's own file. */
#include "replay/timeline_link.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "record/run_dir.h"

/* The way from the current directory to an existing one, ending in a slash; "" if they are the same. */
static char *relative_path(const char *dir)
{
    char *here = realpath(".", NULL), *there = realpath(dir, NULL);
    g_auto(GStrv) from = g_strsplit(here && here[1] ? here + 1 : "", "/", 0);
    g_auto(GStrv) to = g_strsplit(there && there[1] ? there + 1 : "", "/", 0);
    free(here);
    free(there);
    size_t common = 0;
    while (from[common] && g_strcmp0(from[common], to[common]) == 0)
        common++;
    GString *path = g_string_new(NULL);
    for (size_t i = common; from[i]; i++)
        g_string_append(path, "../");
    for (size_t i = common; to[i]; i++)
        g_string_append_printf(path, "%s/", to[i]);
    return g_string_free(path, false);
}

/* A link that iprof-c made points into a run directory, which may since have been removed. */
static bool link_is_ours(void)
{
    g_autofree char *target = g_file_read_link(TIMELINE_NAME, NULL);
    if (!target || g_path_is_absolute(target) || !g_str_has_suffix(target, "/" TIMELINE_NAME))
        return false;
    g_autofree char *dir = g_path_get_dirname(target);
    return access(target, F_OK) != 0 || run_dir_is_run(dir);
}

bool timeline_link_is_free(const char *timeline)
{
    g_autofree char *dir = g_path_get_dirname(timeline);
    g_autofree char *way = relative_path(dir);
    if (!*way || access(".", W_OK) != 0)
        return false;
    struct stat status;
    if (lstat(TIMELINE_NAME, &status) != 0 || link_is_ours())
        return true;
    say("./" TIMELINE_NAME " is not a link that iprof-c made, so it is left alone. The timeline is \"%s\".",
        timeline);
    return false;
}

void timeline_link_point_at(const char *timeline)
{
    g_autofree char *dir = g_path_get_dirname(timeline);
    g_autofree char *way = relative_path(dir);
    g_autofree char *target = g_strconcat(way, TIMELINE_NAME, NULL);
    g_autofree char *fresh = g_strdup_printf("." TIMELINE_NAME ".%08x", g_random_int());
    if (symlink(target, fresh) == 0 && rename(fresh, TIMELINE_NAME) == 0)
        return;
    say("cannot link ./" TIMELINE_NAME ": %s. The timeline is \"%s\".", g_strerror(errno), timeline);
    unlink(fresh);
}
