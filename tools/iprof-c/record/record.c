/* A recording from start to end: prepares it, runs the program, has the totals saved, and reports. */
#include "record/record.h"

#include <errno.h>

#include "amd/passes.h"
#include "cli/message.h"
#include "job/reporter_election.h"
#include "lttng/daemon.h"
#include "os/resource_limits.h"
#include "record/backends.h"
#include "record/program.h"
#include "record/session_owner.h"
#include "record/signals.h"
#include "replay/report.h"
#include "replay/runs.h"
#include "sample/cpu_sampler.h"
#include "summary/event_list.h"
#include "summary/summary.h"

static char *const *command_of(const struct recording *part)
{
    return (char *const *)part->options->operands->pdata;
}

/* A later report has to know what was left out on purpose. */
static void add_choices(GByteArray *head, const struct recording *part)
{
    static const char *const choices[] = {"backends", "tracing-mode", "include", "exclude"};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        g_autofree char *key = g_strconcat("option.", choices[i], NULL);
        const char *const *values = options_texts(part->options, choices[i]);
        for (uint32_t index = 0; values[index]; index++)
            event_list_add(head, IPROF_EVENT_property,
                           &(struct iprof_property){part->control->part, key, index, values[index]});
    }
}

static bool save_head(const struct recording *part, const struct passes *passes, const char *path,
                      pid_t program, GError **error)
{
    const char *name = command_of(part)[0], *obstacle = program_obstacle(path);
    g_autoptr(GByteArray) head = summary_head(part->control, &part->job, command_of(part), program);
    add_choices(head, part);
    if (obstacle)
        summary_warn(head, part->control, IPROF_LOSS_TOTALS,
                     "\"%s\" %s, so the tracer cannot be loaded into it and its own calls are not seen.",
                     name, obstacle);
    if (job_is_launcher(name))
        summary_warn(
            head, part->control, IPROF_LOSS_NONE,
            "Only the ranks that %s starts on this host are seen. For the whole job, put iprof-c after "
            "it: %s ... iprof-c PROGRAM.",
            name, name);
    passes_describe(passes, head);
    return summary_save_head(part->shared->path, head, error);
}

/* Returns 0, or the exit status if the program could not be started. */
static int start_program(struct recording *part, const struct session_owner *session_owner,
                         const struct passes *passes, const char *path, struct child *child, GError **error)
{
    g_auto(GStrv) environment = backends_environment(part->control->apis, part->shared->path, error);
    if (!environment)
        return EXIT_OWN_FAILURE;
    if (part->control->flags & IPROF_RECORD_DETAIL)
        environment = daemon_client_environment(environment, session_owner->lttng_home);
    if (!cpu_sampler_new(&part->cpu_sampler, part, session_owner->lttng_home, error))
        return EXIT_OWN_FAILURE;
    if (!child_prepare(child, path, command_of(part), environment, error)) {
        limits_explain(error);
        return EXIT_OWN_FAILURE;
    }
    if (!save_head(part, passes, path, child->pid, error)) {
        child_cancel(child);
        return EXIT_OWN_FAILURE;
    }
    cpu_sampler_start(part->cpu_sampler, child->pid);
    int cause = child_release(child);
    if (cause)
        return program_complain(path, cause);
    session_owner_announce(session_owner, child->pid);
    debug("the program is pid %d", child->pid);
    return 0;
}

static void say_how_to_report(const char *opening, const char *run)
{
    g_autofree char *command = run_dir_report_command(run);
    say("%s in \"%s\". Report on it with %s", opening, run, command);
}

/* A run that nobody named and in which no process made a traced call. Kept, it would hide the last real run
 * from -r. */
static bool is_empty(const struct recording *part)
{
    const struct options *options = part->options;
    return !part->control->processes && !job_is_shared(&part->job) &&
           !options_given(options, "trace-output") && !options_given(options, "timeline") &&
           !options_given(options, "sample") && !options_given(options, "cpu");
}

static bool conclude_empty(const struct recording *part)
{
    bool reported = true;
    signals_release();
    if (options_given(part->options, "no-analysis"))
        say("the program made no traced call, so no run is kept.");
    else
        reported = report_discarded(part->options, &part->job, part->run.path);
    run_dir_withdraw(&part->run);
    return reported;
}

/* A rank that joins during the report, and ends before it, has its files replaced by ours. So we go on until
 * they cover every rank that has ended. */
