/* Merges all threads' calls and the timed spans into one stream in order of start, and applies --range. */
#include "order/cursor.h"
#include "order/heap.h"

#define READ_BYTES (256 * 1024)
#define PROGRESS_SPANS 65536
#define BATCH_SPANS 128

/* How far the ranges that --range names reach, of those that have begun. */
struct selection {
    uint64_t end_call, end_ns;
};

struct replay {
    struct order *order;
    batch_taker *take;
    void *data;
    uint64_t min_call_ns; /* shorter calls may be passed over; 0 if none may */
    uint64_t steps, short_calls;
    uint64_t now_ns; /* the start of the latest span */
    /* A source is a thread's index, or `timed_source` for `by_time`, which so comes last in a tie. */
    struct heap_entry *heap;
    size_t count;
    size_t timed_source;
    struct cursor **cursors;
    struct item_reader timed;
    guint next_thread_items;
    const struct run *window_of; /* NULL without --from and --to */
    GHashTable *selected_names;  /* NULL without --range */
    struct selection *of_threads, *of_processes;
    /* Calls without facts, which point to nothing that goes away and so can wait for others. */
    size_t batched;
    struct span batch[BATCH_SPANS];
};

static bool is_selected(struct replay *replay, const struct span *span)
{
    if (span->type == SPAN_NOTE && !span->note.track)
        return true; /* it is drawn nowhere, and its output chooses for itself */
    if (span->type == SPAN_CPU && !span->process)
        return false; /* a range is a process's own */
    if (span->type != SPAN_CALL && span->type != SPAN_RANGE && span->type != SPAN_NOTE &&
        span->type != SPAN_CPU)
        return true; /* operations go by their context; a counter needs all its changes */
    struct selection none = {0};
    struct selection *of_thread = span->thread ? &replay->of_threads[span->thread->index] : &none;
    struct selection *of_process = &replay->of_processes[span->process->index];
    bool in_process_range = span->start_ns < of_process->end_ns;
    if (span->type == SPAN_CALL)
        return in_process_range || span->call.number < of_thread->end_call ||
               (span->call.facts && span->call.facts->launched_count);
    if (span->type != SPAN_RANGE || !g_hash_table_contains(replay->selected_names, span->range.name))
        return in_process_range || span->start_ns < of_thread->end_ns;

    struct selection *selection = span->range.kind == IPROF_RANGE_THREAD ? of_thread : of_process;
    selection->end_ns = MAX(selection->end_ns, span->end_ns);
    selection->end_call = MAX(selection->end_call, span->range.end_call);
    return true;
}

static void flush_batch(struct replay *replay)
{
    if (replay->batched)
        replay->take(replay->data, replay->batch, replay->batched);
    replay->batched = 0;
}

static inline void give(struct replay *replay, struct span *span, uint64_t earliest_ns)
{
    replay->now_ns = MAX(replay->now_ns, earliest_ns);
    span->end_ns += replay->now_ns - span->start_ns;
    span->start_ns = replay->now_ns;
    if (span->type == SPAN_CALL && span->call.function->hidden)
        return;
    if ((replay->selected_names && !is_selected(replay, span)) ||
        (replay->window_of && !window_cut(replay->window_of, span)))
        return;
    bool can_wait = span->type == SPAN_CALL && !span->call.facts;
    if (!can_wait || replay->batched == BATCH_SPANS)
        flush_batch(replay);
    if (can_wait)
        replay->batch[replay->batched++] = *span;
    else
        replay->take(replay->data, span, 1);
}

/* A short cut through cursor_advance() and give(), where the options leave no call out: moves the cursor's
 * next ordinary calls straight to the batch, while they start in order and before `until_ns`. */
static inline void give_ordinary_calls(struct replay *replay, struct cursor *cursor, uint64_t until_ns)
{
    size_t count = cursor_read_calls(cursor, replay->now_ns, until_ns, replay->batch + replay->batched,
                                     BATCH_SPANS - replay->batched);
    replay->batched += count;
    replay->steps += count;
    if (count)
        replay->now_ns = replay->batch[replay->batched - 1].start_ns;
}

static void open_next_thread_items(struct replay *replay)
{
    const struct thread_items *thread_items =
        &g_array_index(replay->order->all_thread_items, struct thread_items, replay->next_thread_items++);
    struct cursor *cursor = cursor_new(replay->order, thread_items);
    if (!cursor_advance(cursor)) {
        cursor_free(cursor);
        return;
    }
    replay->cursors[thread_items->thread->index] = cursor;
    heap_push(replay->heap, &replay->count,
              (struct heap_entry){cursor->span.start_ns, 0, thread_items->thread->index});
}

/* When the first source begins that is not yet in the heap. */
static uint64_t next_thread_ns(const struct replay *replay)
{
    const GArray *all = replay->order->all_thread_items;
    return replay->next_thread_items < all->len
               ? g_array_index(all, struct thread_items, replay->next_thread_items).start_ns
               : UINT64_MAX;
}

/* The earliest start that any source but the first may have. */
static uint64_t rival_ns(const struct replay *replay)
{
    uint64_t earliest_ns = next_thread_ns(replay);
    for (size_t child = 1; child < MIN(replay->count, 3); child++)
        earliest_ns = MIN(earliest_ns, replay->heap[child].major);
    return earliest_ns;
}

