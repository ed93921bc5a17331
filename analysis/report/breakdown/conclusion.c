/* The report in a few sentences: how busy the devices were, what held them up, and what to change first. It
 * ends the report on a terminal and opens the page. Several devices are taken together, so their shares are
 * averages. */
#include "model/ending.h"
#include "output.h"
#include "report/advice/advice.h"
#include "report/breakdown/breakdown.h"

#define BUSY_PERCENT 70     /* from there on, the device sets the pace */
#define FULL_PERCENT 90     /* from there on, no rule would find much to save */
#define START_UP_PERCENT 25 /* from there on, start-up or building programs is worth a sentence */
#define MIN_LOOP_KERNELS 20
#define COMMAND "iprof-c -r"
#define MAX_NAME_COLUMNS 48

#define SAY(sentences, ...) g_ptr_array_add(sentences, g_strdup_printf(__VA_ARGS__))

/* Sums over the devices that had operations. */
struct all_devices {
    const struct device_time *last;
    struct time_parts whole, start_up, kernel_span;
    struct time_parts main_loop; /* of a device without warm-up, its kernel span */
    struct stretch loop_window;  /* covers the main loops, if any device had warm-up */
};

static struct all_devices sum_devices(const struct breakdown *breakdown)
{
    struct all_devices all = {.loop_window.start_ns = UINT64_MAX};
    for (unsigned i = 0; i < breakdown->sweep.device_count; i++) {
        const struct device_time *device = &breakdown->sweep.devices[i];
        if (!device->operations)
            continue;
        all.last = device;
        times_add(&all.whole, &device->times);
        if (device->kernels < 2)
            continue;
        struct time_parts span = device_kernel_span(device);
        times_add(&all.start_up, &device->before_first_kernel);
        times_add(&all.kernel_span, &span);
        const struct stretch *loop = breakdown_main_loop(breakdown, device);
        if (loop) {
            span = stretch_times(loop);
            all.loop_window.start_ns = MIN(all.loop_window.start_ns, loop->start_ns);
            all.loop_window.end_ns = MAX(all.loop_window.end_ns, loop->end_ns);
        }
        times_add(&all.main_loop, &span);
    }
    return all;
}

static struct short_text busy_share(const struct time_parts *times)
{
    return text_share(times_busy_ns(times), times_whole_ns(times));
}

static bool is_busy(const struct time_parts *times, unsigned least_percent)
{
    return times_busy_ns(times) * 100 >= times_whole_ns(times) * least_percent;
}

static enum activity longest_idle(const struct time_parts *times)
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

static void say_busy(GPtrArray *sentences, const struct breakdown *breakdown, const struct all_devices *all)
{
    unsigned devices = breakdown->busy_devices;
    uint64_t whole_ns = times_whole_ns(&all->whole), span_ns = times_whole_ns(&all->kernel_span);
    GString *busy = g_string_new(NULL);
    if (devices > 1)
        g_string_printf(busy, "On average, the %u devices were", devices);
    else
        g_string_printf(busy, "%s was", all->last->device->title);
    g_string_append_printf(busy, " busy %s of the %s", busy_share(&all->whole).text,
                           whole_ns == devices * breakdown->run->wall_ns ? "run" : "time reported on");
    if (all->loop_window.end_ns)
        g_string_append_printf(busy, ", and %s of the %s after warm-up", busy_share(&all->main_loop).text,
                               text_duration(all->loop_window.end_ns - all->loop_window.start_ns).text);
    else if (span_ns && span_ns < whole_ns)
        g_string_append_printf(busy, ", and %s from the first kernel to the last",
                               busy_share(&all->kernel_span).text);
    g_ptr_array_add(sentences, g_string_free(g_string_append_c(busy, '.'), false));
}

