/* Ties each PC sample to its dispatch. A sample names only a queue and a slot of its ring. Of the dispatches
 * whose packets lay there, it belongs to the one that ran at its time. */
#include "amd/sample_detail.h"

#include <string.h>

#include "iprof/pc_sample.h"
#include "model/compare.h"

/* The two times come from one clock of the GPU, but ROCr converts them at different moments. */
#define MAX_DISTANCE_NS 100000

struct sample_detail *sample_detail_new(void)
{
    struct sample_detail detail = {g_array_new(false, false, sizeof(struct pc_sample)),
                                   g_array_new(false, false, sizeof(struct iprof_placement))};
    return g_memdup2(&detail, sizeof detail);
}

void sample_detail_free(struct sample_detail *detail)
{
    if (!detail)
        return;
    g_array_unref(detail->samples);
    g_array_unref(detail->placements);
    g_free(detail);
}

void sample_detail_event(struct sample_detail *detail, enum iprof_event kind,
                         const union iprof_any_event *event)
{
    if (kind == IPROF_EVENT_placement)
        g_array_append_val(detail->placements, event->placement);
    if (kind != IPROF_EVENT_pc_samples)
        return;
    const iprof_words *words = &event->pc_samples.samples;
    struct iprof_pc_sample stored;
    for (size_t at = 0, step = sizeof stored / sizeof *words->items; at + step <= words->count; at += step) {
        memcpy(&stored, words->items + at, sizeof stored);
        struct pc_sample sample = {.process = event->pc_samples.process,
                                   .dispatch = stored.tag >> IPROF_PC_STATE_BITS,
                                   .time_ns = stored.time_ns,
                                   .exec_mask = stored.exec_mask,
                                   .code_object = (uint32_t)(stored.position >> 32),
                                   .address = (uint32_t)stored.position,
                                   .device = event->pc_samples.device,
                                   .state = stored.tag & ((1u << IPROF_PC_STATE_BITS) - 1)};
        g_array_append_val(detail->samples, sample);
    }
}

static int compare_slots(const struct iprof_placement *a, const struct iprof_placement *b)
{
    RETURN_IF_DIFFERENT(a->process, b->process);
    RETURN_IF_DIFFERENT(a->device, b->device);
    RETURN_IF_DIFFERENT(a->place, b->place);
    return 0;
}

static int compare_placements(const void *left, const void *right)
{
    const struct iprof_placement *a = left, *b = right;
    RETURN_IF_ORDERED(compare_slots(a, b));
    RETURN_IF_DIFFERENT(a->start_ns, b->start_ns);
    return 0;
}

static int compare_samples(const void *left, const void *right)
{
    const struct pc_sample *a = left, *b = right;
    RETURN_IF_DIFFERENT(a->process, b->process);
    RETURN_IF_DIFFERENT(a->dispatch, b->dispatch);
    RETURN_IF_DIFFERENT(a->time_ns, b->time_ns);
    return 0;
}

/* The index of the first item that is not less than `key`. */
static guint lower_bound(const GArray *items, size_t item_bytes, const void *key, GCompareFunc compare)
{
    guint low = 0, high = items->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (compare(items->data + middle * item_bytes, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static uint64_t dispatch_of(const struct sample_detail *detail, const struct pc_sample *sample)
{
    const struct iprof_placement key = {.process = sample->process,
                                        .device = sample->device,
                                        .place = sample->dispatch,
                                        .start_ns = sample->time_ns};
    guint next = lower_bound(detail->placements, sizeof key, &key, compare_placements);
    uint64_t dispatch = 0, least_ns = MAX_DISTANCE_NS;
    for (guint i = next ? next - 1 : 0; i <= next && i < detail->placements->len; i++) {
        const struct iprof_placement *near = &g_array_index(detail->placements, struct iprof_placement, i);
        uint64_t distance_ns = i == next ? near->start_ns - sample->time_ns
                                         : sample->time_ns - MIN(near->end_ns, sample->time_ns);
        if (compare_slots(near, &key) == 0 && distance_ns < least_ns) {
            dispatch = near->dispatch;
            least_ns = distance_ns;
        }
    }
    return dispatch;
}

void sample_detail_join(struct sample_detail *detail)
{
    g_array_sort(detail->placements, compare_placements);
    for (guint i = 0; i < detail->samples->len; i++) {
        struct pc_sample *sample = &g_array_index(detail->samples, struct pc_sample, i);
        sample->dispatch = dispatch_of(detail, sample);
    }
    g_array_set_size(detail->placements, 0);
    g_array_sort(detail->samples, compare_samples);
}

size_t sample_detail_find(const struct sample_detail *detail, uint64_t process, uint64_t dispatch,
                          const struct pc_sample **first)
{
    const struct pc_sample key = {.process = process, .dispatch = dispatch};
    guint start = lower_bound(detail->samples, sizeof key, &key, compare_samples), end = start;
    const struct pc_sample *all = (const struct pc_sample *)detail->samples->data;
    while (end < detail->samples->len && all[end].process == process && all[end].dispatch == dispatch)
        end++;
    *first = end > start ? all + start : NULL;
    return end - start;
}
