/* Turns the driver's paging events into spans, and finds the kernel that each belongs to. */
#include "amd/page_faults.h"

#include <inttypes.h>
#include <string.h>

#include "amd/common.h"
#include "model/filter.h"

#define ATTACHMENT_PAGING (ATTACHMENT_PRIVATE + 1)
#define ATTACHMENT_REACH (ATTACHMENT_PRIVATE + 2) /* words: a dispatch, then its allocations */
#define PAGE_BYTES 4096
#define CAUSE_GPU_FAULT 1
#define CANDIDATES_NAMED 3

struct held {
    const struct process *process;
    struct span_allocation allocation;
};

struct blame {
    struct run *run;
    GArray *running;     /* struct span */
    GHashTable *reaches; /* by key_of(): a GArray of the addresses of a dispatch's allocations */
    GTree *held;         /* struct held */
};

const char *paging_kind_name(enum iprof_paging_kind kind)
{
    static const char *const names[IPROF_PAGING_KIND_COUNT] = {"fault", "migration", "eviction"};
    return names[kind];
}

const char *paging_cause_name(const struct iprof_paging *event)
{
    static const char *const migrations[] = {"prefetch", "GPU fault", "CPU fault", "memory pressure"};
    static const char *const evictions[] = {"shared memory", "user pointer", "memory pressure",
                                            "suspend",       "checkpoint",   "restore"};
    if (event->kind == IPROF_PAGING_FAULT)
        return event->flags & IPROF_PAGING_WRITE  ? "write"
               : event->flags & IPROF_PAGING_HALF ? "unknown"
                                                  : "read";
    if (event->kind == IPROF_PAGING_MIGRATION)
        return event->cause < G_N_ELEMENTS(migrations) ? migrations[event->cause] : "unknown";
    bool is_known = event->cause < G_N_ELEMENTS(evictions) && !(event->flags & IPROF_PAGING_HALF);
    return is_known ? evictions[event->cause] : "unknown";
}

const char *paging_direction_name(const struct iprof_paging *event)
{
    if (event->kind != IPROF_PAGING_MIGRATION)
        return NULL;
    return direction_name(event->flags & IPROF_PAGING_FROM_HOST ? IPROF_DIRECTION_H2D
                          : event->flags & IPROF_PAGING_TO_HOST ? IPROF_DIRECTION_D2H
                                                                : IPROF_DIRECTION_D2D);
}

static void add_paging(struct run *run, struct order *order, const struct iprof_paging *event)
{
    static const char *const labels[IPROF_PAGING_KIND_COUNT][2] = {
        {"Page faults", "Page fault"}, {"Migrations", "Migration"}, {"Queue evictions", "Queues evicted"}};
    if (event->kind >= IPROF_PAGING_KIND_COUNT || event->end_ns < event->start_ns)
        return;
    g_autoptr(GString) facts = g_string_new(NULL);
    g_string_printf(facts, "cause|%s|", paging_cause_name(event));
    if (event->kind != IPROF_PAGING_EVICTION)
        g_string_append_printf(facts, "address|%#" PRIx64 "|", event->address);
    if (event->kind == IPROF_PAGING_MIGRATION)
        g_string_append_printf(facts, "bytes|%" PRIu64 "|direction|%s|", event->bytes,
                               paging_direction_name(event));
    for (size_t i = 0; i < facts->len; i++)
        if (facts->str[i] == '|')
            facts->str[i] = '\0';

    struct process *process = run_process(run, event->process);
    struct span span = {.start_ns = event->start_ns,
                        .end_ns = event->end_ns,
                        .process = process,
                        .note = {labels[event->kind][0],
                                 names_intern(run->names, labels[event->kind][1]),
                                 run_device(run, process, event->device),
                                 {ATTACHMENT_ARGUMENTS, (uint32_t)facts->len, facts->str}}};
    order_note(order, &span);
    /* A kernel can fault as it starts, and its times come from another clock. */
    span.start_ns = span.end_ns = event->start_ns + (event->end_ns - event->start_ns) / 2;
    span.note.track = NULL;
    span.note.attachment = (struct attachment){ATTACHMENT_PAGING, sizeof *event, event};
    order_note(order, &span);
}

