/* Finds when each process was being recorded, from the switches of its launcher and its own. */
#include "report/breakdown/windows.h"

#include "iprof/sample_windows.h"
#include "model/compare.h"
#include "model/extrapolation.h"

#define MAX_WINDOWS 2000000 /* bounds the memory; the rest of the run is then left out */

/* Each is a time shifted left by one, plus 1 for a pause. */
static void add_switches(GArray *switches, const GPtrArray *properties)
{
    for (guint i = 0; i < properties->len; i++) {
        const struct property *property = properties->pdata[i];
        if (g_str_equal(property->key, "switch")) {
            uint64_t value = g_ascii_strtoull(property->value, NULL, 10);
            g_array_append_val(switches, value);
        }
    }
}

static int compare_switches(const void *left, const void *right)
{
    RETURN_IF_DIFFERENT(*(const uint64_t *)left, *(const uint64_t *)right);
    return 0;
}

static void add_window(GArray *windows, const struct run *run, struct span window)
{
    window.start_ns = MAX(window.start_ns, run->from_ns);
    uint64_t period_ns = sampling_period_ns(window.process);
    if (!period_ns) {
        if (window.start_ns < window.end_ns)
            g_array_append_val(windows, window);
        return;
    }
    uint64_t shift_ns = (uint64_t)window.process->part->shift_ns;
    uint64_t last_ns = MIN(window.end_ns, run->detail_end_ns ? run->detail_end_ns : run->to_ns);
    for (uint64_t until_ns, steps = 0; window.start_ns < last_ns && steps < MAX_WINDOWS; steps++) {
        bool is_inside = iprof_in_window(period_ns, window.start_ns - shift_ns, &until_ns);
        window.end_ns = MIN(until_ns + shift_ns, last_ns);
        if (is_inside && windows->len < MAX_WINDOWS)
            g_array_append_val(windows, window);
        window.start_ns = window.end_ns;
    }
}

static void add_windows(GArray *windows, const struct run *run, const struct process *process)
{
    g_autoptr(GArray) switches = g_array_new(false, false, sizeof(uint64_t));
    add_switches(switches, process->part->properties);
    add_switches(switches, process->properties);
    g_array_sort(switches, compare_switches);

    struct span window = {.process = process};
    bool was_paused = false;
    for (guint i = 0; i < switches->len; i++) {
        uint64_t value = g_array_index(switches, uint64_t, i);
        bool is_paused = value & 1;
        window.end_ns = run_time(process->part, value >> 1);
        if (is_paused && !was_paused)
            add_window(windows, run, window);
        else if (was_paused && !is_paused)
            window.start_ns = window.end_ns;
        was_paused = is_paused;
    }
    window.end_ns = UINT64_MAX;
    if (!was_paused)
        add_window(windows, run, window);
}

static int compare_windows(const void *left, const void *right)
{
    RETURN_IF_DIFFERENT(((const struct span *)left)->start_ns, ((const struct span *)right)->start_ns);
    return 0;
}

GArray *windows_new(const struct run *run)
{
    GArray *windows = g_array_new(false, false, sizeof(struct span));
    for (guint i = 0; i < run->processes->len; i++)
        add_windows(windows, run, run->processes->pdata[i]);
    g_array_sort(windows, compare_windows);
    return windows;
}
