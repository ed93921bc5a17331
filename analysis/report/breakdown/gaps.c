/* Keeps the longest idle gaps, and the long calls and ranges that may explain them. */
#include "report/breakdown/gaps.h"

#include <string.h>

#define MAX_COVERS 8192

struct cover {
    const struct process *process;
    uint64_t start_ns, end_ns;
    const struct name *range; /* NULL for a call */
    struct site call;
};

void gaps_init(struct gaps *gaps)
{
    *gaps = (struct gaps){.covers = g_array_new(false, false, sizeof(struct cover)), .min_cover_ns = 1000};
}

void gaps_clear(struct gaps *gaps)
{
    g_clear_pointer(&gaps->covers, g_array_unref);
}

static void drop_short_covers(struct gaps *gaps)
{
    struct cover *covers = (struct cover *)gaps->covers->data;
    guint kept = 0;
    gaps->min_cover_ns *= 2;
    for (guint i = 0; i < gaps->covers->len; i++)
        if (covers[i].end_ns - covers[i].start_ns >= gaps->min_cover_ns)
            covers[kept++] = covers[i];
    g_array_set_size(gaps->covers, kept);
}

void gaps_add_cover(struct gaps *gaps, const struct span *span)
{
    struct cover cover = {span->process, span->start_ns, span->end_ns};
    if (span->type == SPAN_RANGE)
        cover.range = span->range.name;
    else
        cover.call = site_of_call(span);
    g_array_append_val(gaps->covers, cover);
    while (gaps->covers->len >= MAX_COVERS)
        drop_short_covers(gaps);
}

void gaps_add(struct gaps *gaps, const struct idle_gap *idle_gap, uint64_t end_ns, const struct span *next)
{
    if (idle_gap->idle_ns <= gaps->longest[GAPS_KEPT - 1].idle_ns)
        return;
    struct gap gap = {idle_gap->device, idle_gap->start_ns, end_ns, idle_gap->idle_ns};
    memcpy(gap.by_activity_ns, idle_gap->by_activity_ns, sizeof gap.by_activity_ns);
    for (unsigned i = 0; i < ACTIVITY_UNSEEN; i++)
        if (idle_gap->by_activity_ns[i] > idle_gap->by_activity_ns[gap.mostly])
            gap.mostly = i;
    if (next) {
        gap.next = next->op.operation;
        gap.launch = site_of_launch(next);
    }
    gaps->count = MIN(gaps->count + 1, GAPS_KEPT);
    unsigned place = gaps->count - 1;
    for (; place && gaps->longest[place - 1].idle_ns < gap.idle_ns; place--)
        gaps->longest[place] = gaps->longest[place - 1];
    gaps->longest[place] = gap;
}

/* Covers are in order of start, so of nested ones the innermost comes last. */
static void find_covers(const struct gaps *gaps, const struct sweep *sweep, struct gap *gap)
{
    for (guint i = 0; i < gaps->covers->len; i++) {
        const struct cover *cover = &g_array_index(gaps->covers, struct cover, i);
        uint64_t from_ns = MAX(cover->start_ns, gap->start_ns);
        uint64_t to_ns = MIN(cover->end_ns, gap->end_ns);
        if (sweep->host_of[cover->process->index] != gap->device->host || to_ns < from_ns + gap->idle_ns / 2)
            continue;
        if (cover->range) {
            gap->range = cover->range;
            continue;
        }
        enum activity activity = activity_of_class[cover->call.function->class];
        if (gap->mostly == ACTIVITY_BUILD && (activity == ACTIVITY_WAIT || activity == ACTIVITY_COPY))
            continue; /* it waited for a compilation, which says more */
        if (!gap->call.function || activity <= activity_of_class[gap->call.function->class])
            gap->call = cover->call;
    }
}

void gaps_finish(struct gaps *gaps, const struct sweep *sweep)
{
    for (unsigned i = 0; i < gaps->count; i++)
        find_covers(gaps, sweep, &gaps->longest[i]);
}
