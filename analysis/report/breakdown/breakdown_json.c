#include "report/breakdown/breakdown.h"

static void write_place(const struct device *device, struct json *json)
{
    json_text(json, "host", device->process->part->begin.host);
    json_unsigned(json, "device", device->number);
}

static void write_idle(uint64_t sum_ns, const uint64_t *by_activity_ns, struct json *json)
{
    json_unsigned(json, "idle_ns", sum_ns);
    json_begin_object(json, "idle");
    for (unsigned activity = 0; activity < ACTIVITY_UNSEEN; activity++)
        json_unsigned(json, activity_names[activity].key, by_activity_ns[activity]);
    json_end_object(json);
}

static void write_device(const struct breakdown *breakdown, const struct device_time *device,
                         struct json *json)
{
    json_begin_object(json, NULL);
    write_place(device->device, json);
    json_unsigned(json, "whole_ns", device_whole_ns(device));
    json_unsigned(json, "kernels_ns", device->kernels_ns);
    json_unsigned(json, "copies_ns", device->copies_ns);
    json_unsigned(json, "both_ns", device->both_ns);
    write_idle(device_idle_ns(device), device->idle_ns, json);

    json_begin_list(json, "bandwidth");
    for (unsigned direction = 0; direction < IPROF_DIRECTION_COUNT; direction++) {
        const struct bandwidth *bandwidth = &breakdown->bandwidths[device->device->index][direction];
        if (!bandwidth->count)
            continue;
        json_begin_object(json, NULL);
        json_text(json, "direction", direction_name(direction));
        json_unsigned(json, "calls", bandwidth->count);
        json_unsigned(json, "bytes", bandwidth->bytes);
        json_unsigned(json, "time_ns", bandwidth->time_ns);
        json_real(json, "bytes_per_s", (double)bandwidth->bytes * 1e9 / (double)bandwidth->time_ns);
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

void breakdown_json(const struct breakdown *breakdown, struct json *json)
{
    json_begin_list(json, "breakdown");
    for (unsigned i = 0; i < breakdown->sweep.device_count; i++)
        if (breakdown->sweep.devices[i].operations)
            write_device(breakdown, &breakdown->sweep.devices[i], json);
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
