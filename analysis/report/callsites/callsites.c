/* The table of call sites: what each line of the program cost on the host, and caused on the device. */
#include <string.h>

#include "model/compare.h"
#include "model/stacks.h"
#include "output.h"
#include "write/text.h"

struct callsites {
    struct run *run;
};

struct site {
    const struct function *called;
    const struct stack_frame *frame;
    const struct process *process; /* with -e, else NULL */
    uint64_t calls, time_ns, device_ns;
};

static void *open_callsites(struct analysis *analysis, GError **error)
{
    (void)error;
    if (!analysis->report || analysis->baseline)
        return NULL;
    struct callsites *self = g_new(struct callsites, 1);
    *self = (struct callsites){analysis->run};
    return self;
}

/* Zero for one line, however many copies of it the compiler made. */
static int compare_lines(const struct site *a, const struct site *b)
{
    RETURN_IF_ORDERED(strcmp(a->frame->file, b->frame->file));
    RETURN_IF_DIFFERENT(a->frame->line, b->frame->line);
    if (!a->frame->line) {
        RETURN_IF_ORDERED(strcmp(a->frame->module, b->frame->module));
        RETURN_IF_DIFFERENT(a->frame->offset, b->frame->offset);
    }
    RETURN_IF_ORDERED(strcmp(a->frame->function, b->frame->function));
    RETURN_IF_ORDERED(strcmp(a->called->name->text, b->called->name->text));
    if (a->process) {
        RETURN_IF_DIFFERENT(a->process->part->begin.rank, b->process->part->begin.rank);
        RETURN_IF_DIFFERENT(a->process->id, b->process->id);
    }
    return 0;
}

static gboolean same_site(const void *a, const void *b)
{
    return compare_lines(a, b) == 0;
}

static guint hash_site(const void *data)
{
    const struct site *site = data;
    return (g_direct_hash(site->frame->place) * 31 + site->called->name->index) * 31 +
           g_direct_hash(site->process);
}

static int compare_costs(const void *left, const void *right)
{
    const struct site *a = *(struct site *const *)left, *b = *(struct site *const *)right;
    RETURN_IF_DIFFERENT(MAX(b->time_ns, b->device_ns), MAX(a->time_ns, a->device_ns));
    return compare_lines(a, b);
}

static void add_process(const struct callsites *self, struct process *process, GHashTable *known,
                        GPtrArray *sites)
{
    EACH_TOTAL (total, &process->totals) {
        const struct stack *stack = total->key.kind == IPROF_TOTAL_SITE
                                        ? stacks_find(self->run->stacks, process, total->key.a)
                                        : NULL;
        if (!stack)
            continue;
        struct site wanted = {run_function(self->run, process, total->key.b), stack->site,
                              self->run->options->extended ? process->first_image : NULL};
        if (wanted.called->hidden)
            continue;
        struct site *site = g_hash_table_lookup(known, &wanted);
        if (!site) {
            site = g_memdup2(&wanted, sizeof wanted);
            g_hash_table_add(known, site);
            g_ptr_array_add(sites, site);
        }
        /* Of a line's copies the first is shown, whatever the order of the events. */
        if (wanted.frame->offset < site->frame->offset)
            site->frame = wanted.frame;
        site->calls += total->values[IPROF_COUNT];
        site->time_ns += total->values[IPROF_TIME];
        site->device_ns += total->values[IPROF_DEVICE_TIME];
    }
}

/* The costliest first, on the host or on the device. */
static GPtrArray *sum_sites(const struct callsites *self)
{
    GPtrArray *sites = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_site, same_site);
    for (guint i = 0; i < self->run->processes->len; i++)
        add_process(self, self->run->processes->pdata[i], known, sites);
    g_ptr_array_sort(sites, compare_costs);
    return sites;
}

static void add_costs(struct table *table, const struct site *site)
{
    table_cell(table, text_duration(site->time_ns).text);
    table_cellf(table, "%" G_GUINT64_FORMAT, site->calls);
    table_cell(table, site->device_ns ? text_duration(site->device_ns).text : "");
}

static void add_row(struct table *table, const struct site *site)
{
    /* The place comes first, since a long name is cut at its end. */
    const struct stack_frame *frame = site->frame;
    table_cellf(table, "%s%s%s", frame->place, *frame->function ? " in " : "", frame->function);
    table_cell(table, site->called->name->text);
    add_costs(table, site);
    if (site->process)
        table_cellf(table, "%s:%u", site->process->part->begin.host, site->process->pid);
}

static void print_table(void *data, struct report *report)
{
    const struct callsites *self = data;
    if (options_flag(self->run->options, "trace"))
        return;
    g_autoptr(GPtrArray) sites = sum_sites(self);
    if (!sites->len)
        return;
    struct table *table = table_new(self->run->options->extended ? "Site|Call|Time|Calls|Device|Process"
                                                                 : "Site|Call|Time|Calls|Device");
    unsigned shown = report_rows(report, sites->len, false);
    struct site total = {0};
    bool lacks_lines = false;
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = sites->pdata[i];
        if (i < shown) {
            add_row(table, site);
            lacks_lines |= !*site->frame->file;
        }
        total.calls += site->calls;
        total.time_ns += site->time_ns;
        total.device_ns += site->device_ns;
    }
    if (shown < sites->len) {
        table_cellf(table, "(%u more: --all-rows)", sites->len - shown);
        table_end_row(table);
    }
    table_cell(table, "Total");
    table_cell(table, "");
    add_costs(table, &total);
    if (self->run->options->extended)
        table_end_row(table);

    report_gap(report);
    report_line(report, STYLE_HEADING, "Call sites | %u Sites |", sites->len);
    table_print(table, report);
    if (lacks_lines) {
        report_line(report, STYLE_PLAIN, "For a file and a line in place of an offset, compile with -g.");
        report_gap(report);
    }
}

static void write_site(struct json *json, const struct site *site)
{
    json_begin_object(json, NULL);
    json_text(json, "backend", site->called->api->name);
    json_text(json, "name", site->called->name->text);
    json_text(json, "function", site->frame->function);
    json_text(json, "file", site->frame->file);
    json_unsigned(json, "line", site->frame->line);
    json_text(json, "module", site->frame->module);
    json_unsigned(json, "offset", site->frame->offset);
    json_unsigned(json, "calls", site->calls);
    json_unsigned(json, "time_ns", site->time_ns);
    json_unsigned(json, "device_ns", site->device_ns);
    if (site->process) {
        json_text(json, "host", site->process->part->begin.host);
        json_unsigned(json, "pid", site->process->pid);
        if (site->process->part->begin.rank >= 0)
            json_signed(json, "rank", site->process->part->begin.rank);
    }
    json_end_object(json);
}

static void write_json(void *data, struct json *json)
{
    g_autoptr(GPtrArray) sites = sum_sites(data);
    json_begin_list(json, "callsites");
    for (guint i = 0; i < sites->len; i++)
        write_site(json, sites->pdata[i]);
    json_end_list(json);
}

static void close_callsites(void *data)
{
    struct callsites *self = data;
    g_free(self);
}

const struct output callsites_output = {
    .open = open_callsites, .tables = print_table, .json = write_json, .close = close_callsites};
