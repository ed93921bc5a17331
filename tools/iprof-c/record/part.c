/* The files of one launcher's recording, from claiming the run directory to saving the totals: see part.h. */
#include "record/part.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "lttng/daemon.h"
#include "os/files.h"
#include "os/resource_limits.h"
#include "record/control.h"
#include "replay/graph.h"
#include "summary/ctf_writer.h"
#include "summary/packed.h"
#include "summary/summary.h"

#define HEAD_TRACE GRAPH_SUMMARY_DIR "/head"
#define TOTALS_TRACE GRAPH_SUMMARY_DIR "/totals"
#define RESERVE_FILE ".reserve"

#define MIN_SHARED_BYTES (4 << 20)
#define MIN_SPOOL_BYTES (16 << 20)
#define RESERVE_BYTES (512 << 10)

static char *path_in(const struct recording *part, const char *name)
{
    return g_build_filename(part->dir, name, NULL);
}

/* Keeps room for the summary, in case the detail or the program fills the disk. */
static void reserve_room(const struct recording *part)
{
    g_autofree char *path = path_in(part, RESERVE_FILE);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return;
    if (fallocate(file, 0, 0, RESERVE_BYTES) != 0)
        unlink(path);
    close(file);
}

/* The program has files to write too. */
static void fit_budget_to_disk(struct recording *part)
{
    uint64_t share_bytes = files_free_bytes(part->dir) / 2 / MAX(part->job.local_ranks, 1);
    part->budget_lowered = share_bytes < part->control->budget_bytes;
    part->control->budget_bytes = MIN(part->control->budget_bytes, share_bytes);
}

bool part_create(struct recording *part, const struct options *options, uint32_t apis, GError **error)
{
    *part = (struct recording){.options = options, .job = job_detect()};
    if (!limits_check(options_given(options, "no-timeline") ? 0 : daemon_cpus(), error))
        return false;
    if (!run_dir_claim(&part->run, options_text(options, "trace-output"), options->operands->pdata[0],
                       options->front_end.names_run, &part->job, error)) {
        run_dir_clear(&part->run);
        return false;
    }
    if (!(part->shared = scratch_new(SCRATCH_MEMORY, MIN_SHARED_BYTES, error)))
        return false;
    if (job_is_shared(&part->job) && !(part->spool = scratch_new(SCRATCH_DISK, MIN_SPOOL_BYTES, error)))
        return false;
    part->dir = part->spool ? g_build_filename(part->spool->path, "part", NULL) : g_strdup(part->run.part);
    g_autofree char *summary = path_in(part, GRAPH_SUMMARY_DIR);
    g_autofree char *detail = path_in(part, GRAPH_DETAIL_DIR);
    if (g_mkdir_with_parents(summary, 0777) != 0 || mkdir(detail, 0777) != 0)
        return fail(error, "cannot write to \"%s\": %s. Choose another place with --trace-output.", part->dir,
                    g_strerror(errno));
    part->control =
        control_create(part->shared->path, options, &part->job, apis, part->run.path, part->dir, error);
    if (!part->control || !run_dir_mark_live(&part->run, part->shared->path, error))
        return false;
    reserve_room(part);
    fit_budget_to_disk(part);
    return true;
}

void part_withdraw(struct recording *part)
{
    if (part->run.path)
        run_dir_withdraw(&part->run);
    part_release(part, false);
}

bool part_start_session(const struct recording *part, struct session **session, GError **error)
{
    g_autofree char *detail = path_in(part, GRAPH_DETAIL_DIR);
    *session = part->control->flags & IPROF_RECORD_DETAIL ? session_start(detail, error) : NULL;
    return *session || !(part->control->flags & IPROF_RECORD_DETAIL);
}

void part_write_head(const struct recording *part)
{
    /* Nobody would find it in a spool. */
    g_autoptr(GByteArray) head = part->spool ? NULL : summary_load_head(part->shared->path);
    g_autofree char *trace = path_in(part, HEAD_TRACE);
    if (head && !ctf_write(trace, head))
        debug("cannot write %s: %s", trace, g_strerror(errno));
}

/* The program, or a cleaner of temporary files, may have removed them. Returns whether they were there. */
static bool restore_directories(const struct recording *part)
{
    g_autofree char *summary = path_in(part, GRAPH_SUMMARY_DIR);
    g_autofree char *detail = path_in(part, GRAPH_DETAIL_DIR);
    bool were_there = access(detail, F_OK) == 0;
    g_mkdir_with_parents(summary, 0777);
    if (part->spool)
        g_mkdir_with_parents(part->run.path, 0777);
    return were_there;
}

