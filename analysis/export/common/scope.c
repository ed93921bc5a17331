/* Decides which spans and totals belong to the domains that were asked for, and applies the kernel filters.
 */
#include "export/common/scope.h"

#include <string.h>

#include "export/common/export.h"
#include "export/common/vocabulary.h"

enum verdict {
    UNDECIDED,
    KEPT,
    DROPPED
};

/* Of one name. It is looked up for every span, so each verdict is worked out once. */
struct verdicts {
    enum verdict as_function, as_kernel;
};

struct interval {
    uint64_t first, last;
};

struct scope {
    struct run *run;
    char **domains;
    bool has_kernels, has_copies, has_allocations, has_markers;
    GRegex *include, *exclude; /* or NULL */
    GArray *iterations;        /* struct interval, counting from 1; empty for all */
    GArray *verdicts;          /* by name index */
    GHashTable *launches;      /* how many there were so far, by process, device and symbol */
    uint64_t dispatches, counted;
};

static bool compile(const struct options *options, const char *key, GRegex **regex, GError **error)
{
    const char *pattern = export_setting(options, key);
    *regex = pattern ? g_regex_new(pattern, G_REGEX_RAW, 0, error) : NULL;
    return !pattern || *regex;
}

struct scope *scope_new(struct run *run, GError **error)
{
    struct scope *scope = g_new(struct scope, 1);
    *scope = (struct scope){.run = run,
                            .domains = export_settings(run->options, "domain"),
                            .iterations = g_array_new(false, false, sizeof(struct interval)),
                            .verdicts = g_array_new(false, true, sizeof(struct verdicts)),
                            .launches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    scope->has_kernels = scope_has(scope, "KERNEL_DISPATCH") || scope_has(scope, "COUNTER_COLLECTION");
    scope->has_copies = scope_has(scope, "MEMORY_COPY");
    scope->has_allocations = scope_has(scope, "MEMORY_ALLOCATION");
    scope->has_markers = scope_has(scope, "MARKER_API");
    g_auto(GStrv) ranges = export_settings(run->options, "kernel_iteration_range");
    for (char **range = ranges; *range; range++) {
        char *rest;
        struct interval interval = {g_ascii_strtoull(*range, &rest, 10)};
        interval.last = *rest == '-' ? g_ascii_strtoull(rest + 1, NULL, 10) : interval.first;
        g_array_append_val(scope->iterations, interval);
    }
    if (compile(run->options, "kernel_include_regex", &scope->include, error) &&
        compile(run->options, "kernel_exclude_regex", &scope->exclude, error))
        return scope;
    scope_free(scope);
    return NULL;
}

void scope_free(struct scope *scope)
{
    if (!scope)
        return;
    g_strfreev(scope->domains);
    g_clear_pointer(&scope->include, g_regex_unref);
    g_clear_pointer(&scope->exclude, g_regex_unref);
    g_array_unref(scope->iterations);
    g_array_unref(scope->verdicts);
    g_hash_table_unref(scope->launches);
    g_free(scope);
}

bool scope_has(const struct scope *scope, const char *domain)
{
    return g_strv_contains((const char *const *)scope->domains, domain);
}

static bool keeps_function(struct scope *scope, const struct function *function)
{
    struct verdicts *verdicts = export_slot(scope->verdicts, function->name->index, sizeof *verdicts);
    if (verdicts->as_function == UNDECIDED)
        verdicts->as_function = scope_has(scope, vocabulary_domain(scope->run, function)) ? KEPT : DROPPED;
    return verdicts->as_function == KEPT;
}

bool scope_keeps_span(struct scope *scope, const struct span *span)
{
    switch (span->type) {
    case SPAN_CALL:
        return keeps_function(scope, span->call.function);
    case SPAN_DEVICE_OP:
        return span->op.operation->info.kind == IPROF_KIND_KERNEL
                   ? scope->has_kernels
                   : span->op.operation->info.kind == IPROF_KIND_COPY && scope->has_copies;
    case SPAN_RANGE:
        return scope->has_markers;
    case SPAN_ALLOCATION:
        return scope->has_allocations;
    default:
        return true;
    }
}

bool scope_keeps_row(const struct scope *scope, enum row_table table, const struct row *row)
{
    if (table == ROWS_API) {
        const struct api api = {row->key.backend, row->heading};
        return scope_has(
            scope, vocabulary_domain(scope->run, &(struct function){.api = &api, .name = row->key.name}));
    }
    if (table == ROWS_DEVICE && row->key.operation.kind == IPROF_KIND_KERNEL)
        return scope->has_kernels;
    if (table == ROWS_DEVICE)
        return row->key.operation.kind == IPROF_KIND_COPY && scope->has_copies;
    return table == ROWS_MARKERS ? scope->has_markers : scope->has_copies;
}

static bool matches_name(struct scope *scope, const struct name *name)
{
    struct verdicts *verdicts = export_slot(scope->verdicts, name->index, sizeof *verdicts);
    if (verdicts->as_kernel == UNDECIDED) {
        bool is_included = !scope->include || g_regex_match(scope->include, name->text, 0, NULL);
        bool is_excluded = scope->exclude && g_regex_match(scope->exclude, name->text, 0, NULL);
        verdicts->as_kernel = is_included && !is_excluded ? KEPT : DROPPED;
    }
    return verdicts->as_kernel == KEPT;
}

static bool matches_iteration(struct scope *scope, const struct span *dispatch)
{
    char *key = g_strdup_printf("%u %u %u", dispatch->process->index, dispatch->op.queue->device->index,
                                dispatch->op.operation->symbol->index);
    gsize iteration = GPOINTER_TO_SIZE(g_hash_table_lookup(scope->launches, key)) + 1;
    g_hash_table_insert(scope->launches, key, GSIZE_TO_POINTER(iteration));
    for (guint i = 0; i < scope->iterations->len; i++) {
        const struct interval *interval = &g_array_index(scope->iterations, struct interval, i);
        if (interval->first <= iteration && iteration <= interval->last)
            return true;
    }
    return false;
}

bool scope_counts(struct scope *scope, const struct span *dispatch, const struct name *name)
{
    bool counts =
        matches_name(scope, name) && (!scope->iterations->len || matches_iteration(scope, dispatch));
    scope->dispatches++;
    scope->counted += counts;
    return counts;
}

void scope_finish(const struct scope *scope)
{
    if (!scope->dispatches || scope->counted)
        return;
    bool has_names = g_hash_table_size(scope->launches) > 0;
    run_warn(scope->run, IPROF_LOSS_NONE, "No dispatch passes %s, so no counters were exported.%s",
             has_names         ? "--kernel-iteration-range"
             : !scope->exclude ? "--kernel-include-regex"
             : !scope->include ? "--kernel-exclude-regex"
                               : "--kernel-include-regex and --kernel-exclude-regex",
             has_names ? " The launches of each kernel count from 1." : "");
}
