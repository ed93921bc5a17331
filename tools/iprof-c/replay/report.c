/* Turns the reporting options into the sinks' parameters, and runs a report or a comparison with them. */
#include "replay/report.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "os/install_paths.h"
#include "os/resource_limits.h"
#include "record/live.h"
#include "record/run_dir.h"
#include "record/signals.h"
#include "replay/graph.h"
#include "replay/timeline_link.h"

static bool is_for_sinks(const struct options *options, const struct option_info *option)
{
    return option_is_for_sinks(option) && options_given(options, option->name);
}

/* NULL unless the option names a file to write. */
static char *output_path(const struct options *options, const struct option_info *option,
                         const struct job *job)
{
    const char *text = options_text(options, option->name);
    if ((option->type != TYPE_OUTPUT && option->type != TYPE_TIMELINE) || !*text)
        return NULL;
    return job_expand(job, text);
}

static void insert(bt_value *params, const struct options *options, const struct option_info *option,
                   const struct job *job)
{
    const char *name = option->name;
    g_autofree char *path = output_path(options, option, job);
    bt_value *array;
    switch (option->type) {
    case TYPE_SWITCH:
        bt_value_map_insert_bool_entry(params, name, true);
        break;
    case TYPE_INTEGER:
    case TYPE_SIZE:
        bt_value_map_insert_signed_integer_entry(params, name, (int64_t)options_number(options, name));
        break;
    case TYPE_REAL:
        bt_value_map_insert_real_entry(params, name, options_number(options, name));
        break;
    case TYPE_TEXTS:
        bt_value_map_insert_empty_array_entry(params, name, &array);
        for (const char *const *text = options_texts(options, name); *text; text++)
            bt_value_array_append_string_element(array, *text);
        break;
    default:
        if (*options_text(options, name))
            bt_value_map_insert_string_entry(params, name, path ? path : options_text(options, name));
    }
}

static bt_value *sink_parameters(const struct options *options, const struct job *job)
{
    bt_value *params = bt_value_map_create();
    for (const struct option_info *option = option_table; option->name; option++)
        if (is_for_sinks(options, option))
            insert(params, options, option, job);
    bt_value *settings;
    bt_value_map_insert_empty_array_entry(params, "front-end", &settings);
    for (guint i = 0; i < options->front_end.settings->len; i++)
        bt_value_array_append_string_element(settings, options->front_end.settings->pdata[i]);
    return params;
}

bool report_check_outputs(const struct options *options, const struct job *job, GError **error)
{
    g_autoptr(GHashTable) writers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const struct option_info *option = option_table; option->name; option++) {
        g_autofree char *path = is_for_sinks(options, option) ? output_path(options, option, job) : NULL;
        if (!path || strcmp(path, "-") == 0)
            continue;
        char *absolute = g_canonicalize_filename(path, NULL);
        const char *rival = g_hash_table_lookup(writers, absolute);
        g_hash_table_insert(writers, absolute, (char *)option->name);
        if (rival && !g_str_has_prefix(path, "/dev/"))
            return fail(error, "--%s and --%s would both write \"%s\". Give each a path of its own.", rival,
                        option->name, path);
        bool wants_dir = strcmp(option->argument, "DIR") == 0, is_dir = g_file_test(path, G_FILE_TEST_IS_DIR);
        g_autofree char *target = g_strdup(path);
        /* The file itself if it is there, else where it will be made. A directory is made with its parents.
         */
        for (int level = 0; access(target, F_OK) != 0 && errno == ENOENT && (wants_dir || level < 1);
             level++) {
            g_autofree char *inner = target;
            target = g_path_get_dirname(inner);
            if (strcmp(target, inner) == 0)
                break;
        }
        if (is_dir && !wants_dir)
            errno = EISDIR;
        else if (wants_dir && !is_dir && access(path, F_OK) == 0)
            errno = ENOTDIR;
        else if (access(target, W_OK) == 0)
            continue;
        return fail(error, "cannot write \"%s\": %s. Choose another path for --%s.", path, g_strerror(errno),
                    option->name);
    }
    return true;
}

