/* The timeline output: picks the format, rations the slices, and follows the counters. */
#include <math.h>

#include "export/timeline/lanes.h"
#include "export/timeline/message_arrows.h"
#include "model/messages.h"
#include "output.h"
#include "write/text.h"

#define DEFAULT_MAX_SLICES 1000000
#define MIN_LONG_NS 1000     /* below it, which calls are longest is noise */
#define MAX_FILE_BYTES 200e6 /* names are cut to stay near it */
#define CALL_BYTES 110       /* of a slice in JSON, about */
#define LAUNCHED_BYTES 230   /* of an operation without its name, with what its launch says of it */
#define SLICE_TYPES                                                                                \
    (SPAN_BIT(SPAN_CALL) | SPAN_BIT(SPAN_DEVICE_OP) | SPAN_BIT(SPAN_RANGE) | SPAN_BIT(SPAN_NOTE) | \
     SPAN_BIT(SPAN_CPU))

/* The first is also for paths with no known suffix. */
static const struct timeline_format *const formats[] = {
    &timeline_json_format,
    &timeline_gzip_format,
    &timeline_protobuf_format,
};

struct timeline {
    struct analysis *analysis;
    const char *path;
    const struct timeline_format *format;
    struct file *file;
    void *writer; /* set from `begin` until `end` */
    uint64_t max_slices;
    uint64_t counter_step_ns; /* between the values of a counter, for each counter that there is */
    bool begun;
    struct long_names long_names;
    struct tracks tracks;
    struct slices slices;
    struct lanes lanes;
    struct message_arrows *message_arrows; /* or NULL */
    struct timeline_track placeholder_lane;
};

static void *open_timeline(struct analysis *analysis, GError **error)
{
    const char *path = options_text(analysis->options, "timeline");
    struct file *file = path && !analysis->baseline ? file_create(path, "the timeline", error) : NULL;
    if (!file)
        return NULL;
    int64_t max_slices = options_count(analysis->options, "max-slices", DEFAULT_MAX_SLICES);
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){analysis, path, formats[0], file,
                                  .max_slices = max_slices > 0 ? (uint64_t)max_slices : UINT64_MAX};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_has_suffix(path, formats[i]->suffix))
            timeline->format = formats[i];
    long_names_init(&timeline->long_names, analysis->run->names);
    return timeline;
}

static inline bool is_slice(const struct span *span)
{
    return SPAN_BIT(span->type) & SLICE_TYPES && (span->type != SPAN_NOTE || span->note.track);
}

static void weigh(void *histogram, const struct span *span)
{
    if (is_slice(span))
        ((uint64_t *)histogram)[iprof_histogram_bucket(span_weight_ns(span))]++;
}

static uint64_t bucket_floor_ns(uint32_t bucket)
{
    return bucket < 32 ? bucket : (uint64_t)(bucket % 16 + 16) << (bucket / 16 - 1);
}

/* A long span can end a merged slice where it starts and another where it ends, so it takes up to three. */
static struct ration ration_slices(const struct timeline *timeline, const uint64_t *histogram)
{
    const struct run *run = timeline->analysis->run;
    struct ration ration = {0};
    for (uint32_t bucket = 0; bucket < IPROF_HISTOGRAM_BUCKETS; bucket++)
        ration.spans += histogram[bucket];
    if (ration.spans <= timeline->max_slices)
        return ration;

    uint64_t tracks = run->threads->len + 2 * (uint64_t)run->queues->len;
    uint64_t room = timeline->max_slices - MIN(tracks, timeline->max_slices / 2);
    uint64_t long_spans = 0;
    uint32_t bucket = iprof_histogram_bucket(RUN_MAX_NS) + 1;
    while (bucket_floor_ns(bucket - 1) >= MIN_LONG_NS && long_spans + histogram[bucket - 1] <= room / 4)
        long_spans += histogram[--bucket];
    ration.long_ns = bucket_floor_ns(bucket);
    ration.merged = timeline->max_slices - long_spans;
    ration.spare = tracks > timeline->max_slices / 2 ? 0 : room - 3 * long_spans;
    ration.pause_ns = MAX(run->wall_ns / (ration.spare / 4 + 1) * MIN(tracks, 64), MIN_LONG_NS);
    return ration;
}

/* The size that the file would have with whole names. */
struct size_estimate {
    struct long_names *long_names;
    uint64_t long_ns;
    double short_share; /* of the spans shorter than long_ns, those that begin a slice */
    double other_bytes; /* all but the names that can be cut */
};

static void estimate_span(void *data, const struct span *span)
{
    struct size_estimate *estimate = data;
    if (!is_slice(span))
        return;
    bool is_long = span_weight_ns(span) >= estimate->long_ns;
    double share = is_long ? 1 : estimate->short_share;
    const struct name *name = span->type != SPAN_CALL ? slice_name(span)
                              : is_long               ? slice_launched_kernel(span)
                                                      : NULL;
    if (name)
        long_names_expect(estimate->long_names, name, share);
    estimate->other_bytes += share * (span->type == SPAN_DEVICE_OP ? LAUNCHED_BYTES : CALL_BYTES);
}

