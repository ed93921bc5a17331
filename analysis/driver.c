/* Takes one run through its stages: decoding, the tables, the ordered spans, and the rest of the report. */
#include "driver.h"

#include <unistd.h>

#include "input/decoder.h"
#include "model/completeness.h"
#include "model/ending.h"
#include "model/placeholders.h"
#include "model/totals_from_spans.h"
#include "outputs.h"
#include "write/progress.h"
#include "write/text.h"

#define DECLARE(name, ...) extern const struct output name##_output;
OUTPUTS(DECLARE, DECLARE)

#define ENTRY(name, ...) {#name, &name##_output},
static const struct {
    const char *name;
    const struct output *output;
} registry[] = {OUTPUTS(ENTRY, ENTRY)};

_Static_assert(G_N_ELEMENTS(registry) <= DRIVER_MAX_OUTPUTS, "room for every output");

/* The lists that the JSON report has even when no output gives them. */
static const char *const standard_lists[] = {"callsites", "advice", "page_faults", "pc_samples", "counters"};

struct instance {
    const struct output *output; /* one without members, after a failure */
    void *self;
    unsigned types;
};

struct driver {
    struct options options;
    struct analysis analysis;
    const volatile sig_atomic_t *interrupted;
    char *title, *run_name;
    struct instance instances[G_N_ELEMENTS(registry)];
    unsigned count;
    struct refold *refold;
    bool totals_settled, tables_printed, detail_skipped;
    GError *fatal;   /* nothing can be reported */
    GError *failure; /* the first of an output */
    struct progress progress;
    uint64_t events, calls;
};

#define EACH_WITH(member)                                                                             \
    for (struct instance *each = driver->instances; each < driver->instances + driver->count; each++) \
        if (each->output->member)

static void keep_failure(struct driver *driver, GError *error)
{
    if (driver->failure)
        g_error_free(error);
    else
        driver->failure = error;
}

static void close_instance(struct instance *instance)
{
    static const struct output closed;
    if (instance->output->close)
        instance->output->close(instance->self);
    *instance = (struct instance){&closed};
}

static bool is_interrupted(const struct driver *driver)
{
    return driver->interrupted && *driver->interrupted;
}

static bool show_progress(void *data, double fraction)
{
    struct driver *driver = data;
    if (progress_is_due(&driver->progress)) {
        if (fraction > 0)
            progress_show(&driver->progress, "going through the calls: %d%%", (int)(fraction * 100));
        else
            progress_show(&driver->progress, "sorting %s calls", text_count(driver->calls).text);
    }
    return !is_interrupted(driver);
}

/* A report that cannot go where it was asked is still shown. */
static void open_report(struct driver *driver)
{
    const char *path = options_text(&driver->options, "analysis-output");
    struct file *file = NULL;
    GError *error = NULL;
    if (path && !g_str_equal(path, "-") && !(file = file_create(path, "the report", &error)))
        keep_failure(driver, error);
    bool to_stderr = error || (!path && options_flag(&driver->options, "stderr"));
    if (!file)
        file = file_of_stream(to_stderr ? STDERR_FILENO : STDOUT_FILENO);
    driver->analysis.report = report_new(file, &driver->options);
}

static void open_outputs(struct driver *driver, const char *only)
{
    if (!only)
        open_report(driver);
    for (size_t i = 0; i < G_N_ELEMENTS(registry); i++) {
        if (only && registry[i].output->default_path && !g_str_equal(only, registry[i].name))
            continue;
        GError *error = NULL;
        void *self = registry[i].output->open(&driver->analysis, &error);
        if (self)
            driver->instances[driver->count++] = (struct instance){registry[i].output, self};
        else if (error)
            keep_failure(driver, error);
    }
}

static bt_value *with_default_path(const bt_value *params, const char *only)
{
    bt_value *copy;
    if (bt_value_copy(params, &copy) != BT_VALUE_COPY_STATUS_OK)
        g_error("out of memory");
    for (size_t i = 0; only && i < G_N_ELEMENTS(registry); i++)
        if (g_str_equal(only, registry[i].name) && !bt_value_map_has_entry(copy, only))
            bt_value_map_insert_string_entry(copy, only, registry[i].output->default_path);
    return copy;
}

static void set_compared(struct driver *driver, const struct feed *feed)
{
    struct analysis *analysis = &driver->analysis;
    analysis->compared = g_array_new(false, false, sizeof(struct compared_run));
    for (guint i = 0; i <= feed->earlier->len; i++) {
        const struct driver *each = i < feed->earlier->len ? feed->earlier->pdata[i] : driver;
        struct compared_run compared = {each->analysis.run, each->run_name, i < feed->baselines};
        g_array_append_val(analysis->compared, compared);
    }
    analysis->baseline = g_array_index(analysis->compared, struct compared_run, 0).run;
}

