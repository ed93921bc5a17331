/* Runs the Babeltrace2 graph over recorded runs, in this process.
 *
 * A run directory holds a directory per part (see iprof/events.h), and each of those holds CTF traces at any
 * depth: under summary/ those that the launcher emitted, and under detail/ those of the traced processes. */
#ifndef REPLAY_GRAPH_H
#define REPLAY_GRAPH_H

#include <babeltrace2/babeltrace.h>
#include <glib.h>
#include <stdbool.h>

#include "feed.h"

#define GRAPH_SUMMARY_DIR "summary"
#define GRAPH_DETAIL_DIR "detail"

/* `params` is a map keyed by the long option names of the reporting options: booleans for switches, signed
 * integers for counts, reals for percentages, arrays of strings for repeatable options, else strings.
 * "analysis-output" is a path or "-"; with "stderr" true and no such path, the report goes to standard error.
 * "timeline" is a path, and "timeline-name" how the report refers to it. */

/* Writes the report and the exports of the run. `dirs` (NULL-ended) are searched for parts: the run
 * directory, and any snapshots of parts in progress. A signal (interrupts.h) ends it early, and leaves no
 * half-written file. `name` is how the report names the run, or NULL. */
bool graph_report(const char *plugin_dir, const char *name, const char *const *dirs, const bt_value *params,
                  GError **error);

/* Compares the first `baselines` of `runs` (NULL-ended) with the rest. Sets *regressed if those fail
 * "fail-over". */
bool graph_diff(const char *plugin_dir, const char *const *runs, unsigned baselines, const bt_value *params,
                bool *regressed, GError **error);

/* Fills in each struct run_outline from the summaries of the run at its `path`, as far as they can be read.
 * With `list_params`, then prints them as --runs does. */
bool graph_outline(const char *plugin_dir, GArray *outlines, const bt_value *list_params, GError **error);

#endif
