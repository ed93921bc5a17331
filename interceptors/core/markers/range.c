/* What all kinds of ranges share: names, ids, totals, contexts, and holding a range back during a pause. */
#include "core/markers/range.h"

#include <string.h>

#include "core/device/device.h"
#include "core/record/definitions.h"
#include "core/record/emit.h"
#include "core/record/intern.h"
#include "core/record/thread.h"
#include "core/record/totals.h"
#include "iprof/clock.h"

/* A program that numbers its ranges' names must not use up the room that the totals need. */
#define MAX_NAMES 100000
#define MAX_CONTEXTS 250000
#define IDS_PER_BATCH 1024

static void release_all(void)
{
    labels_retry();
    process_ranges_release();
    thread_ranges_release();
}

static uint32_t current_context(void)
{
    release_all();
    return thread_ranges_context();
}

static void inherit_all(void)
{
    process_ranges_inherit();
    thread_ranges_inherit();
}

void ranges_join_core(void)
{
    static struct process_hooks hooks = {.drain = release_all, .forked = inherit_all};
    if (unlikely(!atomic_load_explicit(&marker_context, memory_order_relaxed)) &&
        !atomic_exchange(&marker_context, current_context))
        process_add_hooks(&hooks);
}

static uint32_t name_ids[MAX_NAMES];

static void define_name(uint32_t number, const void *text, size_t length)
{
    if (number <= MAX_NAMES)
        name_ids[number - 1] = intern_name(text, length);
}

static uint32_t name_id(const char *name)
{
    static const char others[] = "(other markers)";
    static struct intern_set names;
    static _Atomic bool warned;
    if (!name || !*name)
        name = "(unnamed)";
    bool has_room = atomic_load_explicit(&names.count, memory_order_relaxed) < MAX_NAMES;
    uint32_t number = intern(&names, name, strnlen(name, IPROF_MAX_TEXT), has_room ? define_name : NULL);
    if (likely(number && number <= MAX_NAMES))
        return name_ids[number - 1];
    if (!atomic_exchange(&warned, true))
        define_warning(IPROF_LOSS_NONE, "more than %d marker names: later ones are listed as %s", MAX_NAMES,
                       others);
    return intern_name(others, sizeof others - 1);
}

static uint64_t new_id(void)
{
    static _Atomic uint64_t batches;
    static THREAD_LOCAL uint64_t last;
    if (last % IDS_PER_BATCH == 0)
        last = atomic_fetch_add_explicit(&batches, 1, memory_order_relaxed) * IDS_PER_BATCH;
    return ++last;
}

struct range range_new(enum iprof_range_kind kind, const char *name)
{
    ranges_join_core();
    struct range range = {
        .begin = {.thread = thread_id(), .id = new_id(), .kind = kind, .name = name_id(name)},
        .switched = process_latest_switch(),
        .held = true,
    };
    /* Loading LTTng takes milliseconds, which are not the first range's. */
    emit_start();
    range.begin.call = thread_next_call();
    range.begin.time_ns = iprof_now_ns();
    return range;
}

bool range_is_due(const struct range *range)
{
    return !(range->switched & 1) || range->switched != process_latest_switch();
}

void range_release(struct range *range)
{
    if (!range->held || !range_is_due(range))
        return;
    range->held = false;
    if (!range->begin.thread)
        range->begin.thread = thread_id();
    uint64_t *total = totals_touch(IPROF_TOTAL_MARKERS, range->begin.name, 0, 0);
    if (range->begin.kind == IPROF_RANGE_MARK) {
        iprof_total_add_time(total, 0);
    } else {
        total[IPROF_COUNT]++;
        total[IPROF_OPEN]++;
        total[IPROF_OPEN_SINCE] += range->begin.time_ns;
    }
    emit_counted(IPROF_EVENT_range_begin, &range->begin, sizeof range->begin);
}

void range_end(struct range *range)
{
    uint64_t end_ns = iprof_now_ns();
    range_release(range);
    if (range->held)
        return;
    uint64_t *total = totals_touch(IPROF_TOTAL_MARKERS, range->begin.name, 0, 0);
    total[IPROF_OPEN]--;
    total[IPROF_OPEN_SINCE] -= range->begin.time_ns;
    total[IPROF_TIME] += end_ns - range->begin.time_ns;
    iprof_total_extremes(total, end_ns - range->begin.time_ns);
    EMIT(range_end, .id = range->begin.id, .time_ns = end_ns, .call = thread_next_call());
}

void range_inherit(struct range *range)
{
    range->begin.thread = 0;
    range->begin.call = 0;
    range->begin.time_ns = iprof_now_ns();
    range->switched = process_latest_switch();
    range->held = true;
}

static void define_context(uint32_t id, const void *data, size_t bytes)
{
    (void)bytes;
    const uint32_t *key = data;
    DEFINE(context, .id = id, .parent = key[0], .name = key[1]);
}

uint32_t range_context(uint32_t parent, uint32_t name)
{
    static struct intern_set contexts;
    static _Atomic bool warned;
    const uint32_t key[] = {parent, name};
    bool has_room = atomic_load_explicit(&contexts.count, memory_order_relaxed) < MAX_CONTEXTS;
    uint32_t id = intern(&contexts, key, sizeof key, has_room ? define_context : NULL);
    if (unlikely(!id) && !atomic_exchange(&warned, true))
        define_warning(IPROF_LOSS_TOTALS,
                       "more than %d combinations of marker ranges: the later ones lack their device time",
                       MAX_CONTEXTS);
    return id ? id : parent;
}

void marker_mark(const char *name)
{
    if (process_is_paused())
        return;
    struct range instant = range_new(IPROF_RANGE_MARK, name);
    release_all();
    range_release(&instant);
}

void marker_set_paused(bool paused)
{
    process_pause(paused);
    release_all();
}
