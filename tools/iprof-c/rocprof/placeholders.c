/* Fills in the placeholders of rocprofv3's -d and -o. */
#include "rocprof/placeholders.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "job/job.h"
#include "os/files.h"

/* Group 1 is an environment variable, 2 a key, and 3 the short form of one. */
#define PLACEHOLDER                                                           \
    "(?|%(?:env|ENV)\\{(\\w+)\\}%|\\$(?:env|ENV)\\{(\\w+)\\}|%q\\{(\\w+)\\})" \
    "|(?|%(" KEYS ")%|\\{(" KEYS ")\\})|%([hpjrs])"
#define KEYS \
    "hostname|pid|ppid|pgid|psid|psize|job|rank|size|nid|cwd|launch_date|launch_time|tag|arg[vts]|arg[0-9]+"

struct expansion {
    char *const *command;
    struct job job;
    bool is_private;
};

/* A word as part of a file's name. */
static char *flattened(const char *word, const char *replaced, const char *leading)
{
    return g_strdelimit(g_strdup(word + strspn(word, leading)), replaced, '_');
}

static char *joined_arguments(char *const *words)
{
    GString *text = g_string_new(NULL);
    for (char *const *word = words; *word; word++) {
        g_autofree char *flat = flattened(*word, "/", "./_");
        g_string_append_printf(text, "%s%s", word > words ? "_" : "", flat);
    }
    return g_string_free(text, false);
}

static char *argument_value(char *const *command, const char *key)
{
    g_autofree char *tag = g_path_get_basename(command[0]), *arguments = joined_arguments(command + 1);
    if (g_str_equal(key, "tag") || g_str_equal(key, "argt"))
        return g_strconcat(tag, *key == 't' ? "" : arguments, NULL);
    if (g_str_equal(key, "argv") || g_str_equal(key, "args"))
        return joined_arguments(command + g_str_equal(key, "args"));
    guint64 index = g_ascii_strtoull(key + strlen("arg"), NULL, 10);
    return index < g_strv_length((char **)command) ? flattened(command[index], "/", "./_") : g_strdup("");
}

static long count_siblings(void)
{
    g_autofree char *path = g_strdup_printf("/proc/%1$d/task/%1$d/children", getppid());
    g_autofree char *children = files_read(path);
    g_auto(GStrv) pids = g_strsplit(children ? g_strstrip(children) : "", " ", 0);
    return g_strv_length(pids);
}

static char *value_of(struct expansion *expansion, const char *key)
{
    const struct {
        const char *key;
        long value;
        bool is_private;
    } numbers[] = {
        {"pid", getpid(), true},
        {"ppid", getppid()},
        {"pgid", getpgrp()},
        {"psid", getsid(0)},
        {"psize", g_str_equal(key, "psize") ? count_siblings() : 0},
        {"rank", MAX(expansion->job.rank, 0), true},
        {"nid", MAX(expansion->job.rank, 0), true},
        {"size", MAX(expansion->job.ranks, 1)},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        if (g_str_equal(key, numbers[i].key)) {
            expansion->is_private |= numbers[i].is_private;
            return g_strdup_printf("%ld", numbers[i].value);
        }
    }
    if (g_str_equal(key, "hostname"))
        return g_strdup(g_get_host_name());
    if (g_str_equal(key, "job"))
        return g_strdup(g_getenv("SLURM_JOB_ID") ? g_getenv("SLURM_JOB_ID") : "0");
    if (g_str_equal(key, "cwd"))
        return g_get_current_dir();
    if (!g_str_has_prefix(key, "launch_"))
        return argument_value(expansion->command, key);
    static gint64 launched_s; /* one moment for all the jobs of an input file */
    launched_s = launched_s ? launched_s : g_get_real_time() / G_USEC_PER_SEC;
    g_autoptr(GDateTime) launched = g_date_time_new_from_unix_local(launched_s);
    return g_date_time_format(launched, g_str_equal(key, "launch_date") ? "%F" : "%F_%H.%M");
}

static const char *long_form(char letter)
{
    static const char *const keys[] = {"hostname", "pid", "job", "rank", "size"};
    const char *const *key = keys;
    while (**key != letter)
        key++;
    return *key;
}

static gboolean replace(const GMatchInfo *match, GString *result, void *data)
{
    g_auto(GStrv) groups = g_match_info_fetch_all(match);
    guint group = g_strv_length(groups) - 1;
    g_autofree char *value = NULL;
    if (group == 1)
        value = flattened(g_getenv(groups[1]) ? g_getenv(groups[1]) : "", " \t/", " \t/");
    else
        value = value_of(data, group == 2 ? groups[2] : long_form(*groups[3]));
    g_string_append(result, value);
    return false;
}

char *placeholders_expand(const char *path, char *const *command, bool *is_private)
{
    struct expansion expansion = {command, job_detect()};
    g_autoptr(GRegex) placeholder = g_regex_new(PLACEHOLDER, G_REGEX_RAW, 0, NULL);
    char *expanded = g_regex_replace_eval(placeholder, path, -1, 0, 0, replace, &expansion, NULL);
    *is_private |= expansion.is_private;
    return expanded;
}