static bool report_open_run(const struct recording *part, const char *rescued)
{
    bool reported = true;
    for (unsigned covered = 0, ended;; covered = ended) {
        g_autofree char *missing = NULL;
        ended = reporter_count_ended(&part->run, &missing);
        if (covered && (ended == covered || missing))
            return reported;
        options_add_setting(part->options, "missing_ranks", missing ? missing : "");
        reported = report_recorded(part->options, &part->job, part->run.path, rescued);
        if (!reported || !ended)
            return reported;
    }
}

static bool conclude(const struct recording *part, const struct ending *ending, const char *rescued)
{
    const struct options *options = part->options;
    if (options_given(options, "no-analysis")) {
        if (part->job.rank <= 0 || part->run.expected_parts == 1)
            say_how_to_report("recorded", part->run.path);
        return true;
    }
    /* mpirun ends the other ranks only when the failed one has exited. */
    bool may_wait = !ending->exit_code && !ending->signal && !ending->interrupted;
    if (!reporter_elect(&part->run, &part->job, may_wait, options_duration_ns(options, "job-wait")))
        return true;
    signals_release();
    return part->run.is_open ? report_open_run(part, rescued)
                             : report_recorded(options, &part->job, part->run.path, rescued);
}

static void tell_of_abort(void *data)
{
    const struct recording *part = data;
    if (part->control->job_abort != IPROF_ABORT_ANNOUNCED)
        return;
    if (job_is_shared(&part->job))
        say_how_to_report("the program is aborting the job, which may end before its report. The run is",
                          part->run.path);
    part->control->job_abort = IPROF_ABORT_TOLD;
}

static int supervise(struct recording *part, struct session_owner *session_owner, struct child *child,
                     struct passes *passes, const char *path)
{
    child->on_wake = tell_of_abort;
    child->data = part;
    struct ending ending = child_wait(child, options_duration_ns(part->options, "grace"));
    cpu_sampler_finish(g_steal_pointer(&part->cpu_sampler));
    g_autoptr(GError) error = NULL;
    g_autofree char *rescued = NULL;
    passes_note_first(passes, part);
    bool well = session_owner_finish(session_owner, part, &ending, &rescued, &error);
    if (!well)
        say("%s", error->message);
    bool empty = well && !rescued && is_empty(part);
    part_release(part, ending.survivors[0]);
    if (!rescued)
        session_owner_end(session_owner);
    bool counted = !well || passes_run_rest(passes, part, path, &ending);
    if (empty && runs_has_no_warning(part->run.path))
        well = conclude_empty(part) && counted;
    else if (well || rescued)
        well &= conclude(part, &ending, rescued) && counted;
    if (rescued)
        session_owner_end(session_owner);
    debug("done");
    if (ending.signal) {
        signals_obey(ending.signal);
        return 128 + ending.signal; /* as process 1 of a container, we cannot signal ourselves */
    }
    return ending.exit_code || well ? ending.exit_code : EXIT_OWN_FAILURE;
}

int record(const struct options *options)
{
    g_autoptr(GError) error = NULL;
    uint32_t apis;
    if (!backends_parse(options_text(options, "backends"), &apis, &error)) {
        say("%s", error->message);
        return EXIT_OWN_FAILURE;
    }
    g_autofree char *path = program_find(options->operands->pdata[0]);
    if (!path)
        return program_complain(options->operands->pdata[0], errno);

    struct passes *passes;
    if (!passes_new(&passes, options, &error)) {
        say("%s", error->message);
        return EXIT_OWN_FAILURE;
    }

    signals_hold();
    scratch_sweep();
    struct recording part;
    struct session_owner session_owner;
    struct child child;
    int status = EXIT_OWN_FAILURE;
    bool kept = part_create(&part, options, apis, &error) &&
                report_check_outputs(options, &part.job, &error) && passes_prepare(passes, &part, &error) &&
                session_owner_start(&session_owner, &part, &error);
    if (kept && (status = start_program(&part, &session_owner, passes, path, &child, &error)) == 0) {
        status = supervise(&part, &session_owner, &child, passes, path);
    } else {
        if (error)
            say("%s", error->message);
        cpu_sampler_finish(part.cpu_sampler);
        if (kept)
            session_owner_cancel(&session_owner);
        part_withdraw(&part);
    }
    passes_free(passes);
    run_dir_clear(&part.run);
    return status;
}
