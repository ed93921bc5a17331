/* Joins the sorted items into spans: the two ends of a range, and an operation with its launch. */
#include <string.h>

#include "model/compare.h"
#include "model/cpu.h"
#include "model/stacks.h"
#include "order/stage.h"

#define READ_BYTES (256 * 1024)
#define MAX_CPU_SAMPLES 10000 /* in one span; each is looked at, and a damaged trace may claim billions */

static bool go_on(void *data)
{
    const struct order *order = data;
    return order->progress(order->progress_data, 0);
}

static void set_times(struct span *span, const struct part *part, uint64_t start_ns, uint64_t end_ns)
{
    span->start_ns = run_time(part, start_ns);
    span->end_ns = span->start_ns + (end_ns > start_ns ? MIN(end_ns - start_ns, RUN_MAX_NS) : 0);
}

static void add_timed(struct order *order, const struct span *span, const void *data, uint32_t bytes)
{
    /* Of two that start together the longer may be the parent. */
    struct span *copy = sorter_add(&order->by_time, span->start_ns, ~span->end_ns, 0, sizeof *span + bytes);
    *copy = *span;
    if (bytes)
        memcpy(copy + 1, data, bytes);
    order->counts[span->type]++;
    if (span->type == SPAN_DEVICE_OP && span->op.operation->info.kind == IPROF_KIND_KERNEL) {
        struct run *run = order->run;
        run->first_kernel_ns =
            run->last_kernel_ns ? MIN(run->first_kernel_ns, span->start_ns) : span->start_ns;
        run->last_kernel_ns = MAX(run->last_kernel_ns, span->end_ns);
    }
}

bool order_shows_op(struct order *order, struct process *process, const struct iprof_device_op *op)
{
    const struct options *options = order->run->options;
    if (process->part->filtered && run_operation(order->run, process, op->operation)->hidden)
        return false;
    return !*options->ranges || (op->context && run_context(order->run, process, op->context)->selected);
}

static struct span op_span(struct run *run, struct process *process, const struct iprof_device_op *op,
                           uint64_t id)
{
    struct span span = {.type = SPAN_DEVICE_OP,
                        .process = process,
                        .op = {.operation = run_operation(run, process, op->operation),
                               .queue = run_queue(run, process, op->queue),
                               .context = run_context(run, process, op->context),
                               .id = id,
                               .dispatch = op->dispatch,
                               .submit_ns = run_time(process->part, op->submit_ns),
                               .bytes = op->bytes,
                               .stack = op->stack}};
    set_times(&span, process->part, op->start_ns, op->end_ns);
    return span;
}

/* `end` is NULL for a mark, and for a range that was never closed. */
static void add_range(struct order *order, const struct iprof_range_begin *begin,
                      const struct iprof_range_end *end)
{
    struct process *process = run_process(order->run, begin->process);
    struct span span = {.type = SPAN_RANGE,
                        .process = process,
                        .thread = run_thread(order->run, process, begin->thread),
                        .range = {.name = run_name(order->run, process, begin->name),
                                  .name_id = begin->name,
                                  .kind = MIN(begin->kind, IPROF_RANGE_MARK),
                                  .end_call = end ? end->call : UINT64_MAX}};
    uint64_t end_ns = end ? end->time_ns : begin->time_ns;
    if (!end && span.range.kind != IPROF_RANGE_MARK) {
        uint64_t detail_end_ns = process->part->end.detail_end_ns;
        span.ending = detail_end_ns || !process->ended ? ENDING_LOST : ENDING_UNFINISHED;
        end_ns = detail_end_ns ? MIN(detail_end_ns, process->end_ns) : process->end_ns;
    }
    set_times(&span, process->part, begin->time_ns, end_ns);

    if (span.range.kind == IPROF_RANGE_THREAD && !span.thread)
        span.range.kind = IPROF_RANGE_PROCESS;
    if (span.range.kind != IPROF_RANGE_THREAD) {
        add_timed(order, &span, NULL, 0);
        return;
    }
    *(struct span *)sorter_add(&order->by_call, span.thread->index, call_key(begin->call, ITEM_THREAD_RANGE),
                               ITEM_THREAD_RANGE, sizeof span) = span;
    order->counts[SPAN_RANGE]++;
}

