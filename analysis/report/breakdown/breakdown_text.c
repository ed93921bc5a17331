/* The breakdown as text: a few lines, or tables with --breakdown. */
#include <inttypes.h>

#include "report/breakdown/breakdown.h"
#include "write/text.h"

#define NAMED_CALL_PERCENT 5 /* of the time: from there on, a line names the function behind it */
#define MAX_SITE_COLUMNS 100

static bool was_paused(const struct sweep *sweep)
{
    for (unsigned i = 0; i < sweep->device_count; i++)
        if (sweep->devices[i].times.idle_ns[ACTIVITY_UNSEEN])
            return true;
    return false;
}

static bool is_sampled(const struct sweep *sweep)
{
    for (unsigned i = 0; i < sweep->device_count; i++)
        if (sweep->devices[i].host->is_sampled)
            return true;
    return false;
}

static void print_heading(const struct breakdown *breakdown, struct report *report)
{
    const struct run *run = breakdown->run;
    g_autoptr(GString) line = g_string_new("Where the time went");
    if (run->options->has_window)
        g_string_append_printf(line, " | from %s to %s", text_duration(run->from_ns).text,
                               text_duration(run->to_ns).text);
    if (*run->options->ranges)
        g_string_append(line, " | inside the chosen ranges");
    else if (is_sampled(&breakdown->sweep))
        g_string_append(line, " | in the timed windows");
    else if (was_paused(&breakdown->sweep))
        g_string_append(line, " | while recording was not paused");
    if (breakdown->sweep.end_ns < run->to_ns)
        g_string_append_printf(line, " | the first %s, until the budget ran out",
                               text_duration(breakdown->sweep.end_ns).text);
    else if (!run->detail_complete)
        g_string_append(line, " | what is missing from the trace counts as idle and as own code");
    if (breakdown->untimed)
        g_string_append_printf(line, " | leaves out %s operation%s with no times",
                               text_count(breakdown->untimed).text, text_plural(breakdown->untimed));
    report_gap(report);
    report_line(report, STYLE_HEADING, "%s", line->str);
}

/* The activities that had idle time, the longest first. Returns how many. */
static unsigned rank_activities(const struct device_time *device, enum activity *ranked)
{
    unsigned count = 0;
    for (unsigned activity = 0; activity < ACTIVITY_UNSEEN; activity++) {
        if (!device->times.idle_ns[activity])
            continue;
        unsigned place = count++;
        for (; place && device->times.idle_ns[ranked[place - 1]] < device->times.idle_ns[activity]; place--)
            ranked[place] = ranked[place - 1];
        ranked[place] = activity;
    }
    return count;
}

/* "in other calls (most in clGetDeviceInfo)" */
static char *cause_text(const struct breakdown *breakdown, const struct device_time *device,
                        enum activity activity)
{
    const struct call_times *other =
        activity == ACTIVITY_OTHER ? host_calls_longest_other(&breakdown->host_calls) : NULL;
    if (!other || device->times.idle_ns[activity] * 100 < times_whole_ns(&device->times) * NAMED_CALL_PERCENT)
        return g_strdup(activity_names[activity].text);
    return g_strdup_printf("%s (most in %s)", activity_names[activity].text, other->name->text);
}

/* The largest causes of idleness by name and the others as one, so that the line still adds up. */
static char *idle_causes(const struct breakdown *breakdown, const struct device_time *device)
{
    enum activity ranked[ACTIVITY_UNSEEN];
    unsigned count = rank_activities(device, ranked);
    uint64_t whole_ns = times_whole_ns(&device->times), rest_ns = 0;
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; i < count; i++) {
        uint64_t idle_ns = device->times.idle_ns[ranked[i]];
        g_autofree char *cause = cause_text(breakdown, device, ranked[i]);
        if (i && (i >= 3 || idle_ns < whole_ns / 200))
            rest_ns += idle_ns;
        else
            g_string_append_printf(text, "%s%s %s", i ? ", " : "", cause,
                                   text_percent(idle_ns, whole_ns).text);
    }
    if (rest_ns)
        g_string_append_printf(text, ", the rest %s", text_percent(rest_ns, whole_ns).text);
    return g_string_free(text, false);
}

static void print_kernel_span(const struct breakdown *breakdown, const struct device_time *device,
                              struct report *report)
{
    struct time_parts span = device_kernel_span(device);
    uint64_t whole_ns = times_whole_ns(&span);
    if (device->kernels > 1)
        report_line(report, STYLE_PLAIN, "    busy %s of the %s from the first kernel to the last",
                    text_percent(times_busy_ns(&span), whole_ns).text, text_duration(whole_ns).text);
    const struct stretch *loop = breakdown_main_loop(breakdown, device);
    if (!loop)
        return;
    span = stretch_times(loop);
    g_autofree char *options = stretch_options(loop);
    report_line(report, STYLE_PLAIN, "    busy %s of the %s after warm-up (%s)",
                text_percent(times_busy_ns(&span), times_whole_ns(&span)).text,
                text_duration(times_whole_ns(&span)).text, options);
}

