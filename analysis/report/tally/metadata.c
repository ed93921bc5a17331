/* What was run, where, and how it ended: the head of the JSON report, and --metadata. */
#include <string.h>

#include "model/compare.h"
#include "model/ending.h"
#include "output.h"
#include "write/text.h"

static void *open_metadata(struct analysis *analysis, GError **error)
{
    (void)error;
    return analysis->report && !analysis->baseline ? analysis : NULL;
}

static GPtrArray *hosts_of(const GPtrArray *parts)
{
    GPtrArray *hosts = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < parts->len; i++) {
        const struct part *part = parts->pdata[i];
        if (part->begun && g_hash_table_add(seen, (char *)part->begin.host))
            g_ptr_array_add(hosts, (char *)part->begin.host);
    }
    return hosts;
}

static int compare_properties(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct property *a = left, *b = right;
    RETURN_IF_ORDERED(strcmp(a->key, b->key));
    return strcmp(a->value, b->value);
}

static void add_properties(GTree *distinct, const GPtrArray *properties)
{
    for (guint i = 0; i < properties->len; i++) {
        struct property *property = properties->pdata[i];
        if (!g_str_equal(property->key, "argv") && !g_str_equal(property->key, "switch"))
            g_tree_insert(distinct, property, NULL);
    }
}

/* Each key and value once, however many parts and processes have it. */
static GTree *distinct_properties(const struct run *run)
{
    GTree *distinct = g_tree_new_with_data(compare_properties, NULL);
    for (guint i = 0; i < run->parts->len; i++)
        add_properties(distinct, ((const struct part *)run->parts->pdata[i])->properties);
    for (guint i = 0; i < run->processes->len; i++)
        add_properties(distinct, ((const struct process *)run->processes->pdata[i])->properties);
    return distinct;
}

static char *start_text(const struct run *run)
{
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_utc((gint64)(run->origin_ns / 1000000000));
    return g_date_time_format_iso8601(start);
}

static void print_words(struct report *report, const char *label, const GPtrArray *words)
{
    g_autoptr(GString) line = g_string_new(label);
    for (guint i = 0; i < words->len; i++)
        text_append_shell_word(g_string_append_c(line, ' '), words->pdata[i]);
    report_line(report, STYLE_PLAIN, "%s", line->str);
}

static void print_device(const struct device *device, struct report *report)
{
    const struct iprof_device *info = &device->info;
    g_autoptr(GString) line = g_string_new(device->label);
    if (*info->product && info->product != info->name)
        g_string_append_printf(line, ", %s", info->product);
    if (*info->identity)
        g_string_append_printf(line, ", at %s", info->identity);
    if (info->compute_units)
        g_string_append_printf(line, ", %u compute units", info->compute_units);
    if (info->clock_mhz)
        g_string_append_printf(line, ", %u MHz", info->clock_mhz);
    if (info->memory_bytes)
        g_string_append_printf(line, ", %s", text_bytes(info->memory_bytes).text);
    if (info->apu != IPROF_UNKNOWN)
        g_string_append(line, info->apu == IPROF_YES ? ", APU" : ", not an APU");
    if (info->xnack != IPROF_UNKNOWN)
        g_string_append(line, info->xnack == IPROF_YES ? ", XNACK on" : ", XNACK off");
    if (*info->compute_partition)
        g_string_append_printf(line, ", compute partition %s", info->compute_partition);
    if (*info->memory_partition)
        g_string_append_printf(line, ", memory partition %s", info->memory_partition);
    report_line(report, STYLE_PLAIN, "  %s", line->str);
}

static void print_metadata(void *self, struct report *report)
{
    const struct run *run = ((const struct analysis *)self)->run;
    if (!options_flag(run->options, "metadata"))
        return;
    g_autoptr(GPtrArray) parts = run_parts_by_rank(run);
    g_autoptr(GPtrArray) command = run_command(run);
    g_autoptr(GPtrArray) hosts = hosts_of(parts);
    g_autofree char *start = start_text(run);
    report_line(report, STYLE_HEADING, "Metadata");
    print_words(report, "  Command:", command);
    report_line(report, STYLE_PLAIN, "  Started: %s", start);
    const struct iprof_part_end *ending = run_ending(run);
    if (ending && ending->signal)
        report_line(report, STYLE_PLAIN, "  Ended: by signal %u", ending->signal);
    else if (ending)
        report_line(report, STYLE_PLAIN, "  Ended: with status %d", ending->exit_code);
    print_words(report, "  Hosts:", hosts);

    g_autoptr(GTree) properties = distinct_properties(run);
    for (GTreeNode *node = g_tree_node_first(properties); node; node = g_tree_node_next(node)) {
        const struct property *property = g_tree_node_key(node);
        report_line(report, STYLE_PLAIN, "  %s: %s", property->key, property->value);
    }
    for (unsigned i = 0; parts->len && i < IPROF_MAX_APIS; i++) {
        const struct api *api = &((const struct part *)parts->pdata[0])->apis[i];
        if (*api->built_for)
            report_line(report, STYLE_PLAIN, "  built_for.%s: %s", api->name, api->built_for);
    }
    for (guint i = 0; i < run->devices->len; i++)
        print_device(run->devices->pdata[i], report);
    report_gap(report);
}

