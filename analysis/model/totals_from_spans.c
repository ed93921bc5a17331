/* Rebuilds a process's totals from its spans. */
#include "model/totals_from_spans.h"

#include <string.h>

#include "iprof/fold.h"
#include "model/cpu.h"

struct thread_fold {
    struct refold *refold;
    const struct thread *thread;
    struct iprof_fold fold;
    /* The calls that may still hold the next one. */
    struct {
        uint64_t *row;
        uint64_t end_ns;
    } open[IPROF_MAX_DEPTH];
};

struct entry {
    struct process *process;
    struct total total;
};

struct refold {
    struct run *run;
    GHashTable *entries;
    GPtrArray *in_order;     /* the same */
    GPtrArray *threads;      /* struct thread_fold, by thread index */
    GHashTable *range_names; /* that were seen */
};

static guint hash_entry(const void *key)
{
    const struct entry *entry = key;
    const struct iprof_total_key *k = &entry->total.key;
    uintptr_t owner = (uintptr_t)entry->process ^ (uintptr_t)entry->total.thread;
    return (((k->kind * 31 + k->a) * 8191 + k->b) * 8191 + k->c) ^ (guint)(owner >> 4);
}

static gboolean same_entry(const void *left, const void *right)
{
    const struct entry *a = left, *b = right;
    return a->process == b->process && a->total.thread == b->total.thread &&
           memcmp(&a->total.key, &b->total.key, sizeof a->total.key) == 0;
}

static uint64_t *find(struct refold *refold, const struct process *process, const struct thread *thread,
                      struct iprof_total_key key)
{
    struct entry wanted = {(struct process *)process, {(struct thread *)thread, key}};
    struct entry *entry = g_hash_table_lookup(refold->entries, &wanted);
    if (!entry) {
        entry = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(refold->entries, entry);
        g_ptr_array_add(refold->in_order, entry);
    }
    return entry->total.values;
}

static uint64_t *find_of_thread(void *data, struct iprof_total_key key)
{
    struct thread_fold *state = data;
    return find(state->refold, state->thread->process, state->thread, key);
}

struct refold *refold_new(struct run *run)
{
    bool any = run->options->is_narrowed;
    for (guint i = 0; i < run->processes->len; i++) {
        struct process *process = run->processes->pdata[i];
        if (process->refold)
            run_clear_totals(process);
        any |= process->refold;
    }
    if (run->options->is_narrowed)
        cpu_refold(run->cpu);
    if (!any)
        return NULL;
    struct refold *refold = g_new(struct refold, 1);
    *refold =
        (struct refold){run, g_hash_table_new_full(hash_entry, same_entry, g_free, NULL), g_ptr_array_new(),
                        g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL)};
    g_ptr_array_set_size(refold->threads, (int)run->threads->len);
    return refold;
}

static struct thread_fold *state_of(struct refold *refold, const struct thread *thread)
{
    struct thread_fold *state = refold->threads->pdata[thread->index];
    if (!state) {
        state = refold->threads->pdata[thread->index] = g_new0(struct thread_fold, 1);
        state->refold = refold;
        state->thread = thread;
        state->fold = (struct iprof_fold){.find = find_of_thread, .totals = state};
    }
    return state;
}

static void fold_facts(struct thread_fold *state, const struct span *span)
{
    const struct span_call *call = &span->call;
    const struct call_facts *facts = call->facts;
    if (facts->has_transfer) {
        uint64_t *traffic =
            find_of_thread(state, (struct iprof_total_key){IPROF_TOTAL_TRAFFIC, call->function->id,
                                                           call->caller, facts->direction});
        traffic[IPROF_COUNT]++;
        traffic[IPROF_BYTES] += facts->transfer_bytes;
        iprof_total_extremes(traffic, facts->transfer_bytes);
    }
    if (facts->stack) {
        uint64_t *site = find_of_thread(
            state, (struct iprof_total_key){IPROF_TOTAL_SITE, facts->stack, call->function->id});
        site[IPROF_COUNT]++;
        site[IPROF_TIME] += span_duration_ns(span);
        for (uint32_t i = 0; i < facts->launched_count; i++)
            site[IPROF_DEVICE_TIME] += facts->launched[i].duration_ns;
    }
}

