/* Finds the traces of a run, and reads each into the analysis: by a short cut, or else with a Babeltrace2
 * graph of its own. */
#include "replay/graph.h"

#include <string.h>

#include "cli/message.h"
#include "os/install_paths.h"
#include "replay/copies.h"
#include "replay/crash_guard.h"
#include "replay/interrupts.h"
#include "replay/salvage.h"
#include "replay/stream_reader.h"
#include "summary/packed.h"

#define GRAPH_ERROR g_quark_from_static_string("iprof-graph")
#define MAX_DIRECTORY_DEPTH 32 /* symbolic links can make a cycle */

struct classes {
    const bt_plugin_set *ours;
    const bt_plugin *ctf;
    const bt_component_class_sink *sink;
    const bt_component_class_source *source;
};

struct reading {
    const struct classes *classes;
    const bt_value *params;
    struct feed feed;
    bool skips_detail;
};

/* The first thing that went wrong in Babeltrace2. Clears its error. */
static char *take_cause(void)
{
    const bt_error *error = bt_current_thread_take_error();
    if (!error)
        return g_strdup("unknown error");
    char *cause = g_strdup(bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0)));
    bt_error_release(error);
    return cause;
}

/* The ctf plugin that belongs to the Babeltrace2 library that we have loaded, wherever that was moved, unless
 * the user names a place. NULL if there is none. */
static const bt_plugin *find_ctf_plugin(void)
{
    const char *bundled = install_paths_get()->bundled_dir;
    g_autofree char *libraries = install_paths_of_library("bt_plugin_find");
    g_autofree char *path = g_strconcat(libraries ? libraries : "", bundled ? "" : "/babeltrace2/plugins",
                                        "/babeltrace-plugin-ctf.so", NULL);
    const bt_plugin *plugin = NULL;
    const bt_plugin_set *found;
    if ((bundled || !g_getenv("BABELTRACE_PLUGIN_PATH")) && g_file_test(path, G_FILE_TEST_EXISTS) &&
        bt_plugin_find_all_from_file(path, true, &found) == BT_PLUGIN_FIND_ALL_FROM_FILE_STATUS_OK) {
        plugin = bt_plugin_set_borrow_plugin_by_index_const(found, 0);
        bt_plugin_get_ref(plugin);
        bt_plugin_set_put_ref(found);
    } else if (!bundled) {
        bt_current_thread_clear_error();
        bt_plugin_find("ctf", true, false, true, true, false, &plugin);
    }
    return plugin;
}

static bool load_classes(struct classes *classes, const char *plugin_dir, GError **error)
{
    g_autofree char *path = g_build_filename(plugin_dir, "babeltrace-plugin-iprof.so", NULL);
    if (bt_plugin_find_all_from_file(path, true, &classes->ours) != BT_PLUGIN_FIND_ALL_FROM_FILE_STATUS_OK) {
        g_autofree char *cause = take_cause();
        g_set_error(error, GRAPH_ERROR, 0,
                    "cannot load the analysis plugin \"%s\" (%s). Install iprof-c again.", path, cause);
        return false;
    }
    classes->sink = bt_plugin_borrow_sink_component_class_by_name_const(
        bt_plugin_set_borrow_plugin_by_index_const(classes->ours, 0), "report");
    classes->ctf = find_ctf_plugin();
    if (classes->ctf)
        classes->source = bt_plugin_borrow_source_component_class_by_name_const(classes->ctf, "fs");
    if (classes->source && classes->sink)
        return true;
    bt_current_thread_clear_error();
    g_set_error(
        error, GRAPH_ERROR, 0,
        "cannot find Babeltrace2's \"ctf\" plugin. Install babeltrace2, or set BABELTRACE_PLUGIN_PATH.");
    return false;
}

static void put_classes(struct classes *classes)
{
    bt_plugin_put_ref(classes->ctf);
    bt_plugin_set_put_ref(classes->ours);
}

static const bt_component_sink *add_sink(struct reading *reading, bt_graph *graph)
{
    const bt_component_sink *sink = NULL;
    bt_graph_add_sink_component_with_initialize_method_data(graph, reading->classes->sink, "report",
                                                            reading->params, &reading->feed,
                                                            BT_LOGGING_LEVEL_NONE, &sink);
    return sink;
}

static const bt_component_source *add_source(const struct reading *reading, bt_graph *graph,
                                             const char *trace)
{
    bt_value *params = bt_value_map_create(), *inputs;
    const bt_component_source *source = NULL;
    if (params && bt_value_map_insert_empty_array_entry(params, "inputs", &inputs) == 0 &&
        bt_value_array_append_string_element(inputs, trace) == 0)
        bt_graph_add_source_component(graph, reading->classes->source, "trace", params, BT_LOGGING_LEVEL_NONE,
                                      &source);
    bt_value_put_ref(params);
    /* The source can succeed and leave an error behind, on which the next call would abort. */
    bt_current_thread_clear_error();
    return source;
}

