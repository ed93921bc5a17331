/* Sums the totals of a run's call stacks by their site. */
#include "report/callsites/site_rows.h"

#include <string.h>

#include "model/compare.h"

/* Rows of one source line compare equal, however many copies of it the compiler made. */
static int compare_lines(const struct site_row *a, const struct site_row *b)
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
        RETURN_IF_DIFFERENT(a->process->rank, b->process->rank);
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
    const struct site_row *site = data;
    return (g_direct_hash(site->frame->place) * 31 + site->called->name->index) * 31 +
           g_direct_hash(site->process);
}

static int compare_costs(const void *left, const void *right)
{
    const struct site_row *a = *(struct site_row *const *)left, *b = *(struct site_row *const *)right;
    RETURN_IF_DIFFERENT(MAX(b->time_ns, b->device_ns), MAX(a->time_ns, a->device_ns));
    return compare_lines(a, b);
}

static void add_process(struct run *run, bool by_process, struct process *process, GHashTable *known,
                        GPtrArray *sites)
{
    EACH_TOTAL (total, &process->totals) {
        const struct stack *stack =
            total->key.kind == IPROF_TOTAL_SITE ? stacks_find(run->stacks, process, total->key.a) : NULL;
        if (!stack)
            continue;
        struct site_row wanted = {run_function(run, process, total->key.b), stack->site,
                                  by_process ? process->first_image : NULL};
        if (wanted.called->hidden)
            continue;
        struct site_row *site = g_hash_table_lookup(known, &wanted);
        if (!site) {
            site = g_memdup2(&wanted, sizeof wanted);
            g_hash_table_add(known, site);
            g_ptr_array_add(sites, site);
        }
        /* The copy with the lowest offset is shown, so that the order of the events does not matter. */
        if (wanted.frame->offset < site->frame->offset)
            site->frame = wanted.frame;
        site->calls += total->values[IPROF_COUNT];
        site->time_ns += total->values[IPROF_TIME];
        site->device_ns += total->values[IPROF_DEVICE_TIME];
    }
}

GPtrArray *site_rows_new(struct run *run, bool by_process)
{
    GPtrArray *sites = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) known = g_hash_table_new(hash_site, same_site);
    for (guint i = 0; i < run->processes->len; i++)
        add_process(run, by_process, run->processes->pdata[i], known, sites);
    g_ptr_array_sort(sites, compare_costs);
    return sites;
}

char *site_row_label(const struct site_row *row, const struct report *report)
{
    const struct stack_frame *frame = row->frame;
    if (!*frame->name)
        return g_strdup(frame->place);
    return *frame->file || !report->is_terminal ? g_strdup_printf("%s in %s", frame->place, frame->name)
                                                : g_strdup_printf("%s in %s", frame->name, frame->place);
}

void site_row_json(const struct site_row *row, struct json *json)
{
    json_text(json, "backend", row->called->api->name);
    json_text(json, "name", row->called->name->text);
    json_text(json, "function", row->frame->function);
    json_text(json, "file", row->frame->file);
    json_unsigned(json, "line", row->frame->line);
    json_text(json, "module", row->frame->module);
    json_unsigned(json, "offset", row->frame->offset);
}
