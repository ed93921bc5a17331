/* Sums the PC samples by kernel and instruction, from the totals or from the single samples that are
 * selected. */
#include "amd/samples.h"

#include <inttypes.h>
#include <string.h>

#include "amd/common.h"
#include "model/compare.h"

struct raw_total {
    uint64_t process;
    uint32_t code_object, address, state;
    uint64_t count, waves;
};

static void free_spot(void *data)
{
    g_array_unref(((struct hot_spot *)data)->states);
    g_free(data);
}

static void free_sampled(void *data)
{
    g_ptr_array_unref(((struct sampled *)data)->spots);
    g_free(data);
}

struct samples *samples_new(struct run *run, bool with_detail)
{
    struct samples samples = {run, g_array_new(false, false, sizeof(struct raw_total)),
                              g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              with_detail || run->options->is_narrowed ? sample_detail_new() : NULL,
                              .kernels = g_ptr_array_new_with_free_func(free_sampled)};
    return g_memdup2(&samples, sizeof samples);
}

void samples_free(struct samples *samples)
{
    g_array_unref(samples->totals);
    g_hash_table_unref(samples->instructions);
    g_ptr_array_unref(samples->kernels);
    sample_detail_free(samples->detail);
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
        struct raw_total raw = {total->process,        total->a, total->b, total->c, values[IPROF_COUNT],
                                values[IPROF_PC_WAVES]};
        g_array_append_val(samples->totals, raw);
        return;
    }
    samples->started += values[IPROF_COUNT];
    samples->flushed += values[IPROF_FLUSHED];
    samples->lost += values[IPROF_LOST];
    samples->stray += values[IPROF_STRAY];
    samples->invalid += values[IPROF_SAMPLER_INVALID];
    samples->interval = MAX(samples->interval, values[IPROF_MAX]);
    if (values[IPROF_SAMPLER_METHOD] == IPROF_PC_STOCHASTIC)
        samples->method = IPROF_PC_STOCHASTIC;
}

void samples_event(struct samples *samples, enum iprof_event kind, const union iprof_any_event *event)
{
    if (kind == IPROF_EVENT_total &&
        (event->total.kind == IPROF_TOTAL_PC || event->total.kind == IPROF_TOTAL_SAMPLER))
        take_total(samples, &event->total);
    if (samples->detail)
        sample_detail_event(samples->detail, kind, event);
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

unsigned samples_begin(struct samples *samples)
{
    if (!samples->detail || !samples->detail->samples->len)
        return 0;
    sample_detail_join(samples->detail);
    samples->is_narrowed = samples->run->options->is_narrowed;
    if (samples->is_narrowed)
        g_array_set_size(samples->totals, 0);
    return SPAN_BIT(SPAN_DEVICE_OP);
}

size_t samples_span(struct samples *samples, const struct span *span, const struct pc_sample **first)
{
    if (span->type != SPAN_DEVICE_OP || !samples->detail || !span->op.dispatch)
        return 0;
    size_t count = sample_detail_find(samples->detail, span->process->id, span->op.dispatch, first);
    for (size_t i = 0; i < count; i++)
        ((struct pc_sample *)*first)[i].was_given = true;
    const struct run *run = samples->run;
    const struct part *part = span->process->part;
    for (; run->options->has_window && count && run_time(part, (*first)->time_ns) < run->from_ns; count--)
        ++*first;
    while (run->options->has_window && count && run_time(part, (*first)[count - 1].time_ns) > run->to_ns)
        count--;
    for (size_t i = 0; i < count && samples->is_narrowed; i++) {
        const struct pc_sample *sample = *first + i;
        struct raw_total raw = {sample->process,
                                sample->code_object,
                                sample->address,
                                sample->state,
                                1,
                                IPROF_PC_WAVE_COUNT(sample->state)};
        g_array_append_val(samples->totals, raw);
    }
    return count;
}

void samples_each_unassigned(const struct samples *samples,
                             void (*take)(void *data, const struct pc_sample *sample), void *data)
{
    for (guint i = 0; samples->detail && !samples->is_narrowed && i < samples->detail->samples->len; i++)
        if (!g_array_index(samples->detail->samples, struct pc_sample, i).was_given)
            take(data, &g_array_index(samples->detail->samples, struct pc_sample, i));
}

const struct iprof_instruction *
samples_instruction(const struct samples *samples, const struct pc_sample *sample, const struct name **kernel)
{
    struct run *run = samples->run;
    g_autofree char *key = instruction_key(sample->process, sample->code_object, sample->address);
    const struct iprof_instruction *at = g_hash_table_lookup(samples->instructions, key);
    *kernel = at ? hardware_kernel(run, run_part(run, sample->process), names_intern(run->names, at->symbol))
                 : NULL;
    return *kernel ? at : NULL;
}

void hot_spot_add_states(const struct hot_spot *spot, int xcc, struct wave_states *states)
{
    for (guint i = 0; i < spot->states->len; i++) {
        const struct state_count *count = &g_array_index(spot->states, struct state_count, i);
        if (xcc < 0 || (int)IPROF_PC_XCC(count->state) == xcc)
            wave_states_add(states, count->state, count->samples, count->waves);
    }
}

struct wave_states sampled_states(const struct sampled *kernel, int xcc)
{
    struct wave_states states = {0};
    for (guint i = 0; i < kernel->spots->len; i++)
        hot_spot_add_states(kernel->spots->pdata[i], xcc, &states);
    return states;
}

static bool is_same_state(uint32_t a, uint32_t b)
{
    return IPROF_PC_XCC(a) == IPROF_PC_XCC(b) && !((a ^ b) & IPROF_PC_HAS_STATE) &&
           outcome_of(a) == outcome_of(b);
}

static void add_state(struct hot_spot *spot, const struct raw_total *total)
{
    if (!spot->states)
        spot->states = g_array_new(false, true, sizeof(struct state_count));
    guint at = 0;
    while (at < spot->states->len &&
           !is_same_state(g_array_index(spot->states, struct state_count, at).state, total->state))
        at++;
    g_array_set_size(spot->states, MAX(spot->states->len, at + 1));
    struct state_count *count = &g_array_index(spot->states, struct state_count, at);
    *count = (struct state_count){total->state, count->samples + total->count, count->waves + total->waves};
}

static void add_hits(struct hits *hits, const struct raw_total *total)
{
    hits->all += total->count;
    hits->of_xcc[IPROF_PC_XCC(total->state)] += total->count;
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
        kernel->spots = g_ptr_array_new_with_free_func(free_spot);
    struct hot_spot *spot = item_for(
        known, g_strdup_printf("%u %p %" PRIx64 " %p", device->index, at->symbol, at->address, at->text),
        kernel->spots, &(struct hot_spot){at->symbol, at->file, at->text, at->address, at->offset, at->line},
        sizeof *spot);
    kernel->xccs = MAX(kernel->xccs, IPROF_PC_XCC(total->state) + 1);
    add_hits(&kernel->hits, total);
    add_hits(&spot->hits, total);
    add_state(spot, total);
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