static void print_summary(const struct breakdown *breakdown, const struct device_time *device,
                          struct report *report)
{
    uint64_t whole_ns = times_whole_ns(&device->times), idle_ns = times_idle_ns(&device->times);
    report_line(report, STYLE_PLAIN, "  %s: kernels %s, copies %s, both at once %s, idle %s",
                device->device->title, text_percent(device->times.kernels_ns, whole_ns).text,
                text_percent(device->times.copies_ns, whole_ns).text,
                text_percent(device->times.both_ns, whole_ns).text, text_percent(idle_ns, whole_ns).text);
    g_autofree char *causes = idle_causes(breakdown, device);
    if (idle_ns)
        report_line(report, STYLE_PLAIN, "    idle while the host was %s", causes);
    idle_causes_text(&breakdown->idle_causes, device, report, false);
    print_kernel_span(breakdown, device, report);
}

static void add_part(struct table *table, const char *name, uint64_t part_ns, uint64_t whole_ns)
{
    table_cell(table, name);
    table_cell(table, text_duration(part_ns).text);
    table_cell(table, text_percent(part_ns, whole_ns).text);
}

static void print_parts(const struct breakdown *breakdown, const struct device_time *device,
                        struct report *report)
{
    uint64_t whole_ns = times_whole_ns(&device->times);
    struct table *table = table_new("State|Time|Time(%)");
    add_part(table, "Kernels", device->times.kernels_ns, whole_ns);
    add_part(table, "Copies", device->times.copies_ns, whole_ns);
    add_part(table, "Both at once", device->times.both_ns, whole_ns);
    enum activity ranked[ACTIVITY_UNSEEN];
    for (unsigned i = 0, count = rank_activities(device, ranked); i < count; i++) {
        g_autofree char *cause = cause_text(breakdown, device, ranked[i]);
        g_autofree char *name = g_strconcat("Idle, host ", cause, NULL);
        add_part(table, name, device->times.idle_ns[ranked[i]], whole_ns);
    }
    add_part(table, "Total", whole_ns, whole_ns);
    report_gap(report);
    report_line(report, STYLE_PLAIN, "%s", device->device->label);
    idle_causes_text(&breakdown->idle_causes, device, report, true);
    print_kernel_span(breakdown, device, report);
    table_print(table, report);
}

static void append_name(GString *line, const struct report *report, const char *before,
                        const struct name *name, const char *after)
{
    g_autofree char *cut = report_name(report, name->text);
    g_string_append_printf(line, "%s%s%s", before, cut, after);
}

static void print_gap(const struct breakdown *breakdown, const struct gap *gap, const char *lead,
                      struct report *report)
{
    g_autoptr(GString) line = g_string_new(lead);
    g_string_append_printf(line, "idle for %s", text_duration(gap->idle_ns).text);
    if (breakdown->busy_devices > 1)
        g_string_append_printf(line, " on %s", gap->device->device->title);
    if (gap->start_ns)
        g_string_append_printf(line, ", starting at %s", text_duration(gap->start_ns).text);
    else
        g_string_append(line, " when the run began");
    if (gap->call.function)
        append_name(line, report, ", host in ", gap->call.function->name, "");
    else
        g_string_append_printf(line, ", host mostly %s", activity_names[gap->mostly].text);
    g_autofree char *call_site = site_text(breakdown->stacks, gap->call);
    if (call_site)
        text_append_safe(g_string_append(line, " at "), call_site, MAX_SITE_COLUMNS);
    if (gap->range)
        append_name(line, report, ", in range \"", gap->range, "\"");
    if (gap->next)
        append_name(line, report, ", until ", breakdown_kernel_name(breakdown, gap->next), "");
    else
        g_string_append(line, ", until the end");
    g_autofree char *launch_site = call_site ? NULL : site_text(breakdown->stacks, gap->launch);
    if (launch_site)
        text_append_safe(g_string_append(line, " from "), launch_site, MAX_SITE_COLUMNS);
    report_line(report, STYLE_PLAIN, "%s", line->str);
}

static void print_latencies(const struct breakdown *breakdown, struct report *report)
{
    guint count = breakdown->latencies->len;
    if (!count)
        return;
    struct table *table = table_new("Name|Calls|Average|Min|Max|On an idle device");
    unsigned shown = report_rows(report, count, false);
    for (unsigned i = 0; i < shown; i++) {
        const struct latency *latency = &g_array_index(breakdown->latencies, struct latency, i);
        table_cell(table, latency->kernel->text);
        table_cellf(table, "%" PRIu64, latency->count);
        table_cell(table, text_duration(latency->sum_ns / latency->count).text);
        table_cell(table, text_duration(latency->min_ns).text);
        table_cell(table, text_duration(latency->max_ns).text);
        table_cell(table, latency->unqueued ? text_duration(latency->unqueued_sum_ns / latency->unqueued).text
                                            : "-");
    }
    if (shown < count) {
        table_begin_rest(table, count - shown);
        table_end_row(table);
    }
    report_gap(report);
    report_line(report, STYLE_HEADING, "From launch to start");
    table_print(table, report);
}