struct driver *driver_new(const bt_value *params, const char *only, const struct feed *feed, GError **error)
{
    struct driver *driver = g_new0(struct driver, 1);
    bt_value *all = with_default_path(params, only);
    bool ok = options_init(&driver->options, all, error);
    bt_value_put_ref(all);
    if (!ok) {
        options_clear(&driver->options);
        g_free(driver);
        return NULL;
    }
    driver->interrupted = feed->interrupted;
    driver->title = feed->title ? g_strdup_printf("\"%s\"", feed->title) : g_strdup("the input");
    /* The line would land in the middle of a listing that goes to the terminal, or to a pager. */
    const char *path = options_text(&driver->options, "analysis-output");
    driver->progress =
        progress_start(!options_flag(&driver->options, "trace") || (path && !g_str_equal(path, "-")));
    struct run *run = run_new(&driver->options);
    driver->run_name = g_strdup(feed->name);
    driver->analysis = (struct analysis){.options = &driver->options,
                                         .run = run,
                                         .run_name = driver->run_name,
                                         .order = order_new(run, show_progress, driver)};
    if (feed->earlier)
        set_compared(driver, feed);
    if (!feed->is_silent)
        open_outputs(driver, only);
    return driver;
}

void driver_free(struct driver *driver)
{
    progress_clear(&driver->progress);
    for (unsigned i = 0; i < driver->count; i++)
        close_instance(&driver->instances[i]);
    if (driver->analysis.report)
        file_discard(driver->analysis.report->file);
    g_free(driver->analysis.report);
    order_free(driver->analysis.order);
    run_free(driver->analysis.run);
    options_clear(&driver->options);
    g_clear_error(&driver->fatal);
    g_clear_error(&driver->failure);
    g_clear_pointer(&driver->analysis.compared, g_array_unref);
    g_free(driver->title);
    g_free(driver->run_name);
    g_free(driver);
}

bool driver_event(struct driver *driver, enum iprof_event kind, const union iprof_any_event *event,
                  uint64_t written_ns)
{
    if (driver->fatal || !decode_event(driver->analysis.run, kind, event, written_ns, &driver->fatal))
        return false;
    order_event(driver->analysis.order, kind, event);
    if (kind == IPROF_EVENT_block) {
        driver->calls += event->block.slots.count / 2;
    } else {
        EACH_WITH(event) each->output->event(each->self, kind, event);
    }
    if (++driver->events % 64 == 0 && progress_is_due(&driver->progress))
        progress_show(&driver->progress, "reading the trace: %s calls", text_count(driver->calls).text);
    return !is_interrupted(driver);
}

bool driver_learn(struct driver *driver, const bt_event_class *event_class, void *learnt[DRIVER_MAX_OUTPUTS])
{
    bool wanted = false;
    EACH_WITH(learn)
    wanted |= (learnt[each - driver->instances] = each->output->learn(each->self, event_class)) != NULL;
    return wanted;
}

void driver_foreign(struct driver *driver, void *const learnt[DRIVER_MAX_OUTPUTS], const bt_event *event)
{
    driver->analysis.run->linked = false;
    for (unsigned i = 0; i < driver->count; i++)
        if (learnt[i])
            driver->instances[i].output->foreign(driver->instances[i].self, learnt[i], event);
}

void driver_warn(struct driver *driver, enum iprof_loss loss, const char *text)
{
    run_warn(driver->analysis.run, loss, "%s", text);
}

/* Once, when all totals have been read. The overhead is that of the launches as they were counted. */
static void settle_totals(struct driver *driver)
{
    if (driver->totals_settled)
        return;
    driver->totals_settled = true;
    overhead_estimate(driver->analysis.run);
    placeholders_replace(driver->analysis.run);
}

static void print_tables(struct driver *driver)
{
    struct report *report = driver->analysis.report;
    if (driver->tables_printed || !report || driver->options.json)
        return;
    driver->tables_printed = true;
    progress_clear(&driver->progress);
    EACH_WITH(tables) each->output->tables(each->self, report);
    file_flush(report->file);
}

bool driver_summary_read(struct driver *driver)
{
    if (driver->fatal || is_interrupted(driver))
        return false;
    struct run *run = driver->analysis.run;
    run_link(run);
    if (driver->options.is_narrowed || !audit_totals_are_whole(run))
        return true;
    settle_totals(driver);
    print_tables(driver);
    driver->detail_skipped = options_flag(&driver->options, "totals-only");
    return !driver->detail_skipped;
}

static void give_batch(void *data, const struct span *spans, size_t count)
{
    struct driver *driver = data;
    for (size_t i = 0; driver->refold && i < count; i++)
        refold_span(driver->refold, &spans[i]);
    for (struct instance *each = driver->instances; each < driver->instances + driver->count; each++)
        if (each->types & SPAN_BIT(spans->type))
            for (size_t i = 0; i < count; i++)
                each->output->span(each->self, &spans[i]);
}

static void fail_instance(struct driver *driver, struct instance *instance, GError *error)
{
    keep_failure(driver, error);
    close_instance(instance);
}