static void add_reach(struct run *run, struct order *order, const struct iprof_reach *event)
{
    g_autoptr(GArray) words = g_array_new(false, false, sizeof(uint64_t));
    g_array_append_val(words, event->dispatch);
    g_array_append_vals(words, event->allocations.items, event->allocations.count);
    order_note(order, &(struct span){
                          .start_ns = event->submit_ns,
                          .end_ns = event->submit_ns,
                          .process = run_process(run, event->process),
                          .note.attachment = {ATTACHMENT_REACH, words->len * sizeof(uint64_t), words->data}});
}

void paging_event(struct run *run, struct order *order, enum iprof_event kind,
                  const union iprof_any_event *event)
{
    if (event->part.process == iprof_part_of(event->part.process))
        return;
    if (kind == IPROF_EVENT_paging)
        add_paging(run, order, &event->paging);
    else if (kind == IPROF_EVENT_reach)
        add_reach(run, order, &event->reach);
}

static void *key_of(const struct process *process, uint64_t dispatch)
{
    return GSIZE_TO_POINTER((uint64_t)process->index << 40 ^ dispatch);
}

/* Ranges that overlap are equal. */
static int compare_held(const void *left, const void *right, void *unused)
{
    (void)unused;
    const struct held *a = left, *b = right;
    if (a->process != b->process)
        return a->process->index < b->process->index ? -1 : 1;
    const struct span_allocation *x = &a->allocation, *y = &b->allocation;
    if (x->address < y->address)
        return -(y->address - x->address >= (uint64_t)x->bytes);
    return x->address - y->address >= (uint64_t)y->bytes;
}

struct blame *blame_new(struct run *run)
{
    struct blame blame = {run, g_array_new(false, false, sizeof(struct span)),
                          g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                          g_tree_new_full(compare_held, NULL, g_free, NULL)};
    return g_memdup2(&blame, sizeof blame);
}

void blame_free(struct blame *blame)
{
    if (!blame)
        return;
    g_array_unref(blame->running);
    g_hash_table_unref(blame->reaches);
    g_tree_unref(blame->held);
    g_free(blame);
}

static void take_allocation(struct blame *blame, const struct span *span)
{
    struct held held = {span->process, span->allocation};
    held.allocation.bytes = MAX(held.allocation.bytes, 1);
    while (g_tree_remove(blame->held, &held))
        ;
    if (span->allocation.bytes > 0) {
        struct held *kept = g_memdup2(&held, sizeof held);
        g_tree_insert(blame->held, kept, kept);
    }
}

static void take_reach(struct blame *blame, const struct span *span)
{
    const uint64_t *words = span->note.attachment.data;
    GArray *addresses = g_array_new(false, false, sizeof *words);
    g_array_append_vals(addresses, words + 1, span->note.attachment.bytes / sizeof *words - 1);
    g_hash_table_insert(blame->reaches, key_of(span->process, words[0]), addresses);
}

static bool reaches(const struct blame *blame, const struct span *op,
                    const struct span_allocation *allocation)
{
    const GArray *addresses = g_hash_table_lookup(blame->reaches, key_of(op->process, op->op.dispatch));
    for (guint i = 0; allocation && addresses && i < addresses->len; i++)
        if (g_array_index(addresses, uint64_t, i) == allocation->address)
            return true;
    return false;
}

static void forget_finished(struct blame *blame, uint64_t now_ns)
{
    for (guint i = blame->running->len; i-- > 0;) {
        const struct span *op = &g_array_index(blame->running, struct span, i);
        if (op->end_ns >= now_ns)
            continue;
        g_hash_table_remove(blame->reaches, key_of(op->process, op->op.dispatch));
        g_array_remove_index(blame->running, i);
    }
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(struct name *const *)left)->text, (*(struct name *const *)right)->text);
}

