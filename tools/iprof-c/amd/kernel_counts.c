/* Sums the totals of the counters into one event for each kernel and device. */
#include "amd/kernel_counts.h"

#include <string.h>

#include "amd/index.h"
#include "summary/event_list.h"

/* The totals are those of one kernel on one device. */
static void add_kernel(const struct index *index, const struct iprof_total *first,
                       const struct iprof_total *end, struct iprof_kernel_counts event, GByteArray *events)
{
    uint64_t values[IPROF_MAX_COUNTERS * IPROF_COUNTER_COLUMNS] = {0};
    uint64_t labelled = 0;
    uint32_t counters = 0;
    for (const struct iprof_total *total = first; total < end && total->c < G_N_ELEMENTS(values); total++) {
        values[total->c] += total_value(total, IPROF_VALUE);
        counters = MAX(counters, total->c / IPROF_COUNTER_COLUMNS + 1);
        event.xccs = MAX(event.xccs, total->c % IPROF_COUNTER_COLUMNS);
        event.dispatches += total->c == 0 ? total_value(total, IPROF_COUNT) : 0;
        event.time_ns += total->c == 0 ? total_value(total, IPROF_TIME) : 0;
        labelled += total->c == 1 ? total_value(total, IPROF_COUNT) : 0;
    }
    if (labelled != event.dispatches)
        event.xccs = 0;
    size_t columns = 1 + event.xccs;
    for (size_t i = 0; i < counters; i++)
        memmove(&values[i * columns], &values[i * IPROF_COUNTER_COLUMNS], columns * sizeof *values);
    event.values = (iprof_words){values, (uint32_t)(counters * columns)};
    event.symbol = index_find(index, IPROF_EVENT_name, first->process, first->a)->name.text;
    event.device = index_find(index, IPROF_EVENT_device, first->process, first->b)->device.identity;
    event_list_add(events, IPROF_EVENT_kernel_counts, &event);
}

void kernel_counts_add(const GByteArray *collected, uint64_t part, unsigned pass, GByteArray *into)
{
    struct index index = index_new(collected, IPROF_TOTAL_COUNTER);
    g_autoptr(GByteArray) added = g_byte_array_new();
    const struct iprof_total *totals = (const struct iprof_total *)index.totals->data;
    for (guint first = 0, end = 0; first < index.totals->len; first = end) {
        while (end < index.totals->len && totals[end].process == totals[first].process &&
               totals[end].a == totals[first].a && totals[end].b == totals[first].b)
            end++;
        add_kernel(&index, totals + first, totals + end, (struct iprof_kernel_counts){part, pass}, added);
    }
    index_clear(&index);
    g_byte_array_append(into, added->data, added->len);
}