struct attempt {
    struct reading *reading;
    const char *trace;
    bool opened;
};

static void build_and_run(void *data)
{
    struct attempt *attempt = data;
    struct reading *reading = attempt->reading;
    bt_graph *graph = bt_graph_create(0);
    const bt_component_source *source = graph ? add_source(reading, graph, attempt->trace) : NULL;
    const bt_component_sink *sink = source ? add_sink(reading, graph) : NULL;
    bool ok = sink;
    for (uint64_t i = 0; ok && i < bt_component_source_get_output_port_count(source); i++)
        ok = bt_graph_connect_ports(graph, bt_component_source_borrow_output_port_by_index_const(source, i),
                                    bt_component_sink_borrow_input_port_by_index_const(sink, i),
                                    NULL) == BT_GRAPH_CONNECT_PORTS_STATUS_OK;
    attempt->opened = ok;
    if (ok && bt_graph_run(graph) != BT_GRAPH_RUN_STATUS_OK)
        reading->feed.damaged = true;
    bt_current_thread_clear_error();
    bt_graph_put_ref(graph);
}

/* Returns whether the trace could be opened. Damage that is met later is noted in the feed. */
static bool run_graph(struct reading *reading, const char *trace)
{
    debug("Babeltrace2 reads %s", trace);
    struct attempt attempt = {reading, trace};
    if (!crash_guard(build_and_run, &attempt, &reading->feed.in_analysis)) {
        reading->feed.damaged = true;
        bt_current_thread_clear_error();
    }
    return attempt.opened;
}

static bool take_event(void *data, enum iprof_event kind, const union iprof_any_event *event,
                       uint64_t written_ns)
{
    const struct feed *feed = data;
    return feed->methods->event(feed->driver, kind, event, written_ns);
}

/* A trace that looks sound can still be refused for its index, which the copy leaves out. */
static void read_trace(struct reading *reading, const char *trace, enum iprof_loss loss)
{
    bool opened = salvage_is_sound(trace) &&
                  (stream_reader_read(trace, take_event, &reading->feed, &reading->feed.damaged) ||
                   run_graph(reading, trace));
    if (opened && !reading->feed.damaged)
        return;
    if (!opened) {
        g_autofree char *copy = salvage_trace(trace);
        opened = copy && run_graph(reading, copy);
        salvage_remove(copy);
    }
    reading->feed.damaged = false;
    g_autofree char *text = g_strdup_printf("The trace \"%s\" is damaged or cut short, and %s.", trace,
                                            opened ? "was read only in part" : "could not be read");
    reading->feed.methods->warn(reading->feed.driver, loss, text);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool is_trace(const char *path)
{
    g_autofree char *metadata = g_build_filename(path, "metadata", NULL);
    return g_file_test(metadata, G_FILE_TEST_IS_REGULAR);
}

/* Names that begin with a dot are the launcher's work in progress. */
static const char *next_name(GDir *directory)
{
    for (const char *name; directory && !interrupted && (name = g_dir_read_name(directory));)
        if (*name != '.')
            return name;
    return NULL;
}

static void find_traces(const char *path, unsigned depth, GPtrArray *traces)
{
    if (is_trace(path)) {
        g_ptr_array_add(traces, g_strdup(path));
        return;
    }
    g_autoptr(GDir) directory = depth < MAX_DIRECTORY_DEPTH ? g_dir_open(path, 0, NULL) : NULL;
    for (const char *name; (name = next_name(directory));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        find_traces(child, depth + 1, traces);
    }
}

/* Finds the directories that hold summaries and detail, and does not look inside: the tally must not wait for
 * a walk through every rank's detail. A part is just below its run, which keeps a wrong path from starting a
 * walk of the whole disk. */
static void find_parts(const char *path, bool is_run, GPtrArray *summaries, GPtrArray *details)
{
    if (is_trace(path)) {
        g_ptr_array_add(summaries, g_strdup(path));
        return;
    }
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    for (const char *name; (name = next_name(directory));) {
        g_autofree char *child = g_build_filename(path, name, NULL);
        if (g_str_equal(name, GRAPH_SUMMARY_DIR))
            g_ptr_array_add(summaries, g_steal_pointer(&child));
        else if (g_str_equal(name, GRAPH_DETAIL_DIR))
            g_ptr_array_add(details, g_steal_pointer(&child));
        else if (is_run)
            find_parts(child, false, summaries, details);
    }
}

static void read_traces(struct reading *reading, const GPtrArray *dirs, enum iprof_loss loss)
{
    g_autoptr(GPtrArray) traces = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < dirs->len && !interrupted; i++)
        find_traces(dirs->pdata[i], 0, traces);
    g_ptr_array_sort(traces, compare_paths);
    g_autofree char *copied = copies_remove(traces);
    if (copied)
        reading->feed.methods->warn(reading->feed.driver, IPROF_LOSS_NONE, copied);
    for (guint i = 0; i < traces->len && !interrupted; i++)
        if (!packed_read(traces->pdata[i], take_event, &reading->feed))
            read_trace(reading, traces->pdata[i], loss);
}