/* Whether it is worth a pass over the spans to find out if names must be cut. */
static bool has_many_names(const struct timeline *timeline)
{
    const struct order *order = timeline->analysis->order;
    return order_count(order, SPAN_DEVICE_OP) + order_count(order, SPAN_RANGE) >
           MAX_FILE_BYTES / 2 / IPROF_MAX_TEXT;
}

static int64_t max_name_size(const struct timeline *timeline)
{
    return options_count(timeline->analysis->options, "max-name-size", 0);
}

static bool limit_names(struct timeline *timeline, const struct ration *ration, const uint64_t *histogram,
                        GError **error)
{
    timeline->long_names.limit = (uint32_t)CLAMP(max_name_size(timeline), 0, G_MAXINT);
    bool is_for_rocprof = options_text(timeline->analysis->options, "results");
    if (max_name_size(timeline) || timeline->format->is_compressed || is_for_rocprof ||
        !has_many_names(timeline))
        return true;
    struct size_estimate estimate = {&timeline->long_names, ration->long_ns};
    uint64_t short_spans = 0;
    for (uint32_t bucket = 0; bucket < IPROF_HISTOGRAM_BUCKETS && bucket_floor_ns(bucket) < ration->long_ns;
         bucket++)
        short_spans += histogram[bucket];
    estimate.short_share = short_spans ? MIN((double)ration->merged / (double)short_spans, 1) : 1;
    uint64_t short_calls;
    if (!order_survey(timeline->analysis->order, SLICE_TYPES, MAX(ration->long_ns, MIN_LONG_NS),
                      estimate_span, &estimate, &short_calls, error))
        return false;
    estimate.other_bytes += estimate.short_share * (double)short_calls * CALL_BYTES;
    long_names_fit(&timeline->long_names, MAX_FILE_BYTES - estimate.other_bytes);
    return true;
}

static bool begin(void *self, unsigned *types, GError **error)
{
    (void)types;
    struct timeline *timeline = self;
    struct run *run = timeline->analysis->run;
    struct order *order = timeline->analysis->order;
    uint64_t at_most = 0, histogram[IPROF_HISTOGRAM_BUCKETS] = {0};
    for (unsigned type = 0; type < SPAN_TYPE_COUNT; type++)
        at_most += SPAN_BIT(type) & SLICE_TYPES ? order_count(order, type) : 0;
    uint64_t short_calls = 0;
    if (at_most > timeline->max_slices &&
        !order_survey(order, SLICE_TYPES, MIN_LONG_NS, weigh, histogram, &short_calls, error))
        return false;
    histogram[0] += short_calls;
    uint64_t max_values = MAX(timeline->max_slices, DEFAULT_MAX_SLICES);
    if (order_count(order, SPAN_GAUGE) + order_count(order, SPAN_ALLOCATION) > max_values)
        timeline->counter_step_ns = run->wall_ns / max_values + 1;
    struct ration ration = ration_slices(timeline, histogram);
    if (!limit_names(timeline, &ration, histogram, error))
        return false;

    /* Where slices are merged, an arrow would lose its ends. */
    if (!ration.long_ns && messages_in(run) &&
        !(timeline->message_arrows = message_arrows_new(run, order, error)))
        return false;

    timeline->writer = timeline->format->open(timeline->file, run);
    tracks_init(&timeline->tracks, run, timeline->format, timeline->writer);
    slices_init(&timeline->slices, run, timeline->format, timeline->writer, &timeline->long_names);
    lanes_init(&timeline->lanes, &timeline->tracks, &timeline->slices, ration);
    timeline->begun = true;
    return true;
}

static void write_counter(struct timeline *timeline, struct counter *counter)
{
    timeline->format->value(timeline->writer, &counter->declared, counter->changed_ns, counter->value);
    counter->pending = false;
    counter->next_ns = counter->changed_ns + timeline->counter_step_ns * timeline->tracks.all_counters->len;
}

static void change_counter(struct timeline *timeline, const struct span *span)
{
    if (span->type == SPAN_GAUGE && !isfinite(span->sample.value))
        return;
    struct counter *counter = tracks_counter(&timeline->tracks, span);
    if (counter->pending && span->start_ns >= counter->next_ns)
        write_counter(timeline, counter);
    if (span->type == SPAN_GAUGE)
        counter->value = span->sample.value;
    else
        counter->value = MAX(counter->value + (double)span->allocation.bytes, 0);
    counter->changed_ns = span->start_ns;
    counter->pending = true;
}