static void step_cursor(struct replay *replay)
{
    struct cursor **cursor = &replay->cursors[replay->heap[0].source];
    give(replay, &(*cursor)->span, replay->heap[0].major);
    bool gives_all = !replay->selected_names && !replay->window_of && !(*cursor)->process->part->filtered;
    if (gives_all && replay->min_call_ns)
        replay->short_calls += cursor_skip_short_calls(*cursor, replay->min_call_ns);
    else if (gives_all)
        give_ordinary_calls(replay, *cursor, rival_ns(replay));
    if (cursor_advance(*cursor)) {
        replay->heap[0].major = MAX((*cursor)->span.start_ns, replay->now_ns);
        heap_settle(replay->heap, replay->count);
    } else {
        g_clear_pointer(cursor, cursor_free);
        heap_pop(replay->heap, &replay->count);
    }
}

/* The cursor that has yet to give this operation's launch, if any. Only a clock that stepped back leaves one.
 */
static const struct cursor *pending_launch(const struct replay *replay, const struct span *span)
{
    if (span->type != SPAN_DEVICE_OP || !span->op.launch)
        return NULL;
    const struct cursor *cursor = replay->cursors[span->thread->index];
    if (!cursor)
        return NULL;
    bool on_launch = cursor->span.type == SPAN_CALL && cursor->span.call.number == span->op.launch_number;
    return on_launch || cursor->next_op <= span->op.id ? cursor : NULL;
}

static void step_timed(struct replay *replay)
{
    const struct item *item = item_peek(&replay->timed);
    const struct span *stored = (const struct span *)item->payload;
    const struct cursor *launcher = pending_launch(replay, stored);
    if (launcher) {
        replay->heap[0].major = MAX(launcher->span.start_ns, replay->heap[0].major) + 1;
        heap_settle(replay->heap, replay->count);
        return;
    }
    struct span span = *stored;
    if (span.type == SPAN_NOTE)
        span.note.attachment.data = stored + 1;
    give(replay, &span, replay->heap[0].major);
    item_skip(&replay->timed, item);
    if ((item = item_peek(&replay->timed))) {
        replay->heap[0].major = MAX(item->major, replay->now_ns);
        heap_settle(replay->heap, replay->count);
    } else {
        heap_pop(replay->heap, &replay->count);
    }
}

static bool merge(struct replay *replay)
{
    struct order *order = replay->order;
    uint64_t total = 1;
    for (unsigned type = 0; type < SPAN_TYPE_COUNT; type++)
        total += order->counts[type];

    for (uint64_t next_report = 0;; replay->steps++) {
        while (replay->next_thread_items < order->all_thread_items->len &&
               (!replay->count || next_thread_ns(replay) <= replay->heap[0].major))
            open_next_thread_items(replay);
        if (!replay->count)
            return !order->failure;
        uint64_t done = replay->steps + replay->short_calls;
        if (done >= next_report) {
            if (!order->progress(order->progress_data, MIN((double)done / (double)total, 1)))
                return false;
            next_report = done + PROGRESS_SPANS;
        }
        if (replay->heap[0].source == replay->timed_source)
            step_timed(replay);
        else
            step_cursor(replay);
    }
}

static bool replay_all(struct order *order, unsigned types, uint64_t min_call_ns, batch_taker *take,
                       void *data, uint64_t *short_calls, GError **error)
{
    struct run *run = order->run;
    const struct spill *timed = &order->by_time.sorted;
    size_t threads = run->threads->len;
    struct replay replay = {.order = order,
                            .take = take,
                            .data = data,
                            .min_call_ns = min_call_ns,
                            .window_of = run->options->has_window ? run : NULL,
                            .heap = g_new(struct heap_entry, threads + 1),
                            .timed_source = threads,
                            .cursors = g_new0(struct cursor *, threads + 1),
                            .timed = item_reader_open(timed, 0, timed->bytes, READ_BYTES)};
    if (*run->options->ranges) {
        replay.selected_names = g_hash_table_new(NULL, NULL);
        for (char **range = run->options->ranges; *range; range++)
            g_hash_table_add(replay.selected_names, names_intern(run->names, *range));
        replay.of_threads = g_new0(struct selection, threads + 1);
        replay.of_processes = g_new0(struct selection, run->processes->len + 1);
    } else if (!(types & (SPAN_BIT(SPAN_CALL) | SPAN_BIT(SPAN_RANGE)))) {
        replay.next_thread_items = order->all_thread_items->len;
    }
    const struct item *first = item_peek(&replay.timed);
    if (first)
        heap_push(replay.heap, &replay.count, (struct heap_entry){first->major, 0, replay.timed_source});

    bool ok = merge(&replay);
    flush_batch(&replay);
    *short_calls = replay.short_calls;

    for (size_t i = 0; i < threads; i++)
        g_clear_pointer(&replay.cursors[i], cursor_free);
    item_reader_close(&replay.timed);
    g_clear_pointer(&replay.selected_names, g_hash_table_unref);
    g_free(replay.of_threads);
    g_free(replay.of_processes);
    g_free(replay.cursors);
    g_free(replay.heap);
    return ok || order_fail(order, error);
}

bool order_replay_batches(struct order *order, unsigned types, batch_taker *take, void *data, GError **error)
{
    return replay_all(order, types, 0, take, data, &(uint64_t){0}, error);
}

struct single_taker {
    span_taker *take;
    void *data;
};

static void take_one_by_one(void *data, const struct span *spans, size_t count)
{
    const struct single_taker *taker = data;
    for (size_t i = 0; i < count; i++)
        taker->take(taker->data, &spans[i]);
}

bool order_survey(struct order *order, unsigned types, uint64_t min_call_ns, span_taker *take, void *data,
                  uint64_t *short_calls, GError **error)
{
    return replay_all(order, types, min_call_ns, take_one_by_one, &(struct single_taker){take, data},
                      short_calls, error);
}

bool order_replay(struct order *order, unsigned types, span_taker *take, void *data, GError **error)
{
    return order_survey(order, types, 0, take, data, &(uint64_t){0}, error);
}
