/* The tables of --page-faults: by GPU from the totals, and by kernel and by allocation from the detail. */
#include <inttypes.h>
#include <string.h>

#include "amd/common.h"
#include "amd/page_faults.h"
#include "model/compare.h"
#include "output.h"
#include "write/text.h"

struct cost {
    uint64_t count, time_ns, bytes;
};

/* Of a device, a kernel or an allocation. */
struct row {
    const char *name; /* interned */
    const char *symbol;
    const struct device *device;
    struct span_allocation allocation; /* no bytes if there is none */
    uint32_t pid;
    struct cost costs[IPROF_PAGING_KIND_COUNT];
};

struct rows {
    GHashTable *by_name;
    GPtrArray *all;
};

struct raw_total {
    uint64_t process;
    uint32_t kind, device;
    uint64_t values[IPROF_TOTAL_VALUES];
};

struct faults {
    struct analysis *analysis;
    GArray *totals; /* struct raw_total */
    struct blame *blame;
    struct rows devices, kernels, allocations;
    struct row unseen; /* the totals, less what the detail has */
    uint64_t halves;
};

static struct rows rows_new(void)
{
    return (struct rows){g_hash_table_new(NULL, NULL), g_ptr_array_new_with_free_func(g_free)};
}

static struct row *row_for(struct rows *rows, struct row wanted)
{
    struct row *row = g_hash_table_lookup(rows->by_name, wanted.name);
    if (!row) {
        row = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_insert(rows->by_name, (char *)row->name, row);
        g_ptr_array_add(rows->all, row);
    }
    return row;
}

static void add_cost(struct cost *into, struct cost cost)
{
    into->count += cost.count;
    into->time_ns += cost.time_ns;
    into->bytes += cost.bytes;
}

static void *open_faults(struct analysis *analysis, GError **error)
{
    (void)error;
    struct faults faults = {analysis,   g_array_new(false, false, sizeof(struct raw_total)),
                            NULL,       rows_new(),
                            rows_new(), rows_new()};
    return g_memdup2(&faults, sizeof faults);
}

static void take_event(void *data, enum iprof_event kind, const union iprof_any_event *event)
{
    struct faults *self = data;
    paging_event(self->analysis->run, self->analysis->order, kind, event);
    if (kind != IPROF_EVENT_total || event->total.kind != IPROF_TOTAL_PAGING ||
        event->total.process == iprof_part_of(event->total.process))
        return;
    struct raw_total total = {event->total.process, event->total.a, event->total.b};
    for (uint32_t i = 0; i < MIN(event->total.values.count, IPROF_TOTAL_VALUES); i++)
        total.values[i] = event->total.values.items[i];
    g_array_append_val(self->totals, total);
}

static bool begin(void *data, unsigned *types, GError **error)
{
    (void)error;
    struct faults *self = data;
    struct run *run = self->analysis->run;
    for (guint i = 0; i < self->totals->len; i++) {
        const struct raw_total *total = &g_array_index(self->totals, struct raw_total, i);
        const struct device *device =
            run_device(run, run_process(run, total->process), total->device)->shared;
        struct row *row = row_for(&self->devices, (struct row){device->label, .device = device});
        if (total->kind >= IPROF_PAGING_KIND_COUNT)
            continue; /* it only says that the device was watched */
        struct cost cost = {total->values[IPROF_COUNT], total->values[IPROF_TIME],
                            total->values[IPROF_BYTES]};
        add_cost(&row->costs[total->kind], cost);
        add_cost(&self->unseen.costs[total->kind], cost);
        self->halves += total->values[IPROF_FAILED];
    }
    if (self->analysis->report && !self->analysis->baseline &&
        hardware_was_asked(run, IPROF_RECORD_PAGE_FAULTS))
        self->blame = blame_new(run);
    *types = self->blame ? BLAME_SPANS : 0;
    return true;
}

static struct row *allocation_row(struct faults *self, const struct span *span, const struct blamed *blamed)
{
    struct run *run = self->analysis->run;
    const struct span_allocation *allocation = blamed->allocation;
    if (!allocation)
        return row_for(&self->allocations,
                       (struct row){names_intern(run->names, "(other memory, as from malloc)")->text});
    g_autofree char *owner =
        run->pids > 1 ? g_strdup_printf(" in %s:%u", span->process->part->begin.host, span->process->pid)
                      : NULL;
    const struct name *name =
        names_printf(run->names, "%s %s at %#" PRIx64 "%s", text_bytes(allocation->bytes).text,
                     memory_name(allocation->memory), allocation->address, owner ? owner : "");
    return row_for(&self->allocations,
                   (struct row){name->text, .allocation = *allocation, .pid = span->process->pid});
}

static void take_span(void *data, const struct span *span)
{
    struct faults *self = data;
    struct blamed blamed;
    if (!blame_take(self->blame, span, &blamed))
        return;
    enum iprof_paging_kind kind = blamed.event.kind;
    struct cost cost = {1, blamed.event.end_ns - blamed.event.start_ns, blamed.event.bytes};
    const char *symbol = blamed.operation ? blamed.operation->op.operation->symbol->text : NULL;
    add_cost(&row_for(&self->kernels, (struct row){blamed.kernel->text, symbol})->costs[kind], cost);
    if (kind != IPROF_PAGING_EVICTION)
        add_cost(&allocation_row(self, span, &blamed)->costs[kind], cost);
    struct cost *unseen = &self->unseen.costs[kind];
    *unseen = (struct cost){unseen->count - MIN(unseen->count, 1),
                            unseen->time_ns - MIN(unseen->time_ns, cost.time_ns),
                            unseen->bytes - MIN(unseen->bytes, cost.bytes)};
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    if (a->device)
        RETURN_IF_DIFFERENT(a->device->index, b->device->index);
    for (unsigned kind = 0; kind < IPROF_PAGING_KIND_COUNT; kind++)
        RETURN_IF_DIFFERENT(b->costs[kind].time_ns, a->costs[kind].time_ns);
    return strcmp(a->name, b->name);
}

