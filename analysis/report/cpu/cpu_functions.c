/* Sums the totals of the sampled stacks by function. */
#include "report/cpu/cpu_functions.h"

#include <string.h>

#include "model/compare.h"
#include "model/cpu.h"

static struct stack_frame identity_of(const struct cpu_function *function)
{
    struct stack_frame frame = {.function = "", .file = "", .module = ""};
    if (function->frame)
        frame = *function->frame;
    if (!*frame.function)
        frame.file = "";
    return frame;
}

static guint hash_function(const void *data)
{
    struct stack_frame frame = identity_of(data);
    return g_str_hash(frame.function) * 31 + g_str_hash(frame.module);
}

static int compare_identities(const void *left, const void *right)
{
    struct stack_frame a = identity_of(left), b = identity_of(right);
    RETURN_IF_ORDERED(strcmp(a.function, b.function));
    RETURN_IF_ORDERED(strcmp(a.file, b.file));
    return strcmp(a.module, b.module);
}

static gboolean same_function(const void *left, const void *right)
{
    return compare_identities(left, right) == 0;
}

static int compare_times(const void *left, const void *right)
{
    const struct cpu_function *a = *(struct cpu_function *const *)left,
                              *b = *(struct cpu_function *const *)right;
    RETURN_IF_DIFFERENT(MAX(b->self_ns, b->site_ns), MAX(a->self_ns, a->site_ns));
    RETURN_IF_DIFFERENT(b->total_ns, a->total_ns);
    return compare_identities(a, b);
}

struct sums {
    GPtrArray *functions;
    GHashTable *known;
};

static struct cpu_function *find_function(const struct sums *sums, const struct stack_frame *frame)
{
    struct cpu_function wanted = {frame}, *function = g_hash_table_lookup(sums->known, &wanted);
    if (!function) {
        g_hash_table_add(sums->known, function = g_memdup2(&wanted, sizeof wanted));
        g_ptr_array_add(sums->functions, function);
    }
    return function;
}

static void add_total(const struct sums *sums, const struct stack *stack, const struct cpu_total *total)
{
    if (stack && stack->site->owner == OWNER_USER) {
        struct cpu_function *site = find_function(sums, stack->site);
        site->site_ns += total->time_ns;
        site->waiting_ns += total->waiting_ns;
    }
    if (!total->time_ns)
        return;
    struct cpu_function *innermost = find_function(sums, stack ? stack->frames : NULL);
    innermost->self_ns += total->time_ns;
    if (!stack)
        innermost->total_ns += total->time_ns;
    for (uint32_t depth = 0; stack && depth < stack->count; depth++) {
        struct cpu_function *function = find_function(sums, &stack->frames[depth]);
        if (function->counted != stack)
            function->total_ns += total->time_ns;
        function->counted = stack;
    }
}

GPtrArray *cpu_functions_new(struct run *run)
{
    g_autoptr(GHashTable) known = g_hash_table_new(hash_function, same_function);
    struct sums sums = {g_ptr_array_new_with_free_func(g_free), known};
    for (guint i = 0; i < run->cpu->totals->len; i++) {
        const struct cpu_total *total = run->cpu->totals->pdata[i];
        if (total->time_ns || total->waiting_ns)
            add_total(&sums, stacks_find_sampled(run->stacks, total->part, total->stack), total);
    }
    g_ptr_array_sort(sums.functions, compare_times);
    return sums.functions;
}
