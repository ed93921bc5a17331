/* The list of --runs, as text and as JSON. */
#include "report/runs/run_list.h"

#include <string.h>
#include <unistd.h>

#include "model/compare.h"
#include "write/json.h"
#include "write/report.h"
#include "write/text.h"

#define MIN_COMMAND_COLUMNS 20

static struct short_text state_of(const struct run_outline *outline)
{
    struct short_text state;
    const char *whole = outline->in_progress ? "not ended"
                        : !outline->command  ? "unreadable"
                        : outline->complete  ? "complete"
                                             : "incomplete";
    if (outline->signal)
        g_snprintf(state.text, sizeof state.text, "%s, signal %u", whole, outline->signal);
    else if (outline->exit_code)
        g_snprintf(state.text, sizeof state.text, "%s, status %d", whole, outline->exit_code);
    else
        g_strlcpy(state.text, whole, sizeof state.text);
    return state;
}

/* NULL if it is not known. */
static char *start_of(const struct run_outline *outline, const char *format)
{
    g_autoptr(GDateTime) start =
        g_date_time_new_from_unix_local((gint64)(outline->started_unix_ns / 1000000000));
    return start && outline->started_unix_ns ? g_date_time_format(start, format) : NULL;
}

/* The path is never cut, since it is there to be copied. The command gets the rest of a terminal's line. */
static void print_text(const GArray *outlines, struct report *report)
{
    const struct run_outline *all = (const struct run_outline *)outlines->data;
    int path_columns = (int)strlen("Run"), state_columns = (int)strlen("State");
    for (guint i = 0; i < outlines->len; i++) {
        path_columns = MAX(path_columns, (int)strlen(all[i].path));
        state_columns = MAX(state_columns, (int)strlen(state_of(&all[i]).text));
    }
#define LINE "%-*s  %-16s  %8s  %8s  %-*s  "
    g_autofree char *heading =
        g_strdup_printf(LINE, path_columns, "Run", "Started", "Wall", "Size", state_columns, "State");
    int command_columns =
        report->columns ? MAX(report->columns - (int)strlen(heading), MIN_COMMAND_COLUMNS) : -1;
    report->columns = 0; /* a row is not wrapped */
    report_line(report, STYLE_HEADING, "%sCommand", heading);
    for (const struct run_outline *outline = all; outline < all + outlines->len; outline++) {
        g_autofree char *start = start_of(outline, "%F %R");
        g_autoptr(GString) command = g_string_new(NULL);
        text_append_safe(command, outline->command ? outline->command : "-", command_columns);
        report_line(report, STYLE_PLAIN, LINE "%s", path_columns, outline->path, start ? start : "-",
                    outline->command ? text_duration(outline->wall_ns).text : "-",
                    text_bytes(outline->bytes).text, state_columns, state_of(outline).text, command->str);
    }
}

static void write_json(const GArray *outlines, struct json *json)
{
    json_begin_object(json, NULL);
    json_unsigned(json, "format", 1);
    json_begin_list(json, "runs");
    for (guint i = 0; i < outlines->len; i++) {
        const struct run_outline *outline = &g_array_index(outlines, struct run_outline, i);
        g_autofree char *start = start_of(outline, "%FT%T%:z");
        json_begin_object(json, NULL);
        json_text(json, "run", outline->path);
        json_text(json, "started", start);
        json_text(json, "command_line", outline->command);
        json_unsigned(json, "wall_ns", outline->wall_ns);
        json_unsigned(json, "bytes", outline->bytes);
        json_bool(json, "complete", outline->complete);
        json_text(json, "state", state_of(outline).text);
        json_end_object(json);
    }
    json_end_list(json);
    json_end_object(json);
}

/* A run whose start is not known is most likely in progress, and so the newest. */
static int compare_starts(const void *left, const void *right)
{
    const struct run_outline *a = left, *b = right;
    RETURN_IF_DIFFERENT(a->started_unix_ns - 1, b->started_unix_ns - 1);
    return strcmp(a->path, b->path);
}

bool run_list_print(const bt_value *params, const GArray *outlines, GError **error)
{
    struct options options;
    bool ok = options_init(&options, params, error);
    if (ok) {
        g_autoptr(GArray) sorted = g_array_copy((GArray *)outlines);
        g_array_sort(sorted, compare_starts);
        g_autofree struct report *report = report_new(file_of_stream(STDOUT_FILENO), &options);
        if (options.json)
            write_json(sorted, &(struct json){.out = report->file->buffer});
        else
            print_text(sorted, report);
        ok = file_commit(report->file, "the list of runs", error);
    }
    options_clear(&options);
    return ok;
}