static bool end(void *data, GError **error)
{
    (void)error;
    struct faults *self = data;
    struct run *run = self->analysis->run;
    if (!self->blame)
        return true;
    self->unseen.name = "(beyond the per-call detail)";
    const struct cost *unseen = self->unseen.costs;
    if (!hardware_is_selective(run) && (unseen[0].count || unseen[1].count || unseen[2].count))
        row_for(&self->kernels, self->unseen);
    g_ptr_array_sort(self->devices.all, compare_rows);
    g_ptr_array_sort(self->kernels.all, compare_rows);
    g_ptr_array_sort(self->allocations.all, compare_rows);

    if (!self->devices.all->len)
        hardware_explain_absence(run, "--page-faults", "the HSA runtime did not call iprof-c's hook.");
    for (guint i = 0; i < self->devices.all->len; i++)
        if (((struct row *)self->devices.all->pdata[i])->device->info.xnack == IPROF_NO)
            run_warn(
                run, IPROF_LOSS_NONE,
                "--page-faults: XNACK is off, so kernels cannot fault. HSA_XNACK=1 asks the driver for it.");
    if (self->halves)
        run_warn(
            run, IPROF_LOSS_NONE,
            "--page-faults: the driver dropped events: %s came without a start or an end, and others may "
            "be missing.",
            text_count(self->halves).text);
    return true;
}

static void print_rows(struct report *report, const char *title, const struct rows *rows, bool with_evictions)
{
    if (!rows->all->len)
        return;
    g_autofree char *headers = g_strconcat(title, "|Faults|Fault time|Migrations|Migrated",
                                           with_evictions ? "|Evictions|Evicted time" : "", NULL);
    struct table *table = table_new(headers);
    unsigned shown = report_rows(report, rows->all->len, false);
    for (unsigned i = 0; i < shown; i++) {
        const struct row *row = rows->all->pdata[i];
        table_cell(table, row->name);
        for (unsigned kind = 0; kind < (with_evictions ? IPROF_PAGING_KIND_COUNT : IPROF_PAGING_EVICTION);
             kind++) {
            const struct cost *cost = &row->costs[kind];
            table_cellf(table, "%" PRIu64, cost->count);
            struct short_text amount =
                kind == IPROF_PAGING_MIGRATION ? text_bytes(cost->bytes) : text_duration(cost->time_ns);
            table_cell(table, cost->count ? amount.text : "");
        }
    }
    if (shown < rows->all->len)
        table_begin_rest(table, rows->all->len - shown);
    table_print(table, report);
}

static void print_tables(void *data, struct report *report)
{
    const struct faults *self = data;
    if (!self->blame || !(self->devices.all->len + self->kernels.all->len))
        return;
    report_gap(report);
    report_line(report, STYLE_HEADING,
                "Page faults | lower bounds: the driver drops what is not read in time |");
    print_rows(report, hardware_is_selective(self->analysis->run) ? "GPU, in the whole run" : "GPU",
               &self->devices, true);
    print_rows(report, "Kernel", &self->kernels, true);
    print_rows(report, "Allocation", &self->allocations, false);
}

static void write_row(struct json *json, const struct row *row, const char *name_key)
{
    static const char *const keys[IPROF_PAGING_KIND_COUNT][2] = {
        {"faults", "time_ns"}, {"migrations", "migration_ns"}, {"evictions", "eviction_ns"}};
    json_begin_object(json, NULL);
    if (row->device)
        hardware_json_device(json, row->device);
    else
        json_text(json, name_key, row->name);
    if (row->symbol)
        json_text(json, "symbol", row->symbol);
    if (row->allocation.bytes) {
        json_unsigned(json, "pid", row->pid);
        json_text(json, "memory", memory_name(row->allocation.memory));
        json_unsigned(json, "address", row->allocation.address);
        json_signed(json, "bytes", row->allocation.bytes);
    }
    for (unsigned kind = 0; kind < IPROF_PAGING_KIND_COUNT; kind++) {
        json_unsigned(json, keys[kind][0], row->costs[kind].count);
        json_unsigned(json, keys[kind][1], row->costs[kind].time_ns);
    }
    json_unsigned(json, "migrated_bytes", row->costs[IPROF_PAGING_MIGRATION].bytes);
    json_end_object(json);
}

static void write_rows(struct json *json, const char *key, const struct rows *rows, const char *name_key)
{
    json_begin_list(json, key);
    for (guint i = 0; i < rows->all->len; i++)
        write_row(json, rows->all->pdata[i], name_key);
    json_end_list(json);
}

static void write_json(void *data, struct json *json)
{
    const struct faults *self = data;
    if (!self->blame)
        return;
    write_rows(json, "page_faults", &self->kernels, "kernel");
    write_rows(json, "page_faults_by_allocation", &self->allocations, "allocation");
    write_rows(json, "page_faults_by_device", &self->devices, NULL);
}

static void close_faults(void *data)
{
    struct faults *self = data;
    struct rows *all[] = {&self->devices, &self->kernels, &self->allocations};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        g_hash_table_unref(all[i]->by_name);
        g_ptr_array_unref(all[i]->all);
    }
    blame_free(self->blame);
    g_array_unref(self->totals);
    g_free(self);
}

const struct output page_faults_output = {.open = open_faults,
                                          .event = take_event,
                                          .begin = begin,
                                          .span = take_span,
                                          .end = end,
                                          .text = print_tables,
                                          .json = write_json,
                                          .close = close_faults};