static void add_allocation(struct order *order, const struct iprof_allocation *event)
{
    struct process *process = run_process(order->run, event->process);
    struct span span = {
        .type = SPAN_ALLOCATION,
        .process = process,
        .thread = run_thread(order->run, process, event->thread),
        .allocation = {event->device ? run_device(order->run, process, event->device)->shared : NULL,
                       event->memory < IPROF_MEMORY_COUNT ? event->memory : IPROF_MEMORY_DEVICE,
                       event->address, event->bytes, event->call}};
    set_times(&span, process->part, event->time_ns, 0);
    add_timed(order, &span, NULL, 0);
}

/* What samples can be of: a process, by its part and pid, or a device, by its host and identity. */
struct subject {
    const void *within;
    uintptr_t which;
};

static guint hash_subject(const void *key)
{
    const struct subject *subject = key;
    return (guint)(((uintptr_t)subject->within >> 4) * 8191 + subject->which);
}

static gboolean same_subject(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct subject)) == 0;
}

static GHashTable *find_subjects(const struct run *run)
{
    GHashTable *subjects = g_hash_table_new_full(hash_subject, same_subject, g_free, NULL);
    for (guint i = 0; i < run->processes->len; i++) {
        const struct process *process = run->processes->pdata[i];
        struct subject subject = {process->part, process->pid};
        g_hash_table_insert(subjects, g_memdup2(&subject, sizeof subject), process->first_image);
    }
    for (guint i = 0; i < run->devices->len; i++) {
        struct device *device = run->devices->pdata[i];
        struct subject subject = {device->process->part->begin.host, (uintptr_t)device->info.identity};
        g_hash_table_insert(subjects, g_memdup2(&subject, sizeof subject), device);
    }
    return subjects;
}

static void add_sample(struct order *order, GHashTable *subjects, const struct iprof_sample *event)
{
    const struct part *part = run_part(order->run, event->process);
    struct span span = {.type = SPAN_GAUGE,
                        .sample = {.part = part,
                                   .pid = event->pid,
                                   .device_identity = event->device,
                                   .name = names_intern(order->run->names, event->name),
                                   .value = event->value}};
    if (event->pid)
        span.process = g_hash_table_lookup(subjects, &(struct subject){part, event->pid});
    else
        span.sample.device =
            g_hash_table_lookup(subjects, &(struct subject){part->begin.host, (uintptr_t)event->device});
    set_times(&span, part, event->time_ns, 0);
    add_timed(order, &span, NULL, 0);
}

static void add_cpu_samples(struct order *order, const struct iprof_cpu_samples *event)
{
    struct run *run = order->run;
    const struct part *part = run_part(run, event->process);
    const struct cpu_thread *thread = cpu_thread_find(run->cpu, part, event->pid, event->tid);
    const struct stack *stack = stacks_find_sampled(run->stacks, part, event->stack);
    const char *name = !stack ? "(no stack)" : *stack->site->name ? stack->site->name : stack->site->place;
    struct span span = {.type = SPAN_CPU,
                        .process = thread->process,
                        .thread = thread->traced,
                        .cpu = {thread, stack,
                                event->waiting ? names_printf(run->names, "waiting in %s", name)
                                               : names_intern(run->names, name),
                                event->time_ns, CLAMP(event->count, 1, MAX_CPU_SAMPLES), event->stack,
                                event->waiting}};
    set_times(&span, part, event->start_ns, event->end_ns);
    add_timed(order, &span, NULL, 0);
}

static void add_note(struct order *order, const struct span *note)
{
    struct span span = *note;
    set_times(&span, note->process->part, note->start_ns, note->end_ns);
    if (span.note.device)
        span.note.device = span.note.device->shared;
    add_timed(order, &span, note + 1, note->note.attachment.bytes);
}

