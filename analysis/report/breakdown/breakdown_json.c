/* The breakdown as lists of the JSON report. */
#include "model/compare.h"
#include "report/breakdown/breakdown.h"

static void write_place(const struct device *device, struct json *json)
{
    json_text(json, "host", device->process->part->begin.host);
    json_unsigned(json, "device", device->number);
    json_text(json, "title", device->title);
}

static void write_idle(uint64_t sum_ns, const uint64_t *by_activity_ns, struct json *json)
{
    json_unsigned(json, "idle_ns", sum_ns);
    json_begin_object(json, "idle");
    for (unsigned activity = 0; activity < ACTIVITY_UNSEEN; activity++)
        json_unsigned(json, activity_names[activity].key, by_activity_ns[activity]);
    json_end_object(json);
}

static void write_times(const struct time_parts *times, struct json *json)
{
    json_unsigned(json, "whole_ns", times_whole_ns(times));
    json_unsigned(json, "kernels_ns", times->kernels_ns);
    json_unsigned(json, "copies_ns", times->copies_ns);
    json_unsigned(json, "both_ns", times->both_ns);
    write_idle(times_idle_ns(times), times->idle_ns, json);
}

static void write_part_of_run(const char *key, uint64_t start_ns, uint64_t end_ns, struct time_parts times,
                              struct json *json)
{
    json_begin_object(json, key);
    json_unsigned(json, "start_ns", start_ns);
    json_unsigned(json, "end_ns", end_ns);
    write_times(&times, json);
    json_end_object(json);
}

static double rate_of(struct copy_sum sum)
{
    return (double)sum.bytes * 1e9 / (double)sum.time_ns;
}

static void write_device(const struct breakdown *breakdown, const struct device_time *device,
                         struct json *json)
{
    json_begin_object(json, NULL);
    write_place(device->device, json);
    write_times(&device->times, json);
    const struct call_times *other = host_calls_longest_other(&breakdown->host_calls);
    json_text(json, "other_call", other ? other->name->text : NULL);
    if (device->kernels)
        write_part_of_run("kernel_span", device->first_kernel_ns, device->kernels_until_ns,
                          device_kernel_span(device), json);
    const struct stretch *loop = breakdown_main_loop(breakdown, device);
    if (loop)
        write_part_of_run("after_warm_up", loop->start_ns, loop->end_ns, stretch_times(loop), json);

    idle_causes_json(&breakdown->idle_causes, device, json);
    json_begin_list(json, "bandwidth");
    for (unsigned direction = 0; direction < IPROF_DIRECTION_COUNT; direction++) {
        const struct bandwidth *bandwidth = &breakdown->bandwidths[device->device->index][direction];
        if (!bandwidth->all.count)
            continue;
        json_begin_object(json, NULL);
        json_text(json, "direction", direction_name(direction));
        json_unsigned(json, "calls", bandwidth->all.count);
        json_unsigned(json, "bytes", bandwidth->all.bytes);
        json_unsigned(json, "time_ns", bandwidth->all.time_ns);
        json_real(json, "bytes_per_s", rate_of(bandwidth->all));
        json_real(json, "large_bytes_per_s", rate_of(bandwidth->large));
        json_end_object(json);
    }
    json_end_list(json);
    json_end_object(json);
}

static void write_gap(struct stacks *stacks, const struct gap *gap, struct json *json)
{
    json_begin_object(json, NULL);
    write_place(gap->device->device, json);
    json_unsigned(json, "start_ns", gap->start_ns);
    write_idle(gap->idle_ns, gap->by_activity_ns, json);
    json_text(json, "call", gap->call.function ? gap->call.function->name->text : NULL);
    json_text(json, "range", gap->range ? gap->range->text : NULL);
    json_text(json, "next", gap->next ? gap->next->name->text : NULL);
    site_json(stacks, gap->call.stack ? gap->call : gap->launch, json);
    json_end_object(json);
}

static void write_latency(const struct latency *latency, struct json *json)
{
    json_begin_object(json, NULL);
    json_text(json, "name", latency->kernel->text);
    json_unsigned(json, "calls", latency->count);
    json_unsigned(json, "time_ns", latency->sum_ns);
    json_unsigned(json, "min_ns", latency->min_ns);
    json_unsigned(json, "max_ns", latency->max_ns);
    json_unsigned(json, "unqueued_calls", latency->unqueued);
    json_unsigned(json, "unqueued_time_ns", latency->unqueued_sum_ns);
    json_end_object(json);
}

static int compare_call_times(const void *left, const void *right)
{
    const struct call_times *a = left, *b = right;
    RETURN_IF_DIFFERENT(b->time_ns, a->time_ns);
    return g_strcmp0(a->name ? a->name->text : NULL, b->name ? b->name->text : NULL);
}

static void write_copy_calls(GArray *all, struct json *json)
{
    g_autoptr(GArray) sorted = g_array_copy(all);
    g_array_sort(sorted, compare_call_times);
    for (guint i = 0; i < sorted->len; i++) {
        const struct call_times *times = &g_array_index(sorted, struct call_times, i);
        if (!times->calls)
            continue;
        json_begin_object(json, NULL);
        json_text(json, "name", times->name->text);
        json_unsigned(json, "calls", times->calls);
        json_unsigned(json, "time_ns", times->time_ns);
        json_unsigned(json, "wait_ns", times->wait_ns);
        json_unsigned(json, "transfer_ns", times->transfer_ns);
        json_end_object(json);
    }
}

void breakdown_json(const struct breakdown *breakdown, struct json *json)
{
    json_begin_list(json, "breakdown");
    for (unsigned i = 0; i < breakdown->sweep.device_count; i++)
        if (breakdown->sweep.devices[i].operations)
            write_device(breakdown, &breakdown->sweep.devices[i], json);
    json_end_list(json);

    json_begin_list(json, "copy_calls");
    if (breakdown->host_calls.times)
        write_copy_calls(breakdown->host_calls.times, json);
    json_end_list(json);

    json_begin_list(json, "gaps");
    for (unsigned i = 0; i < breakdown->gaps.count; i++)
        write_gap(breakdown->stacks, &breakdown->gaps.longest[i], json);
    json_end_list(json);

    json_begin_list(json, "launch_latency");
    for (guint i = 0; breakdown->latencies && i < breakdown->latencies->len; i++)
        write_latency(&g_array_index(breakdown->latencies, struct latency, i), json);
    json_end_list(json);
}
