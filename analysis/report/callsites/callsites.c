/* The table of call sites: what each line of the program cost on the host, and caused on the device. */
#include "output.h"
#include "report/callsites/site_rows.h"
#include "write/text.h"

static void *open_callsites(struct analysis *analysis, GError **error)
{
    (void)error;
    return analysis->report && !analysis->baseline ? analysis->run : NULL;
}

static void add_costs(struct table *table, const struct site_row *site)
{
    table_cell(table, text_duration(site->time_ns).text);
    table_cellf(table, "%" G_GUINT64_FORMAT, site->calls);
    table_cell(table, site->device_ns ? text_duration(site->device_ns).text : "");
}

/* Whether another row would read the same: the line is in a template, which has several instances. */
static bool has_twin(const GPtrArray *sites, unsigned shown, const struct site_row *site)
{
    for (guint i = 0; site->frame->name != site->frame->function && i < shown; i++) {
        const struct site_row *other = sites->pdata[i];
        if (other->frame->label == site->frame->label && other->called->name == site->called->name &&
            other->frame->function != site->frame->function)
            return true;
    }
    return false;
}

static void add_row(struct table *table, const struct site_row *site, bool with_signature,
                    const struct report *report)
{
    g_autofree char *label = site_row_label(site, report);
    table_cellf(table, "%s%s%s", label, with_signature ? ": " : "",
                with_signature ? site->frame->function : "");
    table_cell(table, site->called->name->text);
    add_costs(table, site);
    if (site->process)
        table_cellf(table, "%s:%u", site->process->part->begin.host, site->process->pid);
}

static void print_table(void *data, struct report *report)
{
    struct run *run = data;
    if (options_flag(run->options, "trace"))
        return;
    g_autoptr(GPtrArray) sites = site_rows_new(run, run->options->extended);
    if (!sites->len)
        return;
    struct table *table = table_new(run->options->extended ? "Site|Call|Time|Calls|Device|Process"
                                                           : "Site|Call|Time|Calls|Device");
    unsigned shown = report_rows(report, sites->len, false);
    struct site_row total = {0};
    bool lacks_lines = false, has_libraries = false;
    for (guint i = 0; i < sites->len; i++) {
        const struct site_row *site = sites->pdata[i];
        if (i < shown) {
            add_row(table, site, has_twin(sites, shown, site), report);
            lacks_lines |= !*site->frame->file && site->frame->owner == OWNER_USER;
            has_libraries |= site->frame->owner != OWNER_USER;
        }
        total.calls += site->calls;
        total.time_ns += site->time_ns;
        total.device_ns += site->device_ns;
    }
    if (shown < sites->len) {
        table_begin_rest(table, sites->len - shown);
        table_end_row(table);
    }
    table_cell(table, "Total");
    table_cell(table, "");
    add_costs(table, &total);
    if (run->options->extended)
        table_end_row(table);

    report_gap(report);
    report_line(report, STYLE_HEADING, "Call sites | %u Sites |", sites->len);
    table_print(table, report);
    if (lacks_lines)
        report_line(report, STYLE_PLAIN, "For a file and a line in place of an offset, compile with -g.");
    if (has_libraries)
        report_line(report, STYLE_PLAIN,
                    "Where a stack has no frame of your own, a library's frame is shown.");
    report_gap(report);
}

static void write_site(struct json *json, const struct site_row *site)
{
    json_begin_object(json, NULL);
    site_row_json(site, json);
    json_unsigned(json, "calls", site->calls);
    json_unsigned(json, "time_ns", site->time_ns);
    json_unsigned(json, "device_ns", site->device_ns);
    if (site->process) {
        json_text(json, "host", site->process->part->begin.host);
        json_unsigned(json, "pid", site->process->pid);
        if (site->process->rank >= 0)
            json_signed(json, "rank", site->process->rank);
    }
    json_end_object(json);
}

static void write_json(void *data, struct json *json)
{
    struct run *run = data;
    g_autoptr(GPtrArray) sites = site_rows_new(run, run->options->extended);
    json_begin_list(json, "callsites");
    for (guint i = 0; i < sites->len; i++)
        write_site(json, sites->pdata[i]);
    json_end_list(json);
}

const struct output callsites_output = {.open = open_callsites, .tables = print_table, .json = write_json};