static bool join_loose(struct order *order, uint64_t *next_op)
{
    const struct spill *items = &order->loose.sorted;
    struct item_reader reader = item_reader_open(items, 0, items->bytes, READ_BYTES);
    g_autoptr(GHashTable) subjects = find_subjects(order->run);
    cpu_link(order->run);
    struct iprof_range_begin open = {0};
    const struct item *item;
    for (uint64_t seen = 0; (item = item_peek(&reader)) && (seen % 65536 || go_on(order)); seen++) {
        const union iprof_any_event *event = (const void *)item->payload;
        if (item->tag == ITEM_RANGE_BEGIN) {
            if (open.process)
                add_range(order, &open, NULL);
            open = event->range_begin;
        } else if (item->tag == ITEM_RANGE_END) {
            if (open.process == event->range_end.process && open.id == event->range_end.id) {
                add_range(order, &open, &event->range_end);
                open.process = 0;
            }
        } else if (item->tag == ITEM_MARK) {
            add_range(order, &event->range_begin, NULL);
        } else if (item->tag == ITEM_ALLOCATION) {
            add_allocation(order, &event->allocation);
        } else if (item->tag == ITEM_SAMPLE) {
            add_sample(order, subjects, &event->sample);
        } else if (item->tag == ITEM_CPU_SAMPLES) {
            add_cpu_samples(order, &event->cpu_samples);
        } else if (item->tag == ITEM_NOTE) {
            add_note(order, (const struct span *)item->payload);
        } else {
            struct process *process = run_process(order->run, event->device_op.process);
            struct span span = op_span(order->run, process, &event->device_op, (*next_op)++);
            if (order_shows_op(order, process, &event->device_op))
                add_timed(order, &span, NULL, 0);
        }
        item_skip(&reader, item);
    }
    if (open.process)
        add_range(order, &open, NULL);
    item_reader_close(&reader);
    sorter_clear(&order->loose);
    return !item;
}

struct block_place order_take_block(struct item_reader *reader)
{
    const struct item *item = item_peek(reader);
    uint64_t major = item->major, minor = item->minor;
    struct block_place fullest = {0};
    for (; item && item->major == major && item->minor == minor; item = item_peek(reader)) {
        const struct block_place *place = (const void *)item->payload;
        if (place->slots >= fullest.slots)
            fullest = *place;
        item_skip(reader, item);
    }
    return fullest;
}

bool order_read_block(const struct order *order, const struct block_place *place,
                      struct iprof_record *records)
{
    uint8_t encoded[BLOCK_CODEC_MAX_BYTES];
    if (!spill_read(&order->blocks, place->offset, encoded, place->bytes))
        return false;
    block_decode(encoded, place->slots, records);
    for (uint32_t slot = 0; place->has_late_ends && slot < place->slots; slot++)
        if (records[slot].flags & IPROF_RECORD_LATE)
            for (uint32_t end = MIN(slot + IPROF_LATE_SLOTS, place->slots); slot + 1 < end;)
                records[++slot].flags = IPROF_RECORD_LATE;
    return true;
}

/* Where the walk through one thread's items is. Its block is read only if an operation asks for it. */
struct walk {
    struct thread *thread;
    struct block_place block;
    uint64_t block_call;
    bool loaded;
    uint64_t launch_call, launch_id;
    struct iprof_record records[IPROF_BLOCK_SLOTS];
};

