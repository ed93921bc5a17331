/* Runs the parts of an export over the events and spans, and commits their files together. */
#include "export/common/export.h"

#include <string.h>

#include "model/ending.h"

struct running_part {
    const struct export_part *part;
    void *self;
};

static const struct running_part *parts_end(const struct exporter *exporter)
{
    return exporter->parts + exporter->part_count;
}

struct exporter *exporter_new(struct analysis *analysis, struct database *database, struct csv_files *sheets)
{
    struct exporter *exporter = g_new(struct exporter, 1);
    *exporter = (struct exporter){.run = analysis->run,
                                  .order = analysis->order,
                                  .database = database,
                                  .sheets = sheets,
                                  .kernel_names = kernel_names_new(analysis->run),
                                  .links = span_ids_new()};
    return exporter;
}

void exporter_add(struct exporter *exporter, const struct export_part *const *parts)
{
    for (; *parts; parts++) {
        struct running_part running = {*parts, g_malloc0((*parts)->bytes)};
        exporter->parts = g_renew(struct running_part, exporter->parts, exporter->part_count + 1);
        exporter->parts[exporter->part_count++] = running;
        if (running.part->open)
            running.part->open(running.self, exporter);
    }
}

void exporter_event(void *self, enum iprof_event kind, const union iprof_any_event *event)
{
    struct exporter *exporter = self;
    for (struct running_part *it = exporter->parts; it < parts_end(exporter); it++)
        if (it->part->event)
            it->part->event(it->self, kind, event);
}

bool exporter_begin(void *self, unsigned *types, GError **error)
{
    (void)types;
    struct exporter *exporter = self;
    struct run *run = exporter->run;
    if (exporter->scope && run->parts->len)
        exporter->origin_ns = (uint64_t)MAX(-((const struct part *)run->parts->pdata[0])->shift_ns, 0);
    const char *missing = export_setting(run->options, "missing_ranks");
    if (missing && *missing)
        run_warn(run, IPROF_LOSS_TOTALS,
                 "These ranks started and have not reported: %s. If the results arrive later, -r on the run "
                 "includes them.",
                 missing);
    for (struct running_part *it = exporter->parts; it < parts_end(exporter); it++)
        if (it->part->begin)
            it->part->begin(it->self, exporter);
    return !exporter->database || database_flush(exporter->database, error);
}

void exporter_span(void *self, const struct span *span)
{
    struct exporter *exporter = self;
    struct link link = span_ids_take(exporter->links, span);
    if (exporter->scope && !scope_keeps_span(exporter->scope, span))
        return;
    struct span renamed;
    bool is_kernel = span->type == SPAN_DEVICE_OP && span->op.operation->info.kind == IPROF_KIND_KERNEL;
    if (is_kernel && exporter->scope)
        link.hides_counters = !scope_counts(exporter->scope, span,
                                            kernel_names_plain(exporter->kernel_names, span->op.operation));
    if (is_kernel && exporter->kernel_names) {
        renamed = *span;
        renamed.op.operation = kernel_names_apply(exporter->kernel_names, span);
        span = &renamed;
    }
    for (struct running_part *it = exporter->parts; it < parts_end(exporter); it++)
        if (it->part->span)
            it->part->span(it->self, span, &link);
}

struct rows *exporter_rows(struct exporter *exporter)
{
    struct rows *rows = rows_new(exporter->run, 0);
    for (enum row_table table = 0; exporter->scope && table < ROWS_TABLE_COUNT; table++)
        for (guint i = rows->tables[table]->len; i--;)
            if (!scope_keeps_row(exporter->scope, table, rows->tables[table]->pdata[i]))
                g_ptr_array_remove_index(rows->tables[table], i);
    if (exporter->kernel_names)
        kernel_names_apply_to_rows(exporter->kernel_names, rows->tables[ROWS_DEVICE]);
    return rows;
}