static void take_span(void *self, const struct span *span)
{
    struct timeline *timeline = self;
    if (G_LIKELY(is_slice(span)))
        lanes_add(&timeline->lanes, span);
    else if (span->type != SPAN_NOTE)
        change_counter(timeline, span);
    if (G_UNLIKELY(timeline->message_arrows) && span->type == SPAN_CALL)
        message_arrows_take(timeline->message_arrows, span, take_span, timeline);
}

/* Perfetto shows a file without slices as a blank page. */
static void write_placeholder(struct timeline *timeline)
{
    const struct run *run = timeline->analysis->run;
    tracks_declare_lane(&timeline->tracks, tracks_of_run(&timeline->tracks), 0, &timeline->placeholder_lane);
    struct timeline_slice slice = {.track = &timeline->placeholder_lane,
                                   .label = run->has_detail ? "No traced calls" : "Only totals were recorded",
                                   .category = "iprof-c",
                                   .duration_ns = run->wall_ns};
    timeline->format->slice(timeline->writer, &slice);
}

static bool end(void *self, GError **error)
{
    struct timeline *timeline = self;
    lanes_flush(&timeline->lanes);
    for (guint i = 0; i < timeline->tracks.all_counters->len; i++)
        write_counter(timeline, timeline->tracks.all_counters->pdata[i]);
    if (!timeline->lanes.slice_count)
        write_placeholder(timeline);
    else if (!timeline->slices.is_for_rocprof)
        timeline->format->origin(timeline->writer);
    timeline->format->close(g_steal_pointer(&timeline->writer));
    return file_commit(g_steal_pointer(&timeline->file), "the timeline", error);
}

static const char *shown_name(const struct timeline *timeline)
{
    const char *name = options_text(timeline->analysis->options, "timeline-name");
    return name ? name : timeline->path;
}

static void print_text(void *self, struct report *report)
{
    const struct timeline *timeline = self;
    const struct lanes *lanes = &timeline->lanes;
    if (!lanes->slice_count && !timeline->tracks.all_counters->len) {
        if (!timeline->analysis->run->has_detail)
            report_line(report, STYLE_PLAIN, "Timeline: %s is empty: the run has totals only",
                        shown_name(timeline));
        return;
    }
    report_line(report, STYLE_PLAIN, "Timeline: %s (open it in https://ui.perfetto.dev)",
                shown_name(timeline));
    /* JSON has no way to say where the view begins, and its ruler agrees with the report only from 0. */
    const struct run *run = timeline->analysis->run;
    if (run->from_ns > run_window_ns(run) && timeline->format != &timeline_protobuf_format)
        report_line(report, STYLE_PLAIN,
                    "  The window is at its far right. A .pftrace file opens zoomed in on it.");
    if (lanes->merged_spans)
        report_line(report, STYLE_PLAIN,
                    "  To keep it within --max-slices %s, %s short slices were merged with their neighbours.",
                    text_count(timeline->max_slices).text, text_count(lanes->merged_spans).text);
    if (lanes->omitted_spans)
        report_line(report, STYLE_WARNING, "  %s short slices were left out: raise --max-slices to see them.",
                    text_count(lanes->omitted_spans).text);
    uint32_t cut = timeline->long_names.cut_count;
    if (cut && !max_name_size(timeline))
        report_line(report, STYLE_PLAIN,
                    "  To keep it near 200 MB, %s name%s cut at %u characters. The first slice of each has "
                    "the full_name; --max-name-size -1 keeps all whole.",
                    text_count(cut).text, cut == 1 ? " was" : "s were", timeline->long_names.limit);
}

static void write_json(void *self, struct json *json)
{
    const struct timeline *timeline = self;
    json_begin_object(json, "timeline");
    json_text(json, "path", timeline->path);
    json_unsigned(json, "slices", timeline->lanes.slice_count);
    json_unsigned(json, "merged", timeline->lanes.merged_spans);
    json_unsigned(json, "omitted", timeline->lanes.omitted_spans);
    if (timeline->long_names.cut_count)
        json_unsigned(json, "names_cut_at", timeline->long_names.limit);
    json_end_object(json);
}

static void close_timeline(void *self)
{
    struct timeline *timeline = self;
    if (timeline->writer)
        timeline->format->close(timeline->writer);
    if (timeline->begun) {
        lanes_clear(&timeline->lanes);
        slices_clear(&timeline->slices);
        tracks_clear(&timeline->tracks);
    }
    g_clear_pointer(&timeline->message_arrows, message_arrows_free);
    long_names_clear(&timeline->long_names);
    file_discard(timeline->file);
    g_free(timeline);
}

const struct output timeline_output = {.default_path = "trace.json",
                                       .open = open_timeline,
                                       .begin = begin,
                                       .span = take_span,
                                       .end = end,
                                       .text = print_text,
                                       .json = write_json,
                                       .close = close_timeline};