/* `wants_timeline`: in the run directory, unless -l names another place. `run` is NULL if it will not be
 * kept. */
static bool report(const struct options *options, const struct job *job, const char *run,
                   const char *const *dirs, bool wants_timeline, GError **error)
{
    bt_value *params = sink_parameters(options, job);
    if (!options->action)
        bt_value_map_insert_bool_entry(params, "stderr", true);
    g_autofree char *timeline = NULL;
    bool linked = false;
    if (bt_value_map_has_entry(params, "timeline")) {
        g_autofree char *name = job_expand(job, options_text(options, "timeline"));
        bt_value_map_insert_string_entry(params, "timeline-name", name);
    } else if (wants_timeline) {
        timeline = g_build_filename(run, TIMELINE_NAME, NULL);
        linked = timeline_link_is_free(timeline);
        bt_value_map_insert_string_entry(params, "timeline", timeline);
        bt_value_map_insert_string_entry(params, "timeline-name", linked ? TIMELINE_NAME : timeline);
    }
    bool reported = graph_report(install_paths_get()->plugin_dir, run, dirs, params, error);
    if (!reported && strstr((*error)->message, g_strerror(EFBIG)))
        limits_explain(error);
    bt_value_put_ref(params);
    if (linked && access(timeline, F_OK) == 0)
        timeline_link_point_at(timeline);
    return reported;
}

bool report_recorded(const struct options *options, const struct job *job, const char *run,
                     const char *rescued)
{
    g_autoptr(GError) error = NULL;
    bool wants_timeline =
        !options_given(options, "no-timeline") && !options_given(options, "rocprofv3") && !rescued;
    if (report(options, job, run, (const char *[]){run, rescued, NULL}, wants_timeline, &error))
        return true;
    say("%s", error->message);
    return false;
}

bool report_discarded(const struct options *options, const struct job *job, const char *run)
{
    g_autoptr(GError) error = NULL;
    if (report(options, job, NULL, (const char *[]){run, NULL}, false, &error))
        return true;
    say("%s", error->message);
    return false;
}

static bool check_exists(const char *run, GError **error)
{
    return access(run, R_OK) == 0 || fail(error, "cannot read the run \"%s\": %s.", run, g_strerror(errno));
}

int report_replay(const struct options *options, GError **error)
{
    struct job job = job_detect();
    g_autofree char *run =
        options->operands->len ? g_strdup(options->operands->pdata[0]) : run_dir_newest(error);
    if (!run || !check_exists(run, error) || !report_check_outputs(options, &job, error))
        return EXIT_OWN_FAILURE;
    struct scratch *snapshot = NULL;
    if (!live_snapshot(run, &snapshot, error))
        return EXIT_OWN_FAILURE;
    signals_release();
    bool reported = report(options, &job, run, (const char *[]){snapshot ? snapshot->path : run, NULL},
                           options_given(options, "timeline"), error);
    scratch_free(snapshot);
    return reported ? EXIT_SUCCESS : EXIT_OWN_FAILURE;
}

int report_diff(const struct options *options, GError **error)
{
    struct job job = job_detect();
    const char *const *runs = (const char *const *)options->operands->pdata;
    unsigned count = options->operands->len;
    unsigned baselines = options_given(options, "against") ? options->operands_before_against : 1;
    if (options_given(options, "against") ? !baselines || baselines == count : count != 2) {
        set_error(error, "usage: iprof-c --diff RUN_A RUN_B, or iprof-c --diff RUN_A... --against RUN_B...");
        return EXIT_OWN_FAILURE;
    }
    for (unsigned i = 0; i < count; i++)
        if (!check_exists(runs[i], error))
            return EXIT_OWN_FAILURE;
    if (!report_check_outputs(options, &job, error))
        return EXIT_OWN_FAILURE;
    signals_release();
    bt_value *params = sink_parameters(options, &job);
    bool regressed = false;
    bool compared = graph_diff(install_paths_get()->plugin_dir, runs, baselines, params, &regressed, error);
    bt_value_put_ref(params);
    return compared ? regressed : EXIT_OWN_FAILURE;
}