static struct short_text text_rate(const struct copy_sum *bandwidth)
{
    struct short_text rate = {"-"};
    if (bandwidth->time_ns) {
        double per_second = (double)bandwidth->bytes * 1e9 / (double)bandwidth->time_ns;
        g_snprintf(rate.text, sizeof rate.text, "%s/s", text_bytes((uint64_t)MIN(per_second, 1e18)).text);
    }
    return rate;
}

static void print_bandwidths(const struct breakdown *breakdown, struct report *report)
{
    struct table *table = NULL;
    for (unsigned i = 0; i < breakdown->sweep.device_count; i++) {
        for (unsigned direction = 0; direction < IPROF_DIRECTION_COUNT; direction++) {
            const struct copy_sum *bandwidth = &breakdown->bandwidths[i][direction].all;
            if (!bandwidth->count)
                continue;
            table = table ? table : table_new("Device|Direction|Calls|Byte|Time|Bandwidth");
            table_cell(table, breakdown->sweep.devices[i].device->title);
            table_cell(table, direction_name(direction));
            table_cellf(table, "%" PRIu64, bandwidth->count);
            table_cell(table, text_bytes(bandwidth->bytes).text);
            table_cell(table, text_duration(bandwidth->time_ns).text);
            table_cell(table, text_rate(&breakdown->bandwidths[i][direction].large).text);
        }
    }
    if (!table)
        return;
    report_gap(report);
    report_line(report, STYLE_HEADING, "Bandwidth");
    table_print(table, report);
}

/* One line for all kernels and one for all devices' copies. */
static void print_rates(const struct breakdown *breakdown, struct report *report)
{
    uint64_t unqueued = 0, sum_ns = 0;
    for (guint i = 0; i < breakdown->latencies->len; i++) {
        unqueued += g_array_index(breakdown->latencies, struct latency, i).unqueued;
        sum_ns += g_array_index(breakdown->latencies, struct latency, i).unqueued_sum_ns;
    }
    if (unqueued && !report->is_compact)
        report_line(report, STYLE_PLAIN, "  From launch to start on an idle device: %s on average",
                    text_duration(sum_ns / unqueued).text);

    g_autoptr(GString) line = g_string_new(NULL);
    for (unsigned direction = 0; direction < IPROF_DIRECTION_COUNT; direction++) {
        struct copy_sum sum = {0};
        for (unsigned i = 0; i < breakdown->sweep.device_count; i++) {
            sum.bytes += breakdown->bandwidths[i][direction].large.bytes;
            sum.time_ns += breakdown->bandwidths[i][direction].large.time_ns;
        }
        if (sum.time_ns)
            g_string_append_printf(line, "%s%s %s", line->len ? ", " : "", direction_name(direction),
                                   text_rate(&sum).text);
    }
    if (line->len)
        report_line(report, STYLE_PLAIN, "  Bandwidth: %s", line->str);
}

/* The tally shows such a call as a slow copy. */
static void print_copy_wait(const struct breakdown *breakdown, struct report *report)
{
    const struct call_times *copy = host_calls_longest_wait(&breakdown->host_calls);
    if (copy && copy->wait_ns > copy->transfer_ns &&
        copy->wait_ns * 100 >= run_window_ns(breakdown->run) * NAMED_CALL_PERCENT)
        report_line(report, STYLE_PLAIN,
                    "  Of the %s in %s, %s was waiting for earlier work; the copies took %s",
                    text_duration(copy->time_ns).text, copy->name->text, text_duration(copy->wait_ns).text,
                    text_duration(copy->transfer_ns).text);
}

static void print_short_form(const struct breakdown *breakdown, struct report *report)
{
    unsigned shown = report_rows(report, breakdown->busy_devices, true);
    for (unsigned i = 0, left = shown; i < breakdown->sweep.device_count && left; i++) {
        if (breakdown->sweep.devices[i].operations) {
            print_summary(breakdown, &breakdown->sweep.devices[i], report);
            left--;
        }
    }
    if (shown < breakdown->busy_devices)
        report_line(report, STYLE_PLAIN, "  (%u more: --breakdown)", breakdown->busy_devices - shown);
    if (breakdown->gaps.count)
        print_gap(breakdown, &breakdown->gaps.longest[0], "  Longest gap: ", report);
    print_copy_wait(breakdown, report);
    print_rates(breakdown, report);
}

static void print_long_form(const struct breakdown *breakdown, struct report *report)
{
    for (unsigned i = 0; i < breakdown->sweep.device_count; i++)
        if (breakdown->sweep.devices[i].operations)
            print_parts(breakdown, &breakdown->sweep.devices[i], report);
    if (breakdown->gaps.count)
        report_line(report, STYLE_HEADING, "Longest gaps");
    for (unsigned i = 0; i < breakdown->gaps.count; i++)
        print_gap(breakdown, &breakdown->gaps.longest[i], "  ", report);
    print_latencies(breakdown, report);
    print_bandwidths(breakdown, report);
    print_copy_wait(breakdown, report);
}

void breakdown_text(const struct breakdown *breakdown, struct report *report, bool long_form)
{
    print_heading(breakdown, report);
    if (long_form)
        print_long_form(breakdown, report);
    else
        print_short_form(breakdown, report);
    report_gap(report);
}