/* If the detail cannot be had, the outputs that are built on it fail, and the report goes on without. */
static void lose_detail(struct driver *driver, GError *error)
{
    run_warn(driver->analysis.run, driver->refold ? IPROF_LOSS_TOTALS : IPROF_LOSS_DETAIL,
             "The per-call detail could not be sorted.");
    keep_failure(driver, error);
    EACH_WITH(end) close_instance(each);
}

static void give_spans(struct driver *driver)
{
    unsigned types = driver->refold ? SPAN_ALL : 0;
    for (struct instance *each = driver->instances; each < driver->instances + driver->count; each++) {
        GError *error = NULL;
        each->types = each->output->span ? SPAN_ALL : 0;
        if (each->output->begin && !each->output->begin(each->self, &each->types, &error))
            fail_instance(driver, each, error);
        types |= each->types;
    }
    GError *error = NULL;
    if (types && !order_replay_batches(driver->analysis.order, types, give_batch, driver, &error))
        lose_detail(driver, error);
    g_clear_pointer(&driver->refold, refold_end);
    progress_clear(&driver->progress);
    EACH_WITH(end)
    {
        error = NULL;
        if (!each->output->end(each->self, &error))
            fail_instance(driver, each, error);
    }
}

static void write_json(struct driver *driver, GString *out, bool is_for_page)
{
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct json json = {.out = out, .top_keys = keys, .is_for_page = is_for_page};
    json_begin_object(&json, NULL);
    json_unsigned(&json, "format", 1);
    EACH_WITH(json) each->output->json(each->self, &json);
    for (size_t i = 0; !driver->analysis.baseline && i < G_N_ELEMENTS(standard_lists); i++) {
        if (!g_hash_table_contains(keys, standard_lists[i])) {
            json_begin_list(&json, standard_lists[i]);
            json_end_list(&json);
        }
    }
    json_end_object(&json);
}

static void write_views(struct driver *driver)
{
    EACH_WITH(view)
    {
        g_autoptr(GString) json = g_string_new(NULL);
        GError *error = NULL;
        write_json(driver, json, true);
        if (!each->output->view(each->self, json->str, &error))
            fail_instance(driver, each, error);
    }
}

static void finish_report(struct driver *driver)
{
    struct report *report = driver->analysis.report;
    print_tables(driver);
    write_views(driver);
    if (driver->options.json) {
        write_json(driver, report->file->buffer, false);
    } else {
        EACH_WITH(text) each->output->text(each->self, report);
    }
    GError *error = NULL;
    if (!file_commit(g_steal_pointer(&report->file), "the report", &error))
        keep_failure(driver, error);
}

static bool check_readable(struct driver *driver, GError **error)
{
    const struct run *run = driver->analysis.run;
    if (driver->fatal)
        g_propagate_error(error, g_steal_pointer(&driver->fatal));
    else if (is_interrupted(driver))
        g_set_error(error, ANALYSIS_ERROR, 0,
                    "the analysis was interrupted. The run is intact: read it with -r.");
    else if (!run->parts->len && run->warnings->len)
        g_set_error(error, ANALYSIS_ERROR, 0, "%s holds nothing readable. %s", driver->title,
                    g_array_index(run->warnings, struct warning, 0).text);
    else if (!run->parts->len)
        g_set_error(
            error, ANALYSIS_ERROR, 0,
            "%s is not a run of iprof-c: it holds none of its events. Name a run directory, such as one "
            "under ./iprof-c-runs.",
            driver->title);
    else
        return true;
    return false;
}

bool driver_finish(struct driver *driver, bool *regressed, GError **error)
{
    struct run *run = driver->analysis.run;
    if (!check_readable(driver, error))
        return false;
    run_link(run);
    GError *unsorted = NULL;
    bool sorted = order_finish(driver->analysis.order, &unsorted);
    completeness_check(run, sorted && !driver->detail_skipped);
    settle_totals(driver);
    if (!driver->options.is_narrowed && audit_totals_are_whole(run) && !is_interrupted(driver))
        print_tables(driver);
    driver->refold = refold_new(run);
    if (sorted)
        give_spans(driver);
    else
        lose_detail(driver, unsorted);
    g_clear_pointer(&driver->refold, refold_end);

    progress_clear(&driver->progress);
    if (!check_readable(driver, error))
        return false;
    if (driver->analysis.report)
        finish_report(driver);
    if (regressed)
        *regressed = driver->analysis.regressed;
    if (!driver->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&driver->failure));
    return false;
}

void driver_outline(const struct driver *driver, struct run_outline *outline)
{
    const struct run *run = driver->analysis.run;
    const struct iprof_part_end *ending = run_ending(run);
    outline->command = run_command_line(run);
    outline->started_unix_ns = run->origin_ns;
    outline->wall_ns = run->wall_ns;
    outline->signal = ending ? ending->signal : 0;
    outline->exit_code = ending ? ending->exit_code : 0;
    outline->complete = run->complete;
    outline->has_warnings = run->warnings->len;
}