/* The setting "typed" is one of our options, a space, and what the user of a front end wrote for it. */
static void rename_options_in_warnings(struct run *run)
{
    g_auto(GStrv) renames = export_settings(run->options, "typed");
    for (char **rename = renames; *rename; rename++) {
        size_t length = strcspn(*rename, " ");
        g_autofree char *pattern = g_strdup_printf("(?<![\\w\"-])\\Q%.*s\\E(?![\\w-])", (int)length, *rename);
        g_autoptr(GRegex) ours = (*rename)[length] ? g_regex_new(pattern, G_REGEX_RAW, 0, NULL) : NULL;
        for (guint i = 0; ours && i < run->warnings->len; i++) {
            struct warning *warning = &g_array_index(run->warnings, struct warning, i);
            g_autofree char *text =
                g_regex_replace_literal(ours, warning->text, -1, 0, *rename + length + 1, 0, NULL);
            warning->text = text ? names_intern(run->names, text)->text : warning->text;
        }
    }
}

bool exporter_end(void *self, GError **error)
{
    struct exporter *exporter = self;
    if (exporter->scope)
        scope_finish(exporter->scope);
    for (struct running_part *it = exporter->parts; it < parts_end(exporter); it++)
        if (it->part->end)
            it->part->end(it->self, exporter);
    rename_options_in_warnings(exporter->run);
    struct database *database = exporter->database;
    struct csv_files *sheets = exporter->sheets;
    /* Nothing is renamed until everything is written. */
    return (!database || database_finish(database, error)) && (!sheets || csv_files_flush(sheets, error)) &&
           (!database || database_commit(database, error)) && (!sheets || csv_files_commit(sheets, error));
}

void exporter_text(void *self, struct report *report)
{
    report_line(report, STYLE_PLAIN, "%s", ((struct exporter *)self)->notice);
}

void exporter_close(void *self)
{
    struct exporter *exporter = self;
    for (struct running_part *it = exporter->parts; it < parts_end(exporter); it++) {
        if (it->part->clear)
            it->part->clear(it->self);
        g_free(it->self);
    }
    g_free(exporter->parts);
    span_ids_free(exporter->links);
    kernel_names_free(exporter->kernel_names);
    scope_free(exporter->scope);
    database_free(exporter->database);
    csv_files_free(exporter->sheets);
    g_free(exporter->notice);
    g_free(exporter);
}

/* The value of the first setting of that key from *index on, which moves past it. */
static const char *next_setting(const struct options *options, const char *key, uint64_t *index)
{
    const bt_value *settings = bt_value_map_borrow_entry_value_const(options->params, "front-end");
    while (settings && bt_value_is_array(settings) && *index < bt_value_array_get_length(settings)) {
        const bt_value *setting = bt_value_array_borrow_element_by_index_const(settings, (*index)++);
        const char *text = bt_value_is_string(setting) ? bt_value_string_get(setting) : "";
        if (g_str_has_prefix(text, key) && text[strlen(key)] == '=')
            return text + strlen(key) + 1;
    }
    return NULL;
}

const char *export_setting(const struct options *options, const char *key)
{
    const char *last = NULL;
    uint64_t index = 0;
    for (const char *value; (value = next_setting(options, key, &index));)
        last = value;
    return last;
}

char **export_settings(const struct options *options, const char *key)
{
    GPtrArray *values = g_ptr_array_new();
    uint64_t index = 0;
    for (const char *value; (value = next_setting(options, key, &index));)
        g_ptr_array_add(values, g_strdup(value));
    g_ptr_array_add(values, NULL);
    return (char **)g_ptr_array_free(values, false);
}

/* Quotes more than text_append_shell_word() does, such as all that is not ASCII. Scripts know both forms. */
static void append_word(GString *line, const char *word)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%";
    g_autofree char *quoted = *word && !word[strspn(word, plain)] ? g_strdup(word) : g_shell_quote(word);
    g_string_append_printf(line, "%s%s", line->len ? " " : "", quoted);
}

char *export_command(const struct run *run)
{
    g_autoptr(GPtrArray) words = run_command(run);
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < words->len; i++)
        append_word(line, words->pdata[i]);
    return g_string_free(line, false);
}

static void append_options(GString *line, const char *option, char *const *values)
{
    for (; *values; values++) {
        append_word(line, option);
        append_word(line, *values);
    }
}

char *export_selection(const struct run *run)
{
    GString *line = g_string_new(NULL);
    append_options(line, "--include", run->options->include);
    append_options(line, "--exclude", run->options->exclude);
    append_options(line, "--range", run->options->ranges);
    for (const char *const *end = (const char *[]){"--from", "--to", NULL}; *end; end++)
        append_options(line, *end, (char *[]){(char *)options_text(run->options, *end + 2), NULL});
    return g_string_free(line, line->len == 0);
}
