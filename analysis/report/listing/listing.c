/* The output of -t: hands each span to the text or the JSON listing. */
#include "report/listing/listing.h"

#include "model/arguments/pairs.h"
#include "write/text.h"

/* Ranges that are pushed and never popped would otherwise indent without end. */
#define MAX_OPEN_RANGES 16

struct open_ranges {
    unsigned count;
    struct {
        uint64_t end_ns, end_call;
    } ranges[MAX_OPEN_RANGES];
};

unsigned listing_depth(struct listing *listing, const struct span *span)
{
    if (span->type == SPAN_DEVICE_OP || !span->thread)
        return 0;
    if (span->thread->index >= listing->open_ranges->len)
        g_array_set_size(listing->open_ranges, span->thread->index + 1);
    struct open_ranges *open = &g_array_index(listing->open_ranges, struct open_ranges, span->thread->index);
    if (span->type == SPAN_CALL) {
        while (open->count && open->ranges[open->count - 1].end_call <= span->call.number)
            open->count--;
        return open->count + span->call.depth;
    }
    while (open->count && open->ranges[open->count - 1].end_ns <= span->start_ns)
        open->count--;
    unsigned depth = open->count;
    if (span->range.kind == IPROF_RANGE_THREAD && depth < MAX_OPEN_RANGES) {
        open->ranges[depth].end_ns = span->end_ns;
        open->ranges[depth].end_call = span->range.end_call;
        open->count++;
    }
    return depth;
}

static void *open_listing(struct analysis *analysis, GError **error)
{
    (void)error;
    if (!analysis->report || analysis->baseline || !options_flag(analysis->options, "trace"))
        return NULL;
    struct listing *listing = g_new(struct listing, 1);
    *listing = (struct listing){.analysis = analysis,
                                .file = analysis->report->file,
                                .open_ranges = g_array_new(false, true, sizeof(struct open_ranges)),
                                .names = g_ptr_array_new_with_free_func(g_free),
                                .threads = g_ptr_array_new_with_free_func(g_free)};
    return listing;
}

static bool begin(void *self, unsigned *types, GError **error)
{
    (void)error;
    const struct listing *listing = self;
    *types = listing->analysis->options->json ? 0 : LISTING_TYPES;
    return true;
}

static void take_span(void *self, const struct span *span)
{
    struct listing *listing = self;
    if (!listing->lines++)
        listing_print_heading(listing);
    if (span->type == SPAN_CALL) {
        unsigned api = iprof_function_api(span->call.function->id) % IPROF_MAX_APIS;
        listing->calls[api][pairs_of(&span->call, ATTACHMENT_ARGUMENTS).next != NULL]++;
    }
    if (!listing->file->failure)
        listing_print(listing, span);
}

static bool recorded_arguments(const struct run *run)
{
    for (guint i = 0; i < run->parts->len; i++)
        if (((const struct part *)run->parts->pdata[i])->begin.flags & IPROF_RECORD_ARGS)
            return true;
    return false;
}

/* An API that reports through callbacks has no arguments at all, and lacks none. */
static uint64_t calls_lacking_arguments(const struct listing *listing)
{
    uint64_t count = 0;
    for (unsigned api = 0; api < IPROF_MAX_APIS; api++)
        count += listing->calls[api][true] ? listing->calls[api][false] : 0;
    return count;
}

static void print_notes(void *self, struct report *report)
{
    const struct listing *listing = self;
    const struct run *run = listing->analysis->run;
    uint64_t lacking = calls_lacking_arguments(listing);
    report_gap(report);
    if (!run->has_detail)
        report_line(report, STYLE_WARNING,
                    "There are no calls to list: the run has only totals. Record it without --no-timeline.");
    else if (listing->lines && !recorded_arguments(run))
        report_line(report, STYLE_PLAIN,
                    "The run has no arguments: record it with --args or -t to see them.");
    else if (lacking)
        report_line(report, STYLE_WARNING,
                    "Arguments are missing for %s call%s, shown with (...): LTTng had stopped, or the budget "
                    "was spent.",
                    text_count(lacking).text, text_plural(lacking));
}

static void write_json(void *self, struct json *json)
{
    if (!json->is_for_page)
        listing_write_json(self, json);
}

static void close_listing(void *self)
{
    struct listing *listing = self;
    g_array_unref(listing->open_ranges);
    g_ptr_array_unref(listing->names);
    g_ptr_array_unref(listing->threads);
    g_free(listing);
}

const struct output listing_output = {.open = open_listing,
                                      .begin = begin,
                                      .span = take_span,
                                      .text = print_notes,
                                      .json = write_json,
                                      .close = close_listing};