static struct name *name_of_several(struct run *run, GPtrArray *names)
{
    if (names->len > CANDIDATES_NAMED)
        return names_intern(run->names, "(one of several kernels)");
    g_ptr_array_sort(names, compare_names);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++)
        g_string_append_printf(text, "%s%s", i ? "; " : "", ((struct name *)names->pdata[i])->text);
    return names_printf(run->names, "(one of %s)", text->str);
}

static void find_kernel(struct blame *blame, const struct span *span, bool by_arguments,
                        struct blamed *blamed)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    unsigned dispatches = 0;
    for (guint i = 0; i < blame->running->len; i++) {
        const struct span *op = &g_array_index(blame->running, struct span, i);
        if (op->process != span->process || op->op.queue->device != blamed->device ||
            (by_arguments && !reaches(blame, op, blamed->allocation)))
            continue;
        if (!dispatches++)
            blamed->operation = op;
        if (!g_ptr_array_find(names, op->op.operation->name, NULL))
            g_ptr_array_add(names, op->op.operation->name);
    }
    blamed->is_one_dispatch = dispatches == 1;
    if (names->len > 1)
        blamed->operation = NULL;
    if (names->len)
        blamed->kernel = names->len == 1 ? names->pdata[0] : name_of_several(blame->run, names);
}

/* A kernel that the options leave out has no span. It may have been running too, and been given the memory.
 */
static void doubt_kernel(struct run *run, struct blamed *blamed)
{
    if (!blamed->operation || !blamed->allocation || !(filter_is_set_in(run) || *run->options->ranges))
        return;
    const struct name *running = blamed->operation->op.operation->name;
    blamed->kernel = names_printf(run->names, "(%s, or a kernel left out)", running->text);
    blamed->operation = NULL;
    blamed->is_one_dispatch = false;
}

bool blame_take(struct blame *blame, const struct span *span, struct blamed *blamed)
{
    if (span->type == SPAN_ALLOCATION)
        take_allocation(blame, span);
    /* A copy engine's queue has no number, and runs no kernel. */
    if (span->type == SPAN_DEVICE_OP && span->op.queue->info.number) {
        forget_finished(blame, span->start_ns);
        g_array_append_val(blame->running, *span);
    }
    if (span->type == SPAN_NOTE && span->note.attachment.tag == ATTACHMENT_REACH)
        take_reach(blame, span);
    if (span->type != SPAN_NOTE || span->note.attachment.tag != ATTACHMENT_PAGING)
        return false;

    *blamed = (struct blamed){*(const struct iprof_paging *)span->note.attachment.data, span->note.device};
    struct iprof_paging *event = &blamed->event;
    uint64_t duration_ns = MIN(event->end_ns - event->start_ns, RUN_MAX_NS);
    event->start_ns = run_time(span->process->part, event->start_ns);
    event->end_ns = event->start_ns + duration_ns;
    forget_finished(blame, span->start_ns);
    struct held page = {span->process, {.address = event->address, .bytes = PAGE_BYTES}};
    const struct held *held = event->kind == IPROF_PAGING_EVICTION ? NULL : g_tree_lookup(blame->held, &page);
    blamed->allocation = held ? &held->allocation : NULL;

    bool is_of_a_kernel = event->kind != IPROF_PAGING_MIGRATION || event->cause == CAUSE_GPU_FAULT;
    if (is_of_a_kernel)
        find_kernel(blame, span, true, blamed);
    if (is_of_a_kernel && !blamed->kernel) {
        find_kernel(blame, span, false, blamed);
        doubt_kernel(blame->run, blamed);
    }
    if (!blamed->kernel && hardware_is_selective(blame->run))
        return false;
    if (!blamed->kernel)
        blamed->kernel = names_printf(blame->run->names, "(%s)",
                                      is_of_a_kernel ? "no timed kernel" : paging_cause_name(event));
    return true;
}
