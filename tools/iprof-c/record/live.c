/* Reports on, pauses and resumes a run that another iprof-c is recording. */
#include "record/live.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/clock.h"
#include "os/files.h"
#include "record/control.h"
#include "record/run_dir.h"
#include "record/signals.h"
#include "replay/graph.h"
#include "summary/event_list.h"
#include "summary/summary.h"

#define REQUEST_FILE "request"

/* Adds the part's events, unless it has ended meanwhile. */
static bool collect_live(const struct live_part *part, GByteArray *all)
{
    struct iprof_control *control = part->shared_dir ? control_open(part->shared_dir) : NULL;
    g_autoptr(GByteArray) events = control ? summary_load_head(part->shared_dir) : NULL;
    if (events) {
        if (!scratch_in_use(part->shared_dir))
            summary_warn(events, control, IPROF_LOSS_TOTALS,
                         "iprof-c was killed. These totals come from its shared memory, which the next "
                         "recording on this host clears.");
        summary_collect(events, part->shared_dir, control,
                        (struct iprof_part_end){.end_ns = iprof_now_ns(), .running = true});
    }
    control_close(control);
    /* The marker is emptied before the shared directory is removed. */
    g_autofree char *marker = g_build_filename(part->job_dir, part->name, NULL);
    g_autofree char *mark = files_read(marker);
    if (!events || !mark || !*mark)
        return false;
    g_byte_array_append(all, events->data, events->len);
    return true;
}

static bool link_into(const char *snapshot, const char *part, const char *kind)
{
    g_autofree char *source = g_build_filename(part, kind, NULL);
    char *target = realpath(source, NULL);
    g_autofree char *dir = g_strdup_printf("%s/of-%s", snapshot, strrchr(part, '/') + 1);
    g_autofree char *link = g_build_filename(dir, kind, NULL);
    bool linked = !target || (g_mkdir_with_parents(dir, 0700) == 0 && symlink(target, link) == 0);
    free(target);
    return linked;
}

/* A live part's own summary is left out: it may be completed at any moment, and would then count twice. */
static bool link_rest(const char *snapshot, const char *run, GHashTable *collected, GError **error)
{
    g_autoptr(GPtrArray) parts = files_list(run, "");
    for (guint i = 0; i < parts->len; i++) {
        const char *part = parts->pdata[i], *name = strrchr(part, '/') + 1;
        if (name[0] == '.')
            continue;
        if (!link_into(snapshot, part, GRAPH_DETAIL_DIR) ||
            (!g_hash_table_contains(collected, name) && !link_into(snapshot, part, GRAPH_SUMMARY_DIR)))
            return fail(error, "cannot write to \"%s\": %s.", snapshot, g_strerror(errno));
    }
    return true;
}

bool live_snapshot(const char *run, struct scratch **snapshot, GError **error)
{
    g_autoptr(GPtrArray) parts = run_dir_live_parts(run);
    g_autoptr(GByteArray) events = g_byte_array_new();
    g_autoptr(GHashTable) collected = g_hash_table_new(g_str_hash, g_str_equal);
    unsigned elsewhere = 0;
    for (guint i = 0; i < parts->len; i++) {
        const struct live_part *part = parts->pdata[i];
        elsewhere += !part->shared_dir;
        if (collect_live(part, events))
            g_hash_table_add(collected, part->name);
    }
    if (elsewhere)
        say("%u of the run's parts are in progress on other hosts, or were killed there, and are left out.",
            elsewhere);
    if (events->len == 0)
        return true;
    signals_hold();
    *snapshot = summary_write(events, error);
    if (*snapshot && link_rest((*snapshot)->path, run, collected, error))
        return true;
    scratch_free(g_steal_pointer(snapshot));
    return false;
}

int live_switch(const struct options *options, GError **error)
{
    const char *run = options->operands->pdata[0];
    bool paused = options_given(options, "pause");
    g_autoptr(GPtrArray) parts = run_dir_live_parts(run);
    const char *remote_job_dir = NULL;
    unsigned switched = 0;
    for (guint i = 0; i < parts->len; i++) {
        const struct live_part *part = parts->pdata[i];
        struct iprof_control *control = part->shared_dir ? control_open(part->shared_dir) : NULL;
        if (!part->shared_dir && g_str_has_prefix(part->name, RUN_DIR_RANK_PREFIX))
            remote_job_dir = part->job_dir;
        if (control && !control->closed && scratch_in_use(part->shared_dir)) {
            control_switch(control, paused);
            switched++;
        }
        control_close(control);
    }
    if (remote_job_dir) {
        g_autofree char *path = g_build_filename(remote_job_dir, REQUEST_FILE, NULL);
        g_autofree char *request =
            g_strdup_printf("%s %08x %s", options->action, g_random_int(), g_get_host_name());
        return g_file_set_contents(path, request, -1, error) ? EXIT_SUCCESS : EXIT_OWN_FAILURE;
    }
    if (switched)
        return EXIT_SUCCESS;
    set_error(error, "\"%s\" is not a run of yours that is in progress on this host.", run);
    return EXIT_OWN_FAILURE;
}

void live_obey_other_hosts(const char *job_dir, struct iprof_control *control, char **last)
{
    g_autofree char *path = g_build_filename(job_dir, REQUEST_FILE, NULL);
    g_autofree char *request = files_read(path);
    if (!request || g_strcmp0(request, *last) == 0)
        return;
    g_auto(GStrv) words = g_strsplit(request, " ", 3);
    if (g_strv_length(words) == 3 && strcmp(words[2], g_get_host_name()) != 0)
        control_switch(control, strcmp(words[0], "pause") == 0);
    g_free(*last);
    *last = g_steal_pointer(&request);
}
