/* Runs iprof-c on iprof-self-test, and reads the count from its JSON report and from its timeline. */
#include "doctor/self_test.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

#include "os/files.h"
#include "os/install_paths.h"
#include "os/scratch.h"
#include "record/signals.h"

#define RUN_BYTES (4 << 20)
#define QUOTED_RANGE "\"" SELF_TEST_RANGE "\""

static void restore_signals(void *unused)
{
    (void)unused;
    signals_restore();
}

/* Returns NULL, or why it failed. */
static char *record_in(const char *dir)
{
    g_autofree char *launcher = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *program = g_build_filename(install_paths_get()->helper_dir, SELF_TEST_PROGRAM, NULL);
    /* %p keeps the run to itself if --doctor is a rank of a job. */
    const char *command[] = {launcher ? launcher : "iprof-c",
                             "--json",
                             "--analysis-output=report.json",
                             "--timeline=timeline.json",
                             "--trace-output=run-%p",
                             "--",
                             program,
                             NULL};
    g_autoptr(GError) error = NULL;
    g_autofree char *messages = NULL;
    int status;
    if (!g_spawn_sync(dir, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_SEARCH_PATH,
                      restore_signals, NULL, NULL, &messages, &status, &error))
        return g_strdup(error->message);
    if (status == 0)
        return NULL;
    return *g_strstrip(messages) ? g_steal_pointer(&messages)
                                 : g_strdup("the recording failed without a word.");
}

static char *read_output(const char *dir, const char *name)
{
    g_autofree char *path = g_build_filename(dir, name, NULL);
    char *text = files_read(path);
    return text ? text : g_strdup("");
}

static unsigned long ranges_in_report(const char *report)
{
    static const char key[] = "\"calls\":";
    const char *markers = strstr(report, "\"markers\":");
    const char *row = markers ? strstr(markers, QUOTED_RANGE) : NULL, *calls = row ? strstr(row, key) : NULL;
    return calls ? strtoul(calls + strlen(key), NULL, 10) : 0;
}

static unsigned long ranges_in_timeline(const char *timeline)
{
    unsigned long count = 0;
    for (; (timeline = strstr(timeline, QUOTED_RANGE)); timeline++)
        count++;
    return count;
}

static char *compare_in(const char *dir)
{
    g_autofree char *report = read_output(dir, "report.json"), *timeline = read_output(dir, "timeline.json");
    unsigned long reported = ranges_in_report(report), drawn = ranges_in_timeline(timeline);
    if (reported == SELF_TEST_RANGES && drawn == SELF_TEST_RANGES)
        return NULL;
    return g_strdup_printf("of %d ranges, the report has %lu and the timeline %lu. To see why, run: iprof-c "
                           "--debug \"%s/" SELF_TEST_PROGRAM "\"",
                           SELF_TEST_RANGES, reported, drawn, install_paths_get()->helper_dir);
}

char *self_test_run(void)
{
    g_autoptr(GError) error = NULL;
    struct scratch *scratch = scratch_new(SCRATCH_DISK, RUN_BYTES, &error);
    if (!scratch)
        return g_strdup(error->message);
    char *failure = record_in(scratch->path);
    if (!failure)
        failure = compare_in(scratch->path);
    scratch_free(scratch);
    return failure;
}