static void write_words(struct json *json, const char *key, const GPtrArray *words)
{
    json_begin_list(json, key);
    for (guint i = 0; i < words->len; i++)
        json_text(json, NULL, words->pdata[i]);
    json_end_list(json);
}

static void write_device(const struct device *device, struct json *json)
{
    const struct iprof_device *info = &device->info;
    json_begin_object(json, NULL);
    json_text(json, "host", device->process->part->begin.host);
    json_unsigned(json, "device", device->number);
    json_text(json, "name", info->name);
    json_text(json, "product", info->product);
    json_text(json, "identity", info->identity);
    json_bool(json, "gpu", info->is_gpu);
    json_unsigned(json, "xccs", info->xccs);
    json_text(json, "compute_partition", info->compute_partition);
    json_text(json, "memory_partition", info->memory_partition);
    if (info->apu != IPROF_UNKNOWN)
        json_bool(json, "apu", info->apu == IPROF_YES);
    if (info->xnack != IPROF_UNKNOWN)
        json_bool(json, "xnack", info->xnack == IPROF_YES);
    json_unsigned(json, "compute_units", info->compute_units);
    json_unsigned(json, "clock_mhz", info->clock_mhz);
    json_unsigned(json, "memory_bytes", info->memory_bytes);
    json_end_object(json);
}

static void write_details(const struct run *run, const GPtrArray *parts, struct json *json)
{
    g_autoptr(GPtrArray) hosts = hosts_of(parts);
    g_autofree char *start = start_text(run);
    json_begin_object(json, "metadata");
    json_text(json, "started", start);
    write_words(json, "hosts", hosts);
    json_begin_list(json, "properties");
    g_autoptr(GTree) properties = distinct_properties(run);
    /* The page is made to be sent to others, and does not show the environment. */
    for (GTreeNode *node = json->is_for_page ? NULL : g_tree_node_first(properties); node;
         node = g_tree_node_next(node)) {
        const struct property *property = g_tree_node_key(node);
        json_begin_object(json, NULL);
        json_text(json, "key", property->key);
        json_text(json, "value", property->value);
        json_end_object(json);
    }
    json_end_list(json);
    json_begin_list(json, "devices");
    for (guint i = 0; i < run->devices->len; i++)
        write_device(run->devices->pdata[i], json);
    json_end_list(json);
    json_end_object(json);
}

static void write_metadata(void *self, struct json *json)
{
    const struct analysis *analysis = self;
    const struct run *run = analysis->run;
    g_autoptr(GPtrArray) parts = run_parts_by_rank(run);
    g_autoptr(GPtrArray) command = run_command(run);
    json_text(json, "run", analysis->run_name);
    write_words(json, "command", command);
    json_unsigned(json, "wall_ns", run->wall_ns);
    if (run->options->has_window) {
        json_begin_object(json, "window");
        json_unsigned(json, "from_ns", run->from_ns);
        json_unsigned(json, "to_ns", run->to_ns);
        json_end_object(json);
    }
    const struct iprof_part_end *ending = run_ending(run);
    json_begin_object(json, "exit");
    if (ending && ending->signal)
        json_unsigned(json, "signal", ending->signal);
    else if (ending)
        json_signed(json, "code", ending->exit_code);
    json_end_object(json);
    json_unsigned(json, "hosts", run->hosts);
    json_unsigned(json, "processes", run->pids);
    if (options_flag(run->options, "metadata") || json->is_for_page)
        write_details(run, parts, json);
}

const struct output metadata_output = {
    .open = open_metadata, .tables = print_metadata, .json = write_metadata};
