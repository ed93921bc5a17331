/* Writes the functions that a device's idle time was spent in, as lines of the report and as JSON. */
#include "report/breakdown/idle_causes.h"
#include "write/text.h"

#define BRIEF_CAUSES 3
#define BRIEF_WORKERS 2
#define LEAST_SHARE 200 /* less than one part in this many of the device's time is left out of the text */

/* Time in which the launching thread neither ran in user space nor was seen blocked. */
static void print_unsampled(const GArray *causes, const struct device_time *device, struct report *report)
{
    uint64_t rest_ns = device->times.idle_ns[ACTIVITY_OWN], whole_ns = times_whole_ns(&device->times);
    for (guint i = 0; i < causes->len; i++) {
        const struct idle_cause *cause = &g_array_index(causes, struct idle_cause, i);
        rest_ns -= cause->state == CAUSE_ELSEWHERE ? 0 : MIN(cause->idle_ns, rest_ns);
    }
    if (rest_ns > whole_ns / 10)
        report_line(report, STYLE_PLAIN,
                    "    idle %s in own code without a sample, as when waiting for a CPU or in the kernel",
                    text_percent(rest_ns, whole_ns).text);
}

void idle_causes_text(const struct idle_causes *causes, const struct device_time *device,
                      struct report *report, bool long_form)
{
    const struct device_causes *found = idle_causes_of(causes, device);
    if (!found)
        return;
    const struct idle_cause *all = (const struct idle_cause *)found->causes->data;
    uint64_t whole_ns = times_whole_ns(&device->times);
    unsigned room =
        long_form || report->all_rows ? report_rows(report, found->causes->len, false) : BRIEF_CAUSES;
    bool waited = false;
    for (guint i = 0, shown = 0; i < found->causes->len && shown < room; i++) {
        if (all[i].state == CAUSE_ELSEWHERE || all[i].idle_ns < whole_ns / LEAST_SHARE)
            continue;
        report_line(report, STYLE_PLAIN, "    idle %s while the host was %s %s",
                    text_percent(all[i].idle_ns, whole_ns).text,
                    all[i].state == CAUSE_WAITING ? "blocked in" : "in", all[i].frame->label);
        waited |= all[i].state == CAUSE_WAITING;
        shown++;
    }
    for (guint i = 0, shown = 0; waited && i < found->causes->len && shown < BRIEF_WORKERS; i++) {
        if (all[i].state != CAUSE_ELSEWHERE || all[i].idle_ns < whole_ns / LEAST_SHARE)
            continue;
        report_line(report, STYLE_PLAIN, "    while it was blocked, other threads spent %s in %s",
                    text_duration(all[i].idle_ns).text, all[i].frame->label);
        shown++;
    }
    print_unsampled(found->causes, device, report);
}

void idle_causes_json(const struct idle_causes *causes, const struct device_time *device, struct json *json)
{
    static const char *const states[] = {
        [CAUSE_RUNNING] = "running", [CAUSE_WAITING] = "waiting", [CAUSE_ELSEWHERE] = "other_threads"};
    const struct device_causes *found = idle_causes_of(causes, device);
    if (!found)
        return;
    json_begin_list(json, "own_code");
    for (guint i = 0; i < found->causes->len; i++) {
        const struct idle_cause *cause = &g_array_index(found->causes, struct idle_cause, i);
        json_begin_object(json, NULL);
        json_text(json, "state", states[cause->state]);
        json_text(json, "function", cause->frame->function);
        json_text(json, "file", cause->frame->file);
        json_unsigned(json, "line", cause->frame->line);
        json_text(json, "module", cause->frame->module);
        json_unsigned(json, "time_ns", cause->idle_ns);
        json_end_object(json);
    }
    json_end_list(json);
}
