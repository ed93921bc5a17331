/* Elects the rank that reports, through files in the run directory: see reporter_election.h. */
#include "job/reporter_election.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "iprof/clock.h"
#include "os/files.h"
#include "os/proc.h"
#include "record/signals.h"

#define BEATS_PER_S_PER_JOB 200
#define BEATS_BEFORE_GIVING_UP 4
/* In a job of unknown size, ranks are expected to start within this fraction of --job-wait of each other. */
#define START_SPREAD_DIVISOR 10
/* In an open run, a role that a rank takes for itself when its part is whole. */
#define ENDED_PREFIX "ended-"

uint64_t reporter_heartbeat_interval_ns(const struct run_dir *run, uint64_t patience_ns)
{
    return MAX(CLAMP(patience_ns / 10, 50 * NS_PER_MS, NS_PER_S),
               run->expected_parts * NS_PER_S / BEATS_PER_S_PER_JOB);
}

void reporter_heartbeat(const struct run_dir *run)
{
    utimensat(AT_FDCWD, run->marker, NULL, 0);
}

static bool take_role(const struct run_dir *run, const char *role)
{
    g_autofree char *path = g_build_filename(run->job_dir, role, NULL);
    return mkdir(path, 0777) == 0;
}

static bool role_is_taken(const struct run_dir *run, const char *role)
{
    g_autofree char *path = g_build_filename(run->job_dir, role, NULL);
    return access(path, F_OK) == 0;
}

unsigned reporter_count_ended(const struct run_dir *run, char **missing)
{
    g_autoptr(GPtrArray) ended = files_list(run->job_dir, ENDED_PREFIX);
    g_autoptr(GPtrArray) started = files_list(run->job_dir, RUN_DIR_RANK_PREFIX);
    GString *list = g_string_new(NULL);
    for (guint i = 0; ended->len < started->len && i < started->len; i++) {
        const char *rank = strrchr(started->pdata[i], '-') + 1;
        g_autofree char *role = g_strconcat(ENDED_PREFIX, rank, NULL);
        if (!role_is_taken(run, role))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", rank);
    }
    *missing = g_string_free(list, !list->len);
    return ended->len;
}

static bool all_published(const struct run_dir *run, const struct job *job)
{
    if (run->is_open) {
        g_autoptr(GPtrArray) ended = files_list(run->job_dir, ENDED_PREFIX);
        g_autoptr(GPtrArray) started = files_list(run->job_dir, RUN_DIR_RANK_PREFIX);
        return ended->len >= started->len;
    }
    /* Most ranks learn from a look at a few neighbours that they are not the last, and list nothing. */
    for (uint32_t step = 1; step < MIN(job->ranks_in_run, 8); step++) {
        g_autofree char *neighbour = g_strdup_printf("%s/" RUN_DIR_RANK_PREFIX "%u", run->path,
                                                     ((uint32_t)job->rank + step) % job->ranks_in_run);
        if (access(neighbour, F_OK) != 0)
            return false;
    }
    g_autoptr(GPtrArray) parts = files_list(run->path, RUN_DIR_RANK_PREFIX);
    return run->expected_parts && parts->len >= run->expected_parts;
}

/* Changes whenever a rank arrives, beats or ends. Clocks of different hosts are never compared. */
static uint64_t signs_of_life(const struct run_dir *run)
{
    g_autoptr(GPtrArray) markers = files_list(run->job_dir, RUN_DIR_RANK_PREFIX);
    uint64_t signs = 0;
    for (guint i = 0; i < markers->len; i++) {
        /* Opening makes NFS look again. */
        int marker = open(markers->pdata[i], O_RDONLY | O_CLOEXEC);
        if (marker < 0)
            continue;
        struct stat status;
        if (fstat(marker, &status) == 0)
            signs += (uint64_t)status.st_mtim.tv_sec * NS_PER_S + (uint64_t)status.st_mtim.tv_nsec;
        close(marker);
    }
    return signs;
}

/* For a job of unknown size: whether the ranks that have started are 0 to N, and have all ended. */
static bool all_started_have_published(const struct run_dir *run)
{
    g_autoptr(GPtrArray) started = files_list(run->job_dir, RUN_DIR_RANK_PREFIX);
    for (guint rank = 0; rank < started->len; rank++) {
        g_autofree char *part = g_strdup_printf("%s/" RUN_DIR_RANK_PREFIX "%u", run->path, rank);
        if (access(part, F_OK) != 0)
            return false;
    }
    return true;
}

/* False if another rank reports, or if we are told to terminate. */
static bool wait_for_others(const struct run_dir *run, const struct job *job, uint64_t patience_ns)
{
    uint64_t interval_ns = reporter_heartbeat_interval_ns(run, patience_ns);
    uint64_t settled_ns = job->start_ns + patience_ns / START_SPREAD_DIVISOR;
    patience_ns = MAX(patience_ns, BEATS_BEFORE_GIVING_UP * interval_ns);
    uint64_t signs = signs_of_life(run), looked_ns = iprof_now_ns(), heard_ns = looked_ns;
    for (uint64_t pause_ns = NS_PER_MS; !all_published(run, job);) {
        if (role_is_taken(run, "reporter") || signals_wait_for_termination(pause_ns))
            return false;
        pause_ns = MIN(pause_ns + pause_ns / 4, interval_ns / 4);
        uint64_t now_ns = iprof_now_ns();
        if (!run->is_open && !run->expected_parts && now_ns >= settled_ns && all_started_have_published(run))
            break;
        if (now_ns - looked_ns < interval_ns)
            continue;
        uint64_t new_signs = signs_of_life(run);
        looked_ns = now_ns;
        if (new_signs != signs)
            heard_ns = now_ns;
        signs = new_signs;
        if (now_ns - heard_ns >= patience_ns)
            break;
    }
    return true;
}

bool reporter_elect(const struct run_dir *run, const struct job *job, bool may_wait, uint64_t patience_ns)
{
    if (run->expected_parts == 1)
        return true;
    if (run->is_open) {
        g_autofree char *ended = g_strdup_printf(ENDED_PREFIX "%d", job->rank);
        take_role(run, ended);
    }
    if (!all_published(run, job)) {
        /* The report could not name this rank as missing. */
        if (!run->expected_parts && role_is_taken(run, "reporter")) {
            g_autofree char *command = run_dir_report_command(run->path);
            say("rank %d came late, and the report may lack it. For the whole job, run: %s", job->rank,
                command);
        }
        if (!may_wait || !take_role(run, "waiter"))
            return false;
        debug("waiting for the other ranks");
        if (!wait_for_others(run, job, patience_ns))
            return false;
    }
    if (!run->is_open)
        return take_role(run, "reporter");
    g_autofree char *missing = NULL;
    g_autofree char *role = g_strdup_printf("reporter-of-%u", reporter_count_ended(run, &missing));
    return take_role(run, role);
}
