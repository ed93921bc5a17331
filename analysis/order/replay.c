/* Merges all threads' calls and the timed spans into one stream in order of start, and applies --range. */
#include "order/cursor.h"
#include "order/heap.h"

#define READ_BYTES (256 * 1024)
#define PROGRESS_SPANS 65536

/* How far the ranges that --range names reach, of those that have begun. */
struct selection {
    uint64_t end_call, end_ns;
};

struct replay {
    struct order *order;
    span_taker *take;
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

static inline void give(struct replay *replay, struct span *span, uint64_t earliest_ns)
{
    replay->now_ns = MAX(replay->now_ns, earliest_ns);
    span->end_ns += replay->now_ns - span->start_ns;
    span->start_ns = replay->now_ns;
    if (span->type == SPAN_CALL && span->call.function->hidden)
        return;
    if ((!replay->selected_names || is_selected(replay, span)) &&
        (!replay->window_of || window_cut(replay->window_of, span)))
        replay->take(replay->data, span);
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

/* Gives the spans of the first cursor until another source may have an earlier one. */
static void step_cursor(struct replay *replay)
{
    struct heap_entry *heap = replay->heap;
    struct cursor *cursor = replay->cursors[heap[0].source];
    uint64_t rival_ns = next_thread_ns(replay);
    for (size_t child = 1; child < MIN(replay->count, 3); child++)
        rival_ns = MIN(rival_ns, heap[child].major);
    uint64_t min_call_ns = cursor->process->part->filtered ? 0 : replay->min_call_ns;
    uint64_t start_ns = heap[0].major;
    do {
        give(replay, &cursor->span, start_ns);
        if (min_call_ns)
            replay->short_calls += cursor_skip_short_calls(cursor, min_call_ns);
        if (!cursor_advance(cursor)) {
            g_clear_pointer(&replay->cursors[heap[0].source], cursor_free);
            heap_pop(heap, &replay->count);
            return;
        }
        start_ns = MAX(cursor->span.start_ns, replay->now_ns);
    } while (start_ns < rival_ns && ++replay->steps % PROGRESS_SPANS);
    heap[0].major = start_ns;
    heap_settle(heap, replay->count);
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

bool order_survey(struct order *order, unsigned types, uint64_t min_call_ns, span_taker *take, void *data,
                  uint64_t *short_calls, GError **error)
{
    struct run *run = order->run;
    const struct spill *timed = &order->by_time.sorted;
    size_t threads = run->threads->len;
    struct replay replay = {.order = order,
                            .take = take,
                            .data = data,
                            .min_call_ns =
                                run->options->has_window || *run->options->ranges ? 0 : min_call_ns,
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

bool order_replay(struct order *order, unsigned types, span_taker *take, void *data, GError **error)
{
    return order_survey(order, types, 0, take, data, &(uint64_t){0}, error);
}
