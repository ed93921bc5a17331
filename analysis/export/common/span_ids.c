/* Numbers the spans of an export, and links each to the call and the range that it lies in. */
#include "export/common/span_ids.h"

#include "export/common/export.h"

/* An allocation is stamped by another clock than its call, so its span can arrive after a few later calls.
 * This many allocating calls are remembered for each thread. */
#define RECENT_ALLOCATIONS 8

struct open_span {
    uint64_t id;
    uint64_t end_ns;
    uint64_t bound; /* of a call, its depth; of a range, the number of the first call after it */
};

struct thread_links {
    GArray *calls, *ranges; /* struct open_span, outermost first */
    struct {
        uint64_t number, id;
    } allocating[RECENT_ALLOCATIONS];
    unsigned next_allocating;
};

struct launch {
    uint64_t launch_id; /* first, as the key */
    uint64_t call;
    uint32_t operations_due;
};

struct span_ids {
    GArray *threads; /* struct thread_links, by thread index */
    GHashTable *launches;
    uint64_t last_ids[SPAN_TYPE_COUNT];
};

struct span_ids *span_ids_new(void)
{
    struct span_ids *links = g_new0(struct span_ids, 1);
    links->threads = g_array_new(false, true, sizeof(struct thread_links));
    links->launches = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return links;
}

void span_ids_free(struct span_ids *links)
{
    for (guint i = 0; i < links->threads->len; i++) {
        struct thread_links *thread = &g_array_index(links->threads, struct thread_links, i);
        g_clear_pointer(&thread->calls, g_array_unref);
        g_clear_pointer(&thread->ranges, g_array_unref);
    }
    g_array_unref(links->threads);
    g_hash_table_unref(links->launches);
    g_free(links);
}

static struct thread_links *span_ids_of(struct span_ids *links, const struct thread *thread)
{
    struct thread_links *found = export_slot(links->threads, thread->index, sizeof *found);
    if (!found->calls) {
        found->calls = g_array_new(false, false, sizeof(struct open_span));
        found->ranges = g_array_new(false, false, sizeof(struct open_span));
    }
    return found;
}

static const struct open_span *innermost(const GArray *stack)
{
    return stack->len ? &g_array_index(stack, struct open_span, stack->len - 1) : NULL;
}

static void pop(GArray *stack)
{
    g_array_remove_index_fast(stack, stack->len - 1);
}

static void link_call(struct span_ids *links, const struct span *span, struct link *link)
{
    const struct span_call *call = &span->call;
    struct thread_links *thread = span_ids_of(links, span->thread);
    const struct open_span *outer;
    while ((outer = innermost(thread->ranges)) && outer->bound <= call->number)
        pop(thread->ranges);
    link->range = outer ? outer->id : 0;
    while ((outer = innermost(thread->calls)) &&
           (outer->bound >= call->depth || outer->end_ns < span->start_ns))
        pop(thread->calls);
    link->call = outer ? outer->id : 0;
    struct open_span open = {link->id, span->end_ns, call->depth};
    g_array_append_val(thread->calls, open);

    if (call->facts && call->facts->allocated_bytes) {
        unsigned slot = thread->next_allocating++ % RECENT_ALLOCATIONS;
        thread->allocating[slot].number = call->number;
        thread->allocating[slot].id = link->id;
    }
    if (call->facts && call->facts->launched_count) {
        struct launch *launch = g_new(struct launch, 1);
        *launch = (struct launch){call->facts->launched[0].id, link->id, call->facts->launched_count};
        g_hash_table_add(links->launches, launch);
    }
}

static void link_range(struct span_ids *links, const struct span *span, struct link *link)
{
    if (!span->thread || span->range.kind == IPROF_RANGE_PROCESS)
        return;
    GArray *ranges = span_ids_of(links, span->thread)->ranges;
    const struct open_span *outer;
    /* A mark has a time but no place among the calls. It looks for its range without popping any, because
     * calls of that range may still follow. */
    if (span->range.kind == IPROF_RANGE_MARK) {
        for (guint i = ranges->len; i-- && !link->range;)
            if (g_array_index(ranges, struct open_span, i).end_ns >= span->end_ns)
                link->range = g_array_index(ranges, struct open_span, i).id;
        return;
    }
    while ((outer = innermost(ranges)) &&
           (outer->end_ns < span->end_ns || outer->bound < span->range.end_call))
        pop(ranges);
    link->range = outer ? outer->id : 0;
    struct open_span open = {link->id, span->end_ns, span->range.end_call};
    g_array_append_val(ranges, open);
}

static uint64_t launching_call(struct span_ids *links, const struct span_device_op *op)
{
    struct launch *launch = op->launch ? g_hash_table_lookup(links->launches, &op->launch_id) : NULL;
    if (!launch)
        return 0;
    uint64_t call = launch->call;
    if (--launch->operations_due == 0)
        g_hash_table_remove(links->launches, launch);
    return call;
}

static uint64_t allocating_call(struct span_ids *links, const struct span *span)
{
    const struct thread_links *thread = span->thread ? span_ids_of(links, span->thread) : NULL;
    for (unsigned i = 0; thread && i < RECENT_ALLOCATIONS; i++)
        if (thread->allocating[i].id && thread->allocating[i].number == span->allocation.call)
            return thread->allocating[i].id;
    return 0;
}

struct link span_ids_take(struct span_ids *links, const struct span *span)
{
    struct link link = {.id = ++links->last_ids[span->type == SPAN_RANGE ? SPAN_CALL : span->type]};
    if (span->type == SPAN_CALL)
        link_call(links, span, &link);
    else if (span->type == SPAN_RANGE)
        link_range(links, span, &link);
    else if (span->type == SPAN_DEVICE_OP)
        link.call = launching_call(links, &span->op);
    else if (span->type == SPAN_ALLOCATION)
        link.call = allocating_call(links, span);
    return link;
}