/* The first sink makes the driver. It needs no input for that. */
static bool start_reading(struct reading *reading, GError **error)
{
    bt_graph *graph = bt_graph_create(0);
    bool ok = graph && add_sink(reading, graph);
    g_autofree char *cause = ok ? NULL : take_cause();
    bt_graph_put_ref(graph);
    if (reading->feed.error)
        g_propagate_error(error, g_steal_pointer(&reading->feed.error));
    else if (!ok)
        g_set_error(error, GRAPH_ERROR, 0, "cannot start the analysis: %s", cause);
    return ok;
}

static bool read_run(struct reading *reading, const char *const *dirs, bool *regressed, GError **error)
{
    reading->feed.interrupted = &interrupted;
    reading->feed.title = dirs[0];
    if (!start_reading(reading, error))
        return false;
    g_autoptr(GPtrArray) summaries = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) details = g_ptr_array_new_with_free_func(g_free);
    for (; *dirs; dirs++)
        find_parts(*dirs, true, summaries, details);

    read_traces(reading, summaries, IPROF_LOSS_TOTALS);
    if (reading->feed.methods->summary_read(reading->feed.driver) && !reading->skips_detail)
        read_traces(reading, details, IPROF_LOSS_DETAIL);
    return reading->feed.methods->finish(reading->feed.driver, regressed, error);
}

static void end_reading(struct reading *reading)
{
    if (reading->feed.driver)
        reading->feed.methods->free(reading->feed.driver);
}

bool graph_report(const char *plugin_dir, const char *name, const char *const *dirs, const bt_value *params,
                  GError **error)
{
    interrupts_catch();
    struct classes classes = {0};
    struct reading reading = {&classes, params, .feed.name = name};
    bool ok = load_classes(&classes, plugin_dir, error) && read_run(&reading, dirs, NULL, error);
    end_reading(&reading);
    put_classes(&classes);
    interrupts_release();
    return ok;
}

/* A copy of `params`, which may be NULL, with which the detail is read only if the totals do not suffice. */
static bt_value *with_totals_only(const bt_value *params)
{
    bt_value *copy = params ? NULL : bt_value_map_create();
    if ((params && bt_value_copy(params, &copy) != BT_VALUE_COPY_STATUS_OK) || !copy ||
        bt_value_map_insert_bool_entry(copy, "totals-only", true) != BT_VALUE_MAP_INSERT_ENTRY_STATUS_OK)
        g_error("out of memory");
    return copy;
}

bool graph_diff(const char *plugin_dir, const char *const *runs, unsigned baselines, const bt_value *params,
                bool *regressed, GError **error)
{
    bt_value *totals_only = with_totals_only(params);
    interrupts_catch();
    struct classes classes = {0};
    guint count = g_strv_length((char **)runs);
    struct reading *readings = g_new0(struct reading, count);
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    bool ok = load_classes(&classes, plugin_dir, error);
    for (guint i = 0; ok && i < count; i++) {
        bool is_last = i + 1 == count;
        readings[i] = (struct reading){&classes,
                                       totals_only,
                                       {.name = runs[i],
                                        .is_silent = !is_last,
                                        .earlier = is_last ? earlier : NULL,
                                        .baselines = baselines}};
        ok = read_run(&readings[i], (const char *[]){runs[i], NULL}, regressed, error);
        g_ptr_array_add(earlier, readings[i].feed.driver);
    }
    while (count--)
        end_reading(&readings[count]);
    g_free(readings);
    put_classes(&classes);
    bt_value_put_ref(totals_only);
    interrupts_release();
    return ok;
}

bool graph_outline(const char *plugin_dir, GArray *outlines, const bt_value *list_params, GError **error)
{
    bt_value *totals_only = with_totals_only(NULL);
    struct classes classes = {0};
    const struct feed_methods *methods = NULL;
    bool ok = load_classes(&classes, plugin_dir, error);
    for (guint i = 0; ok && i < outlines->len; i++) {
        struct run_outline *outline = &g_array_index(outlines, struct run_outline, i);
        struct reading reading = {&classes, totals_only, .feed.is_silent = true, .skips_detail = true};
        if (read_run(&reading, (const char *[]){outline->path, NULL}, NULL, NULL))
            reading.feed.methods->outline(reading.feed.driver, outline);
        methods = reading.feed.methods;
        end_reading(&reading);
    }
    if (ok && list_params && methods)
        ok = methods->list_runs(list_params, outlines, error);
    put_classes(&classes);
    bt_value_put_ref(totals_only);
    return ok;
}
