/* Runs the program again for the counters that did not fit its first run, and adds their values to the part.
 */
#include "amd/passes.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "amd/index.h"
#include "amd/kernel_counts.h"
#include "amd/plan.h"
#include "cli/message.h"
#include "os/files.h"
#include "record/backends.h"
#include "record/control.h"
#include "replay/graph.h"
#include "summary/event_list.h"
#include "summary/summary.h"

#define PASSES_TRACE GRAPH_SUMMARY_DIR "/passes"
#define MIN_SHARED_BYTES (4 << 20)
#define MAX_DISPATCH_BYTES (256 << 20) /* of a later pass: they wait in shared memory */

struct passes {
    struct plan *plan;
    uint64_t part;
    uint32_t apis;
    uint64_t dispatch_bytes;
    off_t input_offset; /* of standard input, or -1 if it cannot be read again */
    unsigned count;
};

bool passes_new(struct passes **passes, const struct options *options, GError **error)
{
    *passes = NULL;
    if (!options_given(options, "counters") && !options_given(options, "roofline"))
        return true;
    if (options_given(options, "no-profile"))
        return fail(error, "--no-profile leaves out what counters need. Choose one.");
    struct plan *plan = plan_new(options, error);
    if (plan)
        *passes = g_memdup2(&(struct passes){plan}, sizeof **passes);
    return plan != NULL;
}

void passes_free(struct passes *passes)
{
    if (passes)
        plan_free(passes->plan);
    g_free(passes);
}

static bool add_settings(const struct passes *passes, unsigned pass, struct iprof_control *control,
                         GError **error)
{
    g_autofree char *number = g_strdup_printf("%u", pass);
    g_autofree char *bytes = g_strdup_printf("%" G_GUINT64_FORMAT, passes->dispatch_bytes);
    g_auto(GStrv) plans = plan_settings(passes->plan, pass);
    bool added = control_add_setting(control, "counter-pass", number, error) &&
                 control_add_setting(control, "counter-bytes", bytes, error);
    for (char **plan = plans; added && *plan; plan++)
        added = control_add_setting(control, "counter-plan", *plan, error);
    control->flags |= IPROF_RECORD_COUNTERS;
    return added;
}

/* Why the program cannot be run again to the same effect, or NULL. */
static const char *obstacle(const struct recording *part)
{
    if (job_is_shared(&part->job) && !part->options->front_end.expects_reruns)
        return "a rank of a job cannot be run again";
    if (options_given(part->options, "delay") || options_given(part->options, "duration"))
        return "--delay and --duration would choose other kernels in each";
    if (part->options->front_end.periods->len)
        return "the periods of recording would choose other kernels in each";
    return NULL;
}

bool passes_prepare(struct passes *passes, const struct recording *part, GError **error)
{
    if (!passes)
        return true;
    struct iprof_control *control = part->control;
    unsigned count = plan_passes(passes->plan, NULL);
    if (count > 1 && obstacle(part))
        return fail(error, "these counters need %u passes, and %s. Ask for fewer at a time.", count,
                    obstacle(part));
    passes->part = control->part;
    passes->apis = control->apis;
    passes->input_offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (control->flags & IPROF_RECORD_DETAIL)
        passes->dispatch_bytes = MIN(control->budget_bytes / MAX(count, 1), MAX_DISPATCH_BYTES);
    if (count > 1)
        say("these counters need %u passes, so the program will run %u times. All but the counters will be "
            "of the first run.%s",
            count, count,
            passes->input_offset < 0 && !isatty(STDIN_FILENO) ? " Standard input cannot be read again." : "");
    return add_settings(passes, 1, control, error);
}

void passes_describe(const struct passes *passes, GByteArray *head)
{
    if (passes)
        plan_describe(passes->plan, passes->part, head);
}

void passes_note_first(struct passes *passes, const struct recording *part)
{
    if (!passes || obstacle(part))
        return;
    g_autoptr(GByteArray) events = g_byte_array_new();
    collect_processes(part->shared->path, part->control, 0, event_list_add, events);
    struct index index = index_new(events, IPROF_TOTAL_COUNTER);
    for (guint i = 0; i < index.totals->len; i++) {
        const struct iprof_total *total = &g_array_index(index.totals, struct iprof_total, i);
        const char *architecture =
            total->c ? NULL : index_find(&index, IPROF_EVENT_device, total->process, total->b)->device.name;
        if (architecture)
            passes->count = MAX(passes->count, plan_passes(passes->plan, architecture));
    }
    index_clear(&index);
}

