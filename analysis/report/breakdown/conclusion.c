/* The report in a few sentences: how busy the devices were, what held them up, and what to change first. It
 * ends the report on a terminal and opens the page. Several devices are taken together, so their shares are
 * averages. */
#include "model/ending.h"
#include "output.h"
#include "report/advice/advice.h"
#include "report/breakdown/breakdown.h"

#define BUSY_PERCENT 70     /* from there on, the device sets the pace */
#define START_UP_PERCENT 25 /* from there on, the time before the first kernel is worth a sentence */
#define MAX_NAME_COLUMNS 48

#define SAY(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

static void add_times(struct device_time *sum, const struct device_time *device)
{
    sum->kernels_ns += device->kernels_ns;
    sum->copies_ns += device->copies_ns;
    sum->both_ns += device->both_ns;
    for (unsigned i = 0; i < ACTIVITY_COUNT; i++)
        sum->idle_ns[i] += device->idle_ns[i];
}

static uint64_t busy_ns(const struct device_time *times)
{
    return device_whole_ns(times) - device_idle_ns(times);
}

static enum activity longest_idle(const struct device_time *times)
{
    enum activity longest = ACTIVITY_OWN;
    for (unsigned i = 0; i < ACTIVITY_UNSEEN; i++)
        if (times->idle_ns[i] > times->idle_ns[longest])
            longest = i;
    return longest;
}

static void say_longest_kernel(GPtrArray *sentences, const struct breakdown *breakdown)
{
    const struct latency *longest = NULL;
    uint64_t all_ns = 0;
    for (guint i = 0; i < breakdown->latencies->len; i++) {
        const struct latency *kernel = &g_array_index(breakdown->latencies, struct latency, i);
        all_ns += kernel->run_ns;
        if (!longest || kernel->run_ns > longest->run_ns)
            longest = kernel;
    }
    if (!longest)
        return;
    g_autoptr(GString) name = g_string_new(NULL);
    text_append_safe(name, breakdown_kernel_name(breakdown, longest->operation)->text, MAX_NAME_COLUMNS);
    SAY(sentences, "Kernels set the pace, and %s of their time is in %s.",
        text_share(longest->run_ns, all_ns).text, name->str);
}

/* `times` are those from the first kernel to the last, or else those of the whole run. */
static void say_limit(GPtrArray *sentences, const struct breakdown *breakdown,
                      const struct device_time *times, const char *when)
{
    uint64_t whole_ns = device_whole_ns(times);
    enum activity cause = longest_idle(times);
    if (busy_ns(times) * 100 < whole_ns * BUSY_PERCENT)
        SAY(sentences, "%s, the longest idle time was with the host %s: %s.%s", when,
            activity_names[cause].text, text_share(times->idle_ns[cause], whole_ns).text,
            cause == ACTIVITY_BUILD || cause == ACTIVITY_SETUP
                ? " If that is warm-up, leave it out with --from or --range."
                : "");
    else if (times->copies_ns > times->kernels_ns + times->both_ns)
        SAY(sentences, "Copies set the pace: for %s of that time, they ran and no kernel did.",
            text_share(times->copies_ns, whole_ns).text);
    else
        say_longest_kernel(sentences, breakdown);
}

static void say_of_devices(GPtrArray *sentences, const struct breakdown *breakdown)
{
    struct device_time all = {0}, kernel_span = {0}, before = {0};
    const struct device_time *last = NULL;
    for (const struct device_time *device = breakdown->sweep.devices;
         device < breakdown->sweep.devices + breakdown->sweep.device_count; device++) {
        if (!device->operations)
            continue;
        last = device;
        add_times(&all, device);
        if (device->kernels < 2)
            continue;
        struct device_time span = device_kernel_span(device);
        add_times(&kernel_span, &span);
        before.copies_ns += device->before_first_kernel.copies_ns;
        for (unsigned i = 0; i < ACTIVITY_COUNT; i++)
            before.idle_ns[i] += device->before_first_kernel.idle_ns[i];
    }
    if (!last)
        return;

    unsigned devices = breakdown->busy_devices;
    uint64_t whole_ns = device_whole_ns(&all), span_ns = device_whole_ns(&kernel_span);
    GString *busy = g_string_new(NULL);
    if (devices > 1)
        g_string_printf(busy, "On average, the %u devices were", devices);
    else
        g_string_printf(busy, "%s was", last->device->title);
    g_string_append_printf(busy, " busy %s of the %s", text_share(busy_ns(&all), whole_ns).text,
                           whole_ns == devices * breakdown->run->wall_ns ? "run" : "time reported on");
    bool has_span = span_ns && span_ns < whole_ns;
    if (has_span)
        g_string_append_printf(busy, ", and %s from the first kernel to the last",
                               text_share(busy_ns(&kernel_span), span_ns).text);
    g_ptr_array_add(sentences, g_string_free(g_string_append_c(busy, '.'), false));
    say_limit(sentences, breakdown, has_span ? &kernel_span : &all, has_span ? "Between those" : "Of that");
    if (device_whole_ns(&before) * 100 >= whole_ns * START_UP_PERCENT)
        SAY(sentences, "Start-up took %s, the longest part with the host %s.",
            text_duration(device_whole_ns(&before) / devices).text,
            before.copies_ns > before.idle_ns[longest_idle(&before)]
                ? "copying to the device"
                : activity_names[longest_idle(&before)].text);
}

static GPtrArray *conclude(const struct analysis *analysis)
{
    const struct run *run = analysis->run;
    GPtrArray *sentences = g_ptr_array_new_with_free_func(g_free);
    const struct iprof_part_end *ending = run_ending(run);
    if (ending && ending->signal)
        SAY(sentences, "The program was ended by signal %u.", ending->signal);
    else if (ending && ending->exit_code)
        SAY(sentences, "The program failed, with status %d.", ending->exit_code);
    if (!run->complete)
        SAY(sentences, "The report is incomplete: see its warnings.");
    if (analysis->breakdown)
        say_of_devices(sentences, analysis->breakdown);
    g_autofree char *first = analysis->advice ? advice_first(analysis->advice) : NULL;
    if (first)
        SAY(sentences, "Start with %s.", first);
    return sentences;
}

static void *open_conclusion(struct analysis *analysis, GError **error)
{
    (void)error;
    return analysis->report && !analysis->baseline ? analysis : NULL;
}

/* Without a breakdown it would only repeat the lines above it. */
static void print_conclusion(void *self, struct report *report)
{
    const struct analysis *analysis = self;
    if (!report->is_compact || !analysis->breakdown || !analysis->breakdown->busy_devices)
        return;
    g_autoptr(GPtrArray) sentences = conclude(analysis);
    report_gap(report);
    for (guint i = 0; i < sentences->len; i++)
        report_line(report, STYLE_HEADING, "%s", (const char *)sentences->pdata[i]);
}

static void write_conclusion(void *self, struct json *json)
{
    g_autoptr(GPtrArray) sentences = conclude(self);
    json_begin_list(json, "conclusion");
    for (guint i = 0; i < sentences->len; i++)
        json_text(json, NULL, sentences->pdata[i]);
    json_end_list(json);
}

const struct output conclusion_output = {
    .open = open_conclusion, .text = print_conclusion, .json = write_conclusion};