static void find_launch(struct order *order, struct walk *walk, uint64_t call, struct span *span)
{
    if (call - walk->block_call >= walk->block.slots)
        return;
    if (!walk->loaded && !(walk->loaded = order_read_block(order, &walk->block, walk->records)))
        return;
    struct iprof_record record = walk->records[call - walk->block_call];
    if (record.flags & IPROF_RECORD_LATE)
        return;
    const struct function *function = order_function(order, walk->thread->process, record.function);
    if (function->hidden)
        return;
    if (!walk->launch_id || walk->launch_call != call) {
        walk->launch_call = call;
        walk->launch_id = span->op.id;
    }
    span->op.launch = function;
    span->op.launch_number = call;
    span->op.launch_id = walk->launch_id;
    span->op.launch_start_ns = run_time(span->process->part, iprof_block_ns(walk->block.clock, record.start));
    if (span->start_ns <= span->op.launch_start_ns) {
        span->end_ns += span->op.launch_start_ns + 1 - span->start_ns;
        span->start_ns = span->op.launch_start_ns + 1;
    }
}

static void join_thread(struct order *order, struct item_reader *reader, struct walk *walk, uint64_t *next_op)
{
    struct thread *thread = walk->thread;
    const struct part *part = thread->process->part;
    struct thread_items thread_items = {thread, reader->offset, .first_op = *next_op, .start_ns = UINT64_MAX};
    if (thread->index < order->latest_ns->len)
        thread_items.latest_ns = g_array_index(order->latest_ns, uint64_t, thread->index);

    for (const struct item *item; (item = item_peek(reader)) && item->major == thread->index;) {
        const union iprof_any_event *event = (const void *)item->payload;
        uint64_t start_ns = UINT64_MAX;
        if (item->tag == ITEM_BLOCK) {
            walk->block_call = item_call(item);
            walk->block = order_take_block(reader);
            walk->loaded = false;
            thread->blocks_read += walk->block_call / IPROF_BLOCK_SLOTS < thread->blocks;
            thread_items.start_ns = MIN(thread_items.start_ns, run_time(part, walk->block.clock.start_ns));
            if (!go_on(order))
                return;
            continue;
        }
        if (item->tag == ITEM_THREAD_RANGE) {
            start_ns = ((const struct span *)item->payload)->start_ns;
        } else if (item->tag == ITEM_UNFINISHED) {
            start_ns = run_time(part, event->unfinished.start_ns);
        } else if (item->tag == ITEM_DEVICE_OP) {
            struct span span = op_span(order->run, thread->process, &event->device_op, (*next_op)++);
            span.thread = thread;
            if (order_shows_op(order, thread->process, &event->device_op)) {
                find_launch(order, walk, item_call(item), &span);
                add_timed(order, &span, NULL, 0);
            }
        }
        thread_items.start_ns = MIN(thread_items.start_ns, start_ns);
        item_skip(reader, item);
    }
    thread_items.end = reader->offset;
    if (thread_items.start_ns != UINT64_MAX)
        g_array_append_val(order->all_thread_items, thread_items);
}

static int compare_thread_items(const void *left, const void *right)
{
    const struct thread_items *a = left, *b = right;
    RETURN_IF_DIFFERENT(a->start_ns, b->start_ns);
    RETURN_IF_DIFFERENT(a->thread->process->id, b->thread->process->id);
    RETURN_IF_DIFFERENT(a->thread->id, b->thread->id);
    return 0;
}

static bool join_calls(struct order *order, uint64_t *next_op)
{
    const struct spill *items = &order->by_call.sorted;
    struct item_reader reader = item_reader_open(items, 0, items->bytes, READ_BYTES);
    struct walk walk;
    const struct item *item;
    while ((item = item_peek(&reader)) && go_on(order)) {
        memset(&walk, 0, offsetof(struct walk, records));
        walk.thread = order->run->threads->pdata[item->major];
        join_thread(order, &reader, &walk, next_op);
    }
    item_reader_close(&reader);
    g_array_sort(order->all_thread_items, compare_thread_items);
    return !item;
}

bool order_finish(struct order *order, GError **error)
{
    uint64_t next_op = 1;
    bool ok = sorter_finish(&order->loose, go_on, order) && join_loose(order, &next_op) &&
              sorter_finish(&order->by_call, go_on, order) && join_calls(order, &next_op) &&
              sorter_finish(&order->by_time, go_on, order);
    window_find(order->run);
    return ok || order_fail(order, error);
}
