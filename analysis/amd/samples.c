#include "amd/samples.h"

#include <inttypes.h>
#include <string.h>

#include "amd/common.h"
#include "model/compare.h"

struct raw_total {
    uint64_t process;
    uint32_t code_object, address, xcc;
    uint64_t count;
};

static void free_sampled(void *data)
{
    g_ptr_array_unref(((struct sampled *)data)->spots);
    g_free(data);
}

struct samples *samples_new(struct run *run)
{
    struct samples samples = {run, g_array_new(false, false, sizeof(struct raw_total)),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              g_ptr_array_new_with_free_func(free_sampled)};
    return g_memdup2(&samples, sizeof samples);
}

void samples_free(struct samples *samples)
{
    g_array_unref(samples->totals);
    g_hash_table_unref(samples->instructions);
    g_ptr_array_unref(samples->kernels);
    g_free(samples);
}

static char *instruction_key(uint64_t process, uint32_t code_object, uint64_t address)
{
    return g_strdup_printf("%" PRIx64 " %x %" PRIx64, process, code_object, address);
}

static void take_total(struct samples *samples, const struct iprof_total *total)
{
    uint64_t values[IPROF_TOTAL_VALUES] = {0};
    for (uint32_t i = 0; i < MIN(total->values.count, IPROF_TOTAL_VALUES); i++)
        values[i] = total->values.items[i];
    if (total->kind == IPROF_TOTAL_PC) {
        struct raw_total raw = {total->process, total->a, total->b, total->c % IPROF_MAX_XCCS,
                                values[IPROF_COUNT]};
        g_array_append_val(samples->totals, raw);
        return;
    }
    samples->started += values[IPROF_COUNT];
    samples->flushed += values[IPROF_FLUSHED];
    samples->lost += values[IPROF_LOST];
    samples->stray += values[IPROF_STRAY];
    samples->interval_us = MAX(samples->interval_us, values[IPROF_MAX]);
}

void samples_event(struct samples *samples, enum iprof_event kind, const union iprof_any_event *event)
{
    if (kind == IPROF_EVENT_total &&
        (event->total.kind == IPROF_TOTAL_PC || event->total.kind == IPROF_TOTAL_SAMPLER))
        take_total(samples, &event->total);
    if (kind != IPROF_EVENT_instruction ||
        event->instruction.process == iprof_part_of(event->instruction.process))
        return;
    struct names *names = samples->run->names;
    struct iprof_instruction *kept = g_memdup2(&event->instruction, sizeof *kept);
    kept->symbol = names_intern(names, *kept->symbol ? kept->symbol : "(unknown kernel)")->text;
    kept->file = names_intern(names, kept->file)->text;
    kept->text = names_intern(names, kept->text)->text;
    g_hash_table_insert(samples->instructions,
                        instruction_key(kept->process, kept->code_object, kept->address), kept);
}

static void add_hits(struct hits *hits, const struct raw_total *total)
{
    hits->all += total->count;
    hits->of_xcc[total->xcc] += total->count;
}

/* Takes the key. A new item is a copy of `initial`, and joins `list`. */
static void *item_for(GHashTable *known, char *key, GPtrArray *list, const void *initial, size_t bytes)
{
    void *item = g_hash_table_lookup(known, key);
    if (!item)
        g_ptr_array_add(list, item = g_memdup2(initial, bytes));
    g_hash_table_insert(known, key, item);
    return item;
}

static void add_total(struct samples *samples, GHashTable *known, const struct raw_total *total)
{
    struct run *run = samples->run;
    g_autofree char *key = instruction_key(total->process, total->code_object, total->address);
    const struct iprof_instruction *at = g_hash_table_lookup(samples->instructions, key);
    samples->stray += at ? 0 : total->count;
    const struct name *name =
        at ? hardware_kernel(run, run_part(run, total->process), names_intern(run->names, at->symbol)) : NULL;
    if (!name)
        return;
    const struct device *device = run_device(run, run_process(run, total->process), at->device)->shared;
    struct sampled *kernel = item_for(
        known, g_strdup_printf("%u %u", name->index, device->index), samples->kernels,
        &(struct sampled){name, device, CLAMP(device->info.xccs, 1, IPROF_MAX_XCCS)}, sizeof *kernel);
    if (!kernel->spots)
        kernel->spots = g_ptr_array_new_with_free_func(g_free);
    struct hot_spot *spot = item_for(
        known, g_strdup_printf("%u %p %" PRIx64 " %p", device->index, at->symbol, at->address, at->text),
        kernel->spots, &(struct hot_spot){at->symbol, at->file, at->text, at->address, at->offset, at->line},
        sizeof *spot);
    kernel->xccs = MAX(kernel->xccs, total->xcc + 1);
    add_hits(&kernel->hits, total);
    add_hits(&spot->hits, total);
    samples->count += total->count;
}

static int compare_spots(const void *left, const void *right)
{
    const struct hot_spot *a = *(struct hot_spot *const *)left, *b = *(struct hot_spot *const *)right;
    RETURN_IF_DIFFERENT(b->hits.all, a->hits.all);
    RETURN_IF_DIFFERENT(a->address, b->address);
    RETURN_IF_ORDERED(strcmp(a->symbol, b->symbol));
    return strcmp(a->text, b->text);
}

static int compare_kernels(const void *left, const void *right)
{
    const struct sampled *a = *(struct sampled *const *)left, *b = *(struct sampled *const *)right;
    RETURN_IF_DIFFERENT(b->hits.all, a->hits.all);
    RETURN_IF_DIFFERENT(a->device->index, b->device->index);
    return strcmp(a->kernel->text, b->kernel->text);
}

void samples_finish(struct samples *samples)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < samples->totals->len; i++)
        add_total(samples, known, &g_array_index(samples->totals, struct raw_total, i));
    for (guint i = 0; i < samples->kernels->len; i++)
        g_ptr_array_sort(((struct sampled *)samples->kernels->pdata[i])->spots, compare_spots);
    g_ptr_array_sort(samples->kernels, compare_kernels);
}
