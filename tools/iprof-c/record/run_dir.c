/* Names, creates and claims the run directory and this launcher's part of it. */
#include "record/run_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/message.h"
#include "os/files.h"
#include "replay/graph.h"

#define MAX_PROGRAM_NAME_BYTES 100

enum claim {
    CLAIMED,
    TAKEN,
    FAILED, /* see errno */
};

static bool is_ours_alone(const struct run_dir *run)
{
    g_autoptr(GPtrArray) owners = files_list(run->path, RUN_DIR_JOB_PREFIX);
    return owners->len <= 1;
}

static enum claim try_claim(struct run_dir *run, const char *path, const char *owner, const char *part)
{
    run_dir_clear(run);
    run->path = g_strdup(path);
    run->job_dir = g_strdup_printf("%s/" RUN_DIR_JOB_PREFIX "%s", path, owner);
    run->part = g_build_filename(path, part, NULL);
    run->created = access(path, F_OK) != 0;
    run->marker = g_build_filename(run->job_dir, part, NULL);
    if (g_mkdir_with_parents(path, 0777) != 0)
        return FAILED;
    /* In this order: whatever another rank has put there, it made the job's directory first. */
    g_autoptr(GPtrArray) entries = files_list(path, "");
    if (entries->len && access(run->job_dir, F_OK) != 0)
        return TAKEN;
    if (mkdir(run->job_dir, 0777) == 0) {
        if (!is_ours_alone(run)) {
            rmdir(run->job_dir);
            return TAKEN;
        }
    } else if (errno != EEXIST) {
        return FAILED;
    }
    int marker = open(run->marker, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (marker < 0)
        return errno == EEXIST ? TAKEN : FAILED;
    close(marker);
    return CLAIMED;
}

/* Another launcher that withdraws may remove a directory that we have just found. */
static enum claim claim_path(struct run_dir *run, const char *path, const char *owner, const char *part)
{
    enum claim claim = try_claim(run, path, owner, part);
    for (int retries = 5; claim == FAILED && errno == ENOENT && retries > 0; retries--)
        claim = try_claim(run, path, owner, part);
    return claim;
}

static char *default_path(const char *program, const struct job *job)
{
    /* Ranks start at different times, and need not run the same program. */
    if (job_is_shared(job))
        return g_strdup_printf(RUN_DIR_DEFAULT_PARENT "/job-%s", job->id);
    g_autofree char *name = g_path_get_basename(program);
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *date = g_date_time_format(now, "%Y%m%d-%H%M%S");
    return g_strdup_printf(RUN_DIR_DEFAULT_PARENT "/%.*s-%s-%d", MAX_PROGRAM_NAME_BYTES,
                           name + strspn(name, "."), date, getpid());
}

bool run_dir_claim(struct run_dir *run, const char *wanted, const char *program, bool is_ours,
                   struct job *job, GError **error)
{
    bool alone = !job_is_shared(job) || (wanted && job_path_uses(wanted, "rp"));
    bool per_host = wanted && job_path_uses(wanted, "h");
    *run = (struct run_dir){.expected_parts = alone ? 1 : per_host ? job->local_ranks : job->ranks};
    run->is_open = is_ours && run->expected_parts != 1;
    if (run->expected_parts != job->ranks || run->is_open)
        job->ranks_in_run = 0;
    g_autofree char *owner = alone ? g_uuid_string_random() : g_strdup(job->id);
    g_autofree char *part = job_is_shared(job) ? g_strdup_printf(RUN_DIR_RANK_PREFIX "%d", job->rank)
                                               : g_strdup(RUN_DIR_LONE_PART);
    g_autofree char *first = wanted ? job_expand(job, wanted) : default_path(program, job);
    enum claim claim = claim_path(run, first, owner, part);
    /* A rank that runs iprof-c twice finds its marker, and so do all the others: they move on together. */
    for (unsigned number = 2; claim == TAKEN && (!wanted || is_ours); number++) {
        g_autofree char *next = g_strdup_printf("%s-%u", first, number);
        claim = claim_path(run, next, owner, part);
    }
    if (claim == TAKEN)
        return fail(error,
                    "the run directory \"%s\" is not empty. Remove it, or choose another with "
                    "--trace-output.",
                    run->path);
    if (claim == FAILED)
        return fail(error, "cannot create the run directory \"%s\": %s. Choose another with --trace-output.",
                    run->path, g_strerror(errno));
    return true;
}

bool run_dir_mark_live(const struct run_dir *run, const char *shared_dir, GError **error)
{
    g_autofree char *text = g_strdup_printf("%s\n%s\n", g_get_host_name(), shared_dir);
    if (!files_write(run->marker, text))
        return fail(error,
                    "cannot write to the run directory \"%s\": %s. Choose another with --trace-output.",
                    run->path, g_strerror(errno));
    return true;
}

void run_dir_mark_ended(const struct run_dir *run)
{
    if (run->expected_parts == 1)
        files_remove(run->job_dir);
    else
        files_write(run->marker, "");
}

void run_dir_withdraw(const struct run_dir *run)
{
    files_remove(run->part);
    unlink(run->marker);
    if (run->expected_parts == 1)
        files_remove(run->job_dir);
    else
        rmdir(run->job_dir); /* succeeds for the last rank */
    if ((run->created || run->expected_parts != 1) && rmdir(run->path) == 0 &&
        g_str_has_prefix(run->path, RUN_DIR_DEFAULT_PARENT "/"))
        rmdir(RUN_DIR_DEFAULT_PARENT);
}

void run_dir_clear(struct run_dir *run)
{
    g_clear_pointer(&run->path, g_free);
    g_clear_pointer(&run->job_dir, g_free);
    g_clear_pointer(&run->marker, g_free);
    g_clear_pointer(&run->part, g_free);
}

static void free_live_part(void *data)
{
    struct live_part *part = data;
    g_free(part->name);
    g_free(part->job_dir);
    g_free(part->shared_dir);
    g_free(part);
}

static void add_live_parts(GPtrArray *parts, const char *job_dir, const char *prefix)
{
    g_autoptr(GPtrArray) markers = files_list(job_dir, prefix);
    for (guint i = 0; i < markers->len; i++) {
        g_autofree char *host = files_read(markers->pdata[i]);
        char *shared_dir = host ? strchr(host, '\n') : NULL;
        if (!shared_dir)
            continue;
        *shared_dir++ = '\0';
        struct live_part *part = g_new(struct live_part, 1);
        *part = (struct live_part){g_path_get_basename(markers->pdata[i]), g_strdup(job_dir),
                                   strcmp(host, g_get_host_name()) == 0 ? g_strdup(shared_dir) : NULL};
        g_ptr_array_add(parts, part);
    }
}

GPtrArray *run_dir_live_parts(const char *path)
{
    GPtrArray *parts = g_ptr_array_new_with_free_func(free_live_part);
    g_autoptr(GPtrArray) job_dirs = files_list(path, RUN_DIR_JOB_PREFIX);
    for (guint i = 0; i < job_dirs->len; i++) {
        add_live_parts(parts, job_dirs->pdata[i], RUN_DIR_LONE_PART);
        add_live_parts(parts, job_dirs->pdata[i], RUN_DIR_RANK_PREFIX);
    }
    return parts;
}

/* When one of the run's parts was made, or 0 if it has none. Not the directory's own time, which changes
 * when a timeline is written. */
static int64_t run_time_ns(const char *path)
{
    g_autoptr(GPtrArray) entries = files_list(path, "");
    for (guint i = 0; i < entries->len; i++) {
        g_autofree char *summary = g_build_filename(entries->pdata[i], GRAPH_SUMMARY_DIR, NULL);
        struct stat status;
        if ((strstr(strrchr(entries->pdata[i], '/'), RUN_DIR_JOB_PREFIX) || access(summary, F_OK) == 0) &&
            stat(entries->pdata[i], &status) == 0)
            return MAX(status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec, 1);
    }
    return 0;
}

bool run_dir_is_run(const char *path)
{
    return run_time_ns(path) != 0;
}

char *run_dir_report_command(const char *path)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,/:@%";
    g_autofree char *word = path[strspn(path, plain)] ? g_shell_quote(path) : g_strdup(path);
    return g_strconcat("iprof-c -r ", *path == '-' ? "./" : "", word, NULL);
}

char *run_dir_newest(GError **error)
{
    g_autoptr(GPtrArray) runs = files_list(RUN_DIR_DEFAULT_PARENT, "");
    const char *newest = NULL;
    int64_t newest_ns = 0;
    for (guint i = 0; i < runs->len; i++) {
        int64_t time_ns = run_time_ns(runs->pdata[i]);
        if (time_ns > newest_ns) {
            newest_ns = time_ns;
            newest = runs->pdata[i];
        }
    }
    if (!newest)
        set_error(error,
                  "there is no run in ./" RUN_DIR_DEFAULT_PARENT ". Record one with iprof-c COMMAND, or "
                  "name one: iprof-c -r RUN.");
    return g_strdup(newest);
}