struct keeping {
    uint64_t part;
    GByteArray *events;
};

/* As events of the part, so that the processes of a later pass are not seen. */
static void keep_event(void *data, enum iprof_event kind, const void *event)
{
    const struct keeping *keeping = data;
    if (kind == IPROF_EVENT_counts) {
        struct iprof_counts counts = *(const struct iprof_counts *)event;
        counts.process = keeping->part;
        event_list_add(keeping->events, kind, &counts);
    } else if (kind == IPROF_EVENT_warning) {
        struct iprof_warning warning = *(const struct iprof_warning *)event;
        warning.process = keeping->part;
        event_list_add(keeping->events, kind, &warning);
    }
}

static bool run_program(const struct passes *passes, const struct recording *part, const char *program,
                        const char *shared_dir, struct ending *ending, GError **error)
{
    struct child child;
    g_auto(GStrv) environment = backends_environment(passes->apis, shared_dir, error);
    if (passes->input_offset >= 0)
        lseek(STDIN_FILENO, passes->input_offset, SEEK_SET);
    if (!environment ||
        !child_prepare(&child, program, (char *const *)part->options->operands->pdata, environment, error))
        return false;
    int cause = child_release(&child);
    if (cause)
        return fail(error, "cannot run \"%s\" again: %s.", program, g_strerror(cause));
    *ending = child_wait(&child, options_duration_ns(part->options, "grace"));
    return true;
}

static bool ended_well(const struct ending *ending)
{
    return !ending->exit_code && !ending->signal && !ending->interrupted;
}

static bool run_pass(const struct passes *passes, const struct recording *part, const char *program,
                     unsigned pass, struct ending *ending, GByteArray *kept, GError **error)
{
    struct scratch *shared = scratch_new(SCRATCH_MEMORY, MIN_SHARED_BYTES, error);
    struct iprof_control *control = shared
                                        ? control_create(shared->path, part->options, &part->job,
                                                         passes->apis, part->run.path, part->run.part, error)
                                        : NULL;
    if (control)
        control->flags = IPROF_RECORD_DEVICES;
    bool ran = control && add_settings(passes, pass, control, error) &&
               run_program(passes, part, program, shared->path, ending, error);
    if (ran)
        control->closed = true;
    if (ran && ended_well(ending)) {
        g_autoptr(GByteArray) events = g_byte_array_new();
        collect_processes(shared->path, control, ending->end_ns, event_list_add, events);
        kernel_counts_add(events, passes->part, pass, kept);
        event_list_each(events, keep_event, &(struct keeping){passes->part, kept});
    }
    control_close(control);
    scratch_free(shared);
    return ran;
}

static bool save(const struct recording *part, const GByteArray *events, GError **error)
{
    struct scratch *written = summary_write(events, error);
    if (!written)
        return false;
    g_autofree char *from = g_build_filename(written->path, SUMMARY_TRACE, NULL);
    g_autofree char *to = g_build_filename(part->run.part, PASSES_TRACE, NULL);
    bool moved = files_move(from, to) || fail(error, "cannot save the later passes in \"%s\": %s.",
                                              part->run.part, g_strerror(errno));
    scratch_free(written);
    return moved;
}

bool passes_run_rest(struct passes *passes, const struct recording *part, const char *program,
                     struct ending *ending)
{
    if (!passes || passes->count < 2)
        return true;
    g_autoptr(GByteArray) kept = g_byte_array_new();
    g_autoptr(GError) error = NULL;
    unsigned pass = 1;
    while (pass < passes->count && ended_well(ending) && !error) {
        say("running the program again, for pass %u of %u.", ++pass, passes->count);
        run_pass(passes, part, program, pass, ending, kept, &error);
    }
    if (!ended_well(ending))
        say("the program did not end well in pass %u of %u, so it is not run again.", pass, passes->count);
    if (error)
        say("%s", error->message);
    g_autoptr(GError) unsaved = NULL;
    if (kept->len && !save(part, kept, &unsaved))
        say("%s", unsaved->message);
    return !error && !unsaved;
}
