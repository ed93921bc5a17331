/* Renames the kernels of an export, in its spans and in its totals. */
#include "export/common/kernel_names.h"

#include "export/common/export.h"

/* A kernel under one name, and the dispatches that it has had under it. */
struct renamed {
    const struct operation *original;
    const struct name *range; /* or NULL */
    struct operation operation;
    uint64_t count, time_ns, min_ns, max_ns;
};

struct kernel_names {
    struct run *run;
    bool mangled, truncated, by_range;
    GHashTable *renamed; /* struct renamed, by its first two members */
};

static guint hash_renamed(const void *key)
{
    const struct renamed *renamed = key;
    return g_direct_hash(renamed->original) * 31 + g_direct_hash(renamed->range);
}

static gboolean is_same_renamed(const void *left, const void *right)
{
    const struct renamed *a = left, *b = right;
    return a->original == b->original && a->range == b->range;
}

struct kernel_names *kernel_names_new(struct run *run)
{
    struct kernel_names names = {run, export_setting(run->options, "mangled_kernels"),
                                 export_setting(run->options, "truncate_kernels"),
                                 export_setting(run->options, "kernel_rename")};
    if (!names.mangled && !names.truncated && !names.by_range)
        return NULL;
    names.renamed = g_hash_table_new_full(hash_renamed, is_same_renamed, g_free, NULL);
    return g_memdup2(&names, sizeof names);
}

void kernel_names_free(struct kernel_names *names)
{
    if (names)
        g_hash_table_unref(names->renamed);
    g_free(names);
}

static struct name *spell(const struct kernel_names *names, const struct name *symbol, struct name *usual)
{
    if (!names || (!names->mangled && !names->truncated))
        return usual;
    return names->mangled ? (struct name *)symbol
                          : names_unqualified(names->run->names, (struct name *)symbol);
}

struct name *kernel_names_plain(const struct kernel_names *names, const struct operation *kernel)
{
    return spell(names, kernel->symbol, kernel->name);
}

const struct operation *kernel_names_apply(struct kernel_names *names, const struct span *dispatch)
{
    const struct span_device_op *op = &dispatch->op;
    struct name *range = names->by_range && op->context ? op->context->name : NULL;
    struct renamed *renamed = g_hash_table_lookup(names->renamed, &(struct renamed){op->operation, range});
    if (!renamed) {
        renamed = g_new(struct renamed, 1);
        *renamed = (struct renamed){op->operation, range, *op->operation, .min_ns = UINT64_MAX};
        renamed->operation.name = range ? range : kernel_names_plain(names, op->operation);
        g_hash_table_add(names->renamed, renamed);
    }
    uint64_t duration_ns = span_duration_ns(dispatch);
    renamed->count++;
    renamed->time_ns += duration_ns;
    renamed->min_ns = MIN(renamed->min_ns, duration_ns);
    renamed->max_ns = MAX(renamed->max_ns, duration_ns);
    return &renamed->operation;
}

/* The totals do not say which kernel ran in which range, so these rows are made from the spans. */
static void add_rows_from_spans(const struct kernel_names *names, GPtrArray *rows, uint64_t dispatches)
{
    g_autoptr(GList) all = g_hash_table_get_keys(names->renamed);
    for (const GList *item = all; item; item = item->next) {
        const struct renamed *it = item->data;
        struct row row = {.key = {.name = it->operation.name, .operation.kind = IPROF_KIND_KERNEL},
                          .symbol = it->operation.symbol,
                          .count = it->count,
                          .time_ns = it->time_ns,
                          .min = it->min_ns,
                          .max = it->max_ns};
        g_ptr_array_add(rows, g_memdup2(&row, sizeof row));
        dispatches -= MIN(dispatches, it->count);
    }
    if (dispatches)
        run_warn(
            names->run, IPROF_LOSS_NONE,
            "Kernels are renamed after ranges, so their exported statistics lack the dispatches that have "
            "no detail. The tally has them all.");
}

void kernel_names_apply_to_rows(const struct kernel_names *names, GPtrArray *rows)
{
    uint64_t dispatches = 0;
    for (guint i = rows->len; i--;) {
        struct row *row = rows->pdata[i];
        if (row->key.operation.kind != IPROF_KIND_KERNEL)
            continue;
        dispatches += row->count;
        if (names->by_range)
            g_ptr_array_remove_index(rows, i);
        else
            row->key.name = spell(names, row->symbol, row->key.name);
    }
    if (names->by_range)
        add_rows_from_spans(names, rows, dispatches);
}