static void fold_call(struct refold *refold, const struct span *span)
{
    const struct span_call *call = &span->call;
    struct thread_fold *state = state_of(refold, span->thread);
    state->open[call->depth].row = NULL;
    if (span->ending == ENDING_UNFINISHED || span->ending == ENDING_LOST)
        return;
    struct iprof_record record = {
        .function = call->function->id,
        .caller = call->caller,
        .status = call->status,
        .flags = (call->failed ? IPROF_RECORD_FAILED : 0) |
                 (span->ending == ENDING_ABANDONED ? IPROF_RECORD_ABANDONED : 0),
    };
    state->open[call->depth].row = iprof_fold_call(&state->fold, record, span_duration_ns(span));
    state->open[call->depth].end_ns = span->end_ns;
    if (call->depth && state->open[call->depth - 1].row &&
        state->open[call->depth - 1].end_ns >= span->start_ns)
        state->open[call->depth - 1].row[IPROF_NESTED] += span_duration_ns(span);
    if (call->facts)
        fold_facts(state, span);
}

static void fold_device_op(struct refold *refold, const struct span *span)
{
    const struct span_device_op *op = &span->op;
    uint32_t operation = op->operation->info.id;
    find(refold, span->process, NULL,
         (struct iprof_total_key){IPROF_TOTAL_SUBMITTED, operation})[IPROF_COUNT]++;
    uint64_t *device = find(refold, span->process, NULL,
                            (struct iprof_total_key){IPROF_TOTAL_DEVICE, operation, op->queue->info.id,
                                                     span->thread ? span->thread->id : 0});
    iprof_total_add_time(device, span_duration_ns(span));
    device[IPROF_BYTES] += op->bytes;
    uint32_t bucket = iprof_histogram_bucket(span_duration_ns(span)), place = bucket % IPROF_TOTAL_VALUES;
    find(refold, span->process, NULL,
         (struct iprof_total_key){IPROF_TOTAL_DURATIONS, operation, 0, bucket - place})[place]++;
    if (op->context)
        iprof_total_add_time(find(refold, span->process, NULL,
                                  (struct iprof_total_key){IPROF_TOTAL_CONTEXT, op->context->info.id}),
                             span_duration_ns(span));
}

static void fold_cpu(struct cpu *cpu, const struct span_cpu *samples)
{
    struct cpu_total *total = cpu_total_find(cpu, samples->thread->part, samples->stack_id);
    *(samples->waiting ? &total->waiting_ns : &total->time_ns) += samples->time_ns;
    total->samples += samples->waiting ? 0 : samples->count;
}

void refold_span(struct refold *refold, const struct span *span)
{
    if (span->type == SPAN_CPU && refold->run->cpu->refolded)
        fold_cpu(refold->run->cpu, &span->cpu);
    if (!span->process || !span->process->refold)
        return;
    if (span->type == SPAN_CALL) {
        fold_call(refold, span);
    } else if (span->type == SPAN_DEVICE_OP) {
        fold_device_op(refold, span);
    } else if (span->type == SPAN_RANGE) {
        struct iprof_total_key key = {IPROF_TOTAL_MARKERS, span->range.name_id};
        iprof_total_add_time(find(refold, span->process, span->thread, key), span_duration_ns(span));
        g_hash_table_add(refold->range_names, span->range.name);
    }
}

void refold_end(struct refold *refold)
{
    struct run *run = refold->run;
    for (char **range = run->options->ranges; *range && run->has_detail; range++)
        if (!g_hash_table_contains(refold->range_names, names_intern(run->names, *range)))
            run_warn(run, IPROF_LOSS_NONE,
                     "No marker range is named \"%s\". Without --range, the Markers table lists the names.",
                     *range);
    for (guint i = 0; i < refold->in_order->len; i++) {
        const struct entry *entry = refold->in_order->pdata[i];
        run_add_total(entry->process, &entry->total);
    }
    g_ptr_array_unref(refold->in_order);
    g_hash_table_unref(refold->entries);
    g_hash_table_unref(refold->range_names);
    g_ptr_array_unref(refold->threads);
    g_free(refold);
}