static void finish_detail(const struct recording *part, struct session *session, GByteArray *events,
                          const struct ending *ending)
{
    bool was_there = restore_directories(part);
    bool whole = session && session_finish(session, ending->survivors[0]);
    if (!(part->control->flags & IPROF_RECORD_DETAIL))
        return;
    if (!was_there)
        summary_warn(events, part->control, IPROF_LOSS_DETAIL,
                     "\"%s\" was removed while the program ran, and the timeline's calls with it. It was "
                     "made again for the totals.",
                     part->dir);
    else if (part->lttng_failure)
        summary_warn(events, part->control, IPROF_LOSS_DETAIL,
                     "%s The timeline lacks calls; the totals do not depend on it.",
                     part->lttng_failure->message);
    else if (files_disk_is_full(part->dir))
        summary_warn(events, part->control, IPROF_LOSS_DETAIL,
                     "The disk was full, so the timeline may lack calls. Make room, or use --no-timeline.");
    else if (!whole)
        summary_warn(
            events, part->control, IPROF_LOSS_DETAIL,
            "LTTng's daemon died or stopped answering, so the timeline may lack calls. The totals do "
            "not depend on it.");
    if (part->budget_lowered && part->control->detail_end_ns)
        summary_warn(events, part->control, IPROF_LOSS_DETAIL,
                     "The budget for per-call detail was lowered to half of the room on its disk. Choose "
                     "another with %s.",
                     part->spool ? "TMPDIR" : "--trace-output");
}

static bool place_summary(const struct recording *part, const struct scratch *written,
                          const GByteArray *events)
{
    g_autofree char *from = g_build_filename(written->path, SUMMARY_TRACE, NULL);
    g_autofree char *to = path_in(part, TOTALS_TRACE);
    g_autofree char *head = path_in(part, HEAD_TRACE);
    g_autofree char *reserve = path_in(part, RESERVE_FILE);
    unlink(reserve);
    files_remove(head); /* the summary repeats it */
    files_remove(to);
    if (!files_move(from, to))
        return false;
    if (job_is_shared(&part->job) && !packed_write(to, events))
        debug("the summary has no packed copy");
    return true;
}

/* If the shared disk has no room for a rank's detail, it may still have some for its totals. */
static bool publish(const struct recording *part)
{
    if (!part->spool || files_move(part->dir, part->run.part))
        return true;
    say("cannot copy the per-call detail of rank %d to \"%s\": %s. Its totals are kept, if they fit.",
        part->job.rank, part->run.path, g_strerror(errno));
    g_autofree char *detail = path_in(part, GRAPH_DETAIL_DIR);
    files_remove(detail);
    return files_move(part->dir, part->run.part);
}

bool part_finish(const struct recording *part, struct session *session, GByteArray *events,
                 const struct ending *ending, struct scratch **rescued, GError **error)
{
    part->control->closed = true;
    if (ending->survivors[0])
        summary_warn(events, part->control, IPROF_LOSS_NONE,
                     "Still running when recording ended, and untraced from then on: %s.", ending->survivors);
    summary_collect(events, part->shared->path, part->control,
                    (struct iprof_part_end){.end_ns = ending->end_ns,
                                            .exit_code = ending->exit_code,
                                            .signal = (uint32_t)ending->signal});
    finish_detail(part, session, events, ending);
    struct scratch *written = summary_write(events, error);
    bool saved = written && place_summary(part, written, events);
    if (written && !saved) {
        set_error(error, "cannot save the totals in \"%s\": %s. They will not be there for -r.", part->dir,
                  g_strerror(errno));
        *rescued = g_steal_pointer(&written);
    } else if (saved && !publish(part)) {
        saved = fail(error, "cannot save rank %d in \"%s\": %s.", part->job.rank, part->run.path,
                     g_strerror(errno));
    }
    scratch_free(written);
    run_dir_mark_ended(&part->run);
    debug("the part is %s", saved ? "saved" : "not saved");
    return saved;
}

/* Survivors still have the link to our libraries in LD_PRELOAD, and would complain of it at each exec. */
static bool empty_but_for_link(const char *shared_dir)
{
    g_autoptr(GPtrArray) entries = files_list(shared_dir, "");
    bool has_link = false;
    for (guint i = 0; i < entries->len; i++) {
        if (g_file_test(entries->pdata[i], G_FILE_TEST_IS_SYMLINK))
            has_link = true;
        else
            files_remove(entries->pdata[i]);
    }
    return has_link;
}

void part_release(struct recording *part, bool has_survivors)
{
    control_close(g_steal_pointer(&part->control));
    if (has_survivors && part->shared && empty_but_for_link(part->shared->path))
        scratch_abandon(g_steal_pointer(&part->shared));
    scratch_free(g_steal_pointer(&part->shared));
    scratch_free(g_steal_pointer(&part->spool));
    g_clear_pointer(&part->dir, g_free);
    g_clear_error(&part->lttng_failure);
}
