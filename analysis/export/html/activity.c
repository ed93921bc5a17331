/* Sums each device's busy time into slices, twice: over the whole run, and from the first kernel to the last,
 * which start-up would otherwise squeeze into a corner. */
#include "export/html/activity.h"

#define SLICES 360

enum {
    VIEW_RUN,
    VIEW_KERNELS,
    VIEW_COUNT
};

struct view {
    uint64_t start_ns, end_ns;
};

/* The time that some operations cover, with overlaps counted once. */
struct coverage {
    uint64_t until_ns;
    uint64_t slices_ns[VIEW_COUNT][SLICES];
};

struct device_slices {
    struct coverage busy, kernels;
};

struct device_activity {
    const struct run *run;
    struct view views[VIEW_COUNT];
    struct device_slices **devices; /* by index; NULL until it has an operation */
};

struct device_activity *activity_new(const struct run *run)
{
    uint64_t end_ns = run->detail_end_ns ? CLAMP(run->detail_end_ns, run->from_ns, run->to_ns) : run->to_ns;
    struct device_activity activity = {run,
                                       {{run->from_ns, end_ns},
                                        {CLAMP(run->first_kernel_ns, run->from_ns, end_ns),
                                         CLAMP(run->last_kernel_ns, run->from_ns, end_ns)}},
                                       g_new0(struct device_slices *, run->devices->len + 1)};
    return g_memdup2(&activity, sizeof activity);
}

void activity_free(struct device_activity *activity)
{
    for (guint i = 0; i < activity->run->devices->len; i++)
        g_free(activity->devices[i]);
    g_free(activity->devices);
    g_free(activity);
}

static uint64_t slice_start_ns(struct view view, uint64_t slice)
{
    return view.start_ns + (view.end_ns - view.start_ns) * slice / SLICES;
}

static void add_to_view(uint64_t *slices_ns, struct view view, uint64_t start_ns, uint64_t end_ns)
{
    start_ns = MAX(start_ns, view.start_ns);
    end_ns = MIN(end_ns, view.end_ns);
    if (start_ns >= end_ns)
        return;
    for (uint64_t slice = (start_ns - view.start_ns) * SLICES / (view.end_ns - view.start_ns);
         start_ns < end_ns; slice++) {
        uint64_t until_ns = CLAMP(slice_start_ns(view, slice + 1), start_ns, end_ns);
        slices_ns[slice] += until_ns - start_ns;
        start_ns = until_ns;
    }
}

static void cover(struct coverage *coverage, const struct view *views, const struct span *span)
{
    for (unsigned view = 0; view < VIEW_COUNT; view++)
        add_to_view(coverage->slices_ns[view], views[view], MAX(span->start_ns, coverage->until_ns),
                    span->end_ns);
    coverage->until_ns = MAX(coverage->until_ns, span->end_ns);
}

void activity_add(struct device_activity *activity, const struct span *span)
{
    struct device_slices **device = &activity->devices[span->op.queue->device->index];
    if (!*device)
        *device = g_new0(struct device_slices, 1);
    cover(&(*device)->busy, activity->views, span);
    if (span->op.operation->info.kind == IPROF_KIND_KERNEL)
        cover(&(*device)->kernels, activity->views, span);
}

/* In thousandths of each slice, rounded up so that nothing that ran is invisible. */
static void write_shares(struct json *json, const char *key, struct view view, const uint64_t *slices_ns)
{
    json_begin_list(json, key);
    for (uint64_t slice = 0; slice < SLICES; slice++) {
        uint64_t length_ns = MAX(slice_start_ns(view, slice + 1) - slice_start_ns(view, slice), 1);
        json_unsigned(json, NULL, (slices_ns[slice] * 1000 + length_ns - 1) / length_ns);
    }
    json_end_list(json);
}

void activity_json(const struct device_activity *activity, struct json *json)
{
    static const char *const names[VIEW_COUNT] = {"run", "kernels"};
    json_begin_list(json, "activity");
    for (guint i = 0; i < activity->run->devices->len; i++) {
        const struct device_slices *device = activity->devices[i];
        for (unsigned view = 0; device && view < VIEW_COUNT; view++) {
            if (activity->views[view].start_ns >= activity->views[view].end_ns)
                continue;
            json_begin_object(json, NULL);
            json_text(json, "title", ((const struct device *)activity->run->devices->pdata[i])->label);
            json_text(json, "span", names[view]);
            json_unsigned(json, "start_ns", activity->views[view].start_ns);
            json_unsigned(json, "end_ns", activity->views[view].end_ns);
            write_shares(json, "busy", activity->views[view], device->busy.slices_ns[view]);
            write_shares(json, "kernels", activity->views[view], device->kernels.slices_ns[view]);
            json_end_object(json);
        }
    }
    json_end_list(json);
}