/* `times` are those that the sentence before ended with. */
static void say_limit(GPtrArray *sentences, const struct breakdown *breakdown, const struct time_parts *times)
{
    uint64_t whole_ns = times_whole_ns(times);
    enum activity cause = longest_idle(times);
    bool needs_samples = cause == ACTIVITY_OWN && !breakdown->idle_causes.devices;
    if (!is_busy(times, BUSY_PERCENT))
        SAY(sentences, "For %s of that time, %s idle while the host was %s%s.",
            text_share(times->idle_ns[cause], whole_ns).text,
            breakdown->busy_devices > 1 ? "they were" : "it was", activity_names[cause].text,
            needs_samples ? " (--cpu shows where)" : "");
    else if (times->copies_ns > times->kernels_ns + times->both_ns)
        SAY(sentences, "Copies set the pace: for %s of that time, they ran and no kernel did.",
            text_share(times->copies_ns, whole_ns).text);
    else
        say_longest_kernel(sentences, breakdown);
}

static void say_start_up(GPtrArray *sentences, unsigned devices, const struct all_devices *all)
{
    const struct time_parts *start_up = &all->start_up;
    uint64_t least_ns = times_whole_ns(&all->whole) * START_UP_PERCENT / 100;
    uint64_t building_ns = all->whole.idle_ns[ACTIVITY_BUILD];
    enum activity cause = longest_idle(start_up);
    bool copied = start_up->copies_ns > start_up->idle_ns[cause];
    if (building_ns > least_ns)
        SAY(sentences, "Building programs took %s (%s). If a second run is no faster, cache their binaries.",
            text_duration(building_ns / devices).text,
            text_share(building_ns, times_whole_ns(&all->whole)).text);
    else if (times_whole_ns(start_up) > least_ns)
        SAY(sentences, "Start-up took %s; for %s of that, the host was %s.",
            text_duration(times_whole_ns(start_up) / devices).text,
            text_duration((copied ? start_up->copies_ns : start_up->idle_ns[cause]) / devices).text,
            copied ? "copying to the device" : activity_names[cause].text);
}

/* A rule speaks of what costs a share of the whole run. So in a short run, it misses a fault of the main
 * loop. */
static void say_how_to_narrow(GPtrArray *sentences, const struct analysis *analysis,
                              const struct all_devices *all)
{
    if (analysis->options->is_narrowed || is_busy(&all->main_loop, FULL_PERCENT) ||
        times_whole_ns(&all->main_loop) * 2 > times_whole_ns(&all->whole) ||
        all->last->kernels < MIN_LOOP_KERNELS)
        return;
    g_autoptr(GString) command = g_string_new(COMMAND);
    if (analysis->run_name)
        text_append_shell_word(g_string_append(command, *analysis->run_name == '-' ? " ./" : " "),
                               analysis->run_name);
    g_autofree char *window = all->loop_window.end_ns ? stretch_options(&all->loop_window) : NULL;
    SAY(sentences, "For advice on the main loop alone, run:");
    SAY(sentences, "%s %s", command->str, window ? window : "--from first-kernel --to last-kernel");
}

static void say_of_devices(GPtrArray *sentences, const struct analysis *analysis, bool has_advice)
{
    const struct breakdown *breakdown = analysis->breakdown;
    struct all_devices all = sum_devices(breakdown);
    if (!all.last)
        return;
    say_busy(sentences, breakdown, &all);
    say_limit(sentences, breakdown, times_whole_ns(&all.main_loop) ? &all.main_loop : &all.whole);
    say_start_up(sentences, breakdown->busy_devices, &all);
    if (!has_advice)
        say_how_to_narrow(sentences, analysis, &all);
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
    g_autofree char *first = analysis->advice ? advice_first(analysis->advice) : NULL;
    if (analysis->breakdown)
        say_of_devices(sentences, analysis, first != NULL);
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
    for (guint i = 0; i < sentences->len; i++) {
        const char *sentence = sentences->pdata[i];
        if (g_str_has_prefix(sentence, COMMAND " "))
            report_command(report, sentence);
        else
            report_line(report, STYLE_HEADING, "%s", sentence);
    }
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
