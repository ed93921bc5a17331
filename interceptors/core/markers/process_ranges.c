/* Ranges that are started and stopped by id, on any thread. A service may have thousands open at once, so
 * only a fork walks through them all. */
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "core/markers/range.h"
#include "core/record/definitions.h"

/* Differently named ranges that a device operation can be inside of. */
#define MAX_OPEN_NAMES 256

struct open_range {
    marker_scope scope;
    uint64_t id;
    struct range range;
    bool in_context;
    TAILQ_ENTRY(open_range) held_link;
};

struct open_name {
    uint32_t name;
    uint32_t ranges;
};

/* Changed under guest_lock(). */
static void *open_ranges;                                            /* a tsearch() tree */
static TAILQ_HEAD(, open_range) held = TAILQ_HEAD_INITIALIZER(held); /* the oldest first */
static _Atomic bool any_held;
/* Sorted, so that one set of names makes one context in whatever order they were started. */
static struct open_name open_names[MAX_OPEN_NAMES];
static uint32_t open_name_count;
#define STALE UINT32_MAX
static _Atomic uint32_t context;

static int compare_ranges(const void *left, const void *right)
{
    const struct open_range *a = left, *b = right;
    if (a->scope != b->scope)
        return (uintptr_t)a->scope < (uintptr_t)b->scope ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

/* Where the name is, or belongs. */
static struct open_name *find_name(uint32_t name)
{
    struct open_name *entry = open_names;
    while (entry < open_names + open_name_count && entry->name < name)
        entry++;
    return entry;
}

static bool add_name(uint32_t name)
{
    struct open_name *entry = find_name(name), *end = open_names + open_name_count;
    if (entry == end || entry->name != name) {
        if (open_name_count == MAX_OPEN_NAMES)
            return false;
        memmove(entry + 1, entry, (end - entry) * sizeof *entry);
        *entry = (struct open_name){name};
        open_name_count++;
        context = STALE;
    }
    entry->ranges++;
    return true;
}

static void remove_name(uint32_t name)
{
    struct open_name *entry = find_name(name);
    if (--entry->ranges)
        return;
    open_name_count--;
    memmove(entry, entry + 1, (open_names + open_name_count - entry) * sizeof *entry);
    context = STALE;
}

static void hold(struct open_range *open)
{
    TAILQ_INSERT_TAIL(&held, open, held_link);
    any_held = true;
}

static void stop_holding(struct open_range *open)
{
    TAILQ_REMOVE(&held, open, held_link);
    any_held = !TAILQ_EMPTY(&held);
}

void marker_start(marker_scope scope, uint64_t id, const char *name)
{
    struct open_range *open = malloc(sizeof *open);
    if (!open) {
        define_warning(IPROF_LOSS_TOTALS, "there was no memory for some marker ranges");
        return;
    }
    *open = (struct open_range){scope, id, range_new(IPROF_RANGE_PROCESS, name)};
    range_release(&open->range);

    guest_lock();
    struct open_range **node = tsearch(open, &open_ranges, compare_ranges);
    bool is_added = node && *node == open;
    if (is_added)
        open->in_context = add_name(open->range.begin.name);
    if (is_added && open->range.held)
        hold(open);
    bool is_left_out = is_added && !open->in_context;
    guest_unlock();

    if (is_left_out && process_records(IPROF_RECORD_DEVICES))
        define_warning(IPROF_LOSS_TOTALS,
                       "more than %d differently named start/stop ranges were open at once: the later ones "
                       "lack their device time",
                       MAX_OPEN_NAMES);
    /* No stop can be matched with it, so it stays open. */
    if (!is_added)
        free(open);
}

void marker_stop(marker_scope scope, uint64_t id)
{
    guest_lock();
    struct open_range **node = tfind(&(struct open_range){scope, id}, &open_ranges, compare_ranges);
    struct open_range *open = node ? *node : NULL;
    if (open) {
        tdelete(open, &open_ranges, compare_ranges);
        if (open->in_context)
            remove_name(open->range.begin.name);
        if (open->range.held)
            stop_holding(open);
    }
    guest_unlock();
    if (open)
        range_end(&open->range);
    free(open);
}

uint32_t process_ranges_context_inside(uint32_t parent)
{
    guest_lock();
    for (uint32_t i = 0; i < open_name_count; i++)
        parent = range_context(parent, open_names[i].name);
    guest_unlock();
    return parent;
}

uint32_t process_ranges_context(void)
{
    uint32_t id = atomic_load_explicit(&context, memory_order_acquire);
    if (likely(id != STALE))
        return id;
    guest_lock();
    context = id = process_ranges_context_inside(0);
    guest_unlock();
    return id;
}

void process_ranges_release(void)
{
    while (unlikely(atomic_load_explicit(&any_held, memory_order_relaxed))) {
        /* A copy is recorded, outside the lock, where another thread may already be stopping the range. */
        struct range copy = {0};
        guest_lock();
        struct open_range *open = TAILQ_FIRST(&held);
        if (open && range_is_due(&open->range)) {
            copy = open->range;
            open->range.held = false;
            stop_holding(open);
        }
        guest_unlock();
        if (!copy.held)
            return;
        range_release(&copy);
    }
}

static void inherit(const void *node, VISIT visit, int depth)
{
    (void)depth;
    struct open_range *open = *(struct open_range *const *)node;
    if (visit == postorder || visit == leaf) {
        range_inherit(&open->range);
        hold(open);
    }
}

void process_ranges_inherit(void)
{
    TAILQ_INIT(&held);
    twalk(open_ranges, inherit);
}
